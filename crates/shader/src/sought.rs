//! What the imports of a shader have looked for, and so which changes can alter it.

use std::path::{Path, PathBuf};

use usdlook_asset::ChangedFiles;

#[derive(Clone, Debug, Default)]
pub(crate) struct Sought {
    /// The files that were tried for an import, found or not.
    pub files: Vec<PathBuf>,
    pub folders: Vec<ScannedFolder>,
}

/// A folder whose `.wgsl` files were searched for a `#define_import_path`. Any of them may start or cease to declare
/// the module.
#[derive(Clone, Debug)]
pub(crate) struct ScannedFolder {
    pub path: PathBuf,
    /// Whether the folders directly below it were searched too.
    pub with_subfolders: bool,
}

impl Sought {
    pub(crate) fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.folders.extend(other.folders);
    }

    pub(crate) fn is_changed_by(&self, changed: &ChangedFiles) -> bool {
        self.files.iter().any(|file| changed.covers(file))
            || self.folders.iter().any(|folder| folder.is_changed_by(changed))
    }
}

impl ScannedFolder {
    fn is_changed_by(&self, changed: &ChangedFiles) -> bool {
        changed.covers(&self.path) || changed.paths().any(|path| self.may_read(path))
    }

    fn may_read(&self, path: &Path) -> bool {
        let lies_above = |levels| path.ancestors().nth(levels) == Some(&self.path);
        match path.extension() {
            Some(extension) => extension == "wgsl" && (lies_above(1) || self.with_subfolders && lies_above(2)),
            // The search takes a name without an extension for a folder.
            None => self.with_subfolders && lies_above(1),
        }
    }
}
