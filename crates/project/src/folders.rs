//! Which folders count as a project's own.

use std::path::{Path, PathBuf};

use usdlook_stage::absolute;

use crate::Config;
use crate::git::work_tree;

/// The mapped folders and the search paths.
pub(crate) fn named_folders(config: &Config) -> Vec<PathBuf> {
    config.map.values().chain(&config.search_paths).cloned().collect()
}

/// Those, and the work tree that holds `scene`.
pub(crate) fn project_folders(config: &Config, scene: &Path) -> Vec<PathBuf> {
    let mut folders = named_folders(config);
    folders.push(work_tree(scene).unwrap_or_else(|| {
        folder_without_git(scene, config.root().map_or_else(|| absolute(Path::new(".")), Path::to_owned))
    }));
    folders
}

/// What stands for the work tree outside a repository: the project's folder if it holds the scene, else the scene's.
fn folder_without_git(scene: &Path, project: PathBuf) -> PathBuf {
    let is_whole_disk = project.parent().is_none();
    if scene.starts_with(&project) && !is_whole_disk {
        return project;
    }
    absolute(&scene.join(".."))
}
