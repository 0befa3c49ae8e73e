//! The work that is left on a graph, in the order that it must be done.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::NodeId;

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
    /// Newest first, so that a class has reached a node before that node's classes move on.
    ImpliedClasses(Reverse<NodeId>),
}

#[derive(Default)]
pub(super) struct Tasks(BinaryHeap<Reverse<Task>>);

impl Tasks {
    pub(super) fn push(&mut self, task: Task) {
        self.0.push(Reverse(task));
    }

    pub(super) fn pop(&mut self) -> Option<Task> {
        let task = self.0.pop()?;
        while self.0.peek() == Some(&task) {
            self.0.pop();
        }
        Some(task.0)
    }
}
