//! Tells which of a scene's files have changed on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui;
use notify::Watcher;
use parking_lot::Mutex;

use crate::used_files::Use;

/// An editor saves in several steps; a file is read once they have stopped for this long.
const QUIET: Duration = Duration::from_millis(30);

/// A folder is listed for shader modules, and for the tiles of images.
fn is_listed_for(path: &Path) -> bool {
    has_extension(path, &["wesl", "wgsl"]) || has_extension(path, &usdlook_texture::EXTENSIONS)
}

/// Watches folders and not files, because editors replace a file to save it, and a missing one may yet appear.
pub(crate) struct Watch {
    watcher: notify::RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    shared: Arc<Mutex<Shared>>,
}

/// Events name a file by its real path, and a scene may reach it through symbolic links.
type NamesByRealPath = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

#[derive(Default)]
struct Shared {
    files: NamesByRealPath,
    listings: NamesByRealPath,
    changed: BTreeSet<PathBuf>,
    /// The paths of the events that changed them, and the time of the last.
    touched: BTreeSet<PathBuf>,
    latest: Option<Instant>,
}

/// Without symbolic links, as far as the path exists.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| in_real_folder(path))
}

fn in_real_folder(path: &Path) -> PathBuf {
    path.parent().zip(path.file_name()).map_or_else(|| path.into(), |(folder, name)| real(folder).join(name))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

impl Shared {
    /// Says whether the scene is concerned. An event on a folder concerns all below it.
    fn record(&mut self, path: PathBuf) -> bool {
        let below = self.files.range(path.clone()..).take_while(|(file, _)| file.starts_with(&path));
        let mut changed: Vec<PathBuf> = below.flat_map(|(_, names)| names).cloned().collect();
        if is_listed_for(&path)
            && let (Some(folder), Some(name)) = (path.parent(), path.file_name())
        {
            changed.extend(self.listings.get(folder).into_iter().flatten().map(|listed| listed.join(name)));
        }
        if changed.is_empty() {
            return false;
        }
        self.changed.extend(changed);
        self.touched.insert(path);
        self.latest = Some(Instant::now());
        true
    }
}

impl Watch {
    pub(crate) fn new(context: egui::Context) -> notify::Result<Self> {
        let shared = Arc::new(Mutex::new(Shared::default()));
        let recorder = shared.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            for path in event.into_iter().filter(|event| !event.kind.is_access()).flat_map(|event| event.paths) {
                if recorder.lock().record(path) {
                    context.request_repaint_after(QUIET);
                }
            }
        })?;
        Ok(Self { watcher, folders: BTreeSet::new(), shared })
    }

    pub(crate) fn add(&mut self, used: Use) {
        match used {
            // Where the file is a link, both the link and its target can change.
            Use::File(file) => {
                for path in BTreeSet::from([real(&file), in_real_folder(&file)]) {
                    self.shared.lock().files.entry(path.clone()).or_default().insert(file.clone());
                    // A manifest is sought in every folder up to the root, where much else goes on.
                    if !has_extension(&path, &["toml"]) || path.exists() {
                        self.watch_nearest(&path);
                    }
                }
            }
            Use::Listing(folder) => {
                let path = real(&folder);
                self.watch_nearest(&path);
                self.shared.lock().listings.entry(path).or_default().insert(folder.clone());
                // The folder itself may come or go.
                if !folder.is_dir() {
                    self.add(Use::File(folder));
                }
            }
        }
    }

    /// Watches the nearest folder that exists, at or above `path`.
    fn watch_nearest(&mut self, path: &Path) {
        let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) else { return };
        if !self.folders.contains(folder) && self.watcher.watch(folder, notify::RecursiveMode::NonRecursive).is_ok() {
            self.folders.insert(folder.into());
        }
    }

    /// The files that have changed, once they have come to rest.
    pub(crate) fn take(&mut self, context: &egui::Context) -> Vec<PathBuf> {
        let mut shared = self.shared.lock();
        if let Some(wait) = shared.latest.and_then(|latest| QUIET.checked_sub(latest.elapsed())) {
            context.request_repaint_after(wait);
            return Vec::new();
        }
        let (changed, touched) = (std::mem::take(&mut shared.changed), std::mem::take(&mut shared.touched));
        drop(shared);
        // A folder that was replaced, as by a checkout, is a new one to watch.
        self.folders.retain(|folder| !touched.iter().any(|path| folder.starts_with(path)));
        changed.iter().for_each(|file| self.add(Use::File(file.clone())));
        changed.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_scene_uses_counts_as_changed() {
        let named =
            |path: &str| (PathBuf::from("/real").join(path), BTreeSet::from([PathBuf::from("/link").join(path)]));
        let changed_by = |event: &str| {
            let (files, listings) = ([named("a/b.usda"), named("ab.usda")].into(), [named("tiles")].into());
            let mut shared = Shared { files, listings, ..Shared::default() };
            shared.record(event.into());
            Vec::from_iter(shared.changed.iter().map(|file| file.display().to_string().replace('\\', "/")))
        };
        assert_eq!(changed_by("/real/a"), ["/link/a/b.usda"]);
        assert_eq!(changed_by("/real/tiles/1002.png"), ["/link/tiles/1002.png"]);
        for event in ["/real/a/render.png", "/real/tiles/.swp", "/real/a/b.usda~"] {
            assert_eq!(changed_by(event), [""; 0]);
        }
    }
}
