//! Locks that end with their process. They are on files, since Windows cannot lock a folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use same_file::Handle;

const FOLDER_LOCK: &str = ".usdlook-lock.tmp";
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
    path: PathBuf,
    file: File,
}

impl Lock {
    /// Waits for other writers, for as long as `may_wait` does not fail.
    pub(super) fn folder(folder: &Path, may_wait: impl Fn() -> io::Result<()>) -> io::Result<Self> {
        let path = folder.join(FOLDER_LOCK);
        let start = Instant::now();
        loop {
            if let Some(file) = open(&path)?
                && try_lock(&file, &path)?
            {
                return Ok(Self { path, file });
            }
            may_wait()?;
            if start.elapsed() > PATIENCE {
                return Err(io::Error::other(format!("another program keeps `{}` locked", path.display())));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Removes the lock file of a process that was killed.
    pub(super) fn clear_stale(folder: &Path) {
        if folder.join(FOLDER_LOCK).exists() {
            let _ = Self::folder(folder, || Err(ErrorKind::WouldBlock.into()));
        }
    }
}

/// `None` if the file went away between two looks.
fn open(path: &Path) -> io::Result<Option<File>> {
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        created => return created.map(Some),
    }
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other(format!("`{}` is in the way of the lock", path.display())));
    }
    // NFS locks only what is open for writing, but another user's file may only be readable.
    Ok(File::options().read(true).write(true).open(path).or_else(|_| File::open(path)).ok())
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that holds anything is not ours, whatever its name.
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
