//! A process that reloads for ever does not grow. This is a binary of its own, since it counts every allocation.
#![allow(clippy::unwrap_used)]

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use usdlook_project::{CheckOptions, Config, Project};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const WARM_UP: usize = 50;
const RELOADS: usize = 1000;

/// Call this on the only thread of a pool, so that what is freed in the background can be waited for.
fn live_bytes() -> usize {
    while rayon::yield_now() == Some(rayon::Yield::Executed) {}
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// Every number, string, asset path and doc string depends on `round`, and no name does.
fn layer(round: usize) -> String {
    format!(
        r#"#usda 1.0
(
    doc = "Revision {round} of the layer"
    subLayers = [@./notes_{round}.usda@]
)
def Xform "Prop" (
    doc = "The prop as of {round}"
    customData = {{ string author = "artist {round}" }}
    references = @./part_{round}.usda@
) {{
    string note = "Looked at {round} times"
    string[] tags = ["tag {round}", "other tag {round}"]
}}
def Material "Look" {{
    token outputs:surface.connect = <Surface.outputs:surface>
    def Shader "Surface" {{
        uniform token info:id = "UsdPreviewSurface"
        float inputs:roughness = {round}.5 (doc = "Tuned in round {round}")
        color3f inputs:diffuseColor.connect = <../Texture.outputs:rgb>
        token outputs:surface
    }}
    def Shader "Texture" {{
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @./textures/paint_{round}.png@
        float3 outputs:rgb
    }}
    def Shader "Glow" {{
        uniform token info:implementationSource = "sourceAsset"
        uniform asset info:wesl:sourceAsset = @./glow.wesl@
    }}
}}
"#
    )
}

fn shader(round: usize) -> String {
    format!("@fragment fn main() -> @location(0) vec4f {{ return vec4f({round}.0); }}")
}

/// `reload` takes in the layer of a round, and gives the project to check.
fn assert_no_growth(scene: &std::path::Path, mut reload: impl FnMut(usize) -> Project) {
    let mut live = Vec::with_capacity(WARM_UP + RELOADS);
    for round in 1..=WARM_UP + RELOADS {
        let report = reload(round).check(&[scene], &CheckOptions::default()).unwrap();
        let texture = format!("paint_{round}.png");
        assert!(report.diagnostics.iter().any(|finding| finding.message.contains(&texture)), "{report:?}");
        drop(report);
        live.push(live_bytes());
    }
    // One leaked string in each round would be several times this.
    let grown = live[WARM_UP + RELOADS - 1].saturating_sub(live[WARM_UP - 1]);
    assert!(grown < 4 * RELOADS, "{RELOADS} reloads left {grown} bytes");
}

#[test]
fn a_thousand_reloads_leave_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let scene = folder.path().join("scene.usda");
    std::fs::write(&scene, layer(0)).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut project = Project::new(Config::default());
        assert_no_growth(&scene, |round| {
            project.set_unsaved(&scene, layer(round)).unwrap();
            project.set_unsaved(folder.path().join("glow.wesl"), shader(round)).unwrap();
            project.clone()
        });

        let mut editor = Project::new(Config::default()).edit(&scene).unwrap();
        assert_no_growth(&scene, |round| {
            std::fs::write(&scene, layer(round).replace("Revision", "Saved revision")).unwrap();
            editor.reload(&[&scene]).unwrap();
            editor.project()
        });
    });
}
