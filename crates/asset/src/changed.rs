use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

/// Files that have been changed, made or deleted. A folder stands for all that is in it.
#[derive(Default)]
pub struct ChangedFiles(FxHashSet<PathBuf>);

impl ChangedFiles {
    /// The changed files and folders, in no fixed order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }

    /// Whether `file` is among them, or lies in a folder that is.
    pub fn covers(&self, file: &Path) -> bool {
        file.ancestors().any(|path| self.0.contains(path))
    }

    /// Whether one of the paths has this extension, in either case.
    pub fn has_extension(&self, extension: &str) -> bool {
        self.0.iter().filter_map(|path| path.extension()).any(|found| found.eq_ignore_ascii_case(extension))
    }
}

impl<P: Into<PathBuf>> FromIterator<P> for ChangedFiles {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        Self(paths.into_iter().map(Into::into).collect())
    }
}
