use std::io::{Cursor, Read};
use std::sync::Arc;

use zip::{CompressionMethod, ZipArchive};

use super::ReadError;
use crate::limits::PACKAGE_GROWTH_BYTES;

#[derive(Clone)]
struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// An open `.usdz` file.
pub(super) struct Package {
    archive: ZipArchive<Cursor<SharedBytes>>,
}

fn damaged(error: impl std::fmt::Display) -> ReadError {
    ReadError::Package(error.to_string())
}

impl Package {
    pub(super) fn open(bytes: Vec<u8>) -> Result<Self, ReadError> {
        if bytes.starts_with(usdlook_diagnostic::LFS_POINTER) {
            return Err(ReadError::LfsPointer);
        }
        let most = bytes.len() as u128 + u128::from(PACKAGE_GROWTH_BYTES);
        let archive = ZipArchive::new(Cursor::new(SharedBytes(Arc::new(bytes)))).map_err(damaged)?;
        if archive.decompressed_size().is_some_and(|size| size > most) {
            return Err(ReadError::UnpacksTooLarge);
        }
        Ok(Self { archive })
    }

    pub(super) fn first_entry(&self) -> Option<&str> {
        self.archive.name_for_index(0)
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &str> {
        self.archive.file_names()
    }

    pub(super) fn contains(&self, entry: &str) -> bool {
        self.archive.index_for_name(entry).is_some()
    }

    pub(super) fn read(&self, entry: &str, most: u64) -> Result<Vec<u8>, ReadError> {
        let index = self.archive.index_for_name(entry).ok_or(ReadError::Missing)?;
        let mut archive = self.archive.clone();
        // USD reads entries in place, so it neither inflates them nor looks at their checksums.
        let file = archive.by_index_raw(index).map_err(damaged)?;
        if file.compression() != CompressionMethod::Stored || file.encrypted() {
            return Err(ReadError::Compressed(entry.to_owned()));
        }
        let mut bytes = Vec::new();
        file.take(most).read_to_end(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }
}
