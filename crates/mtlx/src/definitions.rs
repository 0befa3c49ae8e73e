//! The `<nodedef>`s of a document or of a studio's library.

use rustc_hash::FxHashMap;
use usdlook_sdf::Token;

use crate::lookup::Lookup;
use crate::tree::{ElementId, Tree};
use crate::{NodeDef, NodeGraph, PortDef, StudioLibrary, standard_node_def};

#[derive(Debug, Default)]
pub struct NodeDefs {
    all: Vec<NodeDef>,
    by_name: FxHashMap<&'static str, usize>,
    by_category: FxHashMap<&'static str, Vec<usize>>,
}

/// Which `<nodegraph>` implements which `<nodedef>` of a document.
#[derive(Default)]
pub(crate) struct Implementations {
    graphs: FxHashMap<ElementId, ElementId>,
    node_defs: FxHashMap<ElementId, ElementId>,
}

impl Implementations {
    pub(crate) fn of(tree: &Tree, root: ElementId) -> Self {
        let mut found = Self::default();
        for child in tree.children(root) {
            let graph = match tree[child].category {
                "nodegraph" => Some(child),
                "implementation" => tree.top_level(child, "nodegraph", "nodegraph"),
                _ => None,
            };
            if let Some(graph) = graph
                && let Some(node_def) = tree.top_level(child, "nodedef", "nodedef")
            {
                found.graphs.entry(node_def).or_insert(graph);
                found.node_defs.entry(graph).or_insert(node_def);
            }
        }
        found
    }

    pub(crate) fn graph_of(&self, node_def: ElementId) -> Option<ElementId> {
        self.graphs.get(&node_def).copied()
    }

    pub(crate) fn node_def_of(&self, graph: ElementId) -> Option<ElementId> {
        self.node_defs.get(&graph).copied()
    }
}

impl NodeDefs {
    pub fn get(&self, name: &str) -> Option<&NodeDef> {
        Some(&self.all[*self.by_name.get(name)?])
    }

    /// In the order of the text.
    pub fn iter(&self) -> impl Iterator<Item = &NodeDef> {
        self.all.iter()
    }

    pub fn of_category(&self, category: &str) -> impl Iterator<Item = &NodeDef> + use<'_> {
        let places: &[usize] = self.by_category.get(category).map_or(&[], Vec::as_slice);
        places.iter().map(|&place| &self.all[place])
    }

    pub(crate) fn categories(&self) -> impl Iterator<Item = &'static str> + use<'_> {
        self.by_category.keys().copied()
    }

    /// `studio` is `None` while its own definitions are read.
    pub(crate) fn read(
        tree: &Tree,
        root: ElementId,
        implementations: &Implementations,
        studio: Option<&StudioLibrary>,
    ) -> Self {
        let mut node_defs = Self::default();
        let elements: Vec<ElementId> = tree.children_of(root, "nodedef").collect();
        for (place, &element) in elements.iter().enumerate() {
            let node_def = read_node_def(tree, element, studio);
            node_defs.by_name.insert(node_def.name.as_str(), place);
            node_defs.by_category.entry(node_def.category.as_str()).or_default().push(place);
            node_defs.all.push(node_def);
        }
        // A graph may use any of the definitions, so all come first.
        for (place, element) in elements.into_iter().enumerate() {
            let Some(graph) = implementations.graph_of(element) else { continue };
            let graph = NodeGraph::read(Lookup { tree, local: &node_defs, studio }, graph);
            node_defs.all[place].graph = Some(graph);
        }
        node_defs
    }
}

fn read_node_def(tree: &Tree, id: ElementId, studio: Option<&StudioLibrary>) -> NodeDef {
    let element = &tree[id];
    let category = element.get("node").and_then(|category| tree.qualified(id, category));
    let attribute = |key: &str| match key {
        "name" => Some(element.name()),
        "node" => category.as_deref().or(element.get(key)),
        _ => element.get(key),
    };
    let mut node_def = NodeDef::new(attribute, Some(tree.sources.location(element.header())));
    let read_ports = |category| tree.active_children(id, category).into_iter().map(|port| read_port(tree, port));
    node_def.inputs.extend(read_ports("input"));
    node_def.outputs.extend(read_ports("output"));
    let outside_name = tree.lineage(id).last().and_then(|last| tree[last].get("inherit"));
    let outside_base = outside_name.and_then(|name| standard_node_def(name).or_else(|| studio?.node_defs().get(name)));
    if let Some(base) = outside_base {
        for (own, inherited) in [(&mut node_def.inputs, &base.inputs), (&mut node_def.outputs, &base.outputs)] {
            for port in inherited {
                if own.iter().all(|other| other.name != port.name) {
                    own.push(port.clone());
                }
            }
        }
    }
    node_def
}

fn read_port(tree: &Tree, id: ElementId) -> PortDef {
    let (element, value) = (&tree[id], tree.value_text(id));
    let attribute = |key: &str| match key {
        "name" => Some(element.name()),
        "value" => value.as_deref(),
        "colorspace" => tree.active(id, key),
        _ => element.get(key),
    };
    PortDef::new(attribute, Some(tree.sources.location(element.syntax.name)))
}

/// A name of the document as the name of a prim or property.
pub(crate) fn usd_name(name: &str) -> Token {
    if name.contains(':') { Token::new(&name.replacen(':', "__", 1)) } else { Token::new(name) }
}
