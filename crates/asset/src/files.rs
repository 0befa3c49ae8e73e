use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The file system as a stage sees it: the disk, a git revision, or files in memory.
pub trait Files: Send + Sync {
    /// `None` unless a regular file is there.
    fn size(&self, path: &Path) -> Option<u64>;
    /// `length` bytes from `offset` on, or all if there are fewer.
    fn read_range(&self, path: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>>;
    /// The names in a folder; none if it is absent.
    fn list(&self, folder: &Path) -> Vec<OsString>;

    /// The first `length` bytes, or all if there are fewer.
    fn read(&self, path: &Path, length: u64) -> io::Result<Vec<u8>> {
        self.read_range(path, 0, length)
    }

    /// Whether reading a range of the file costs no more than that range.
    fn is_seekable(&self, _path: &Path) -> bool {
        false
    }

    /// The path of the file that [`Self::read`] would read, with no link left in it.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }
}

/// [`Files::read_range`] for bytes in memory.
pub(crate) fn range_of(bytes: &[u8], offset: u64, length: u64) -> Vec<u8> {
    let [start, end] = [offset, offset.saturating_add(length)].map(|at| at.min(bytes.len() as u64) as usize);
    bytes[start..end].to_vec()
}

pub struct Disk;

impl Files for Disk {
    fn size(&self, path: &Path) -> Option<u64> {
        path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
    }

    fn read_range(&self, path: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut file = std::fs::File::open(path)?;
        if offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        let expected = file.metadata()?.len().saturating_sub(offset).min(length) as usize;
        #[cfg(unix)]
        if let Some(bytes) = read_on_threads(&file, offset, expected) {
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(expected)?;
        map_pages(bytes.spare_capacity_mut());
        // Some special files claim to be empty. For any other, asking for more would take one more call.
        file.take(if expected > 0 { expected as u64 } else { length }).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn is_seekable(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
    }
}

/// Reading a cached file is mostly the work of mapping fresh memory, which threads can share. `None` for a small file,
/// and where anything fails, which a plain read will then name.
#[cfg(unix)]
fn read_on_threads(file: &std::fs::File, offset: u64, length: usize) -> Option<Vec<u8>> {
    use std::os::unix::fs::FileExt;
    const PIECE_BYTES: usize = 1 << 20;
    // Anything smaller may come from memory that the allocator has used before, and then clears on one thread.
    const MIN_BYTES: usize = 16 << 20;
    let threads = if length > MIN_BYTES { crate::threads_for(length) } else { 1 };
    if threads == 1 {
        return None;
    }
    let mut bytes: Vec<u8> = bytemuck::allocation::try_zeroed_vec(length).ok()?;
    let pieces = bytes.chunks_mut(PIECE_BYTES).zip((offset..).step_by(PIECE_BYTES));
    let are_read = crate::map_on_threads(threads, pieces, |(piece, at)| {
        map_pages(piece);
        file.read_exact_at(piece, at).is_ok()
    });
    (!are_read.contains(&false)).then_some(bytes)
}

/// Has Linux map the pages of a large buffer in one call, which is quicker than a fault for each.
#[cfg(target_os = "linux")]
fn map_pages<T>(buffer: &mut [T]) {
    const MIN_BYTES: usize = 256 << 10;
    if size_of_val(buffer) < MIN_BYTES {
        return;
    }
    // The range must start on a page, and none is larger.
    const PAGE: usize = 64 << 10;
    let start = buffer.as_mut_ptr().cast::<u8>();
    let before_page = start.addr().next_multiple_of(PAGE) - start.addr();
    let length = (size_of_val(buffer) - before_page) / PAGE * PAGE;
    // SAFETY: the range lies inside the buffer, and this advice changes no byte. An older kernel refuses it.
    #[allow(unsafe_code)]
    let _ = unsafe {
        rustix::mm::madvise(start.wrapping_add(before_page).cast(), length, rustix::mm::Advice::LinuxPopulateWrite)
    };
}

#[cfg(not(target_os = "linux"))]
fn map_pages<T>(_: &mut [T]) {}

/// Files by absolute path.
#[derive(Default)]
pub struct MemoryFiles(pub BTreeMap<PathBuf, Vec<u8>>);

impl<P: Into<PathBuf>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect())
    }
}

impl Files for MemoryFiles {
    fn size(&self, path: &Path) -> Option<u64> {
        self.0.get(path).map(|bytes| bytes.len() as u64)
    }

    fn read_range(&self, path: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let bytes = self.0.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(range_of(bytes, offset, length))
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        let below = self.0.keys().filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let mut names: Vec<OsString> = below.map(ToOwned::to_owned).collect();
        names.dedup();
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_a_file_reads_the_same_at_any_length() {
        let bytes = (0..251).collect::<Vec<u8>>().repeat(80_000);
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        for length in [1, 300_001, 17 << 20, u64::MAX] {
            assert!(Disk.read_range(file.path(), 7, length).unwrap() == range_of(&bytes, 7, length), "{length}");
        }
    }
}
