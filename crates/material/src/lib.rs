//! From a prim to its material, through the material's network to values, and from those into a shader's schema.
//! This is the one place where USD meets a schema, so checking, editing and rendering cannot disagree.

mod binding;
mod definition;
mod implementation;
mod library;
mod network;
mod primvar;
mod project;
mod standard;
mod texture;

pub use binding::{Binding, BindingName, BindingRule, Bindings, Bound, Purpose, can_be_bound, is_material};
pub use definition::{Definition, Parameter, TypeFit, ValueFault};
pub use implementation::{Implementation, WeslSource, implementation};
pub use library::Library;
pub use network::{
    Port, Source, Sources, Terminal, connection_source, input_name, inputs, is_container, is_shader, source_on,
    surface, surface_outputs, value_sources,
};
pub use primvar::Primvar;
pub use project::{Projection, ProjectionError};
pub use standard::{StandardInput, StandardNode, standard_node, standard_nodes};
pub use texture::{UDIM_MARK, udim_tiles};
