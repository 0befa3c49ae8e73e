//! The inspector without a screen, and a table of times.

use std::path::Path;
use std::time::Duration;

use egui_kittest::Harness;
use usdlook_inspector::{Document, Inspector, WatchedScene};
use usdlook_render::Gpu;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub(crate) type Window = Harness<'static, Inspector>;

pub(crate) fn open(scene: &Path) -> Window {
    let scene = WatchedScene::open(scene, &Default::default()).unwrap();
    let gpu = Gpu::new().unwrap();
    println!("{}, in ms: median (least to most)", gpu.name());
    let inspector = Inspector::new(Document::new(scene, gpu).unwrap());
    Harness::builder().with_size([1500.0, 860.0]).build_ui_state(|ui, inspector| inspector.show(ui), inspector)
}

pub(crate) fn print_row(name: &str, times: impl IntoIterator<Item = Duration>) {
    let mut times: Vec<f64> = times.into_iter().map(|time| time.as_secs_f64() * 1e3).collect();
    times.sort_by(f64::total_cmp);
    println!("{name:<52}{:>8.1} ({:.1} to {:.1})", times[times.len() / 2], times[0], times[times.len() - 1]);
}
