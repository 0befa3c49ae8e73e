//! Finds, for one prim, every site that holds opinions about it, in order of strength.
//!
//! A prim's graph starts as its parent's with each site moved down one name. The arcs authored at those sites then
//! add nodes, whose own arcs add more, until no task is left.

mod children;
mod classes;
mod graph;
mod indexer;
mod references;
mod relocations;
mod selection_index;
mod strength;
mod tasks;
mod variants;

pub use graph::ArcKind;
pub(crate) use graph::{ChildName, Graph, Node, NodeId, Site};
pub(crate) use indexer::{Composer, PrimIndex};
pub(crate) use variants::variant_set_names;
