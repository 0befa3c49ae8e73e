//! Materials that `new --maps` has wired.

use crate::rig::texture;
use crate::sandbox::Sandbox;

crate::tests![every_way_to_store_the_same_maps_gives_the_same_picture];

/// The ball with a surface whose maps have these names and colours.
fn ball(surface: &str, maps: &[(&str, [u8; 3])]) -> Vec<u8> {
    let sandbox = Sandbox::new::<&str>(&[]);
    for &(name, [red, green, blue]) in [("Color", [200, 90, 40])].iter().chain(maps) {
        texture(&sandbox.path(""), name, |_, _| [red, green, blue, 255]);
    }
    sandbox.run(&["new", "s.usda", "/M", "--maps=.", "--shader", surface]).exits(0);
    sandbox.run(&["render", "s.usda", "--material=/M", "--size=48x48", "-o", "ball.png"]).exits(0);
    image::open(sandbox.path("ball.png")).unwrap().into_rgb8().into_raw()
}

fn largest_difference(a: &[u8], b: &[u8]) -> u8 {
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

fn every_way_to_store_the_same_maps_gives_the_same_picture() {
    let (up, down) = ([128, 200, 230], [128, 55, 230]);
    let (rough, metal) = (("Roughness", [90; 3]), ("Metalness", [200; 3]));
    for surface in ["UsdPreviewSurface", "open_pbr_surface", "ND_UsdPreviewSurface_surfaceshader"] {
        let plain = ball(surface, &[rough, metal, ("NormalGL", up)]);
        let packed = ball(surface, &[("ORM", [255, 90, 200]), ("NormalDX", down)]);
        let glossy = ball(surface, &[("Gloss", [165; 3]), metal, ("Normal", up)]);
        let mistaken = ball(surface, &[rough, metal, ("NormalGL", down)]);
        let differences = [packed, glossy, mistaken].map(|other| largest_difference(&plain, &other));
        assert!(differences[0] <= 2 && differences[1] <= 2 && differences[2] > 40, "{surface}: {differences:?}");
    }
}
