use std::io::Cursor;

use image::{DynamicImage, ImageFormat, Rgb, Rgb32FImage, RgbImage};
use serde_json::{Value, json};
use usdlook::pack::PackOptions;
use usdlook::{Config, Project};
use usdlook_material::Network;

use crate::deps::{EMPTY, everything};
use crate::sandbox::{Sandbox, repository};
use crate::scenes::{asset, found, material, mesh};

fn names(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let packed = sandbox.run(&[&["pack", "--format=json"], arguments].concat()).exits(0).json();
    packed["files"].as_array().unwrap().iter().map(|file| file["name"].as_str().unwrap().to_owned()).collect()
}

fn bytes(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    std::fs::read(sandbox.path(name)).unwrap()
}

fn cat(sandbox: &Sandbox, layer: &str) -> String {
    sandbox.run(&["cat", layer]).exits(0).stdout
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    image.into().write_to(&mut out, format).unwrap();
    out.into_inner()
}

fn gradient() -> RgbImage {
    RgbImage::from_fn(4, 3, |x, y| Rgb([60 * x as u8, 80 * y as u8, 7]))
}

fn wesl(attributes: &str) -> String {
    format!(
        "def Material \"M\" {{\ntoken outputs:surface.connect = <S.outputs:surface>\ndef Shader \"S\" {{\n\
         uniform token info:implementationSource = \"sourceAsset\"\n{attributes}\ntoken outputs:surface\n}}\n}}\n"
    )
}

#[test]
fn a_package_and_a_folder_need_nothing_outside_them() {
    let sandbox = everything();
    let held = names(&sandbox, &["asset/s.usda", "-o", "p.usdz"]);
    assert_eq!(names(&sandbox, &["asset/s.usda", "-o", "out"]), held);
    assert_eq!(held[..3], ["s.usda", "external/1/base.usda", "look.usdc"]);
    for folder in ["asset", "shared"] {
        std::fs::remove_dir_all(sandbox.path(folder)).unwrap();
    }
    for (scene, inside) in [("p.usdz", "p.usdz["), ("out/s.usda", "out/")] {
        let needed = sandbox.run(&["deps", scene]).exits(0).stdout;
        assert_eq!(needed.lines().filter(|line| line.starts_with(inside)).count(), held.len(), "{needed}");
    }
    let paths = ["@./oak.png@", "[@./frame.png@]", "@./tiles/t.<UDIM>.png@", "\"./clips/c.###.usda\"", "@OmniPBR.mdl@"];
    assert_has(&sandbox.read("out/s.usda"), &paths);
}

#[test]
fn the_same_scene_gives_the_same_bytes_from_anywhere() {
    let packages = [everything(), everything()].map(|sandbox| {
        sandbox.run(&["pack", "asset/s.usda", "-o", "p.usdz"]).exits(0);
        bytes(&sandbox, "p.usdz")
    });
    assert!(packages[0] == packages[1]);
}

#[test]
fn equal_names_are_kept_apart_and_one_file_is_held_once() {
    let sandbox = Sandbox::new(&[
        ("a/t.png", "a"),
        ("b/t.png", "b"),
        ("s/t.png", "own"),
        ("s/u.PNG", "upper"),
        ("s/U.png", "lower"),
    ]);
    sandbox.write("s/usdlook.toml", "search-paths = [\"../b\"]\n[map]\nstudio = \"../a\"\n");
    sandbox.write("b/only[1].png", "searched");
    let paths = ["../a/t.png", "../b/t.png", "t.png", "studio://t.png", "u.PNG", "U.png", "only[1].png"];
    let absolute = sandbox.path("b/t.png");
    let paths = paths.map(|path| format!("@{path}@")).join(", ");
    sandbox.write("s/s.usda", asset(&format!("asset[] a = [{paths}, @{}@]\n", absolute.display())));
    assert_eq!(names(&sandbox, &["s/s.usda", "-o", "out"]).len(), 7);
    let layer = sandbox.read("out/s.usda");
    let found: Vec<String> =
        layer.split('@').skip(1).step_by(2).map(|path| sandbox.read(&format!("out/{path}"))).collect();
    let (upper, lower) = (sandbox.read("s/u.PNG"), sandbox.read("s/U.png"));
    assert_eq!(found, ["a", "b", "own", "a", &upper, &lower, "searched", "b"]);
    assert_has(&layer, &["@./u.png@", "/only_1_.png@"]);
}

#[test]
fn a_layer_is_copied_for_each_value_of_its_variables() {
    let user = |colour: &str| {
        format!(
            "#usda 1.0\n(defaultPrim = \"A\"\nexpressionVariables = {{ string C = \"{colour}\" }})\ndef \"A\" (references = [@./part.usda@, @./plain.usda@]) {{\n}}\n"
        )
    };
    let sandbox = Sandbox::new(&[
        (
            "s.usda",
            "#usda 1.0\ndef \"R\" (references = @./red.usda@) {\n}\ndef \"B\" (references = @./blue.usda@) {\n}\n"
                .into(),
        ),
        ("red.usda", user("red")),
        ("blue.usda", user("blue")),
        ("part.usda", asset("asset a = @`\"./${C}.png\"`@\n")),
        ("plain.usda", EMPTY.into()),
        ("red.png", "red".into()),
        ("blue.png", "blue".into()),
    ]);
    let held = names(&sandbox, &["s.usda", "-o", "p.usdz"]);
    assert_eq!(["part.usda", "plain.usda"].map(|name| held.iter().filter(|held| held.ends_with(name)).count()), [2, 1]);
    let dump = sandbox.run(&["dump", "p.usdz"]).exits(0).stdout;
    let values =
        dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["attributes"]["a"]["value"].clone());
    assert_eq!(values.collect::<Vec<_>>(), [json!("./red.png"), json!("../../blue.png")]);
}

#[test]
fn a_nested_package_is_unpacked_and_a_deleted_arc_stays_deleted() {
    let sandbox = Sandbox::new(&[("inner/i.usda", asset("asset a = @./t.png@\n")), ("inner/t.png", "t".into())]);
    sandbox.run(&["pack", "inner/i.usda", "-o", "inner.usdz"]).exits(0);
    sandbox.write("lib/weak.usda", "#usda 1.0\ndef \"A\" (prepend references = [@../inner.usdz@, @./x.usda@]) {\n}\n");
    sandbox.write("lib/x.usda", asset("int deleted = 1\n"));
    let deleted = "delete references = [@./lib/x.usda@, @/nowhere/y.usda@]";
    sandbox.write("s.usda", format!("#usda 1.0\n(subLayers = [@./lib/weak.usda@])\nover \"A\" ({deleted}) {{\n}}\n"));
    assert_eq!(
        names(&sandbox, &["s.usda", "-o", "p.usdz"]),
        ["s.usda", "lib/weak.usda", "inner/i.usda", "lib/x.usda", "inner/t.png"]
    );
    let attributes = &sandbox.run(&["dump", "p.usdz"]).exits(0).json()["attributes"];
    assert_eq!(attributes.as_object().unwrap().keys().collect::<Vec<_>>(), ["a"]);
    assert!(!cat(&sandbox, "p.usdz").contains("nowhere"));
}

#[test]
fn no_path_of_a_disk_is_left() {
    let layer = r#"#usda 1.0
# saved from /home/ann/look.usda
(
    doc = "Generated from Composed Stage of root layer /jobs/ann/look.usda"
    customLayerData = { dictionary muted = { bool "C:/Users/ann/old.usda" = true } }
)
def "home" (
    assetInfo = { asset identifier = @/library/ann/look.usda@ }
    studioNote = @/mnt/ann/notes.txt@
) {
    string source = "/Volumes/ann/look.blend"
    string prim = "/home/kitchen"
    asset[] pictures = [@./a.png@, @./b.jpg@]
}
"#;
    let note = b"File\0/Users/ann/look.blend";
    let (mut png, mut jpeg) = (encoded(gradient(), ImageFormat::Png), encoded(gradient(), ImageFormat::Jpeg));
    let clean = [png.clone(), jpeg.clone()];
    png.splice(33..33, [&(note.len() as u32).to_be_bytes()[..], b"tEXt", note, &[0; 4]].concat());
    jpeg.splice(2..2, [&[0xff, 0xfe, 0, note.len() as u8 + 2][..], note].concat());
    let sandbox = Sandbox::new(&[("s.usda", layer.into()), ("a.png", png), ("b.jpg", jpeg)]);
    assert_has(&sandbox.run(&["pack", "s.usda", "-o", "out"]).exits(0).stdout, &["s.usda: paths", "a.png: paths"]);
    let packed = sandbox.read("out/s.usda");
    assert!(!packed.contains("ann"), "{packed}");
    assert_has(&packed, &["root layer look.usda", "\"/home/kitchen\"", "\"look.blend\""]);
    assert!([bytes(&sandbox, "out/a.png"), bytes(&sandbox, "out/b.jpg")] == clean);
}

#[test]
fn a_shader_goes_in_linked_with_its_parameters() {
    let module = "//!@default gain 2\n//!@ui gain 0 4 \"Gain\"\n//!@texture mask data\nstruct Material { gain: f32 }\n\
        @group(2) @binding(0) var<uniform> material: Material;\n@group(2) @binding(1) var mask: texture_2d<f32>;\n\
        fn mix() -> f32 { return material.gain * textureLoad(mask, vec2(0), 0).r; }\n";
    let fragment = "import package::block;\nimport usdlook::vertex::{Vertex, VertexOutput, project};\n\
        @vertex fn unused(v: Vertex) -> VertexOutput { return project(v); }\n\
        @if(BRIGHT) const LEVEL = 7.0;\n@if(!BRIGHT) const LEVEL = 3.0;\n\
        @fragment fn f(in: VertexOutput) -> @location(0) vec4f {\nlet mask = block::mix();\n\
        return vec4f(mix(mask, LEVEL, block::mix()));\n}\n";
    let vertex = "import usdlook::vertex::{Vertex, VertexOutput, project};\n\
        @vertex fn wanted(v: Vertex) -> VertexOutput { return project(v); }\n";
    let shader = wesl(
        "uniform asset info:wesl:sourceAsset = @./f.wesl@\nuniform asset info:wesl:vertexAsset = @./v.wesl@\nfloat inputs:gain = 3",
    );
    let sandbox = Sandbox::new(&[
        ("s.usda", asset(&shader).as_str()),
        ("block.wesl", module),
        ("f.wesl", fragment),
        ("v.wesl", vertex),
        ("usdlook.toml", "[shaders.features]\nBRIGHT = true\n"),
    ]);
    assert_eq!(names(&sandbox, &["s.usda", "-o", "p.usdz"]), ["s.usda"]);
    sandbox.run(&["check", "--strict", "p.usdz"]).exits(0);
    let layer = cat(&sandbox, "p.usdz");
    assert_has(
        &layer,
        &[
            "= \"sourceCode\"",
            "info:wesl:vertex:sourceCode",
            "fn wanted",
            "LEVEL = 7",
            "import usdlook::vertex::VertexOutput;",
            "//!@ui gain 0 4",
        ],
    );
    assert!(!layer.contains("fn unused") && !layer.contains("Asset"), "{layer}");
    assert_has(&sandbox.run(&["inspect", "p.usdz", "/A/M"]).exits(0).stdout, &["gain", "mask"]);

    // The vertex stage is read from its new attribute.
    sandbox.write("broken.usda", layer.replace("fn wanted(", "fn wanted(("));
    assert_has(&sandbox.run(&["check", "broken.usda"]).exits(1).stdout, &["shader-error"]);
}

#[test]
fn the_kind_of_source_follows_the_language_that_another_spec_names() {
    let scene = r#"#usda 1.0
class Shader "ForWesl" { uniform token info:implementationSource = "sourceAsset"
}
class Shader "ForMdl" { uniform token info:implementationSource = "sourceAsset"
}
def "W" (inherits = </ForWesl>) { uniform asset info:wesl:sourceAsset = @usdlook://pbr_layered.wesl@
}
def "M" (inherits = </ForMdl>) { uniform asset info:mdl:sourceAsset = @OmniPBR.mdl@
}
"#;
    let sandbox = Sandbox::new(&[("s.usda", scene)]);
    sandbox.run(&["pack", "s.usda", "-o", "p.usdz"]).exits(0);
    let layer = cat(&sandbox, "p.usdz");
    let kinds: Vec<&str> = layer.lines().filter_map(|line| line.split("implementationSource = ").nth(1)).collect();
    assert_eq!(kinds, ["\"sourceCode\"", "\"sourceAsset\""]);
}

#[test]
fn images_that_a_package_may_not_hold_are_converted_without_loss() {
    let light = Rgb32FImage::from_fn(2, 2, |x, _| Rgb([8.0 + x as f32, 4.0, 0.5]));
    let sandbox = Sandbox::new(&[
        ("s.usda", asset("asset[] a = [@./a.<UDIM>.tga@, @./sky.hdr@]\n").into_bytes()),
        ("a.1001.tga", encoded(gradient(), ImageFormat::Tga)),
        ("sky.hdr", encoded(light.clone(), ImageFormat::Hdr)),
    ]);
    assert_eq!(names(&sandbox, &["s.usda", "-o", "out"]), ["s.usda", "a.1001.tga", "sky.hdr"]);
    assert_eq!(names(&sandbox, &["s.usda", "-o", "p.usdz"]), ["s.usda", "a.1001.png", "sky.exr"]);
    assert_has(&cat(&sandbox, "p.usdz"), &["[@./a.<UDIM>.png@, @./sky.exr@]"]);
    let package = usdlook_asset::Package::open(bytes(&sandbox, "p.usdz")).unwrap();
    let image = |name| image::load_from_memory(package.read(name).unwrap()).unwrap();
    assert_eq!(image("a.1001.png"), gradient().into());
    assert_eq!(image("sky.exr"), light.into());
}

#[test]
fn a_missing_file_stops_it_at_the_line_that_names_it() {
    let scene = asset("variantSet \"v\" = {\n\"unselected\" {\nasset a = @./gone.png@\n}\n}\n");
    let sandbox = Sandbox::new(&[("s.usda", scene.as_str()), ("p.usdz", "earlier")]);
    for output in ["p.usdz", "out"] {
        assert_has(
            &sandbox.run(&["pack", "s.usda", "-o", output]).exits(1).stderr,
            &["`./gone.png` does not exist", "s.usda:6"],
        );
    }
    assert_eq!(sandbox.read("p.usdz"), "earlier");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_failure_midway_and_a_dry_run_leave_nothing() {
    let mut damaged =
        encoded(RgbImage::from_fn(200, 200, |x, y| Rgb([(x * y) as u8, x as u8, y as u8])), ImageFormat::WebP);
    damaged[40..4000].fill(0xff);
    let sandbox =
        Sandbox::new(&[("s.usda", asset("asset inputs:a = @./deep/a.webp@\n").into_bytes()), ("deep/a.webp", damaged)]);
    for output in ["p.usdz", "out"] {
        assert_has(&sandbox.run(&["pack", "s.usda", "-o", output, "--profile=arkit"]).exits(1).stderr, &["damaged"]);
    }
    assert_has(
        &sandbox.run(&["pack", "s.usda", "-o", "out", "--dry-run"]).exits(0).stdout,
        &["deep/a.webp", "Would pack 2 files"],
    );
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn an_input_and_a_folder_with_files_are_not_written_to() {
    let sandbox = Sandbox::new(&[("part.usda", EMPTY), ("s.usda", "#usda 1.0\n(subLayers = [@./part.usdz@])\n")]);
    sandbox.run(&["pack", "part.usda", "-o", "part.usdz"]).exits(0);
    let before = bytes(&sandbox, "part.usdz");
    assert_has(&sandbox.run(&["pack", "s.usda", "-o", "part.usdz"]).exits(2).stderr, &["is an input"]);
    assert_has(&sandbox.run(&["pack", "s.usda", "-o", "."]).exits(2).stderr, &["is not empty"]);
    assert_has(&sandbox.run(&["pack", "s.usda", "-o", "s.usda"]).exits(2).stderr, &["neither"]);
    assert!(bytes(&sandbox, "part.usdz") == before);
}

#[test]
fn the_library_packs_unsaved_files() {
    let sandbox = Sandbox::new(&[("s.usda", EMPTY)]);
    let mut project = Project::new(Config::discover(sandbox.path("s.usda")).unwrap());
    project.set_unsaved(sandbox.path("s.usda"), asset("asset a = @./baked/t.<UDIM>.png@\n")).unwrap();
    project.set_unsaved(sandbox.path("baked/t.1001.png"), "pixels").unwrap();
    let packed = project.pack(sandbox.path("s.usda"), sandbox.path("out"), &PackOptions::default()).unwrap();
    assert!(packed.warnings.is_empty(), "{:?}", packed.warnings);
    assert_eq!([sandbox.read("out/baked/t.1001.png"), sandbox.read("s.usda")], ["pixels", EMPTY]);
}

#[test]
fn quick_look_gets_one_upright_layer_of_what_it_shows() {
    let graph = r#"color3f inputs:diffuseColor.connect = <../G.outputs:colour>
}
def NodeGraph "G" {
    asset inputs:file = @./t.bmp@
    color3f outputs:colour.connect = <T.outputs:rgb>
    def Shader "T" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file.connect = <../../G.inputs:file>
        float3 outputs:rgb
    }
}
def Shader "Other" {
    uniform token info:implementationSource = "sourceAsset"
    uniform asset info:mdl:sourceAsset = @./gone.mdl@"#;
    let part = asset(
        &(material("M", graph)
            + mesh("/A/M").as_str()
            + "def Sphere \"Ball\" {\ndouble radius.timeSamples = { 1: 5 }\n}\n"),
    );
    let scene = r#"#usda 1.0
(upAxis = "Z")
def Scope "World" {
    def Xform "One" (references = @./part.usda@; instanceable = true) {
    }
    def Xform "Two" (references = @./part.usda@; instanceable = true) {
    }
    def Xform "Late" (references = @./part.usda@ (offset = 10); instanceable = true) {
    }
    def DistantLight "Sun" {
    }
}
"#;
    let sandbox = Sandbox::new(&[
        ("s.usda", scene.into()),
        ("part.usda", part.into_bytes()),
        ("t.bmp", encoded(gradient(), ImageFormat::Bmp)),
    ]);
    let run = sandbox.run(&["pack", "s.usda", "-o", "p.usdz", "--profile=arkit"]).exits(0);
    assert_has(&run.stderr, &["`DistantLight`", "`/World/Sun`"]);
    assert_eq!(sandbox.run(&["deps", "p.usdz"]).exits(0).stdout, "p.usdz[s.usdc]\np.usdz[t.png]\n");
    sandbox
        .run(&[
            "check",
            "p.usdz",
            "--profile=arkit",
            "--select=quick-look,dangling-connection,dangling-binding,encapsulation",
        ])
        .exits(0);
    let layer = cat(&sandbox, "p.usdz");
    assert_eq!(layer.matches("references = </Prototype_1>").count(), 2);
    let expected = [
        "upAxis = \"Y\"",
        "defaultPrim = \"World\"",
        "def Xform \"World\"",
        "xformOp:rotateX:upAxis = -90",
        " 11: 5,",
        "</Prototype_1/M/G_T.outputs:rgb>",
        "asset inputs:file = @./t.png@",
    ];
    assert_has(&layer, &expected);
}

#[test]
fn quick_look_gets_the_selected_variant_with_clips_and_splines_as_samples() {
    let scene = r#"#usda 1.0
def "A" (
    prepend variantSets = "v"
    customData = { int strong = 1 }
    clips = { dictionary default = {
        asset[] assetPaths = [@./clip.usda@]
        double2[] active = [(0, 0)]
        double2[] times = [(0, 0), (2, 2), (2, 0), (4, 2)]
        string primPath = "/A"
    } }
) {
    double clipped
    double curved.spline = { 0: 0; post linear, 4: 8, }
    variantSet "v" = {
        "broken" {
            asset a = @./gone.png@
        }
        "whole" (customData = { int weak = 2 }) {
        }
    }
}
"#;
    let sandbox =
        Sandbox::new(&[("s.usda", scene), ("clip.usda", &asset("double clipped.timeSamples = { 0: 0, 2: 10 }\n"))]);
    let pack = |choice: &str| {
        sandbox.run(&["pack", "s.usda", "-o", "p.usdz", "--profile=arkit", "--variant", &format!("/A{{v={choice}}}")])
    };
    assert_has(&pack("broken").exits(1).stderr, &["s.usda:16"]);
    pack("whole").exits(0);
    assert_has(&cat(&sandbox, "p.usdz"), &["int strong = 1", "int weak = 2"]);
    for time in ["1", "1.5", "2", "3"] {
        let [before, after] = ["s.usda", "p.usdz"].map(|scene| sandbox.run(&["dump", scene, "--time", time]).json());
        for name in ["clipped", "curved"] {
            let [before, after] = [&before, &after].map(|prim| prim["attributes"][name]["value"].as_f64().unwrap());
            assert!((before - after).abs() < 1e-4, "{name} at {time}: {before} and {after}");
        }
    }
}

#[test]
fn quick_look_gets_the_instances_of_a_still_instancer_as_prims() {
    let instancer = |name: &str, positions: &str| {
        format!(
            "def PointInstancer \"{name}\" {{\nrel prototypes = <P/Ball>\nint[] protoIndices = [0, 0, 0]\n\
             point3f[] positions{positions}\nint64[] invisibleIds = [1]\n\
             def Scope \"P\" {{\ndef Sphere \"Ball\" {{\n}}\n}}\n}}\n"
        )
    };
    let points = "[(1, 0, 0), (2, 0, 0), (3, 0, 0)]";
    let both = [
        instancer("Still", &format!(" = {points}")),
        instancer("Moving", &format!(".timeSamples = {{ 1: {points} }}")),
    ];
    let sandbox = Sandbox::new(&[("s.usda", asset(&both.concat()))]);
    let run = sandbox.run(&["pack", "s.usda", "-o", "p.usdz", "--profile=arkit"]).exits(0);
    assert_has(&run.stderr, &["the package lacks `/A/Moving`\n"]);
    let drawn = sandbox.run(&["inspect", "p.usdz", "--format=json"]).exits(0).json();
    let drawn: Vec<&Value> = drawn["prims"].as_array().unwrap().iter().map(|prim| &prim["path"]).collect();
    assert_eq!(drawn, ["/A/Still/Instance_0/Ball", "/A/Still/Instance_2/Ball"]);
    assert_has(&cat(&sandbox, "p.usdz"), &["(3, 0, 0, 1)"]);
}

#[test]
fn quick_look_gets_the_safe_fixes_and_the_other_faults_are_named() {
    let reader =
        "}\ndef Shader \"R\" {\nuniform token info:id = \"UsdPrimvarReader_float2\"\ntoken inputs:varname = \"st\"";
    let scene = asset(&[material("M", reader), mesh("/A/Gone")].concat());
    let sandbox = Sandbox::new(&[("s.usda", &scene)]);
    let run = sandbox.run(&["pack", "s.usda", "-o", "p.usdz", "--profile=arkit"]).exits(0);
    assert_has(&run.stderr, &["safe fix", "`dangling-binding`"]);
    assert_has(&cat(&sandbox, "p.usdz"), &["string inputs:varname"]);
    assert_eq!(sandbox.read("s.usda"), scene);
}

#[test]
fn a_material_that_quick_look_cannot_run_stops_it() {
    let scene =
        asset(&(wesl("uniform asset info:wesl:sourceAsset = @usdlook://pbr_layered.wesl@") + mesh("/A/M").as_str()));
    let run = Sandbox::new(&[("s.usda", scene)]).run(&["pack", "s.usda", "-o", "p.usdz", "--profile=arkit"]).exits(1);
    assert_has(&run.stderr, &["Quick Look can run no surface of `/A/M`", "s.usda:4", "`--bake`"]);
}

#[test]
fn only_the_paths_of_a_disk_are_cut_out_of_strings() {
    let kept = [
        "https://x.org/a?p=/media/a/b",
        r"^\\\\d+\\\\w+\\\\.png",
        "ratio x:/y/z",
        "/A/Ball.radius",
        "../../textures/a.png",
    ];
    let cut = [
        "//nas/secret/ann/a.png",
        "/root/secret/a.spp",
        "/jobs/secret/a.psd",
        "/studio/ann/secret/cache.bgeo.sc",
        "../../../home/ann/a.blend",
    ];
    let sandbox = Sandbox::new(&[(
        "s.usda",
        asset(&format!("string[] kept = {}\nstring[] cut = {}\n", json!(kept), json!(cut))),
    )]);
    sandbox.run(&["pack", "s.usda", "-o", "p.usdz"]).exits(0);
    let attributes = &sandbox.run(&["dump", "p.usdz"]).exits(0).json()["attributes"];
    assert_eq!(attributes["kept"]["value"], json!(kept));
    assert_eq!(attributes["cut"]["value"], json!(["a.png", "a.spp", "a.psd", "cache.bgeo.sc", "a.blend"]));
}

fn flat_shader(level: &str) -> String {
    format!("@fragment fn f() -> @location(0) vec4f {{ return vec4f({level}); }}")
}

const FILE: &str = "uniform asset info:wesl:sourceAsset = @./a.wesl@\n";
const SAYS_FILE: &str = "uniform token info:implementationSource = \"sourceAsset\"\n";
const SAYS_CODE: &str = "uniform token info:implementationSource = \"sourceCode\"\n";

fn source_code() -> String {
    format!("uniform string info:wesl:sourceCode = \"{}\"\n", flat_shader("0.75"))
}

/// A Shader with these attributes in a sublayer and in the root layer. Its file gives 0.25, and its text 0.75.
fn layered_shader(weak: &str, strong: &str) -> Sandbox {
    let root = "#usda 1.0\n(subLayers = [@./weak.usda@])\n";
    Sandbox::new(&[
        ("a.wesl", flat_shader("0.25")),
        ("weak.usda", format!("#usda 1.0\ndef Shader \"S\" {{\n{weak}}}\n")),
        ("s.usda", format!("{root}over \"S\" (variantSets = \"v\") {{\n{strong}}}\n")),
    ])
}

#[test]
fn a_dormant_source_does_not_hide_the_one_that_counts() {
    let (code, wgsl_file) = (&source_code(), &FILE.replace("info:wesl", "info:wgsl"));
    for (weak, strong, level) in [
        ([SAYS_FILE, FILE].concat(), code.as_str(), "0.25"),
        ([SAYS_CODE, code].concat(), FILE, "0.75"),
        ([SAYS_CODE, code, FILE].concat(), SAYS_FILE, "0.25"),
        ([SAYS_FILE, code, FILE].concat(), SAYS_CODE, "0.75"),
        ([SAYS_FILE, code].concat(), wgsl_file, "0.25"),
    ] {
        let sandbox = layered_shader(&weak, strong);
        sandbox.run(&["pack", "s.usda", "-o", "p.usdz"]).exits(0);
        let dump = sandbox.run(&["dump", "p.usdz"]).exits(0).stdout;
        let levels: Vec<&str> = ["0.25", "0.75"].into_iter().filter(|level| dump.contains(level)).collect();
        assert_eq!(levels, [level], "{strong} over {weak}");
    }
}

#[test]
fn a_file_and_text_that_each_count_in_a_variant_stop_it_only_if_one_would_hide_the_other() {
    let variant = |body: &str| format!("variantSet \"v\" = {{\n\"text\" {{\n{SAYS_CODE}{body}}}\n}}\n");
    let pack = ["pack", "s.usda", "-o", "p.usdz"];
    let weak = format!("{FILE}{}", source_code());
    let sets = format!("variantSet \"v\" = {{\n\"text\" {{\n{SAYS_CODE}}}\n\"file\" {{\n{SAYS_FILE}}}\n}}\n");
    assert_has(&layered_shader(&weak, &sets).run(&pack).exits(1).stderr, &["in another variant", "weak.usda:3"]);

    let sandbox = layered_shader("", "");
    sandbox.write("weak.usda", format!("#usda 1.0\ndef Shader \"S\" {{\n{SAYS_FILE}{FILE}}}\n"));
    let user = "def \"S\" (references = @./weak.usda@</S>; variantSets = \"v\")";
    sandbox.write("s.usda", format!("#usda 1.0\n{user} {{\n{}}}\n", variant(&source_code())));
    sandbox.run(&pack).exits(0);
    assert_has(&sandbox.run(&["dump", "p.usdz"]).exits(0).stdout, &["0.25"]);
    assert_has(&sandbox.run(&["dump", "p.usdz", "--variant", "/S{v=text}"]).exits(0).stdout, &["0.75"]);
}

const DOCUMENT: &str = r#"<materialx version="1.39" colorspace="acescg">
<image name="i" type="color3"><input name="file" type="filename" value="t.png" /></image>
<standard_surface name="s" type="surfaceshader">
<input name="base" type="float" value="0.5" />
<input name="base_color" type="color3" nodename="i" />
<input name="coat_color" type="color3" value="0.1, 0.5, 0.1" />
</standard_surface>
<surfacematerial name="M" type="material"><input name="surfaceshader" type="surfaceshader" nodename="s" /></surfacematerial>
</materialx>"#;

fn scene_with_document() -> Sandbox {
    let scene = asset(&(mesh("/A/L/Materials/M") + "def \"L\" (references = @./m.mtlx@</MaterialX>) {\n}\n"));
    let image = encoded(gradient(), ImageFormat::Png);
    Sandbox::new(&[("s.usda", scene.into_bytes()), ("m.mtlx", DOCUMENT.into()), ("t.png", image)])
}

/// The digest of the surface of a Material, as a bake would be stamped with it.
fn source_digest(sandbox: &Sandbox, scene: &str, material: &str) -> String {
    let project = Project::new(Config::discover(sandbox.path(scene)).unwrap());
    let stage = project.open(&sandbox.path(scene)).unwrap();
    Network::new(stage.prim(material.parse().unwrap()).unwrap(), project.library()).source_digest().unwrap()
}

#[test]
fn quick_look_keeps_the_colour_space_of_each_layer() {
    let sandbox = scene_with_document();
    sandbox.run(&["pack", "s.usda", "-o", "p.usdz", "--profile=arkit"]).exits(0);
    let layer = cat(&sandbox, "p.usdz").split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&layer, &["(0.1, 0.5, 0.1) ( colorSpace = \"acescg\"", "@./t.png@ ( colorSpace = \"acescg\""]);
    let [before, after] = ["s.usda", "p.usdz"].map(|scene| source_digest(&sandbox, scene, "/A/L/Materials/M"));
    assert_eq!(before, after);

    // That of the root layer does not spread to the others.
    sandbox.write("part.usda", asset(&material("M", "color3f inputs:diffuseColor = (1, 0, 0)")));
    let metadata = "subLayers = [@./part.usda@]\ncustomLayerData = { string colorSpace = \"acescg\" }";
    sandbox.write("root.usda", format!("#usda 1.0\n({metadata})\n"));
    sandbox.run(&["pack", "root.usda", "-o", "p.usdz", "--profile=arkit"]).exits(0);
    assert!(!cat(&sandbox, "p.usdz").contains("acescg"));
}

#[test]
fn a_document_is_as_well_encapsulated_in_a_package_and_an_author_is_still_held_to_the_rule() {
    let sandbox = scene_with_document();
    sandbox.run(&["pack", "s.usda", "-o", "out"]).exits(0);
    assert_eq!(found(&sandbox, &["out/s.usda", "--select=encapsulation"]), [""; 0]);
    let wire = "color3f inputs:coat_color.connect = </A/L/Materials/M/NodeGraphs/i.outputs:out>\n".to_owned();
    let over =
        ["s", "M", "Materials", "L", "A"].iter().fold(wire, |body, name| format!("over \"{name}\" {{\n{body}}}\n"));
    sandbox.write("over.usda", format!("#usda 1.0\n(subLayers = [@./out/s.usda@])\n{over}"));
    assert_eq!(found(&sandbox, &["over.usda", "--select=encapsulation"]), ["warning encapsulation over.usda:8"]);
}

fn baked_scene(name: &str) -> String {
    std::fs::read_to_string(repository().join("fixtures/rules/stale-bake").join(name)).unwrap()
}

const RULE_OFF: &str = "[rules]\nstale-bake = \"off\"\n";

#[test]
fn a_stale_bake_stops_it_unless_the_rule_is_off() {
    let sandbox =
        Sandbox::new(&[("stale.usda", baked_scene("fault.usda")), ("fresh.usda", baked_scene("near_miss.usda"))]);
    for profile in ["--profile=default", "--profile=arkit"] {
        let run = sandbox.run(&["pack", "stale.usda", "-o", "stale.usdz", profile]).exits(1);
        assert_has(&run.stderr, &["stale-bake", "stale.usda:29", "`--bake`", "`usdlook bake`"]);
        assert!(!sandbox.path("stale.usdz").exists());
        sandbox.run(&["pack", "fresh.usda", "-o", "fresh.usdz", profile]).exits(0);
    }
    sandbox.write("usdlook.toml", RULE_OFF);
    sandbox.run(&["pack", "stale.usda", "-o", "stale.usdz"]).exits(0);
}

#[test]
fn a_bake_must_be_fresh_in_every_variant_that_is_packed() {
    let scene = r#"#usda 1.0
def "A" (references = @./fresh.usda@; variantSets = "v") {
    variantSet "v" = {
        "blue" {
            over "Paint" {
                over "Surface" {
                    color3f inputs:base_color = (0, 0, 1)
                }
            }
        }
    }
}
"#;
    let settings = "[check]\nvariants = \"selected\"\n";
    let sandbox =
        Sandbox::new(&[("s.usda", scene), ("fresh.usda", &baked_scene("near_miss.usda")), ("usdlook.toml", settings)]);
    let pack = |options: &[&str]| sandbox.run(&[&["pack", "s.usda", "-o", "p.usdz"], options].concat());
    assert_has(&pack(&[]).exits(1).stderr, &["stale-bake", "{v=blue}"]);
    pack(&["--profile=arkit"]).exits(0);
    assert_has(&pack(&["--profile=arkit", "--variant", "/A{v=blue}"]).exits(1).stderr, &["stale-bake"]);
}

/// A scene with a fresh bake of a surface that reads the image `name`.
fn baked_from_image(name: &str, image: Vec<u8>) -> Sandbox {
    let node = format!(
        "def Shader \"Map\" {{\nuniform token info:id = \"ND_image_color3\"\nasset inputs:file = @./{name}@\n\
         color3f outputs:out\n}}\ndef Shader \"Surface\""
    );
    let scene = baked_scene("near_miss.usda")
        .replace("base_color = (0.7, 0.3, 0.1)", "base_color.connect = <../Map.outputs:out>")
        .replace("def Shader \"Surface\"", &node)
        .replace("rel material:binding = </Asset/Paint>", "");
    let sandbox = Sandbox::new(&[("s.usda", scene.clone().into_bytes()), (name, image)]);
    let old_stamp = scene.split("usdlook:bake:source = ").nth(1).unwrap().split('"').nth(1).unwrap();
    sandbox.write("s.usda", scene.replace(old_stamp, &source_digest(&sandbox, "s.usda", "/Asset/Paint")));
    sandbox
}

fn is_stale(sandbox: &Sandbox, scene: &str) -> bool {
    !found(sandbox, &[scene, "--select=stale-bake"]).is_empty()
}

#[test]
fn a_bake_stays_fresh_when_its_image_gets_other_bytes() {
    let note = b"File\0/Users/ann/look.blend";
    let mut png = encoded(gradient(), ImageFormat::Png);
    png.splice(33..33, [&(note.len() as u32).to_be_bytes()[..], b"tEXt", note, &[0; 4]].concat());
    for (name, image) in [("t.tga", encoded(gradient(), ImageFormat::Tga)), ("t.png", png)] {
        let sandbox = baked_from_image(name, image);
        for profile in ["--profile=arkit", "--profile=default"] {
            sandbox.run(&["pack", "s.usda", "-o", "p.usdz", profile]).exits(0);
            assert!(!is_stale(&sandbox, "p.usdz"), "{name} {profile}");
        }
        sandbox.run(&["pack", "p.usdz", "-o", "out"]).exits(0);
        sandbox.write("out/s.usda", sandbox.read("out/s.usda").replace("ND_image_", "ND_tiledimage_"));
        assert!(is_stale(&sandbox, "out/s.usda"), "{name}");
    }
}

#[test]
fn a_changed_image_makes_a_bake_stale_before_and_after_packing() {
    let other = RgbImage::new(2, 2);
    let sandbox = baked_from_image("t.png", encoded(gradient(), ImageFormat::Png));
    sandbox.run(&["pack", "s.usda", "-o", "out"]).exits(0);
    assert!(!is_stale(&sandbox, "out/s.usda"));
    sandbox.write("out/t.png", encoded(other.clone(), ImageFormat::Png));
    assert!(is_stale(&sandbox, "out/s.usda"));

    let sandbox = baked_from_image("t.tga", encoded(gradient(), ImageFormat::Tga));
    sandbox.write("t.tga", encoded(other, ImageFormat::Tga));
    sandbox.run(&["pack", "s.usda", "-o", "p.usdz"]).exits(1);
    sandbox.write("usdlook.toml", RULE_OFF);
    sandbox.run(&["pack", "s.usda", "-o", "p.usdz"]).exits(0);
    assert!(is_stale(&sandbox, "p.usdz"));
}
