//! Replaces one entry of a package. Names, dates, flags, attributes and comments keep their bytes.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{ALIGNMENT, Entry, Obstacle, PackageIndex, ZIP64, damaged, local, u16_at, u32_at};
use crate::{AsBytes, ReadError, Spliced};

/// Where the fields of a record of the central directory lie, from its start.
pub(super) mod central {
    pub(in crate::package) const SIGNATURE: &[u8] = b"PK\x01\x02";
    pub(super) const CHECKSUM: usize = 16;
    pub(super) const NAME_LENGTH: usize = 28;
    pub(super) const EXTRA_LENGTH: usize = 30;
    pub(super) const COMMENT_LENGTH: usize = 32;
    pub(super) const ENTRY_OFFSET: usize = 42;
    pub(super) const NAME: usize = 46;
}

pub(super) const END_SIGNATURE: &[u8] = b"PK\x05\x06";
const END_DIRECTORY_OFFSET: usize = 16;
const END_LENGTH: usize = 22;

/// The id and the length that start an extra field.
const EXTRA_HEADER: usize = 4;
/// The ids of the extra fields that tools pad with. OpenUSD's is first.
const PADDING_IDS: [u16; 5] = [0x1986, 0xa11e, 0xd935, 0x3039, 0];

impl From<Obstacle> for ReadError {
    fn from(obstacle: Obstacle) -> Self {
        damaged(obstacle)
    }
}

/// A package that is to be changed or compared. Only its headers are read.
pub struct SplicedPackage<'a> {
    bytes: &'a Spliced,
    index: PackageIndex,
}

impl<'a> SplicedPackage<'a> {
    pub fn open(bytes: &'a Spliced) -> Result<Self, ReadError> {
        let index =
            PackageIndex::read(bytes.len(), &|offset, length| Ok(bytes.bytes().read_range(offset, length)?.into()))?;
        Ok(Self { bytes, index })
    }

    /// The name of each entry, in order, and where its data lies.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.index.entries.iter().map(|entry| (entry.name.as_str(), entry.data.clone()))
    }

    /// The content of an entry.
    pub fn entry(&self, name: &str) -> Result<Spliced, ReadError> {
        Ok(self.bytes.slice(self.index.data(name)?))
    }

    /// The bytes of this package with all its entries aligned.
    pub fn aligned(&self) -> Result<Spliced, ReadError> {
        let first = self.index.first_entry();
        self.with_entry(first, &self.entry(first)?)
    }

    /// The bytes of this package with `content` in the entry `name`.
    pub fn with_entry(&self, name: &str, content: &Spliced) -> Result<Spliced, ReadError> {
        if let Some(obstacle) = self.index.obstacle {
            return Err(obstacle.into());
        }
        let replaced = self.index.stored_entry(name)?.start;
        let (size, mut checksum) = (fit(content.len())?, crc32fast::Hasher::new());
        for chunk in content.bytes().chunks() {
            checksum.update(&chunk?);
        }
        // In both kinds of header the checksum is followed by the packed and the unpacked size.
        let summary = [checksum.finalize(), size, size].map(u32::to_le_bytes).concat();

        let mut package = Spliced::default();
        let mut new_offsets = FxHashMap::default();
        let mut offset = 0;
        for entry in &self.index.entries {
            new_offsets.insert(entry.start, fit(package.len())?);
            let (mut header, mut data) = (self.header(entry, package.len())?, self.bytes.slice(entry.data.clone()));
            if entry.start == replaced {
                overwrite(&mut header, local::CHECKSUM, &summary);
                data = content.clone();
            }
            package.append(&header.into());
            package.append(&data);
            offset = entry.data.end;
        }

        let directory_offset = fit(package.len())?;
        let directory = self.bytes.slice(offset..self.bytes.len()).to_vec()?;
        let (mut rest, mut out) = (&directory[..], Vec::new());
        while rest.starts_with(central::SIGNATURE) {
            let mut length = central::NAME;
            for field in [central::NAME_LENGTH, central::EXTRA_LENGTH, central::COMMENT_LENGTH] {
                length += usize::from(u16_at(rest, field)?);
            }
            let (record, after) = rest.split_at_checked(length).ok_or(Obstacle::CutShort)?;
            let old_offset = u32_at(record, central::ENTRY_OFFSET)? as usize;
            let new_offset = new_offsets
                .get(&old_offset)
                .ok_or_else(|| damaged("its directory lists an entry that USD cannot find"))?;
            let start = out.len();
            out.extend(record);
            overwrite(&mut out, start + central::ENTRY_OFFSET, &new_offset.to_le_bytes());
            if old_offset == replaced {
                overwrite(&mut out, start + central::CHECKSUM, &summary);
            }
            rest = after;
        }

        if !rest.starts_with(END_SIGNATURE) || rest.len() < END_LENGTH {
            return Err(damaged("its directory is cut short, or in the ZIP64 format"));
        }
        let start = out.len();
        out.extend(rest);
        overwrite(&mut out, start + END_DIRECTORY_OFFSET, &directory_offset.to_le_bytes());
        package.append(&out.into());
        Ok(package)
    }

    /// The local header of `entry` for the offset `start`, padded anew if its data would not be aligned.
    fn header(&self, entry: &Entry, start: usize) -> Result<Vec<u8>, ReadError> {
        let mut header = self.bytes.slice(entry.start..entry.extra.end).to_vec()?;
        let mut extra = header.split_off(entry.extra.start - entry.start);
        if !(start + header.len() + extra.len()).is_multiple_of(ALIGNMENT) {
            extra = without_padding(&extra);
            extra.extend(padding(start + header.len() + extra.len()));
        }
        let length = u16::try_from(extra.len()).map_err(|_| damaged("a header has no room for padding"))?;
        overwrite(&mut header, local::EXTRA_LENGTH, &length.to_le_bytes());
        header.extend(extra);
        Ok(header)
    }
}

/// The extra field that, written at `offset`, ends where data may start.
pub(super) fn padding(offset: usize) -> Vec<u8> {
    let unpadded_end = offset + EXTRA_HEADER;
    let length = unpadded_end.next_multiple_of(ALIGNMENT) - unpadded_end;
    [&PADDING_IDS[0].to_le_bytes()[..], &(length as u16).to_le_bytes(), &vec![0; length]].concat()
}

/// The extra fields that say something. Bytes that form no field are padding too.
fn without_padding(mut extra: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    while let (Ok(id), Ok(length)) = (u16_at(extra, 0), u16_at(extra, 2)) {
        let Some((field, rest)) = extra.split_at_checked(EXTRA_HEADER + usize::from(length)) else { break };
        if !PADDING_IDS.contains(&id) {
            kept.extend(field);
        }
        extra = rest;
    }
    kept
}

fn overwrite(out: &mut [u8], offset: usize, bytes: &[u8]) {
    out[offset..offset + bytes.len()].copy_from_slice(bytes);
}

/// A size or an offset as a zip file without ZIP64 holds it.
pub(super) fn fit(number: usize) -> Result<u32, ReadError> {
    match u32::try_from(number) {
        Ok(number) if number != ZIP64 => Ok(number),
        _ => Err(ReadError::TooLarge(4 << 30)),
    }
}
