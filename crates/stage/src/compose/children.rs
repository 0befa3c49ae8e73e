//! The names of a prim's children, in order.

use rustc_hash::FxHashSet;
use usdlook_sdf::{Token, field, reorder, token};

use super::{Node, PrimIndex};
use crate::layer_stack::Stacks;
use crate::relocates::Relocates;

#[derive(Default)]
struct Names {
    order: Vec<Token>,
    /// The names of `order`, filled only once a second source could repeat one.
    present: FxHashSet<Token>,
    relocated: FxHashSet<Token>,
}

impl Names {
    fn extend(&mut self, names: impl Iterator<Item = Token>) {
        if self.order.is_empty() {
            self.order.extend(names);
            return;
        }
        if self.present.is_empty() {
            self.present.extend(&self.order);
        }
        self.order.extend(names.filter(|&name| self.present.insert(name)));
    }

    /// A rename keeps its place; a prim that moves in goes last.
    fn relocate(&mut self, relocates: &Relocates, node: &Node) {
        let here = Some(node.site.path);
        let mut arrivals = Vec::new();
        for &(source, target) in relocates.of_children(node.site.path) {
            let arrival = target.filter(|target| target.parent() == here).map(|target| target.name());
            if source.parent() != here {
                arrivals.extend(arrival);
                continue;
            }
            self.relocated.insert(source.name());
            let Some(place) = self.order.iter().position(|&name| name == source.name()) else { continue };
            match arrival.filter(|name| !self.order.contains(name)) {
                Some(name) => self.order[place] = name,
                None => drop(self.order.remove(place)),
            }
            self.present.clear();
        }
        arrivals.sort();
        self.extend(arrivals.into_iter());
    }
}

impl PrimIndex<'_> {
    /// Inside an instance, only what its own arcs bring counts.
    fn naming_nodes(&self) -> impl DoubleEndedIterator<Item = &Node> {
        let graph = self.graph;
        let names = move |&id: &super::NodeId| !self.instanceable || graph.is_direct(id) && !graph[id].specs.is_empty();
        let has_lapsed = graph.nodes.iter().any(|node| node.lapsed);
        let listed = move |&id: &super::NodeId| !has_lapsed || !graph.chain(id).any(|above| graph[above].lapsed);
        graph.ids().filter(names).filter(listed).map(move |id| &graph[id]).filter(|node| !node.culled)
    }

    pub(crate) fn child_names(&self, stacks: &Stacks) -> Vec<Token> {
        let mut names = Names::default();
        for node in self.naming_nodes().rev() {
            let stack = &stacks[node.site.stack];
            if !stack.relocates.is_empty() {
                names.relocate(&stack.relocates, node);
            }
            for &spec in node.specs.iter().rev().filter(|_| !node.is_inert()) {
                let (data, spec) = (&stack.layer(spec).layer.data, stack.spec(spec));
                if !spec.children.is_empty() {
                    names.extend(spec.children.iter().map(|&child| data.prim(child).path.name()));
                }
                if let Some(order) = field(&spec.metadata, token!("primOrder")).and_then(|field| field.value.typed()) {
                    reorder(&mut names.order, order.tokens(), |&name| name);
                }
            }
        }
        if !names.relocated.is_empty() {
            names.order.retain(|name| !names.relocated.contains(name));
        }
        names.order
    }

    /// Answers without listing the siblings, unless relocates are at work.
    pub(crate) fn has_child(&self, name: Token, stacks: &Stacks) -> bool {
        if self.naming_nodes().any(|node| !stacks[node.site.stack].relocates.of_children(node.site.path).is_empty()) {
            return self.child_names(stacks).contains(&name);
        }
        let names = |node: &Node| !stacks[node.site.stack].specs_at(node.site.path.child(name)).is_empty();
        self.naming_nodes().any(|node| node.contributes() && names(node))
    }
}
