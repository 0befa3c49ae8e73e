//! `.usdz` packages, read as OpenUSD reads them.
//!
//! OpenUSD walks the local headers from the first byte until one is not whole. It never looks at the central directory,
//! at checksums, at ZIP64 records or at the flag for UTF-8 names, so a zip library would find other entries.

mod layout;
mod replace;
mod writer;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::layout::{LayoutFault, is_allowed_in_package};
pub use self::replace::SplicedPackage;
pub use self::writer::PackageWriter;
use crate::ReadError;
use crate::files::range_of;
use crate::limits::PACKAGE_GROWTH_BYTES;

/// Where the fields of a local file header lie, from its start.
mod local {
    pub(super) const SIGNATURE: &[u8] = b"PK\x03\x04";
    pub(super) const FLAGS: usize = 6;
    pub(super) const METHOD: usize = 8;
    pub(super) const CHECKSUM: usize = 14;
    pub(super) const SIZE: usize = 18;
    pub(super) const UNPACKED_SIZE: usize = 22;
    pub(super) const NAME_LENGTH: usize = 26;
    pub(super) const EXTRA_LENGTH: usize = 28;
    pub(super) const NAME: usize = 30;
}

/// The data of every entry must start at a multiple of this.
const ALIGNMENT: usize = 64;

const ENCRYPTED: u16 = 1;
const SIZE_FOLLOWS_DATA: u16 = 1 << 3;
/// In place of a size or an offset that is in a ZIP64 record.
const ZIP64: u32 = u32::MAX;

/// An open `.usdz` file.
pub struct Package {
    bytes: Vec<u8>,
    pub index: Arc<PackageIndex>,
}

/// Where the entries of a package lie.
pub struct PackageIndex {
    entries: Vec<Entry>,
    /// Of two entries with one name, the first counts.
    by_name: FxHashMap<String, usize>,
    /// Why the walk ended early, which hides any further entries.
    obstacle: Option<Obstacle>,
}

/// The parts of one entry, as offsets into the package.
struct Entry {
    name: String,
    start: usize,
    extra: Range<usize>,
    data: Range<usize>,
    unpacked_size: u32,
    /// Neither compressed nor encrypted.
    is_stored: bool,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Obstacle {
    #[error("it is cut short")]
    CutShort,
    #[error("it is in the ZIP64 format, which USD cannot read; pack it with `usdzip`")]
    Zip64,
    #[error("it was zipped as a stream, with sizes after the data, which USD cannot read; pack it with `usdzip`")]
    Streamed,
}

fn damaged(cause: impl ToString) -> ReadError {
    ReadError::Package(cause.to_string())
}

fn u16_at(bytes: &[u8], offset: usize) -> Result<u16, Obstacle> {
    let field = bytes.get(offset..).and_then(<[u8]>::first_chunk).ok_or(Obstacle::CutShort)?;
    Ok(u16::from_le_bytes(*field))
}

fn u32_at(bytes: &[u8], offset: usize) -> Result<u32, Obstacle> {
    let field = bytes.get(offset..).and_then(<[u8]>::first_chunk).ok_or(Obstacle::CutShort)?;
    Ok(u32::from_le_bytes(*field))
}

/// Gives `length` bytes of a package from `offset` on, or all if there are fewer.
type ReadRange<'a> = &'a dyn Fn(u64, u64) -> Result<Vec<u8>, ReadError>;

impl Entry {
    /// `header` is the part of the header at `start` that comes before the name, which is left empty.
    fn parse(header: &[u8], start: usize, package_size: usize) -> Result<Self, Obstacle> {
        let flags = u16_at(header, local::FLAGS)?;
        let size = u32_at(header, local::SIZE)?;
        let name_end = start + local::NAME + usize::from(u16_at(header, local::NAME_LENGTH)?);
        let data_start = name_end + usize::from(u16_at(header, local::EXTRA_LENGTH)?);
        let data_end = data_start.saturating_add(size as usize);
        if size == ZIP64 {
            return Err(Obstacle::Zip64);
        }
        if size == 0 && flags & SIZE_FOLLOWS_DATA != 0 {
            return Err(Obstacle::Streamed);
        }
        if data_end > package_size {
            return Err(Obstacle::CutShort);
        }
        Ok(Self {
            name: String::new(),
            start,
            extra: name_end..data_start,
            data: data_start..data_end,
            unpacked_size: u32_at(header, local::UNPACKED_SIZE)?,
            is_stored: u16_at(header, local::METHOD)? == 0 && flags & ENCRYPTED == 0,
        })
    }
}

impl PackageIndex {
    /// Reads the headers of a package of `size` bytes, and none of its data.
    pub(crate) fn read(size: usize, read: ReadRange) -> Result<Self, ReadError> {
        let mut index = Self { entries: Vec::new(), by_name: FxHashMap::default(), obstacle: None };
        let mut offset = 0;
        while index.obstacle.is_none() {
            let header = read(offset as u64, local::NAME as u64)?;
            if !header.starts_with(local::SIGNATURE) {
                break;
            }
            match Entry::parse(&header, offset, size) {
                Ok(mut entry) => {
                    let name_start = offset + local::NAME;
                    let name = read(name_start as u64, (entry.extra.start - name_start) as u64)?;
                    entry.name = String::from_utf8_lossy(&name).into_owned();
                    offset = entry.data.end;
                    index.by_name.entry(entry.name.clone()).or_insert(index.entries.len());
                    index.entries.push(entry);
                }
                Err(obstacle) => index.obstacle = Some(obstacle),
            }
        }
        if index.entries.is_empty() {
            let start = read(0, usdlook_diagnostic::LFS_POINTER.len() as u64)?;
            return Err(match index.obstacle {
                Some(obstacle) => damaged(obstacle),
                None if start == usdlook_diagnostic::LFS_POINTER => ReadError::LfsPointer,
                None if start.starts_with(replace::END_SIGNATURE) => damaged("it is empty"),
                None => damaged("it does not start as a zip archive does"),
            });
        }
        let unpacked: u64 = index.entries.iter().map(|entry| u64::from(entry.unpacked_size)).sum();
        if unpacked > size as u64 + PACKAGE_GROWTH_BYTES {
            return Err(ReadError::UnpacksTooLarge);
        }
        Ok(index)
    }

    /// The name of the entry that holds the root layer.
    pub fn first_entry(&self) -> &str {
        &self.entries[0].name
    }

    /// The names of the entries, in order.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    pub(crate) fn contains(&self, entry: &str) -> bool {
        self.by_name.contains_key(entry)
    }

    /// Where the content of an entry lies in the package.
    pub fn data(&self, name: &str) -> Result<Range<usize>, ReadError> {
        Ok(self.stored_entry(name)?.data.clone())
    }

    fn stored_entry(&self, name: &str) -> Result<&Entry, ReadError> {
        let Some(&index) = self.by_name.get(name) else {
            return Err(self.obstacle.map_or(ReadError::Missing, damaged));
        };
        let entry = &self.entries[index];
        if !entry.is_stored {
            return Err(ReadError::Compressed(name.to_owned()));
        }
        Ok(entry)
    }
}

impl Package {
    pub fn open(bytes: Vec<u8>) -> Result<Self, ReadError> {
        let index = PackageIndex::read(bytes.len(), &|offset, length| Ok(range_of(&bytes, offset, length)))?;
        Ok(Self { bytes, index: Arc::new(index) })
    }

    /// The name of the entry that holds the root layer.
    pub fn first_entry(&self) -> &str {
        self.index.first_entry()
    }

    /// The names of the entries, in order.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.index.entries()
    }

    pub fn contains(&self, entry: &str) -> bool {
        self.index.contains(entry)
    }

    /// The content of an entry. USD reads it in place, so it is not inflated.
    pub fn read(&self, name: &str) -> Result<&[u8], ReadError> {
        Ok(&self.bytes[self.index.data(name)?])
    }
}
