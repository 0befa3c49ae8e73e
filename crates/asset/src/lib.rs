//! From an authored asset path to bytes, and from bytes to files.
//!
//! A [`Resolver`] turns a path into an [`Asset`] and reads it, from [`Files`] or from a [`Package`]. [`write_files`]
//! and [`write_output`] replace files so that a failure or a kill loses nothing.

mod asset;
mod bytes;
mod changed;
mod files;
pub mod limits;
mod overlay;
mod package;
mod resolver;
mod spliced;
mod text;
mod threads;
mod udim;
mod watched;
mod write;

pub use asset::{Asset, absolute, anchored_spelling, normalize, split_package};
pub use bytes::{AsBytes, Bytes};
pub use changed::ChangedFiles;
pub use files::{Disk, Files, MemoryFiles};
pub use overlay::Overlay;
pub use package::{LayoutFault, Package, PackageIndex, PackageWriter, SplicedPackage, is_allowed_in_package};
pub use resolver::{BUILT_IN_SCHEME, ReadError, ResolveError, Resolver, is_searched, split_scheme};
pub use spliced::Spliced;
pub use text::{decode_text, read_text};
pub use threads::{join_on_threads, map_on_threads, threads_for};
pub use udim::{UDIM_MARK, UDIM_TILES};
pub use watched::WatchedDisk;
pub use write::{
    FileWrite, Output, Recovery, Stream, WriteError, clean_up_on_signals, recover, write_files,
    write_files_with_folders, write_output, write_streams,
};

/// A map that threads share.
pub type SharedMap<K, V> = dashmap::DashMap<K, V, rustc_hash::FxBuildHasher>;
