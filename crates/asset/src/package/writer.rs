//! Writes a new package. It records no time, owner or system, so equal entries give equal bytes.

use std::io::{self, SeekFrom, Write};

use super::replace::{END_SIGNATURE, central, fit, padding};
use super::{ALIGNMENT, local};
use crate::Output;

/// Version 1.0 of the zip format has stored entries.
const ZIP_VERSION: u16 = 10;
const UTF8_NAME: u16 = 1 << 11;
/// The first of January 1980, the earliest date that the format has.
const DATE: u16 = 1 << 5 | 1;

/// Adds entries to a `.usdz` one after another. The first must be the root layer.
pub struct PackageWriter<'a> {
    out: &'a mut dyn Output,
    size: usize,
    count: u16,
    directory: Vec<u8>,
}

fn too_large(limit: &str) -> io::Error {
    io::Error::other(format!("a `.usdz` holds {limit}; write a folder instead"))
}

fn in_32_bits(size: usize) -> io::Result<u32> {
    fit(size).map_err(|_| too_large("less than 4 GiB"))
}

impl<'a> PackageWriter<'a> {
    /// `out` must be at its start.
    pub fn new(out: &'a mut dyn Output) -> Self {
        Self { out, size: 0, count: 0, directory: Vec::new() }
    }

    /// Adds an entry with what `content` writes.
    pub fn add(&mut self, name: &str, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        self.count += 1;
        // The greatest count stands for one in a ZIP64 record.
        if self.count == u16::MAX {
            return Err(too_large("fewer than 65,535 files"));
        }
        let name_length = u16::try_from(name.len()).map_err(|_| too_large("names of less than 64 KiB"))?;
        let start = self.size;
        let name_end = start + local::NAME + name.len();
        let extra = if name_end.is_multiple_of(ALIGNMENT) { Vec::new() } else { padding(name_end) };
        // The checksum and the size are known only after the data, and USD needs them before it.
        self.out.write_all(&[&[0; local::NAME], name.as_bytes(), &extra].concat())?;
        let data_start = name_end + extra.len();
        let mut data = EntryData { out: self.out, end: data_start, checksum: crc32fast::Hasher::new() };
        content(&mut data)?;
        self.size = data.end;
        let size = in_32_bits(data.end - data_start)?;

        let flags = if name.is_ascii() { 0 } else { UTF8_NAME };
        let (stored, midnight) = (0, 0);
        let mut fields = [ZIP_VERSION, flags, stored, midnight, DATE].map(u16::to_le_bytes).concat();
        fields.extend([data.checksum.finalize(), size, size].map(u32::to_le_bytes).concat());
        fields.extend(name_length.to_le_bytes());
        self.out.seek(SeekFrom::Start(start as u64))?;
        self.out.write_all(&[local::SIGNATURE, &fields, &(extra.len() as u16).to_le_bytes()].concat())?;
        self.out.seek(SeekFrom::Start(self.size as u64))?;

        fields.extend((extra.len() as u16).to_le_bytes());
        // There is no comment, disk number or attribute.
        fields.extend([0; 10]);
        fields.extend(in_32_bits(start)?.to_le_bytes());
        let record = [central::SIGNATURE, &ZIP_VERSION.to_le_bytes(), &fields, name.as_bytes(), &extra];
        self.directory.extend(record.concat());
        Ok(())
    }

    /// Writes the directory, which other zip readers need.
    pub fn finish(self) -> io::Result<()> {
        let mut end = END_SIGNATURE.to_vec();
        end.extend([0, 0, self.count, self.count].map(u16::to_le_bytes).concat());
        end.extend([in_32_bits(self.directory.len())?, in_32_bits(self.size)?].map(u32::to_le_bytes).concat());
        end.extend([0, 0]);
        self.out.write_all(&self.directory)?;
        self.out.write_all(&end)
    }
}

/// Sums and counts the data of one entry on its way out.
struct EntryData<'a> {
    out: &'a mut dyn Output,
    end: usize,
    checksum: crc32fast::Hasher,
}

impl Write for EntryData<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        in_32_bits(self.end + bytes.len())?;
        let written = self.out.write(bytes)?;
        self.checksum.update(&bytes[..written]);
        self.end += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
