use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use eframe::egui;
use notify::Watcher;

/// An editor saves in several steps; a file is read once they have stopped for this long.
const QUIET: Duration = Duration::from_millis(30);

const EXTENSIONS: [&str; 13] =
    ["usd", "usda", "usdc", "usdz", "wesl", "wgsl", "toml", "png", "jpg", "jpeg", "exr", "hdr", "tga"];

/// Watches folders and not files, because editors replace a file to save it, and a missing one may yet appear.
pub(crate) struct Watch {
    watcher: notify::RecommendedWatcher,
    events: Receiver<(PathBuf, Instant)>,
    folders: BTreeSet<PathBuf>,
    changed: BTreeSet<PathBuf>,
    latest: Instant,
}

impl Watch {
    pub(crate) fn new(context: egui::Context) -> notify::Result<Self> {
        let (sender, events) = channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_asset = |path: &PathBuf| {
                path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
            };
            for path in
                event.into_iter().filter(|event| !event.kind.is_access()).flat_map(|event| event.paths).filter(is_asset)
            {
                let _ = sender.send((path, Instant::now()));
                context.request_repaint();
            }
        })?;
        Ok(Self { watcher, events, folders: BTreeSet::new(), changed: BTreeSet::new(), latest: Instant::now() })
    }

    pub(crate) fn add(&mut self, files: &BTreeSet<PathBuf>) {
        for folder in files.iter().map(PathBuf::as_path).filter_map(Path::parent) {
            if !self.folders.contains(folder) && self.watcher.watch(folder, notify::RecursiveMode::NonRecursive).is_ok()
            {
                self.folders.insert(folder.into());
            }
        }
    }

    /// The files that have changed, once they have come to rest.
    pub(crate) fn take(&mut self, context: &egui::Context) -> Vec<PathBuf> {
        for (path, at) in self.events.try_iter() {
            self.changed.insert(path);
            self.latest = at;
        }
        match QUIET.checked_sub(self.latest.elapsed()).filter(|_| !self.changed.is_empty()) {
            Some(wait) => {
                context.request_repaint_after(wait);
                Vec::new()
            }
            None => std::mem::take(&mut self.changed).into_iter().collect(),
        }
    }
}
