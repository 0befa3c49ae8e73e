//! Folders that are there only for the files that a write puts into them.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::{FileWrite, WriteError, write_files};

/// As [`write_files`], but each of `folders` is made first if it is missing, and removed afterwards if it is empty.
pub fn write_files_with_folders(writes: &[FileWrite], folders: &[&Path]) -> Result<(), WriteError> {
    let make = |folder: &&Path| match fs::create_dir(folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(WriteError::io(folder)(error)),
        _ => Ok(()),
    };
    let written = folders.iter().try_for_each(make).and_then(|()| write_files(writes));
    for folder in folders {
        // This fails unless the folder is empty.
        let _ = fs::remove_dir(folder);
    }
    written
}
