//! Value resolution: which opinion gives an attribute its value at a time, and what that value is.

mod array_edit;
mod clip_sets;
mod clips;
mod expression;
mod interpolate;
mod resolve;
mod spline;

pub(crate) use clip_sets::ClipSet;
pub use clip_sets::matches_clip_template;
pub(crate) use interpolate::retimed;
pub use resolve::{Resolved, Time, ValueSource};
