//! A WESL file becomes text in a package, so a Shader that has both a file and text for one stage can keep only one.

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Location, Severity};
use usdlook_material::{Implementation, WeslAttribute, implementation, is_shader};
use usdlook_sdf::{Path, PrimId, PropertySpec, Scalar, Token, ValueType};
use usdlook_stage::{Asset, Layer, Opinion, Property, Time};

use super::choices::visit_prims;
use super::shaders::says_source_asset;
use super::stop_at;
use crate::deps::graph::Graph;
use crate::{Error, Finding};

/// The spec of an attribute: its layer, the path of its prim there, and its name.
type Spec = (Asset, Path, Token);

/// The WESL sources that do not count in the scene, but would hide one that does in the package.
#[derive(Default)]
pub(super) struct Rivals {
    /// Each of them, with the path of a Shader on which it would.
    dormant: FxHashMap<Spec, Path>,
}

impl Rivals {
    /// Fails if such a source counts on another Shader, or in another variant.
    pub(super) fn settle(graph: &Graph) -> Result<Self, Error> {
        let mut rivals = Self::default();
        if !has_files_and_text(graph) {
            return Ok(rivals);
        }
        let (mut used, mut seen): (Vec<(Spec, Path, Location)>, _) = (Vec::new(), FxHashSet::default());
        visit_prims(graph.locator.project, &graph.locator.root.to_path(), &mut |prim| {
            if !is_shader(prim) {
                return;
            }
            let Implementation::Wesl(source) = implementation(prim) else { return };
            for attribute in [source.fragment].into_iter().chain(source.vertex) {
                let Some(resolved) = attribute.resolve(Time::Default) else { continue };
                let winner = spec(resolved.opinion.owner, attribute.name());
                rivals.add_rivals_of(attribute, &winner);
                if seen.insert(winner.clone()) {
                    used.push((winner, prim.path(), attribute.location()));
                }
            }
        })?;
        let mut findings = Vec::new();
        for (source, user, location) in used {
            let Some(other) = rivals.dormant.get(&source) else { continue };
            let place = if *other == user { "in another variant".to_owned() } else { format!("on `{other}`") };
            let message = format!("`{}` counts on `{user}`, but would hide the source that counts {place}", source.2);
            let diagnostic = Diagnostic::new(location, message)
                .note("a WESL file becomes text in a package, so the two would be one attribute")
                .help("give both as files or both as text, or author each only where it counts");
            findings.push(Finding::new("unportable-path", Severity::Error, &diagnostic));
        }
        stop_at(findings)?;
        Ok(rivals)
    }

    /// Notes the specs that would hide `winner`, which gives the attribute `used` its value.
    fn add_rivals_of(&mut self, used: Property, winner: &Spec) {
        let packed_name = WeslAttribute::code_name(used.name());
        // This spelling is read first, however weak its spec is.
        let preferred_name = Token::new(&packed_name.replace("info:wgsl:", "info:wesl:"));
        let mut is_weaker = false;
        for opinion in used.prim.opinions() {
            let Some(id) = opinion.layer.data.prim_at(opinion.spec.path) else { continue };
            for name in opinion.layer.data.properties(id).iter().map(|property| property.name) {
                if name == used.name() || WeslAttribute::of(name).is_none() {
                    continue;
                }
                let new_name = WeslAttribute::code_name(name);
                let would_hide = if new_name == packed_name { !is_weaker } else { new_name == preferred_name };
                if would_hide {
                    self.dormant.entry(spec(opinion, name)).or_insert(used.prim.path());
                }
            }
            is_weaker |= spec(opinion, used.name()) == *winner;
        }
    }

    /// Whether the package keeps this WESL attribute of the spec `owner`.
    pub(super) fn keeps(&self, layer: &Layer, owner: PrimId, property: &PropertySpec) -> bool {
        let is_dormant = |name| self.dormant.contains_key(&(layer.anchor.clone(), layer.data.prim(owner).path, name));
        if is_dormant(property.name) {
            return false;
        }
        let packed_name = WeslAttribute::code_name(property.name);
        let mut others = layer.data.properties(owner).iter().filter(|other| other.name != property.name);
        let Some(rival) = others.find(|other| WeslAttribute::code_name(other.name) == packed_name) else { return true };
        let file = if property.name == packed_name { rival } else { property };
        if is_dormant(rival.name) || !is_file(file) {
            return true;
        }
        // No Shader shows either of them, so the spec itself decides.
        let file_wins =
            WeslAttribute::of(file.name) == Some(WeslAttribute::VertexAsset) || says_source_asset(layer, owner);
        file_wins == (file.name == property.name)
    }
}

/// Whether a WESL attribute names a file.
pub(super) fn is_file(property: &PropertySpec) -> bool {
    property.ty == Some(ValueType::single(Scalar::Asset))
}

fn spec(owner: Opinion, name: Token) -> Spec {
    (owner.layer.anchor.clone(), owner.spec.path, name)
}

fn has_files_and_text(graph: &Graph) -> bool {
    let (mut has_files, mut has_text) = (false, false);
    for layer in graph.nodes.iter().filter_map(|node| node.layer.as_ref()) {
        for property in layer.data.prims().flat_map(|(id, _)| layer.data.properties(id)) {
            match WeslAttribute::of(property.name) {
                Some(WeslAttribute::Code) => has_text = true,
                Some(_) => has_files = true,
                None => {}
            }
        }
    }
    has_files && has_text
}
