//! From a saved file to the showcase's new pixels, at the size of the window's viewport.

#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use usdlook_edit::Scene;
use usdlook_inspector::{Document, Host};
use usdlook_material::Library;
use usdlook_render::Gpu;
use usdlook_stage::{Asset, LayerCache, Resolver};

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for path in std::fs::read_dir(from).unwrap().map(|entry| entry.unwrap().path()) {
        let copy = to.join(path.file_name().unwrap());
        if path.is_dir() { copy_folder(&path, &copy) } else { _ = std::fs::copy(&path, copy).unwrap() }
    }
}

fn reload(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/showcase"), folder.path());
    let cache = LayerCache::new(Resolver::default());
    let library = Arc::new(Library::new(cache.resolver(), Default::default(), Default::default()));
    let scene =
        Scene::open(&cache, library, Asset::from_path(&folder.path().join("showcase.usda")), Default::default())
            .unwrap();
    let host = Host { engine: Default::default(), check: Arc::new(|_| Vec::new()) };
    let mut document = Document::new(scene, Gpu::new().unwrap(), host).unwrap();
    let mut group = criterion.benchmark_group("reload");
    group.sample_size(10);
    // Each edit is one that no cache has seen, so the shader's time includes the driver's.
    let mut edits = std::process::id();
    for (name, number) in [("looks.usda", "topRoughness = 0.85"), ("concrete.wesl", "1.0 - 0.7")] {
        let path = folder.path().join(name);
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.contains(number));
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                edits += 1;
                std::fs::write(&path, text.replace(number, &format!("{number}{:04}", edits % 10_000))).unwrap();
                document.reload(std::slice::from_ref(&path));
                document.picture([850, 700]).unwrap()
            });
        });
    }
    group.finish();
}

criterion_group!(benches, reload);
criterion_main!(benches);
