//! Upgrades one node of a network that is written in USD, by putting it in a document of its own.

use usdlook_sdf::{Token, TypedValue};

use super::from_1_38;
use super::names::{RENAMED_NODE_DEFS, swizzle_types};
use crate::lookup::Lookup;
use crate::tree::{Arena, ElementId, Syntax, Tree};
use crate::xml::ROOT;
use crate::{NodeDef, NodeDefs, Type, standard_node_def};

/// An attribute that marks each old input, and so its copies too.
const ORIGIN: &str = "usdlook:origin";

pub struct OldInput {
    pub name: Token,
    pub ty: Type,
    /// `None` for an input that is connected.
    pub value: Option<TypedValue>,
}

pub struct NewNode {
    /// Empty for the node that was upgraded.
    pub name: Token,
    pub definition: &'static NodeDef,
    pub inputs: Vec<NewInput>,
}

pub struct NewInput {
    pub name: Token,
    pub ty: Type,
    pub source: NewSource,
}

#[derive(Debug, PartialEq)]
pub enum NewSource {
    /// Whatever the old input of this name had.
    Old(Token),
    Value(TypedValue),
    /// Another of the new nodes.
    Node {
        name: Token,
        output: Token,
    },
}

/// The nodes that take the place of one of 1.38: itself, and those that now feed it. `None` if there is no upgrade.
pub fn upgrade_node(id: &str, inputs: &[OldInput]) -> Option<Vec<NewNode>> {
    let (category, ty) = match swizzle_types(id) {
        Some((_, to)) => ("swizzle", to),
        None => {
            let current = RENAMED_NODE_DEFS.iter().find(|(old, _)| *old == id).map_or(id, |(_, new)| new);
            let definition = standard_node_def(current)?;
            (definition.category.as_str(), definition.type_name())
        }
    };
    let arena = Arena::default();
    let mut tree = Tree::new(&arena);
    let root = tree.create(ROOT, "", Syntax::default());
    let node = tree.child_or_new(root, category, "", root);
    tree[node].set("type", ty);
    tree[node].set("nodedef", id);
    for old in inputs {
        let input = tree.add_input(node, old.name.as_str(), old.ty.name());
        tree[input].set(ORIGIN, old.name.as_str());
        let (key, text) = match old.value.as_ref().and_then(|value| old.ty.format(value)) {
            Some(text) => ("value", tree.keep(text)),
            None => ("interfacename", old.name.as_str()),
        };
        tree[input].set(key, text);
    }
    // USD has one type for a colour and a vector often enough, and the id says which is meant.
    if let (Some((from, _)), Some(input)) = (swizzle_types(id), tree.input(node, "in")) {
        tree[input].set("type", from);
    }
    from_1_38::upgrade(&mut tree, root);
    let no_node_defs = NodeDefs::default();
    let lookup = Lookup { tree: &tree, local: &no_node_defs, studio: None };
    let new_node = |node: ElementId| {
        Some(NewNode {
            name: Token::new(tree[node].name()),
            definition: standard_node_def(&lookup.definition(node)?.name)?,
            inputs: tree.children(node).map(|input| new_input(&tree, input)).collect::<Option<_>>()?,
        })
    };
    tree.nodes(root).map(new_node).collect()
}

fn new_input(tree: &Tree, input: ElementId) -> Option<NewInput> {
    let element = &tree[input];
    let ty = Type::from_name(element.type_name());
    let source = if let Some(name) = element.get("nodename") {
        NewSource::Node { name: Token::new(name), output: Token::new(element.get("output").unwrap_or("out")) }
    } else if let Some(origin) = element.get(ORIGIN) {
        NewSource::Old(Token::new(origin))
    } else {
        NewSource::Value(ty.parse(element.get("value")?)?)
    };
    Some(NewInput { name: Token::new(element.name()), ty, source })
}
