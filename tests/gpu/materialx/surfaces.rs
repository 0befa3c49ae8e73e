//! MaterialX and MDL surfaces under lights.

use image::RgbImage;

use super::{look, node, on_quad};
use crate::preview::DARK;
use crate::rig::{Pixels, assert_near};
use crate::usd::{BOUND, QUAD, Studio, assert_color};

crate::tests![
    no_surface_returns_more_light_than_it_gets,
    every_kind_of_light_shines_as_on_a_preview_surface,
    the_sun_casts_shadows_on_them_and_through_their_holes,
    glass_and_opacity_show_what_is_behind,
    materials_that_are_wired_alike_share_a_pipeline,
    a_context_picks_the_surface,
    omniverse_surfaces_take_their_colours_maps_and_opacity,
];

const FURNACE: &str = "def DomeLight \"White\" {\n }\n";
const OPEN_PBR: &str = "ND_open_pbr_surface_surfaceshader";
const STANDARD: &str = "ND_standard_surface_surfaceshader";
const GLTF: &str = "ND_gltf_pbr_surfaceshader";
const PREVIEW: &str = "ND_UsdPreviewSurface_surfaceshader";

/// Fills the view from behind, and glows (0.5, 0.5, 0.5) in any light.
fn backdrop() -> String {
    let wall = on_quad(&node("Surface", "ND_surface_unlit", "emission = 0.5"));
    wall.replace("Look", "Backdrop")
        .replace("Quad", "Wall")
        .replace(", 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)", ", -2), (1, -1, -2), (1, 1, -2), (-1, 1, -2)")
}

fn no_surface_returns_more_light_than_it_gets() {
    let mut studio = Studio::new(&[]);
    let white = "(1, 1, 1)";
    for (id, inputs, least) in [
        (OPEN_PBR, format!("base_color = {white}"), 0.9),
        (OPEN_PBR, format!("base_color = {white}; base_metalness = 1; specular_roughness = 0.8"), 0.9),
        (OPEN_PBR, format!("base_color = {white}; coat_weight = 1; fuzz_weight = 1; thin_film_weight = 1"), 0.8),
        (OPEN_PBR, "transmission_weight = 1; specular_roughness = 0.1".into(), 0.9),
        (STANDARD, format!("base_color = {white}; coat = 1; sheen = 1"), 0.9),
        (STANDARD, format!("base_color = {white}; metalness = 1; specular_roughness = 1"), 0.9),
        (STANDARD, "transmission = 1; thin_walled = true".into(), 0.9),
        (GLTF, "metallic = 0; clearcoat = 1; sheen_color = (1, 1, 1); roughness = 0.3".into(), 0.9),
        (PREVIEW, format!("diffuseColor = {white}; clearcoat = 1"), 0.9),
    ] {
        let ball = format!("{} def Sphere \"Ball\" {BOUND}\n }}\n {FURNACE}", look(&node("Surface", id, &inputs)));
        let Pixels(pixels) = studio.draw(&ball);
        // The white of the furnace shows through what the picture leaves open.
        let seen: Vec<_> = pixels.iter().map(|pixel| pixel.truncate() + (1.0 - pixel.w)).collect();
        let brightest = seen.iter().map(|pixel| pixel.max_element()).fold(0.0, f32::max);
        let middle = seen[seen.len() / 2 + 16].min_element();
        assert!(brightest <= 1.005 && middle >= least, "{brightest} and {middle} of {id} with {inputs}");
    }
}

fn every_kind_of_light_shines_as_on_a_preview_surface() {
    let mut studio = Studio::new(&[]);
    let placed = "double3 xformOp:translate = (0.3, 0, 2)\n uniform token[] xformOpOrder = [\"xformOp:translate\"]";
    let own = on_quad(&node("Surface", PREVIEW, "diffuseColor = (0.8, 0.4, 0.1); roughness = 0.6"));
    let preview =
        crate::preview::network("color3f inputs:diffuseColor = (0.8, 0.4, 0.1); float inputs:roughness = 0.6", "", "");
    for (kind, more) in [
        ("DistantLight", "float inputs:intensity = 2\n bool inputs:normalize = 1"),
        ("SphereLight", "float inputs:intensity = 10"),
        ("RectLight", "float inputs:intensity = 10"),
        ("RectLight", "float inputs:intensity = 10\n float inputs:diffuse = 0\n float inputs:specular = 8"),
        ("DomeLight", "color3f inputs:color = (0.5, 1, 2)"),
    ] {
        let light = format!("\ndef {kind} \"Light\" {{\n {more}\n {placed}\n }}");
        let [own, preview] = [&own, &preview].map(|scene| studio.draw(&format!("{scene}{light}")));
        assert!(preview.at(0.0, 0.0).x > 0.1, "{kind}");
        assert!(own.distance(&preview) < 0.05, "{kind}: {} and {}", own.at(0.0, 0.0), preview.at(0.0, 0.0));
    }
}

fn the_sun_casts_shadows_on_them_and_through_their_holes() {
    let sun = r#"def DistantLight "Sun" {
        float inputs:intensity = 3
        bool inputs:normalize = 1
        float xformOp:rotateY = 45
        uniform token[] xformOpOrder = ["xformOp:rotateY"]
    }"#;
    // It hangs beside the view, in the way of the sun, and its upper half is cut away.
    let nodes =
        node("Surface", OPEN_PBR, "geometry_opacity = <Half>") + &*node("Half", "ND_splittb_float", "valueb = 1");
    let blind = on_quad(&nodes)
        .replace("Look", "Cloth")
        .replace("Quad", "Blind")
        .replace("(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)", "(2, -1, 3), (4, -1, 3), (4, 1, 3), (2, 1, 3)");
    let pixels = Studio::new(&[]).draw(&(on_quad(&node("Surface", OPEN_PBR, "")) + &*blind + sun));
    assert!(
        pixels.at(0.0, 0.5).x > 0.4 && pixels.at(0.0, -0.5).x < 0.01,
        "{} {}",
        pixels.at(0.0, 0.5),
        pixels.at(0.0, -0.5)
    );
}

fn glass_and_opacity_show_what_is_behind() {
    let mut studio = Studio::new(&[]);
    for (id, inputs, expected) in [
        (OPEN_PBR, "", 0.0),
        (OPEN_PBR, "geometry_opacity = 0.5", 0.25),
        (OPEN_PBR, "transmission_weight = 1; specular_roughness = 0", 0.48),
        (STANDARD, "transmission = 0.5; specular_roughness = 0", 0.24),
        (GLTF, "alpha = 0.2", 0.0),
        (GLTF, "alpha = 0.2; alpha_mode = 1", 0.5),
        (GLTF, "alpha = 0.2; alpha_mode = 2", 0.4),
        (PREVIEW, "opacity = 0.4; opacityThreshold = 0.5", 0.5),
        ("ND_surface_unlit", "emission = 0; transmission = 0.5", 0.25),
    ] {
        let seen = studio.draw(&(on_quad(&node("Surface", id, inputs)) + &*backdrop() + DARK)).at(0.0, 0.0);
        assert!((seen.x - expected).abs() < 0.01, "{seen} of {id} with {inputs}");
    }
    // Red glass gets its colour from the dome.
    let red = node("Surface", STANDARD, "transmission = 1; transmission_color = (1, 0, 0); specular_roughness = 0");
    assert_color(&studio.draw(&(on_quad(&red) + &*backdrop() + FURNACE)), [0.0, 0.0], [1.0, 0.04, 0.04, 1.0]);
}

fn materials_that_are_wired_alike_share_a_pipeline() {
    let mut studio = Studio::new(&[]);
    let first = on_quad(&node("Surface", OPEN_PBR, "coat_weight = 0.5"));
    studio.draw(&first);
    let pipelines = studio.renderer.stats().pipelines;
    let mut beside_it = |inputs| {
        let other = on_quad(&node("Surface", OPEN_PBR, inputs)).replace("Look", "Other").replace("Quad", "Card");
        studio.draw(&(first.clone() + &*other));
        (studio.renderer.stats().materials, studio.renderer.stats().pipelines)
    };
    assert_eq!(beside_it("coat_weight = 1; base_color = (1, 0, 0)"), (2, pipelines));
    // Without the layer, the code for it is left out.
    assert_eq!(beside_it("coat_weight = 0"), (2, pipelines + 1));
}

fn omni(name: &str, inputs: &str) -> String {
    format!(
        r#"def Shader "Omni" {{
            uniform token info:implementationSource = "sourceAsset"
            uniform asset info:mdl:sourceAsset = @{name}.mdl@
            uniform token info:mdl:sourceAsset:subIdentifier = "{name}"
            {}
            token outputs:out
        }}
        token outputs:mdl:surface.connect = </Look/Omni.outputs:out>
        "#,
        inputs.replace(';', "\n")
    )
}

fn a_context_picks_the_surface() {
    let mut studio = Studio::new(&[]);
    let glow = "bool inputs:enable_emission = 1; float inputs:emissive_intensity = 3.1416; color3f inputs:emissive_color = (0, 0, 1)";
    let others = node("Green", "ND_surface_unlit", "emission_color = (0, 1, 0)")
        + "token outputs:mtlx:surface.connect = </Look/Green.outputs:out>\n"
        + &*omni("OmniPBR", glow);
    let scene = crate::preview::network("color3f inputs:emissiveColor = (1, 0, 0)", &others, "") + "\n" + DARK;
    for (context, color) in [
        (None, [1.0, 0.0, 0.0, 1.0]),
        (Some("mtlx"), [0.0, 1.0, 0.0, 1.0]),
        (Some("mdl"), [0.0, 0.0, 1.0, 1.0]),
        (Some("arnold"), [1.0, 0.0, 0.0, 1.0]),
    ] {
        studio.options.context = context.map(String::from);
        assert_color(&studio.draw(&scene), [0.0, 0.0], color);
    }
    let replaced = scene.replace("def Shader \"Surface\"", "def Shader \"Surface\" (active = false)");
    assert_color(&studio.draw(&replaced), [0.0, 0.0], [0.0, 1.0, 0.0, 1.0]);
}

fn omniverse_surfaces_take_their_colours_maps_and_opacity() {
    let mut studio = Studio::new(&[]);
    let halves = RgbImage::from_fn(16, 1, |x, _| if x < 8 { [128; 3] } else { [255, 0, 0] }.into());
    halves.save(studio.sandbox.path("halves.png")).unwrap();
    let mut draw = |name, inputs: &str, light: &str| {
        let material = format!("def Material \"Look\" {{\n {} }}\n", omni(name, inputs));
        studio.draw(&format!("{material} def Mesh \"Quad\" {BOUND} {QUAD} }}\n {} {light}", backdrop()))
    };
    let matte = "float inputs:specular_level = 0";
    assert_color(&draw("OmniPBR", matte, FURNACE), [0.0, 0.0], [0.2, 0.2, 0.2, 1.0]);
    let mapped =
        format!("{matte}; asset inputs:diffuse_texture = @./halves.png@; color3f inputs:diffuse_tint = (0.5, 1, 1)");
    let pixels = draw("OmniPBR", &mapped, FURNACE);
    assert_color(&pixels, [-0.5, 0.0], [0.108, 0.216, 0.216, 1.0]);
    assert_color(&pixels, [0.5, 0.0], [0.5, 0.0, 0.0, 1.0]);
    let moved = draw("OmniPBR", &format!("{mapped}; float2 inputs:texture_translate = (0.5, 0)"), FURNACE);
    assert_color(&moved, [-0.5, 0.0], [0.5, 0.0, 0.0, 1.0]);

    let faded = "float inputs:opacity_constant = 0.5";
    assert_near(draw("OmniPBR", faded, DARK).at(0.0, 0.0).x, 0.0, 0.01);
    assert_near(draw("OmniPBR", &format!("{faded}; bool inputs:enable_opacity = 1"), DARK).at(0.0, 0.0).x, 0.25, 0.01);
    assert_near(draw("OmniGlass", "", DARK).at(0.0, 0.0).x, 0.48, 0.01);
}
