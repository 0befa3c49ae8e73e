//! Finds the faults of a document, in all of it, whether or not a material uses the part.

mod links;
mod nodes;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, nearest};

use crate::definitions::Implementations;
use crate::lookup::Lookup;
use crate::tree::{ElementId, Tree};
use crate::{Fault, FaultKind, NodeDef, Type, standard_node_def};

/// A suggestion compares a name with all others, so only the first faults get one.
const MAX_SUGGESTIONS: usize = 100;

#[derive(Default)]
pub(crate) struct Verdict<'t> {
    /// Each with its port, if the rules on networks would find the same fault there.
    faults: Vec<(Fault, Option<ElementId>)>,
    /// The nodes that have a definition.
    definitions: FxHashMap<ElementId, &'t NodeDef>,
    /// The ports whose link has a fault, or leads to a node that has one.
    broken_links: FxHashSet<ElementId>,
}

impl<'t> Verdict<'t> {
    pub(crate) fn definition(&self, node: ElementId) -> Option<&'t NodeDef> {
        self.definitions.get(&node).copied()
    }

    pub(crate) fn has_broken_link(&self, port: ElementId) -> bool {
        self.broken_links.contains(&port)
    }

    /// Leaves out what shows in the layer, on the ports that reach it `intact`.
    pub(crate) fn faults_except_in(self, intact: &FxHashSet<ElementId>) -> impl Iterator<Item = Fault> {
        let unseen = self.faults.into_iter().filter(|(_, port)| !port.is_some_and(|port| intact.contains(&port)));
        unseen.map(|(fault, _)| fault)
    }
}

struct Validator<'t, 'a> {
    tree: &'t Tree<'a>,
    lookup: Lookup<'t, 'a>,
    implementations: &'t Implementations,
    verdict: Verdict<'t>,
    /// For each unknown category, and each unknown id, the known one that it misspells.
    misspelt_categories: FxHashMap<&'a str, Option<&'static str>>,
    misspelt_ids: FxHashMap<&'a str, Option<&'static str>>,
}

pub(crate) fn document<'t>(
    lookup: Lookup<'t, '_>,
    root: ElementId,
    implementations: &'t Implementations,
) -> Verdict<'t> {
    let tree = lookup.tree;
    let (verdict, misspelt_categories, misspelt_ids) = Default::default();
    let mut validator = Validator { tree, lookup, implementations, verdict, misspelt_categories, misspelt_ids };
    let all = tree.descendants(root);
    let nodes: Vec<ElementId> = all.iter().copied().filter(|&id| tree.is_node(id)).collect();
    validator.verdict.definitions.extend(nodes.iter().filter_map(|&node| Some((node, lookup.definition(node)?))));
    for node in nodes {
        validator.check_node(node);
    }
    for id in all {
        validator.check_base(id);
        let (Some(owner), true) = (tree[id].parent(), tree[id].is_port()) else { continue };
        if tree.is_graph(owner) || tree.is_node(owner) && tree[id].category == "input" {
            validator.check_value(id);
            validator.check_link(id);
        } else if tree[owner].category == "nodedef" && tree[id].category == "input" {
            validator.check_value(id);
        }
    }
    validator.verdict
}

impl<'a> Validator<'_, 'a> {
    fn report(&mut self, fault: Fault) {
        self.verdict.faults.push((fault, None));
    }

    /// For a fault that the layer shows too, if the port gets there.
    fn report_unless_intact(&mut self, port: ElementId, fault: Fault) {
        self.verdict.faults.push((fault, Some(port)));
    }

    fn at(&self, id: ElementId, key: &str, message: String) -> Diagnostic {
        self.tree.diagnostic(self.tree[id].span_of(key), message)
    }

    fn nearest<T: AsRef<str>>(&self, name: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
        if self.verdict.faults.len() < MAX_SUGGESTIONS { nearest(name, candidates) } else { None }
    }

    fn nearest_of(&self, name: &str, elements: impl Iterator<Item = ElementId>) -> Option<&'a str> {
        self.nearest(name, elements.map(|id| self.tree[id].name()))
    }

    fn check_base(&mut self, id: ElementId) {
        let (tree, element) = (self.tree, &self.tree[id]);
        let Some(name) = element.get("inherit") else { return };
        let is_in_library = || {
            standard_node_def(name).is_some()
                || self.lookup.studio.is_some_and(|studio| studio.node_defs().get(name).is_some())
        };
        if tree.lineage(id).nth(1).is_some() || element.category == "nodedef" && is_in_library() {
            return;
        }
        let meant = self.nearest_of(name, tree.children(tree.root_of(id)).filter(|&other| other != id));
        let diagnostic = self.at(id, "inherit", format!("there is no `{name}` to inherit from")).suggest(meant);
        self.report(FaultKind::Invalid.error(diagnostic));
    }

    fn check_value(&mut self, port: ElementId) {
        let element = &self.tree[port];
        let Some(type_name) = element.get("type") else {
            let diagnostic = self.at(port, "type", format!("`{}` has no `type`", element.name()));
            return self.report(FaultKind::InputType.error(diagnostic.label("USD fails on it")));
        };
        let (Some(text), ty) = (element.get("value"), Type::from_name(type_name)) else { return };
        if !ty.has_value() || ty.parse(text).is_some() {
            return;
        }
        let label = match ty.parse_leniently(text) {
            Some(value) => {
                let numbers: Vec<String> = value.floats().iter().map(f32::to_string).collect();
                format!("read as {}", numbers.join(", "))
            }
            None => "the default is used instead".into(),
        };
        let help = match ty.usd().shape.components() {
            _ if ty == Type::Boolean => "write `true` or `false`".into(),
            _ if ty.usd().array => "write numbers with commas between them".into(),
            _ if ty == Type::Integer => "write one whole number".into(),
            1 => "write one number, with a point for a fraction".into(),
            count => format!("write {count} numbers with commas between them"),
        };
        let diagnostic = self.at(port, "value", format!("the value of `{}` is not of type `{ty}`", element.name()));
        self.report(FaultKind::InputType.error(diagnostic.label(label).help(help)));
    }
}
