//! From saving a file of the showcase to its new pixels, through the window's own file watcher and frames.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod rig;

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

/// Of the viewport, in the window as it opens.
const SIZE: [u32; 2] = [850, 700];
const SAMPLES: u64 = 15;

/// Each edit by its name, its file, the text that it extends with new digits, and whether the picture changes.
const EDITS: [(&str, &str, &str, bool); 3] = [
    ("a value in a layer", "looks.usda", "topRoughness = 0.", true),
    // This is linked and handed to the driver like any edit, but the driver has the code in its cache.
    ("a shader, compiled from the driver's cache", "concrete.wesl", "\n// ", false),
    ("a shader, compiled anew", "concrete.wesl", "1.0 - 0.", true),
];

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for path in std::fs::read_dir(from).unwrap().map(|entry| entry.unwrap().path()) {
        let copy = to.join(path.file_name().unwrap());
        if path.is_dir() { copy_folder(&path, &copy) } else { _ = std::fs::copy(&path, copy).unwrap() }
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    // Cargo runs a benchmark in the folder of its package.
    copy_folder(Path::new("../../fixtures/showcase"), folder.path());
    let mut window = rig::open(&folder.path().join("showcase.usda"));
    let first_size = window.state().document.draft_size(SIZE).unwrap_or(SIZE);
    for size in [SIZE, first_size] {
        let timed_frame = |_| {
            let start = Instant::now();
            window.state_mut().picture(size).unwrap();
            start.elapsed()
        };
        rig::print_row(&format!("a frame alone at {}x{}", size[0], size[1]), (0..SAMPLES).map(timed_frame));
    }
    let mut last = window.state_mut().picture(first_size).unwrap().pixels();

    // The driver's cache outlives the process, so each run needs numbers of its own.
    let unique = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() % 10_000;
    for (name, file, stem, shows) in EDITS {
        let path = folder.path().join(file);
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.contains(stem));
        let sample = |index: u64| {
            let edited = text.replacen(stem, &format!("{stem}{}{unique:04}", 20 + 5 * index), 1);
            let (earlier, start) = (window.state().document.scenes_shown(), Instant::now());
            std::fs::write(&path, edited).unwrap();
            while window.state().document.scenes_shown() == earlier {
                std::thread::sleep(Duration::from_millis(2));
                window.step();
            }
            let ready = start.elapsed();
            let picture = window.state_mut().picture(first_size).unwrap();
            let drawn = start.elapsed();
            assert_eq!(std::mem::replace(&mut last, picture.pixels()) != last, shows);
            (ready, drawn)
        };
        let (ready, drawn): (Vec<_>, Vec<_>) = (0..SAMPLES).map(sample).unzip();
        rig::print_row(&format!("{name}: ready"), ready);
        rig::print_row(&format!("{name}: drawn"), drawn);
    }
}
