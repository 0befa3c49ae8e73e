//! Which of two nodes is the stronger. `Less` means stronger.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{ArcKind, Graph, NodeId};

impl Graph {
    pub(super) fn compare(&self, a: NodeId, b: NodeId) -> Ordering {
        let down = |id| self.chain(id).collect::<SmallVec<[NodeId; 8]>>();
        let (to_a, to_b) = (down(a), down(b));
        let Some((&a, &b)) = to_a.iter().rev().zip(to_b.iter().rev()).find(|(a, b)| a != b) else {
            return to_a.len().cmp(&to_b.len());
        };
        let first = self.children(self[a].parent).find(|&child| child == a || child == b);
        if first == Some(a) { Ordering::Less } else { Ordering::Greater }
    }

    pub(super) fn compare_siblings(&self, a: NodeId, b: NodeId) -> Ordering {
        let by_origin = || match self[a].arc {
            ArcKind::Specialize => self.compare_specializes(a, b),
            _ => self.deeper_first(a, b).then_with(|| self.compare(self[a].origin, self[b].origin)),
        };
        self[a].arc.cmp(&self[b].arc).then_with(by_origin).then(self[a].order.cmp(&self[b].order))
    }

    /// An arc on a prim beats one on its ancestor.
    fn deeper_first(&self, a: NodeId, b: NodeId) -> Ordering {
        self[b].authored_depth.cmp(&self[a].authored_depth)
    }

    /// The authored arc that a node goes back to, and in how many steps.
    pub(super) fn authored_origin(&self, mut id: NodeId) -> (NodeId, usize) {
        let mut steps = 0;
        while self[id].origin != self[id].parent {
            (id, steps) = (self[id].origin, steps + 1);
        }
        (id, steps)
    }

    /// Specializes from all over the graph are siblings under the root, and rank by where they came from.
    fn compare_specializes(&self, a: NodeId, b: NodeId) -> Ordering {
        let ((a_source, a_steps), (b_source, b_steps)) = (self.authored_origin(a), self.authored_origin(b));
        let below = |inner, outer| self.authored_chain(inner).any(|id| id == outer);
        let nested = below(a_source, b_source) || below(b_source, a_source);
        if !nested && self.deeper_first(a, b).is_ne() {
            return self.deeper_first(a, b);
        }
        let authored = |id: NodeId| self[id].origin == self[id].parent;
        let implied_first = || {
            let hoisted = |id: NodeId| self[id].site == self[self[id].origin].site;
            if authored(a) || authored(b) { Ordering::Equal } else { hoisted(a).cmp(&hoisted(b)) }
        };
        if self[a].origin == self[b].origin {
            return implied_first();
        }
        if a_source != b_source {
            return self.compare(a_source, b_source);
        }
        let hierarchy_depth = |id: NodeId| if authored(id) { 0 } else { self.hierarchy_depth(self[id].origin) };
        let local = |id: NodeId| self[id].site.stack == self[NodeId::ROOT].site.stack;
        (hierarchy_depth(a).cmp(&hierarchy_depth(b)))
            .then(b_steps.cmp(&a_steps))
            .then_with(|| if local(a) && local(b) { implied_first() } else { Ordering::Equal })
            .then_with(|| self.compare(self[a].origin, self[b].origin))
    }

    /// Up to the root by way of placeholders, as if no node had been hoisted.
    fn authored_chain(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let up = |&id: &NodeId| if self.is_hoisted(id) { Some(self[id].origin) } else { self.parent(id) };
        std::iter::successors(Some(id), up)
    }

    /// How deep the arc is authored that brings in the prim at the foot of a class hierarchy.
    fn hierarchy_depth(&self, class: NodeId) -> u16 {
        let (instance, _) = self.hierarchy_foot(class);
        self.chain(instance).find(|&id| self[id].arc != ArcKind::Relocate).map_or(0, |id| self[id].authored_depth)
    }

    /// Follows classes of classes down to the prim that they are all for. Gives it and its own class.
    pub(super) fn hierarchy_foot(&self, class: NodeId) -> (NodeId, NodeId) {
        let (mut instance, mut class) = (self.placeholder(class), class);
        let depth = self.depth_below_arc(instance);
        while self[instance].arc.is_class() && self.depth_below_arc(instance) == depth {
            (class, instance) = (instance, self.placeholder(self[instance].parent));
        }
        (instance, class)
    }
}
