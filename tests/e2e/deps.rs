use serde_json::json;

use crate::sandbox::Sandbox;
use crate::scenes::asset;

pub(crate) const EMPTY: &str = "#usda 1.0\n(defaultPrim = \"A\")\ndef \"A\" {\n}\n";

/// A scene that names a file in each way there is, and the files.
pub(crate) fn everything() -> Sandbox {
    let scene = r#"#usda 1.0
(
    subLayers = [@../shared/base.usda@]
    expressionVariables = { string WOOD = "oak" }
)
def "A" (
    variants = { string look = "plain" }
    prepend variantSets = "look"
    clips = { dictionary default = {
        string templateAssetPath = "./clips/c.###.usda"
        double templateStartTime = 1
        double templateEndTime = 2
        double templateStride = 1
        string primPath = "/A"
    } }
    assetInfo = { asset identifier = @./elsewhere.usda@
        asset thumbnail = @./thumbnail.png@ }
) {
    asset wood = @`"./${WOOD}.png"`@
    asset[] frames.timeSamples = { 1: [@./frame.png@] }
    asset tiles = @./tiles/t.<UDIM>.png@
    variantSet "look" = {
        "plain" {
        }
        "fancy" (references = @./look.mtlx@</MaterialX>) {
            asset info:wesl:sourceAsset = @./fancy.wesl@
            asset info:mdl:sourceAsset = @./mdl/paint.mdl@
            asset info:other:sourceAsset = @OmniPBR.mdl@
        }
    }
}
"#;
    let document = r#"<materialx version="1.39" xmlns:xi="http://www.w3.org/2001/XInclude">
<xi:include href="part.mtlx" /></materialx>"#;
    let part = r#"<materialx version="1.39"><nodegraph name="G">
<image name="i" type="color3"><input name="file" type="filename" value="grain.png" /></image>
<output name="out" type="color3" nodename="i" /></nodegraph>
<nodegraph name="Spare"><image name="i" type="color3"><input name="file" type="filename" value="spare.png" /></image></nodegraph>
<standard_surface name="S" type="surfaceshader"><input name="base_color" type="color3" nodegraph="G" output="out" /></standard_surface>
<surfacematerial name="M" type="material"><input name="surfaceshader" type="surfaceshader" nodename="S" /></surfacematerial>
</materialx>"#;
    let sandbox = Sandbox::new(&[
        ("asset/s.usda", scene),
        ("shared/base.usda", EMPTY),
        ("asset/clips/c.001.usda", EMPTY),
        ("asset/clips/c.002.usda", EMPTY),
        ("asset/clips/c.old.usda", EMPTY),
        ("asset/look.mtlx", document),
        ("asset/part.mtlx", part),
        ("asset/noise.wesl", "fn noise() -> f32 { return 0.5; }\n"),
        (
            "asset/fancy.wesl",
            "import package::noise::noise;\n@fragment fn f() -> @location(0) vec4f { return vec4f(noise()); }\n",
        ),
        ("asset/mdl/paint.mdl", "mdl 1.6;\nimport ::df::*;\nimport math::*;\nusing ..::..::shared::base import *;\n"),
        (
            "shared/base.mdl",
            "mdl 1.6;\nexport material m(uniform texture_2d t = texture_2d(\"./flakes.png\")) = material();\n",
        ),
    ]);
    for image in
        ["oak", "frame", "thumbnail", "grain", "tiles/t.1001", "tiles/t.1012", "stray", "spare", "../shared/flakes"]
    {
        sandbox.write(&format!("asset/{image}.png"), image);
    }
    sandbox
}

#[test]
fn every_kind_of_file_is_listed_in_every_variant() {
    let report = everything().run(&["deps", "asset/s.usda", "--format=json"]).exits(0).json();
    let line =
        |file: &serde_json::Value| format!("{} {} {}", file["kind"], file["file"], file["status"]).replace('"', "");
    let lines: Vec<String> = report["files"].as_array().unwrap().iter().map(line).collect();
    let expected = [
        "layer asset/s.usda found",
        "mdl OmniPBR.mdl installed",
        "clip asset/clips/c.001.usda found",
        "clip asset/clips/c.002.usda found",
        "shader asset/fancy.wesl found",
        "texture asset/frame.png found",
        "texture asset/grain.png found",
        "document asset/look.mtlx found",
        "mdl asset/mdl/paint.mdl found",
        "shader asset/noise.wesl found",
        "texture asset/oak.png found",
        "document asset/part.mtlx found",
        "texture asset/thumbnail.png found",
        "texture asset/tiles/t.1001.png found",
        "texture asset/tiles/t.1012.png found",
        "mdl shared/base.mdl found",
        "layer shared/base.usda found",
        "texture shared/flakes.png found",
    ];
    assert_eq!(lines, expected);
    let place = json!([{"file": "asset/s.usda", "line": 26, "spec": "/A{look=fancy}.info:wesl:sourceAsset"}]);
    assert_eq!(report["files"][4]["used_by"], place);
}

#[test]
fn what_is_missing_or_unusable_is_marked_and_fails() {
    let scene = asset("asset a = @./gone.png@\nasset b = @studio://b.png@\nasset c = @./lfs.png@\n");
    let sandbox =
        Sandbox::new(&[("s.usda", scene.as_str()), ("lfs.png", "version https://git-lfs.github.com/spec/v1\n")]);
    let expected = "s.usda\ngone.png (missing, named at s.usda:4)\n\
        lfs.png (unusable, named at s.usda:6: this is a Git LFS pointer, not the file itself; run `git lfs pull`)\n\
        studio://b.png (unusable, named at s.usda:5: no folder is mapped to `studio://`)\n";
    assert_eq!(sandbox.run(&["deps", "s.usda"]).exits(1).stdout, expected);
}

#[test]
fn layers_that_use_each_other_are_listed_once() {
    let user = |other: &str| format!("#usda 1.0\n(subLayers = [@./{other}.usda@])\n");
    let sandbox = Sandbox::new(&[("a.usda", user("b")), ("b.usda", user("a"))]);
    assert_eq!(sandbox.run(&["deps", "b.usda"]).exits(0).stdout, "b.usda\na.usda\n");
}

#[test]
fn a_texture_is_unused_only_if_nothing_can_mean_it() {
    let sandbox = everything();
    assert_eq!(sandbox.run(&["deps", "--unused", "."]).exits(0).stdout, "asset/stray.png\n");
    let of_one_layer = sandbox.run(&["deps", "--unused", "asset/tiles", "shared/base.usda", "--format=json"]).json();
    assert_eq!(of_one_layer["unused"], json!(["asset/tiles/t.1001.png", "asset/tiles/t.1012.png"]));
    // This path works on Windows.
    sandbox.write("other.usda", asset("asset a = @Asset\\STRAY.png@\n"));
    assert_eq!(sandbox.run(&["deps", "--unused", "asset"]).exits(0).stdout, "");
    sandbox.write("other.usda", "#usda 1.0\ndef {");
    assert!(sandbox.run(&["deps", "--unused", "asset"]).exits(1).stderr.contains("warning: other.usda: "));
}
