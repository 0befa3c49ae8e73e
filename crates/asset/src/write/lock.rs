//! Locks that end with their process.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use same_file::Handle;

/// Stands in for a folder that cannot be locked itself, as on Windows and NFS.
const LOCK_FILE: &str = ".usdlook-lock.tmp";
const PATIENCE: Duration = Duration::from_secs(30);

/// Locks `file`, which was opened at `path`. False if another holds it, or has removed it in the meantime.
pub(super) fn try_lock(file: &File, path: &Path) -> io::Result<bool> {
    // Any other error means a file system without locks, where comparing before writing is all that can be done.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Ok(false);
    }
    let held = Handle::from_file(file.try_clone()?)?;
    Ok(Handle::from_path(path).is_ok_and(|named| named == held))
}

/// The right to replace files in one folder. A file's own lock would not do, as the file is replaced.
pub(super) struct Lock {
    handle: File,
    /// The lock file, if the handle is not the folder's own.
    file: Option<PathBuf>,
}

impl Lock {
    /// Waits for other writers, for as long as `may_wait` does not fail.
    pub(super) fn folder(folder: &Path, may_wait: impl Fn() -> io::Result<()>) -> io::Result<Self> {
        let start = Instant::now();
        loop {
            if let Some(lock) = Self::try_folder(folder)? {
                return Ok(lock);
            }
            may_wait()?;
            if start.elapsed() > PATIENCE {
                return Err(io::Error::other(format!("another program keeps `{}` locked", folder.display())));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// `None` while another holds the lock.
    fn try_folder(folder: &Path) -> io::Result<Option<Self>> {
        let Ok(handle) = File::open(folder) else { return Self::try_file(folder) };
        match handle.try_lock() {
            Ok(()) => Ok(Some(Self { handle, file: None })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(_)) => Self::try_file(folder),
        }
    }

    fn try_file(folder: &Path) -> io::Result<Option<Self>> {
        let path = folder.join(LOCK_FILE);
        let handle = match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
                    return Err(io::Error::other(format!("`{}` is in the way of the lock", path.display())));
                }
                // NFS locks only what is open for writing, but another user's file may only be readable.
                let opened = File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path));
                let Ok(handle) = opened else { return Ok(None) };
                handle
            }
            created => created?,
        };
        if !try_lock(&handle, &path)? {
            return Ok(None);
        }
        Ok(Some(Self { handle, file: Some(path) }))
    }

    /// Removes the lock file of a process that was killed.
    pub(super) fn clear_stale(folder: &Path) {
        if folder.join(LOCK_FILE).exists() {
            let _ = Self::try_file(folder);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that holds anything is not ours, whatever its name.
        if let Some(file) = &self.file
            && self.handle.metadata().is_ok_and(|metadata| metadata.len() == 0)
        {
            let _ = fs::remove_file(file);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_excludes_others_and_is_never_left_behind() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let first = Lock::try_file(folder).unwrap().unwrap();
        assert!(Lock::try_file(folder).unwrap().is_none());
        Lock::clear_stale(folder);
        assert!(folder.join(LOCK_FILE).exists());
        drop(first);
        assert!(!folder.join(LOCK_FILE).exists());

        // As a kill leaves it.
        File::create_new(folder.join(LOCK_FILE)).unwrap();
        Lock::clear_stale(folder);
        assert!(!folder.join(LOCK_FILE).exists());
    }
}
