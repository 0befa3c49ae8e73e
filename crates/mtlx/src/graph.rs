//! The `<nodegraph>` that implements a definition, as plain data.

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Location;
use usdlook_sdf::{Token, TypedValue};

use crate::Type;
use crate::lookup::Lookup;
use crate::tree::ElementId;

/// Nothing in it has been judged: its links may form a circle, or join types that do not fit.
#[derive(Clone, Debug)]
pub struct NodeGraph {
    pub name: Token,
    pub nodes: Vec<GraphNode>,
    pub outputs: Vec<GraphPort>,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub struct GraphNode {
    pub name: Token,
    pub category: Token,
    /// The name of its [`NodeDef`](crate::NodeDef), which is the same document's, a standard one or the studio's.
    pub definition: Option<Token>,
    /// Those that are written.
    pub inputs: Vec<GraphPort>,
    pub location: Location,
}

/// An input of a node, or an output of the graph.
#[derive(Clone, Debug)]
pub struct GraphPort {
    pub name: Token,
    pub ty: Type,
    pub source: PortSource,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum PortSource {
    /// The port says nothing, so the definition's default holds.
    Default,
    /// A file name has its prefix and tokens, and is relative to the file of the port's location.
    Value { value: TypedValue, color_space: Option<Token> },
    /// `node` is a place in [`NodeGraph::nodes`]. `output` is `None` where the node has only one.
    Node { node: usize, output: Option<Token> },
    /// An input of the definition.
    Interface(Token),
    /// A link to nothing or to another graph, or a value that cannot be read.
    Unusable,
}

impl NodeGraph {
    pub(crate) fn read(lookup: Lookup, graph: ElementId) -> Self {
        let tree = lookup.tree;
        let places: FxHashMap<&str, usize> = tree.nodes(graph).map(|node| tree[node].name()).zip(0..).collect();
        let read_port = |id: ElementId| {
            let (port, ty) = (&tree[id], Type::from_name(tree[id].type_name()));
            let source = if let Some(&node) = port.get("nodename").and_then(|name| places.get(name)) {
                PortSource::Node { node, output: port.get("output").map(Token::new) }
            } else if let Some(name) = port.get("interfacename") {
                PortSource::Interface(Token::new(name))
            } else if port.link_span().is_some() {
                PortSource::Unusable
            } else {
                match tree.value_text(id).map(|text| ty.parse_leniently(&text)) {
                    Some(Some(value)) => {
                        PortSource::Value { value, color_space: tree.active(id, "colorspace").map(Token::new) }
                    }
                    Some(None) => PortSource::Unusable,
                    None => PortSource::Default,
                }
            };
            GraphPort { name: Token::new(port.name()), ty, source, location: tree.sources.location(port.syntax.name) }
        };
        let read_node = |id: ElementId| GraphNode {
            name: Token::new(tree[id].name()),
            category: Token::new(tree[id].category),
            definition: lookup.definition(id).map(|definition| definition.name),
            inputs: tree.active_children(id, "input").into_iter().map(read_port).collect(),
            location: tree.sources.location(tree[id].header()),
        };
        Self {
            name: Token::new(tree[graph].name()),
            nodes: tree.nodes(graph).map(read_node).collect(),
            outputs: tree.children_of(graph, "output").map(read_port).collect(),
            location: tree.sources.location(tree[graph].header()),
        }
    }
}
