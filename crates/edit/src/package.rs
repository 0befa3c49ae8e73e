//! Replaces one entry of a `.usdz` package.

use std::io::{Cursor, Read, Write};

use zip::result::{ZipError, ZipResult};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::binary::cannot_edit;
use crate::{Refusal, RefusalKind};

/// The data of every entry must start at a multiple of this.
const ALIGNMENT: u16 = 64;

/// The name and the bytes of each entry, in order.
type Entries = Vec<(String, Vec<u8>)>;

pub(crate) fn entries(package: &[u8]) -> ZipResult<Entries> {
    let mut archive = ZipArchive::new(Cursor::new(package))?;
    let mut room = package.len() as u64;
    let entries = (0..archive.len()).map(|index| {
        let mut file = archive.by_index_raw(index)?;
        if file.compression() != CompressionMethod::Stored || file.encrypted() {
            return Err(ZipError::UnsupportedArchive("an entry is compressed or encrypted"));
        }
        room = room.checked_sub(file.compressed_size()).ok_or(ZipError::UnsupportedArchive("its entries overlap"))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok((file.name().to_owned(), bytes))
    });
    entries.collect()
}

/// The package with `after` in the entry that holds `before`.
pub(crate) fn with_entry(package: &[u8], name: &str, before: &[u8], after: &[u8]) -> Result<Vec<u8>, Refusal> {
    let failed = |error| cannot_edit(format!("the package cannot be rewritten: {error}"));
    let mut wanted = entries(package).map_err(failed)?;
    match wanted.iter_mut().find(|entry| entry.0 == name && entry.1 == before) {
        Some(entry) => entry.1 = after.to_vec(),
        None => return Err(RefusalKind::Changed.because("the package has changed since it was read")),
    }
    repack(package, &wanted).map_err(failed)
}

/// A package with the dates and the comment of `package`. It is read back, and must hold exactly what is wanted.
fn repack(package: &[u8], wanted: &Entries) -> ZipResult<Vec<u8>> {
    let mut original = ZipArchive::new(Cursor::new(package))?;
    let mut writer = ZipWriter::new(Cursor::new(Vec::with_capacity(package.len())));
    writer.set_raw_comment(original.comment().into());
    for (index, (name, bytes)) in wanted.iter().enumerate() {
        let modified =
            original.by_index_raw(index)?.last_modified().filter(zip::DateTime::is_valid).unwrap_or_default();
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        writer.start_file(name, options.with_alignment(ALIGNMENT).last_modified_time(modified))?;
        writer.write_all(bytes)?;
    }
    let written = writer.finish()?.into_inner();
    if entries(&written)? == *wanted { Ok(written) } else { Err(ZipError::UnsupportedArchive("it does not read back")) }
}
