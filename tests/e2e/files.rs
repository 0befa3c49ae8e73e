//! Images and other files that a scene names: how they are found, and how they are judged.

use image::{DynamicImage, RgbImage};

use crate::sandbox::{Sandbox, repository};
use crate::scenes::found;

const NONE: [&str; 0] = [];

/// A quad whose UVs run from 0 to `extent`, and whose `input` reads a texture. The texture starts on line 2, and its
/// `file` is on line 3.
fn scene(file: &str, texture: &str, input: &str, extent: u32) -> String {
    let (ty, output) = match input {
        "roughness" => ("float", "r"),
        "normal" => ("normal3f", "rgb"),
        _ => ("color3f", "rgb"),
    };
    format!(
        r#"#usda 1.0
        def Material "M" {{ def Shader "T" {{
        asset inputs:file = {file};{texture};uniform token info:id = "UsdUVTexture";float3 outputs:rgb;float outputs:r
        float2 inputs:st.connect = <../R.outputs:result>;}}
        def Shader "R" {{;uniform token info:id = "UsdPrimvarReader_float2";string inputs:varname = "st"
        float2 outputs:result;}}
        def Shader "S" {{;uniform token info:id = "UsdPreviewSurface";token outputs:surface
        {ty} inputs:{input}.connect = <../T.outputs:{output}>;}}
        token outputs:surface.connect = <S.outputs:surface>;}}
        def Mesh "Quad" (apiSchemas = ["MaterialBindingAPI"]) {{;rel material:binding = </M>
        int[] faceVertexCounts = [3];int[] faceVertexIndices = [0, 1, 2]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
        texCoord2f[] primvars:st = [(0, 0), ({extent}, 0), (0, {extent})] (interpolation = "vertex");}};"#
    )
    .replace(';', "\n")
}

fn color_scene(file: &str) -> String {
    scene(file, "", "diffuseColor", 1)
}

fn png() -> Vec<u8> {
    std::fs::read(repository().join("fixtures/rules/_assets/color.png")).unwrap()
}

#[test]
fn colour_spaces_and_wrap_modes_are_judged_as_storm_reads_them() {
    let flat = DynamicImage::from(RgbImage::from_pixel(2, 2, [128, 128, 255].into()));
    let sandbox = Sandbox::new::<&str>(&[]);
    flat.to_rgb16().save(sandbox.path("deep.png")).unwrap();
    flat.to_luma16().save(sandbox.path("grey.png")).unwrap();
    flat.to_rgb32f().save(sandbox.path("float.exr")).unwrap();
    flat.save(sandbox.path("plain.webp")).unwrap();
    // A `gAMA` chunk of 1.0, behind the header.
    let mut linear = png();
    linear.splice(33..33, *b"\0\0\0\x04gAMA\0\x01\x86\xa0\x31\xe8\x96\x5f");
    sandbox.write("linear.png", &linear);

    let srgb = r#"token inputs:sourceColorSpace = "sRGB""#;
    for (file, texture, input, extent, wanted) in [
        ("@./deep.png@", "", "roughness", 1, Some("warning color-space")),
        (r#"@./deep.png@ (colorSpace = "raw")"#, "", "roughness", 1, Some("warning color-space")),
        ("@./grey.png@", "", "roughness", 1, None),
        ("@./linear.png@", "", "roughness", 1, None),
        ("@./linear.png@", srgb, "roughness", 1, Some("warning color-space")),
        ("@./float.exr@", srgb, "roughness", 1, None),
        ("@./deep.png@", "", "normal", 1, Some("error normal-map")),
        ("@./float.exr@", "", "normal", 1, None),
        ("@./plain.webp@", "", "diffuseColor", 2, Some("warning uv-wrap")),
        ("@./float.exr@", "", "diffuseColor", 2, None),
    ] {
        sandbox.write("a.usda", scene(file, texture, input, extent));
        let found = found(&sandbox, &[]);
        let rules: Vec<&str> = found.iter().map(|finding| finding.rsplit_once(' ').unwrap().0).collect();
        assert_eq!(rules, Vec::from_iter(wanted), "{file} {texture} {input}");
    }
}

#[test]
fn an_image_that_render_would_refuse_is_never_passed_in_silence() {
    let sandbox = Sandbox::new::<&str>(&[]);
    sandbox.write("cut.png", &png()[..png().len() - 14]);
    sandbox.write("a.dds", b"DDS |\0\0\0\x07\x10\xfe");
    sandbox.write("1001.png", png());
    image::GrayImage::new(65_537, 1).save(sandbox.path("wide.png")).unwrap();
    let dome = |file: &str| format!("#usda 1.0\ndef DomeLight \"Sky\" {{\nasset inputs:texture:file = {file}\n}}\n");
    for (file, severity) in [("@./cut.png@", "error"), ("@./a.dds@", "info"), ("@./wide.png@", "info")] {
        for scene in [color_scene(file), dome(file)] {
            sandbox.write("a.usda", &scene);
            assert_eq!(found(&sandbox, &[]), [format!("{severity} unreadable-texture a.usda:3")], "{file}");
        }
    }
    sandbox.write("a.usda", dome("@./<UDIM>.png@"));
    assert_eq!(found(&sandbox, &[]), ["error unreadable-texture a.usda:3"]);
    // No picture of ours depends on this one.
    sandbox.write("a.usda", "#usda 1.0\ndef NodeGraph \"G\" {\nasset inputs:map = @./a.dds@\n}\n");
    assert_eq!(found(&sandbox, &[]), NONE);
}

#[test]
fn tiles_are_found_on_a_search_path_and_a_scheme_may_have_one_slash() {
    let sandbox = Sandbox::new(&[("usdlook.toml", "search-paths = [\"lib\"]\n[map]\nstudio = \"lib\"\n")]);
    sandbox.write("lib/tex/t.1001.png", png());
    for (file, is_there) in [
        ("@tex/t.<UDIM>.png@", true),
        ("@./tex/t.<UDIM>.png@", false),
        ("@studio:/tex/t.1001.png@", true),
        ("@studio:/tex/t.1002.png@", false),
    ] {
        sandbox.write("a.usda", color_scene(file));
        let wanted = if is_there { &[][..] } else { &["error missing-asset a.usda:3"] };
        assert_eq!(found(&sandbox, &[]), wanted, "{file}");
    }
}

#[test]
fn a_remote_scheme_is_one_note_and_nothing_behind_it_is_missed() {
    let layer = r#"#usda 1.0
        (subLayers = [@omniverse://host/base.usd@])
        def "Robot" (references = @https://host/robot.usd@) {
            over "Arm" (apiSchemas = ["MaterialBindingAPI"]) {;rel material:binding = </Robot/Looks/Steel>;}
            over "Looks" {;over "Steel" {;over "Shader" {;float inputs:roughness = 0.2;};};};}
        def "Crate" (payload = @https://host/crate.usd@) {;}
        over "Floor" (apiSchemas = ["MaterialBindingAPI"]) {;rel material:binding = </Looks/Stone>;};"#;
    let sandbox = Sandbox::new(&[("a.usda", layer.replace(';', "\n")), ("b.usda", color_scene("@HTTP://host/a.png@"))]);
    let notes = ["a.usda:2", "a.usda:3", "b.usda:3"].map(|place| format!("info missing-asset {place}"));
    assert_eq!(found(&sandbox, &[]), notes);
    sandbox.write("b.usda", color_scene("@studio://a.png@"));
    assert_eq!(found(&sandbox, &["b.usda"]), ["error missing-asset b.usda:3"]);
}

#[test]
fn the_schema_files_of_openusd_may_be_sublayers() {
    let layer = |sublayer: &str| {
        format!("#usda 1.0\n(subLayers = [@{sublayer}@])\nclass Prop \"Prop\" (inherits = </Xformable>) {{\n}}\n")
    };
    assert_eq!(found(&Sandbox::new(&[("a.usda", layer("usdGeom/schema.usda"))]), &[]), NONE);
    for other in ["usdGoem/schema.usda", "./usdGeom/schema.usda"] {
        assert_eq!(found(&Sandbox::new(&[("a.usda", layer(other))]), &[]), ["error missing-asset a.usda:2"]);
    }
}
