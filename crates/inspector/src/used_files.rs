//! Learns which files a scene depends on from those that it asks for, so also the ones that are missing.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use usdlook_stage::{Disk, Files};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Use {
    File(PathBuf),
    /// The names in a folder, as for UDIM tiles.
    Listing(PathBuf),
}

/// The disk, for a scene whose files are to be watched.
#[derive(Default)]
pub(crate) struct UsedFiles(Mutex<Record>);

#[derive(Default)]
struct Record {
    all: FxHashSet<Use>,
    new: Vec<Use>,
}

impl UsedFiles {
    fn note(&self, used: Use) {
        let mut record = self.0.lock();
        if record.all.insert(used.clone()) {
            record.new.push(used);
        }
    }

    /// What has been asked for the first time since the last call.
    pub(crate) fn take_new(&self) -> Vec<Use> {
        std::mem::take(&mut self.0.lock().new)
    }
}

impl Files for UsedFiles {
    fn size(&self, path: &Path) -> Option<u64> {
        self.note(Use::File(path.into()));
        Disk.size(path)
    }

    fn read_range(&self, path: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        self.note(Use::File(path.into()));
        Disk.read_range(path, offset, length)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        self.note(Use::Listing(folder.into()));
        Disk.list(folder)
    }
}
