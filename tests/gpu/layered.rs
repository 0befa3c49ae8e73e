//! `pbr_layered`, held to its formula and to physics.

use std::path::Path;

use usdlook_render::glam::Vec3;
use usdlook_render::{Light, Scene, Shape};
use usdlook_shader::Look;
use usdlook_shader::ParamValue::{F32, I32, Vec2 as V2, Vec3 as V3};

use crate::rig::{self, assert_near};

crate::tests![
    by_default_it_is_its_base_and_at_full_coverage_its_top,
    no_blend_returns_more_light_than_came_in,
    contrast_channel_lane_and_component_shape_the_coverage,
];

const BALL: Shape = Shape::Sphere { radius: 1.0 };

/// Gives the layer `prefix` one of two sets of values and textures.
fn with_layer(look: Look, folder: &Path, prefix: &str, rusty: bool) -> Look {
    let shift = u32::from(rusty) * 3;
    let map = |name: &str, low: u32, blue: u8| {
        rig::texture(folder, &format!("{name}{shift}"), |x, y| {
            [(low + (x + shift) % 8 * 12) as u8, (low + y * 12) as u8, blue, 255]
        })
    };
    look.with_value(format!("{prefix}_color"), V3(if rusty { [0.6, 0.2, 0.1] } else { [0.1, 0.3, 0.9] }))
        .with_value(format!("{prefix}_roughness"), F32(if rusty { 0.9 } else { 0.6 }))
        .with_value(format!("{prefix}_metallic"), F32(if rusty { 0.2 } else { 1.0 }))
        .with_value(format!("{prefix}_normal_strength"), F32(if rusty { 2.0 } else { 0.5 }))
        .with_value(format!("{prefix}_uv_scale"), V2(if rusty { [2.0, 1.0] } else { [1.0, 3.0] }))
        .with_texture(format!("{prefix}_albedo_texture"), map("albedo", 150, 200))
        .with_texture(format!("{prefix}_roughness_metallic_texture"), map("finish", 160, 180))
        .with_texture(format!("{prefix}_normal_texture"), map("normal", 90, 240))
}

fn by_default_it_is_its_base_and_at_full_coverage_its_top() {
    let (folder, mut renderer) = (tempfile::tempdir().unwrap(), rig::renderer());
    let mut draw = |look| {
        let lights = vec![Light::sun(Vec3::ONE, Vec3::ONE, false)];
        rig::draw(&mut renderer, &Scene { lights, ..rig::furnace(rig::scene(BALL, look)) })
    };
    let [paint, rust] =
        [false, true].map(|rusty| with_layer(rig::builtin("pbr_layered"), folder.path(), "base", rusty));
    let both = with_layer(paint.clone(), folder.path(), "top", true);
    let (paint, rust) = (draw(paint), draw(rust));
    assert!(paint.distance(&rust) > 0.2);
    assert_eq!(draw(both.clone()).distance(&paint), 0.0);
    // The margin is a step of the half floats that the picture is kept in.
    assert_near(draw(both.with_value("top_coverage", F32(1.0))).distance(&rust), 0.0, 2e-3);
}

fn no_blend_returns_more_light_than_came_in() {
    let mut renderer = rig::renderer();
    let layers =
        [0.0, 0.1, 0.4, 1.0].into_iter().flat_map(|roughness| [0.0, 0.5, 1.0].map(|metallic| (roughness, metallic)));
    for (roughness, metallic) in layers {
        for coverage in [0.0, 0.3, 0.5, 1.0, 4.0] {
            let mut look = rig::builtin("pbr_layered").with_value("top_coverage", F32(coverage));
            for (prefix, roughness, metallic) in
                [("base", roughness, metallic), ("top", 1.0 - roughness, 1.0 - metallic)]
            {
                look = look
                    .with_value(format!("{prefix}_color"), V3([1.0; 3]))
                    .with_value(format!("{prefix}_roughness"), F32(roughness))
                    .with_value(format!("{prefix}_metallic"), F32(metallic));
            }
            let pixels = rig::draw(&mut renderer, &rig::furnace(rig::scene(BALL, look)));
            let brightest = pixels.0.iter().map(|pixel| pixel.truncate().max_element()).fold(0.0, f32::max);
            assert!((0.3..=1.01).contains(&brightest), "{brightest} at {roughness}, {metallic}, {coverage}");
            if metallic == 0.0 && coverage == 0.0 {
                assert_near(pixels.at(0.0, 0.0).x, 1.0, 0.01);
            }
        }
    }
}

fn contrast_channel_lane_and_component_shape_the_coverage() {
    let (folder, mut renderer) = (tempfile::tempdir().unwrap(), rig::renderer());
    let look = rig::builtin("pbr_layered")
        .with_value("base_color", V3([0.0; 3]))
        .with_value("top_color", V3([1.0; 3]))
        .with_value("top_coverage", F32(1.0));
    let masked =
        look.clone().with_texture("top_mask_texture", rig::texture(folder.path(), "mask", |_, _| [51, 102, 0, 204]));
    let mut brightness = |look| {
        let mut scene = rig::furnace(rig::scene(rig::square(2.0), look));
        scene.objects[0].instances[0].data = [[0.3, 0.0, 0.0, 0.0], [0.0; 4], [0.1, 0.2, 0.7, 0.9], [0.0; 4]];
        rig::draw(&mut renderer, &scene).at(0.0, 0.0).x
    };
    // Brightness runs straight from the black base to the white top.
    let (bare, full) = (brightness(look.clone().with_value("top_coverage", F32(0.0))), brightness(look.clone()));
    let (channel, contrast, lane) = ("top_mask_channel", "top_mask_contrast", "top_instance_lane");
    for (look, values, coverage) in [
        (&masked, vec![], 0.2),
        (&masked, vec![(channel, I32(1))], 0.4),
        (&masked, vec![(channel, I32(3)), (contrast, F32(2.0))], 0.64),
        (&masked, vec![(channel, I32(2)), (contrast, F32(0.0))], 0.0),
        (&masked, vec![(contrast, F32(-3.0)), ("top_coverage", F32(0.5))], 0.5),
        (&masked, vec![("top_coverage", F32(9.0))], 1.0),
        (&masked, vec![(lane, I32(0)), ("top_coverage", F32(2.0))], 0.12),
        (&look, vec![(lane, I32(2)), ("top_instance_component", I32(2))], 0.7),
        (&look, vec![(lane, I32(1))], 0.0),
        (&look, vec![(lane, I32(4))], 1.0),
    ] {
        let look = values.iter().fold(look.clone(), |look, &(name, value)| look.with_value(name, value));
        assert_near((brightness(look) - bare) / (full - bare), coverage, 0.005);
    }
}
