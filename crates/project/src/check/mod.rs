//! Checks files and folders. [`CheckRequest`] is the one way in, for the command and the library alike.

mod baseline;
mod dependents;
mod fix;
mod inputs;
mod options;
mod pass;
mod patterns;
mod policy;
mod projects;
mod request;
mod schemas;
mod staged;
mod walk;

pub use baseline::Baseline;
pub use fix::Fixes;
pub(crate) use inputs::Inputs;
pub use options::{CheckOptions, Profile, Scope};
pub use request::{CheckRequest, Checked, Fixing};
