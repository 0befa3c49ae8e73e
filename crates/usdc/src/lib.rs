//! The binary crate format (`.usdc`). Every count and offset is checked against the bytes that are really there
//! before anything is allocated, so a damaged file is an [`Error`].

mod array_edit;
mod compact;
mod compression;
mod cursor;
mod editor;
mod encode;
mod fields;
mod layer;
mod lz4;
mod paths;
mod rep;
mod spec_index;
mod specs;
mod spline;
mod stored;
mod tables;
mod tokens;
mod typed;
mod unpacked;
mod write;

use std::fmt;

use usdlook_sdf::LayerData;

pub use editor::Editor;
pub use unpacked::{pack, unpack};
pub use write::write_layer;

/// The first bytes of every binary layer.
pub const MAGIC: &[u8; 8] = b"PXR-USDC";

/// Reads the specs of a layer. Attribute values are checked to lie inside the file, and decoded on demand.
pub fn read(bytes: Vec<u8>) -> Result<LayerData, Error> {
    layer::read(tables::Crate::open(bytes)?)
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the file is not a binary USD layer")]
    NotCrate,
    #[error("the binary layer has format version {0}; versions {OLDEST} to {NEWEST} can be read")]
    Version(Version),
    #[error("the binary layer is truncated or damaged: {0}")]
    Damaged(String),
    #[error("the binary layer is past a limit: {0}")]
    Limit(String),
    #[error("{0}")]
    CannotEdit(String),
    #[error("{0}")]
    CannotWrite(String),
}

type Result<T, E = Error> = std::result::Result<T, E>;

#[cold]
fn damaged(what: impl Into<String>) -> Error {
    Error::Damaged(what.into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u8, u8, u8);

const OLDEST: Version = Version(0, 4, 0);
const NEWEST: Version = Version(0, 16, 0);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
