//! MaterialX: its types and node definitions, and its documents as USD layers.

mod library;
mod node_def;
mod types;

pub use library::{standard_category, standard_node_def, standard_node_names};
pub use node_def::{NodeDef, PortDef};
pub use types::Type;
