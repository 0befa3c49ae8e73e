//! Gives a document the specs that OpenUSD's `usdMtlx` gives it, and reports what that leaves out.
//!
//! ```text
//! /MaterialX/Materials/M      the values of M's shaders, and a reference to each shader and graph that it uses
//! /MaterialX/Shaders/S        the id and the outputs of a shader
//! /MaterialX/NodeGraphs       the nodes that are in no graph, and below it the graphs
//! /MaterialX/Collections, /MaterialX/Looks, /ModelRoot
//! ```

mod collections;
mod graphs;
mod looks;
mod materials;
mod ports;
mod specs;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Span};
use usdlook_sdf::{
    Dictionary, Field, LayerData, Path, PrimId, PropertySpec, Scalar, Token, Value, is_identifier, token,
};

use self::specs::{Properties, Specs};
use crate::definitions::{Implementations, usd_name};
use crate::fault::{Result, unreadable};
use crate::limits::PROPERTIES;
use crate::lookup::Lookup;
use crate::tree::{ElementId, Tree};
use crate::validate::Verdict;
use crate::{Fault, FaultKind, NodeDef};

pub(crate) struct Translation {
    pub data: LayerData,
    pub faults: Vec<Fault>,
    /// The ports that are in the layer as they are written, where the rules on networks can judge them.
    pub intact_ports: FxHashSet<ElementId>,
    pub incomplete: FxHashSet<Path>,
    pub misread: FxHashSet<Path>,
}

struct Translator<'t, 'a> {
    tree: &'t Tree<'a>,
    root: ElementId,
    lookup: Lookup<'t, 'a>,
    implementations: &'t Implementations,
    verdict: &'t Verdict<'t>,
    specs: Specs,
    /// The prim of each graph that has been needed, the document too. `None` if it can have none.
    graphs: FxHashMap<ElementId, Option<PrimId>>,
    /// The nodes of those graphs that have outputs.
    graph_nodes: FxHashMap<ElementId, &'t NodeDef>,
    materials: FxHashMap<ElementId, PrimId>,
    faults: Vec<Fault>,
    /// The places of the faults. An element is met once for each material that uses it.
    reported: FxHashSet<Span>,
    intact_ports: FxHashSet<ElementId>,
    incomplete: FxHashSet<Path>,
    misread: FxHashSet<Path>,
}

pub(crate) fn translate<'t>(
    lookup: Lookup<'t, '_>,
    root: ElementId,
    implementations: &'t Implementations,
    verdict: &'t Verdict<'t>,
) -> Result<Translation> {
    let tree = lookup.tree;
    let mut translator = Translator {
        tree,
        root,
        lookup,
        implementations,
        verdict,
        specs: Specs::default(),
        graphs: FxHashMap::default(),
        graph_nodes: FxHashMap::default(),
        materials: FxHashMap::default(),
        faults: Vec::new(),
        reported: FxHashSet::default(),
        intact_ports: FxHashSet::default(),
        incomplete: FxHashSet::default(),
        misread: FxHashSet::default(),
    };
    translator.add_layer_metadata();
    for graph in tree.children_of(root, "nodegraph") {
        if implementations.node_def_of(graph).is_some() {
            translator.graph(graph)?;
        }
    }
    for node_def in tree.children_of(root, "nodedef") {
        // These become the names of attributes on each node that uses the definition.
        for port in tree.children(node_def).filter(|&child| tree[child].is_port()) {
            translator.name_of(port);
        }
    }
    translator.add_materials()?;
    translator.add_looks()?;
    let Translator { specs, faults, intact_ports, incomplete, misread, .. } = translator;
    Ok(Translation { data: specs.finish(), faults, intact_ports, incomplete, misread })
}

impl Translator<'_, '_> {
    fn add_layer_metadata(&mut self) {
        let document = &self.tree[self.root];
        let metadata = &mut self.specs.builder.prim_mut(PrimId::ROOT).metadata;
        if let Some(path) = document.get("cmsconfig") {
            let value = Value::text(Scalar::Asset, path);
            metadata.push(Field { name: token!("colorConfiguration"), value, span: document.span_of("cmsconfig") });
        }
        if let Some(system) = document.get("cms") {
            let value = Value::text(Scalar::Token, system);
            metadata.push(Field { name: token!("colorManagementSystem"), value, span: document.span_of("cms") });
        }
        if let Some(color_space) = document.get("colorspace") {
            let entry = (token!("colorSpace"), Value::text(Scalar::String, color_space));
            let value = Value::Dictionary(Dictionary::from([entry]));
            metadata.push(Field { name: token!("customLayerData"), value, span: document.span_of("colorspace") });
        }
    }

    /// A child of `/MaterialX`.
    fn section(&mut self, name: Token) -> PrimId {
        let header = self.tree[self.root].header();
        let top = self.specs.group(PrimId::ROOT, token!("MaterialX"), header);
        self.specs.group(top, name, header)
    }

    fn report(&mut self, span: Span, fault: impl FnOnce(Diagnostic) -> Fault, message: String) {
        if self.reported.insert(span) {
            self.faults.push(fault(self.tree.diagnostic(span, message)));
        }
    }

    /// Reports valid MaterialX that changes the picture because USD leaves it out.
    fn report_loss(&mut self, span: Span, message: String, help: &str) {
        self.report(span, |diagnostic| FaultKind::LostInUsd.error(diagnostic.help(help)), message);
    }

    /// The name of an element's prim or property; `None`, and a fault, if USD does not allow it.
    fn name_of(&mut self, id: ElementId) -> Option<Token> {
        let element = &self.tree[id];
        let name = usd_name(element.name());
        if is_identifier(&name) {
            return Some(name);
        }
        let help = "use only letters, digits and `_`, and start with no digit";
        let fault = |diagnostic: Diagnostic| FaultKind::Invalid.error(diagnostic.label("USD fails on it").help(help));
        self.report(element.syntax.name, fault, format!("`{}` is not a valid name in USD", element.name()));
        None
    }

    /// Defines the prim of an element, with its `doc`. `None` if the name is invalid or taken.
    fn define(&mut self, parent: PrimId, id: ElementId, type_name: Token) -> Option<PrimId> {
        let name = self.name_of(id)?;
        let prim = self.specs.define(parent, name, type_name, self.tree[id].header()).ok()?;
        self.document_prim(prim, id);
        Some(prim)
    }

    fn document_prim(&mut self, prim: PrimId, id: ElementId) {
        if let Some(text) = self.tree[id].get("doc") {
            let (value, span) = (Value::text(Scalar::String, text), self.tree[id].span_of("doc"));
            self.specs.builder.prim_mut(prim).metadata.push(Field { name: token!("documentation"), value, span });
        }
    }

    fn set_properties(&mut self, prim: PrimId, properties: Properties) -> Result<()> {
        self.specs.set_properties(prim, properties);
        if self.specs.property_count > PROPERTIES {
            let message = format!("the layer would have over {PROPERTIES} properties, the limit");
            return Err(unreadable(self.tree.diagnostic(self.specs.builder.prim(prim).syntax.header, message)));
        }
        Ok(())
    }

    fn id_attribute(&mut self, node: ElementId, definition: &NodeDef) -> PropertySpec {
        let element = &self.tree[node];
        let span = element.attribute("nodedef").map_or(element.syntax.category, |attribute| attribute.span);
        PropertySpec {
            uniform: true,
            ..self.specs.text_attribute(token!("info:id"), Scalar::Token, &definition.name, span)
        }
    }

    /// Where a graph of the document implements the definition, the Shader says which file has it.
    fn add_source_asset(&mut self, properties: &mut Properties, node: ElementId, definition: &NodeDef) {
        let (Some(_), Some(location)) = (&definition.graph, &definition.location) else { return };
        if !self.lookup.is_local(definition) {
            return;
        }
        let file = location.file.path().to_string_lossy();
        for (name, scalar, text) in [
            (token!("info:implementationSource"), Scalar::Token, "sourceAsset"),
            (token!("info:mtlx:sourceAsset"), Scalar::Asset, &*file),
            (token!("info:mtlx:sourceAsset:subIdentifier"), Scalar::Token, definition.name.as_str()),
        ] {
            let attribute = self.specs.text_attribute(name, scalar, text, self.tree[node].syntax.category);
            properties.declare(PropertySpec { uniform: true, ..attribute });
        }
    }

    fn check_inherited_inputs(&mut self, node: ElementId) {
        let tree = self.tree;
        if !tree[node].has("inherit") {
            return;
        }
        let inherited =
            tree.active_children(node, "input").into_iter().find(|&input| tree[input].parent() != Some(node));
        if let Some(input) = inherited {
            let message = format!("USD drops the inputs that a node inherits, such as `{}`", tree[input].name());
            self.report_loss(tree[node].span_of("inherit"), message, "repeat them on this node");
        }
    }
}
