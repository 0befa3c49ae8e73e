//! Edits that change the fewest bytes, prove that they took effect, and can be undone exactly.
//!
//! A [`UsdOp`] is one change to one layer. A [`Draft`] holds applied ops in memory until it is saved.

mod binary;
mod compare;
mod draft;
mod literal;
mod op;
mod package;
mod refusal;
mod restore;
mod text;
mod write;

pub use binary::side_effects;
pub use compare::{Difference, compare_layers};
pub use draft::{Draft, layer_name};
pub use literal::Literal;
pub use op::{Hunk, Piece, PrimSpecifier, UsdOp};
pub use refusal::{Refusal, RefusalKind};
pub use text::edit_text;
pub use write::{FileWrite, write_files};
