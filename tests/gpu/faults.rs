//! A fault costs its own prim and no more, and nothing reaches the caller as a panic.

use usdlook_render::glam::Vec4;
use usdlook_render::{LookError, PictureFormat, RenderError, Scene, SceneFault};
use usdlook_shader::{Look, Texture};

use crate::rig::{self, at, square};

crate::tests![a_broken_look_shows_the_error_pattern_beside_a_sound_one, limits_and_a_lost_device_are_errors];

fn a_broken_look_shows_the_error_pattern_beside_a_sound_one() {
    let folder = tempfile::tempdir().unwrap();
    let textured = |name: &str| {
        rig::builtin("pbr_layered").with_texture("top_mask_texture", Texture::file(folder.path().join(name)))
    };
    image::GrayImage::new(65537, 1).save(folder.path().join("wide.png")).unwrap();
    std::fs::write(folder.path().join("cut.png"), &std::fs::read(folder.path().join("wide.png")).unwrap()[..20])
        .unwrap();
    let sound = rig::unlit("", "unused: f32", "0.0, 1.0, 0.0");
    let fragment = |declaration: &str, input: &str, color: &str| {
        rig::custom(&format!("{declaration} @fragment fn main({input}) -> @location(0) vec4f {{ return {color}; }}"))
    };
    let mut renderer = rig::renderer();
    for (broken, cause) in [
        (fragment("", "", "nothing"), "nothing"),
        (rig::custom("const A = 1;"), "@fragment"),
        (fragment("", "@location(9) color: vec4f", "color"), "9"),
        (fragment("@group(3) @binding(0) var<uniform> color: vec4f;", "", "color"), "group 3"),
        (fragment("@group(0) @binding(9) var<uniform> color: vec4f;", "", "color"), "group 0"),
        (Look { vertex: Some(rig::builtin("terrain_geomorph").shader), ..sound.clone() }, "field 1 of `Material`"),
        (textured("absent.png"), "absent.png"),
        (textured("cut.png"), "cut.png"),
        (textured("wide.png"), "65536"),
    ] {
        let objects =
            vec![rig::object(square(1.0), 0, &[at(-0.5, 0.0, 0.0)]), rig::object(square(1.0), 1, &[at(0.5, 0.0, 0.0)])];
        let faults =
            renderer.set_scene(&Scene { looks: vec![broken, sound.clone()], objects, ..Scene::default() }).unwrap();
        let [SceneFault::Look { look: 0, error }] = &faults[..] else { panic!("{cause}: {faults:?}") };
        assert!(LookError::to_string(error).contains(cause), "{error}");
        let pixels = rig::shoot(&mut renderer, &rig::frame());
        assert!(pixels.0.iter().any(|pixel| pixel.abs_diff_eq(Vec4::new(1.0, 0.0, 1.0, 1.0), 0.01)));
        assert_eq!(pixels.at(0.5, 0.0), Vec4::new(0.0, 1.0, 0.0, 1.0));
    }
}

fn limits_and_a_lost_device_are_errors() {
    let mut renderer = rig::renderer();
    for size in [[8193, 1], [0, 4]] {
        assert!(matches!(
            renderer.picture(&rig::frame(), size, PictureFormat::Png),
            Err(RenderError::Size { limit: 8192, .. })
        ));
    }
    renderer.gpu().device().destroy();
    let _ = renderer.gpu().wait();
    assert!(matches!(renderer.picture(&rig::frame(), [4, 4], PictureFormat::Png), Err(RenderError::DeviceLost(_))));
}
