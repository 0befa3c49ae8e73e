//! Turns the WESL files that Shader prims name into text that their layers hold.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_material::{Implementation, WeslAttribute, implementation, is_shader, is_source_name};
use usdlook_sdf::{Path, PrimId, PropertySpec, Text, token};
use usdlook_shader::EntryStage;
use usdlook_stage::{Asset, Layer, PathRole, Time};

use super::choices::visit_prims;
use crate::Error;
use crate::deps::graph::{Graph, Link, NodeId};

#[derive(Default)]
pub(super) struct Shaders {
    texts: FxHashMap<(NodeId, WeslAttribute), Text>,
    has_files: bool,
    /// The specs whose `info:implementationSource` speaks for a source in another language that a different spec names.
    foreign: FxHashSet<(Asset, Path)>,
}

/// Which kinds of source file one spec names.
#[derive(Clone, Copy, Default)]
struct Sources {
    wesl: bool,
    foreign: bool,
}

impl Sources {
    fn of(layer: &Layer, spec: PrimId) -> Self {
        let mut sources = Self::default();
        let has_value = |property: &&PropertySpec| property.default.is_some();
        for name in layer.data.properties(spec).iter().filter(has_value).map(|property| property.name) {
            match WeslAttribute::of(name) {
                Some(attribute) => sources.wesl |= attribute == WeslAttribute::FragmentAsset,
                None => sources.foreign |= is_source_name(name) && name.ends_with(":sourceAsset"),
            }
        }
        sources
    }
}

impl Shaders {
    pub(super) fn link(graph: &Graph, warnings: &mut BTreeSet<String>) -> Result<Self, Error> {
        let mut shaders = Self::default();
        for edge in graph.nodes.iter().flat_map(|node| &node.edges) {
            let (node, Link::Authored(PathRole::Attribute(name))) = (&graph.nodes[edge.to], edge.link) else {
                continue;
            };
            let (Some(shader), Some(attribute)) = (&node.shader, WeslAttribute::of(name)) else { continue };
            // The vertex stage of a file counts only where it is named as one, but that of a layer's text always does.
            let only = match attribute {
                WeslAttribute::FragmentAsset => Some(EntryStage::Fragment),
                WeslAttribute::VertexAsset => Some(EntryStage::Vertex),
                WeslAttribute::Code if node.edges.is_empty() && !shader.has_flags() => continue,
                WeslAttribute::Code if shader.program.is_none() => continue,
                WeslAttribute::Code => None,
            };
            shaders.has_files |= attribute == WeslAttribute::FragmentAsset;
            if let Entry::Vacant(slot) = shaders.texts.entry((edge.to, attribute)) {
                let text = graph.locator.project.library.shaders().standalone(shader, only);
                let name = crate::FileName::new(shader.path());
                slot.insert(text.map_err(|error| Error::input(format!("{name} cannot be packed: {error}")))?.into());
            }
        }
        if shaders.has_files {
            shaders.find_foreign(graph, warnings)?;
        }
        Ok(shaders)
    }

    /// `None` for text that stays as it is.
    pub(super) fn text(&self, shader: NodeId, attribute: WeslAttribute) -> Option<&Text> {
        self.texts.get(&(shader, attribute))
    }

    /// Whether `sourceAsset` in the `info:implementationSource` of a spec must become `sourceCode`.
    pub(super) fn becomes_code(&self, layer: &Layer, spec: Path) -> bool {
        let sources = layer.data.prim_at(spec).map(|id| Sources::of(layer, id)).unwrap_or_default();
        sources.wesl || self.has_files && !sources.foreign && !self.foreign.contains(&(layer.anchor.clone(), spec))
    }

    /// A spec may say `sourceAsset` and leave the file to another. Only composition tells in which language that is.
    fn find_foreign(&mut self, graph: &Graph, warnings: &mut BTreeSet<String>) -> Result<(), Error> {
        let (mut has_foreign, mut has_undecided) = (false, false);
        for layer in graph.nodes.iter().filter_map(|node| node.layer.as_ref()) {
            for (id, spec) in layer.data.prims() {
                let sources = Sources::of(layer, id);
                has_foreign |= sources.foreign;
                has_undecided |= !sources.wesl && !sources.foreign && says_source_asset(layer, id);
                if sources.wesl && sources.foreign {
                    let advice = "give each language a Shader of its own";
                    warnings.insert(format!("only the WESL source of `{}` counts in the package; {advice}", spec.path));
                }
            }
        }
        if !has_foreign || !has_undecided {
            return Ok(());
        }
        visit_prims(graph.locator.project, &graph.locator.root.to_path(), &mut |prim| {
            if is_shader(prim)
                && let Implementation::Source(..) = implementation(prim)
                && let Some(kind) = prim.attribute(token!("info:implementationSource"))
                && let Some(resolved) = kind.resolve(Time::Default)
            {
                let owner = resolved.opinion.owner;
                self.foreign.insert((owner.layer.anchor.clone(), owner.spec.path));
            }
        })
    }
}

pub(super) fn says_source_asset(layer: &Layer, spec: PrimId) -> bool {
    let literal = layer.data.property(spec, token!("info:implementationSource")).and_then(|kind| kind.default);
    let kind = literal.and_then(|literal| layer.data.value(literal).ok()?.typed()?.as_text());
    kind.is_some_and(|kind| kind == "sourceAsset")
}
