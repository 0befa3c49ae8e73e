//! Keeps images from elsewhere on the disk off the page, which is made for others to see.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use usdlook_stage::{Files, absolute};

use super::snapshot::Side;
use crate::git::work_tree;

/// Reads one side's images, but only those that really lie in its work tree, mapped folders or search paths.
pub(super) struct ConfinedFiles {
    files: Arc<dyn Files>,
    /// Without links.
    folders: Vec<PathBuf>,
    has_refused: AtomicBool,
}

impl ConfinedFiles {
    pub(super) fn new(side: &Side) -> Self {
        let config = &side.project.config;
        let mut folders: Vec<PathBuf> = config.map.values().chain(&config.search_paths).cloned().collect();
        if let Some(scene) = side.stage.as_ref().and_then(|stage| stage.root_layer().asset.file()) {
            folders.push(work_tree(scene).unwrap_or_else(|| {
                folder_without_git(scene, config.root().map_or_else(|| absolute(Path::new(".")), Path::to_owned))
            }));
        }
        Self {
            files: side.project.library.shaders().resolver().files().clone(),
            folders: folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect(),
            has_refused: AtomicBool::new(false),
        }
    }

    pub(super) fn has_refused(&self) -> bool {
        self.has_refused.load(Ordering::Relaxed)
    }
}

/// What stands for the work tree outside a repository: the project's folder if it holds the scene, else the scene's.
fn folder_without_git(scene: &Path, project: PathBuf) -> PathBuf {
    let is_whole_disk = project.parent().is_none();
    if scene.starts_with(&project) && !is_whole_disk {
        return project;
    }
    absolute(&scene.join(".."))
}

impl Files for ConfinedFiles {
    fn size(&self, file: &Path) -> Option<u64> {
        self.files.size(file)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        self.files.list(folder)
    }

    fn real_path(&self, file: &Path) -> io::Result<PathBuf> {
        self.files.real_path(file)
    }

    fn read_range(&self, file: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let real = self.real_path(file)?;
        if !self.folders.iter().any(|folder| real.starts_with(folder)) {
            self.has_refused.store(true, Ordering::Relaxed);
            return Err(io::Error::other("it is outside the work tree, the mapped folders and the search paths"));
        }
        self.files.read_range(file, offset, length)
    }
}
