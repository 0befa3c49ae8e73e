//! The work that is left on a graph, in the order that it must be done.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Graph, NodeId};

/// Variants come after all of these, because any other arc may bring in a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Task {
    Relocation(NodeId),
    ImpliedRelocation(NodeId),
    References(NodeId),
    Payloads(NodeId),
    Inherits(NodeId),
    Specializes(NodeId),
    HoistSpecializes(NodeId),
    ImpliedClasses(NodeId),
}

#[derive(Default)]
pub(super) struct Tasks {
    by_age: BinaryHeap<Reverse<Task>>,
    implied: Vec<NodeId>,
}

impl Tasks {
    pub(super) fn push(&mut self, task: Task) {
        match task {
            Task::ImpliedClasses(id) => self.implied.push(id),
            _ => self.by_age.push(Reverse(task)),
        }
    }

    pub(super) fn pop(&mut self, graph: &Graph) -> Option<Task> {
        if let Some(Reverse(task)) = self.by_age.pop() {
            while self.by_age.peek() == Some(&Reverse(task)) {
                self.by_age.pop();
            }
            return Some(task);
        }
        // Strongest first, except that a class must have reached a node before that node's classes move on.
        let order = |&a: &NodeId, &b: &NodeId| match graph.compare(a, b) {
            order if graph.chain(a).any(|id| id == b) || graph.chain(b).any(|id| id == a) => order.reverse(),
            order => order,
        };
        let next = self.implied.iter().copied().min_by(order)?;
        self.implied.retain(|&id| id != next);
        Some(Task::ImpliedClasses(next))
    }
}
