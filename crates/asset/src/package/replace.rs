//! Replaces one entry of a package. Names, dates, flags, attributes and comments keep their bytes.

use rustc_hash::FxHashMap;

use super::{ALIGNMENT, Entry, Obstacle, Package, ZIP64, damaged, local, u16_at, u32_at};
use crate::ReadError;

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

impl Package {
    /// The bytes of this package with all its entries aligned.
    pub fn aligned(&self) -> Result<Vec<u8>, ReadError> {
        self.with_entry(self.first_entry(), self.read(self.first_entry())?)
    }

    /// The bytes of this package with `content` in the entry `name`.
    pub fn with_entry(&self, name: &str, content: &[u8]) -> Result<Vec<u8>, ReadError> {
        if let Some(obstacle) = self.index.obstacle {
            return Err(obstacle.into());
        }
        let replaced = self.index.stored_entry(name)?.start;
        // In both kinds of header the checksum is followed by the packed and the unpacked size.
        let size = fit(content.len())?;
        let summary = [crc32fast::hash(content), size, size].map(u32::to_le_bytes).concat();

        let mut out = Vec::with_capacity(self.bytes.len());
        let mut new_offsets = FxHashMap::default();
        let mut offset = 0;
        for entry in &self.index.entries {
            let start = out.len();
            new_offsets.insert(entry.start, fit(start)?);
            self.write_header(entry, &mut out)?;
            if entry.start == replaced {
                overwrite(&mut out, start + local::CHECKSUM, &summary);
                out.extend(content);
            } else {
                out.extend(&self.bytes[entry.data.clone()]);
            }
            offset = entry.data.end;
        }

        let directory_offset = fit(out.len())?;
        let mut rest = &self.bytes[offset..];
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
        Ok(out)
    }

    /// Appends the local header of `entry`, padded anew if its data would not be aligned.
    fn write_header(&self, entry: &Entry, out: &mut Vec<u8>) -> Result<(), ReadError> {
        let start = out.len();
        out.extend(&self.bytes[entry.start..entry.extra.start]);
        let mut extra = self.bytes[entry.extra.clone()].to_vec();
        if !(out.len() + extra.len()).is_multiple_of(ALIGNMENT) {
            extra = without_padding(&extra);
            extra.extend(padding(out.len() + extra.len()));
        }
        let length = u16::try_from(extra.len()).map_err(|_| damaged("a header has no room for padding"))?;
        overwrite(out, start + local::EXTRA_LENGTH, &length.to_le_bytes());
        out.extend(extra);
        Ok(())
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
