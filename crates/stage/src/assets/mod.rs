//! From an authored asset path to bytes.

mod asset;
mod files;
mod package;
mod resolver;

pub use asset::{Asset, absolute, normalize, split_package};
pub use files::{Disk, Files, MemoryFiles};
pub use resolver::{BUILT_IN_SCHEME, ReadError, ResolveError, Resolver, split_scheme};
