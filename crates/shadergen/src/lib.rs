//! Writes a network of standard nodes out as a WESL shader, to be drawn like any other. It needs no GPU.
//!
//! A [`Network`](usdlook_material::Network) becomes a typed [`Graph`], and that a [`Program`] for each way in which a
//! gprim feeds its primvars. Only the wiring becomes text, so networks of one shape share a pipeline.

mod build;
mod graph;
mod program;
mod wesl;

pub use build::Trial;
pub use graph::{Graph, PrimvarSlot, Type};
pub use program::{Feed, Program};
