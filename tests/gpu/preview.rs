//! UsdPreviewSurface networks. Most show a node's result as emission, in the dark.

use image::{DynamicImage, RgbImage};

use crate::rig::assert_near;
use crate::usd::{BOUND, QUAD, Studio, assert_color};

crate::tests![
    textures_wrap_transform_and_decode,
    every_image_format_and_udim_tiles_are_read,
    primvar_readers_fall_back_or_vary,
    opacity_blends_or_cuts,
    both_workflows_clearcoat_and_normal_maps_change_the_light,
    a_broken_network_is_never_grey,
];

pub(crate) const DARK: &str = "def DomeLight \"Dark\" {\n float inputs:intensity = 0\n }";
const GLOW: &str = "color3f inputs:emissiveColor.connect = </Look/Map.outputs:rgb>";

/// Lines are separated by `;`.
pub(crate) fn node(name: &str, id: &str, lines: &str) -> String {
    format!("def Shader \"{name}\" {{\n uniform token info:id = \"{id}\"\n {}\n }}\n", lines.replace(';', "\n"))
}

pub(crate) fn network(surface: &str, nodes: &str, mesh: &str) -> String {
    let surface = node("Surface", "UsdPreviewSurface", &format!("token outputs:surface; {surface}"));
    format!(
        "def Material \"Look\" {{\n token outputs:surface.connect = </Look/Surface.outputs:surface>\n {surface} {nodes} }}
        def Mesh \"Quad\" {BOUND} {QUAD} {mesh}\n }}"
    )
}

/// A texture node `Map` on `st`, by way of a transform.
fn map(file: &str, texture: &str, transform: &str) -> String {
    let outputs = "float3 outputs:rgb; float outputs:r; float outputs:g";
    let texture = format!(
        "asset inputs:file = @./{file}@; float2 inputs:st.connect = </Look/Move.outputs:result>; {outputs}; {texture}"
    );
    let transform = format!("float2 inputs:in.connect = </Look/St.outputs:result>; float2 outputs:result; {transform}");
    let reader = "string inputs:varname = \"st\"; float2 outputs:result";
    [
        node("Map", "UsdUVTexture", &texture),
        node("Move", "UsdTransform2d", &transform),
        node("St", "UsdPrimvarReader_float2", reader),
    ]
    .concat()
}

/// Red grows with u and green with v, in four steps each.
fn studio() -> Studio {
    let studio = Studio::new(&[]);
    let image = RgbImage::from_fn(64, 64, |x, y| [(x / 16 * 85) as u8, (255 - y / 16 * 85) as u8, 0].into());
    image.save(studio.sandbox.path("steps.png")).unwrap();
    studio
}

fn textures_wrap_transform_and_decode() {
    let mut studio = studio();
    let raw = |more: &str| format!("token inputs:sourceColorSpace = \"raw\"; {more}");
    let wrap = |mode: &str| raw(&format!("token inputs:wrapS = \"{mode}\""));
    let shifted = "float2 inputs:translation = (1, 0)";
    // The pixel is at st = (0.375, 0.875).
    for (texture, transform, [red, green]) in [
        (raw(""), "", [0.333, 1.0]),
        (String::new(), "", [0.091, 1.0]),
        (raw("float4 inputs:scale = (3, 1, 1, 1); float4 inputs:bias = (1, -0.5, 0, 0)"), "", [2.0, 0.5]),
        (raw(""), shifted, [0.0, 0.0]),
        (wrap("repeat"), shifted, [0.333, 1.0]),
        (wrap("mirror"), shifted, [0.667, 1.0]),
        (wrap("clamp"), shifted, [1.0, 1.0]),
        (
            raw(""),
            "float inputs:rotation = 90; float2 inputs:scale = (1, 0.43); float2 inputs:translation = (1, 0)",
            [0.667, 0.333],
        ),
    ] {
        let pixels = studio.draw(&format!("{DARK}\n{}", network(GLOW, &map("steps.png", &texture, transform), "")));
        assert_color(&pixels, [-0.25, 0.75], [red, green, 0.0, 1.0]);
    }
    assert_eq!(studio.renderer.stats().pipelines_created, 2, "networks of one shape share a pipeline");
    let pixels =
        studio.draw(&format!("{DARK}\n{}", network(&GLOW.replace(":rgb", ":g"), &map("steps.png", "", ""), "")));
    assert_color(&pixels, [-0.25, 0.75], [1.0; 4]);
}

fn every_image_format_and_udim_tiles_are_read() {
    let mut studio = studio();
    let plain = |color: [u8; 3]| DynamicImage::from(RgbImage::from_pixel(8, 8, color.into()));
    let grey = plain([128; 3]);
    let floats = DynamicImage::from(grey.to_rgb32f());
    // Only colour that is not floating-point is taken for sRGB.
    for (name, image, linear) in [
        ("a.jpg", &grey, 0.216),
        ("a.tga", &grey, 0.216),
        ("a.webp", &grey, 0.216),
        ("a.exr", &floats, 0.5),
        ("a.hdr", &floats, 0.5),
        ("deep.png", &grey.to_rgb16().into(), 0.216),
        ("grey.png", &grey.to_luma8().into(), 0.5),
    ] {
        image.save(studio.sandbox.path(name)).unwrap();
        let pixels = studio.draw(&format!("{DARK}\n{}", network(GLOW, &map(name, "", ""), "")));
        assert_color(&pixels, [0.0, 0.0], [linear, linear, linear, 1.0]);
    }

    // An EXR file always has a wrap mode, which is to clamp unless it says otherwise.
    for (name, texture, linear) in
        [("a.exr", "", 0.5), ("a.exr", "token inputs:wrapS = \"black\"", 0.0), ("a.hdr", "", 0.0)]
    {
        let nodes = map(name, texture, "float2 inputs:translation = (1, 0)");
        assert_color(
            &studio.draw(&format!("{DARK}\n{}", network(GLOW, &nodes, ""))),
            [0.0, 0.0],
            [linear, linear, linear, 1.0],
        );
    }

    let tiles = [(1001, [255, 0, 0], [-0.5, -0.5]), (1002, [0, 255, 0], [0.5, -0.5]), (1011, [0, 0, 255], [-0.5, 0.5])];
    for (number, color, _) in tiles {
        plain(color).save(studio.sandbox.path(&format!("tile.{number}.png"))).unwrap();
    }
    let pixels = studio
        .draw(&format!("{DARK}\n{}", network(GLOW, &map("tile.<UDIM>.png", "", "float2 inputs:scale = (2, 2)"), "")));
    for (_, [r, g, b], place) in tiles.into_iter().chain([(1012, [0; 3], [0.5, 0.5])]) {
        assert_color(&pixels, place, [r, g, b, 255].map(|byte| f32::from(byte) / 255.0));
    }
}

fn primvar_readers_fall_back_or_vary() {
    let mut studio = studio();
    for name in ["heat", "displayColor"] {
        let lines =
            format!("string inputs:varname = \"{name}\"; float3 inputs:fallback = (0, 0, 1); float3 outputs:result");
        let reader = node("Map", "UsdPrimvarReader_float3", &lines);
        let varying =
            "[(1, 0, 0), (0, 1, 0)] (interpolation = \"faceVarying\")\n int[] primvars:NAME:indices = [0, 1, 1, 0]";
        for (value, color) in
            [("None", [0.0, 0.0, 1.0, 1.0]), ("[(1, 1, 0)]", [1.0, 1.0, 0.0, 1.0]), (varying, [0.234, 0.766, 0.0, 1.0])]
        {
            let primvar = format!("color3f[] primvars:NAME = {value}").replace("NAME", name);
            let pixels =
                studio.draw(&format!("{DARK}\n{}", network(&GLOW.replace(":rgb", ":result"), &reader, &primvar)));
            assert_color(&pixels, [0.52, 0.0], color);
        }
    }
}

fn opacity_blends_or_cuts() {
    let mut studio = studio();
    let steps = map("steps.png", "token inputs:sourceColorSpace = \"raw\"", "");
    let mut row = |inputs: &str| {
        let surface = format!(
            "color3f inputs:emissiveColor = (1, 0, 0); float inputs:opacity.connect = </Look/Map.outputs:r>; {inputs}"
        );
        studio.draw(&format!("{DARK}\n{}", network(&surface, &steps, "")))
    };
    for (inputs, at_a_third) in [
        ("", [1.0, 0.0, 0.0, 0.333]),
        ("token inputs:opacityMode = \"presence\"", [0.333, 0.0, 0.0, 0.333]),
        ("float inputs:opacityThreshold = 0.5", [0.0; 4]),
        ("float inputs:opacityThreshold = 0.2", [1.0, 0.0, 0.0, 1.0]),
    ] {
        let pixels = row(inputs);
        assert_color(&pixels, [-0.25, 0.0], at_a_third);
        assert_color(&pixels, [0.75, 0.0], [1.0, 0.0, 0.0, 1.0]);
    }
}

fn both_workflows_clearcoat_and_normal_maps_change_the_light() {
    let mut studio = studio();
    let mirror = "color3f inputs:diffuseColor = (0, 0, 0); float inputs:roughness = 0";
    for (surface, reflectance) in [
        (format!("{mirror}; float inputs:ior = 2"), 1.0 / 9.0),
        (format!("{mirror}; int inputs:useSpecularWorkflow = 1; color3f inputs:specularColor = (0.3, 0, 0)"), 0.3),
        (format!("{mirror}; float inputs:clearcoat = 1"), 0.04 + 0.96 * 0.04),
        (mirror.replace("(0, 0", "(0.7, 0") + "; float inputs:metallic = 1", 0.7),
    ] {
        let pixels = studio.draw(&format!("def DomeLight \"White\" {{}}\n{}", network(&surface, "", "")));
        assert_near(pixels.at(0.0, 0.0).x, reflectance, 0.003);
    }

    // A sun straight above, along +v, lights only normals that lean up.
    let sun = "def DistantLight \"Sun\" {\n float xformOp:rotateX = -90\n uniform token[] xformOpOrder = [\"xformOp:rotateX\"]\n bool inputs:shadow:enable = 0\n }";
    let bumps = map(
        "steps.png",
        "token inputs:sourceColorSpace = \"raw\"; float4 inputs:scale = (0, 2, 0, 0); float4 inputs:bias = (0, -1, 1, 0)",
        "",
    );
    let pixels = studio
        .draw(&format!("{sun}\n{}", network("normal3f inputs:normal.connect = </Look/Map.outputs:rgb>", &bumps, "")));
    assert!(pixels.at(0.0, 0.75).x > 0.1 && pixels.at(0.0, -0.75).x == 0.0);
}

fn a_broken_network_is_never_grey() {
    let mut studio = studio();
    for (nodes, cause) in [
        (map("absent.png", "", ""), "absent.png"),
        (map("steps.png", "", "").replace("</Look/St.outputs", "</Look/Move.outputs"), "its own result"),
        (node("Map", "PxrTexture", "color3f outputs:rgb"), "PxrTexture"),
        (String::new(), "does not exist"),
    ] {
        let findings = studio.load(&network(GLOW, &nodes, ""));
        assert!(matches!(&findings[..], [only] if only.message.contains(cause)), "{findings:#?}");
        assert!(studio.pixels().0.iter().all(|pixel| pixel.x > 0.0 && pixel.y == 0.0));
    }
}
