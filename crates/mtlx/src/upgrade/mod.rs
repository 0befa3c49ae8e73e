//! Brings a document of an earlier version to 1.39, with the names and the order of nodes that MaterialX gives.

mod before_1_37;
mod from_1_37;
mod from_1_38;
mod names;
mod single_node;
mod swizzle;

use crate::lookup::version_numbers;
use crate::tree::{ElementId, Tree};
use crate::{Fault, FaultKind};

pub(crate) use self::names::{input_name_in_1_38, successor_of_category};
pub use self::names::{renamed_input, successor_of_id};
pub use self::single_node::{NewInput, NewNode, NewSource, OldInput, upgrade_node};

const CURRENT: (u32, u32) = (1, 39);

type Step = fn(&mut Tree, ElementId);

/// The minor version that each step starts from. There were none between 26 and 34.
const STEPS: [(u32, Step); 10] = [
    (22, before_1_37::from_1_22),
    (23, before_1_37::from_1_23),
    (24, before_1_37::from_1_24),
    (25, before_1_37::from_1_25),
    (26, before_1_37::from_1_26),
    (34, before_1_37::from_1_34),
    (35, before_1_37::from_1_35),
    (36, before_1_37::from_1_36),
    (37, from_1_37::upgrade),
    (38, from_1_38::upgrade),
];

pub(crate) fn to_current(tree: &mut Tree, root: ElementId, faults: &mut Vec<Fault>) {
    let written = tree[root].get("version");
    let version = written.and_then(version_numbers);
    if version == Some(CURRENT) {
        return;
    }
    let Some(first) = STEPS.iter().position(|&(minor, _)| version == Some((1, minor))) else {
        let message = match written {
            Some(written) => format!("`{written}` is not a known version of MaterialX"),
            None => "the document does not say which version of MaterialX it is in".into(),
        };
        let diagnostic = tree.diagnostic(tree[root].span_of("version"), message).label("read as 1.39, with no upgrade");
        faults.push(FaultKind::Invalid.warning(diagnostic.help("write `version=\"1.39\"` or `version=\"1.38\"`")));
        return;
    };
    for (_, step) in &STEPS[first..] {
        step(tree, root);
    }
    tree[root].set("version", "1.39");
}

/// The changes that upgrades are made of.
impl<'a> Tree<'a> {
    fn all_nodes(&self, root: ElementId) -> Vec<ElementId> {
        self.descendants(root).into_iter().filter(|&id| self.is_node(id)).collect()
    }

    fn input(&self, node: ElementId, name: &str) -> Option<ElementId> {
        self.child_of(node, "input", name)
    }

    fn node_feeding(&self, node: ElementId, input: &str) -> Option<ElementId> {
        self.upstream_node(self.input(node, input)?)
    }

    /// The child of this name, which is added if there is none. A new one is located at `cause`.
    fn child_or_new(&mut self, parent: ElementId, category: &'a str, name: &'a str, cause: ElementId) -> ElementId {
        if let Some(child) = self.child(parent, name) {
            return child;
        }
        let child = self.create(category, name, self[cause].syntax);
        let _ = self.append(parent, child);
        child
    }

    /// Adds a node at the end of the graph that `cause` is in. `name` gets a number if it is taken.
    fn add_node(&mut self, cause: ElementId, category: &'a str, name: &'a str, ty: &'a str) -> ElementId {
        let graph = self.graph_around(cause);
        let name = self.free_name(graph, name);
        let node = self.child_or_new(graph, category, name, cause);
        self[node].set("type", ty);
        node
    }

    fn add_input(&mut self, node: ElementId, name: &'a str, ty: &'a str) -> ElementId {
        let input = self.child_or_new(node, "input", name, node);
        self[input].set("type", ty);
        input
    }

    fn set_input(&mut self, node: ElementId, name: &'a str, ty: &'a str, value: &'a str) {
        let input = self.add_input(node, name, ty);
        self[input].set("value", value);
    }

    fn connect(&mut self, port: ElementId, node: ElementId) {
        let name = self[node].name();
        self[port].set("nodename", name);
        for key in ["value", "nodegraph", "interfacename"] {
            self[port].remove(key);
        }
    }

    fn connect_input(&mut self, node: ElementId, name: &'a str, ty: &'a str, source: ElementId) -> ElementId {
        let input = self.add_input(node, name, ty);
        self.connect(input, source);
        input
    }

    /// Gives `node` an input that says what `source` does, and is located there.
    fn copy_port(&mut self, source: ElementId, node: ElementId, name: &'a str) -> ElementId {
        let input = self.child_or_new(node, "input", name, source);
        self[input].attributes = self[source].attributes.clone();
        self[input].syntax = self[source].syntax;
        input
    }

    fn copy_input(&mut self, from: ElementId, old_name: &str, to: ElementId, new_name: &'a str) {
        if let Some(source) = self.input(from, old_name) {
            self.copy_port(source, to, new_name);
        }
    }

    fn rename_child(&mut self, parent: ElementId, old: &str, new: &'a str) {
        if let Some(child) = self.child(parent, old) {
            self.rename(child, new);
        }
    }

    fn swap_names(&mut self, parent: ElementId, first: &'a str, second: &'a str) {
        self.rename_child(parent, first, "");
        self.rename_child(parent, second, first);
        self.rename_child(parent, "", second);
    }

    /// Makes the node one of another category, and of `node_def` if it names its definition.
    fn change_node(&mut self, node: ElementId, category: &'a str, node_def: String) {
        self[node].category = category;
        if self[node].has("nodedef") {
            let node_def = self.keep(node_def);
            self[node].set("nodedef", node_def);
        }
    }
}
