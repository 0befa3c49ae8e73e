//! MaterialX documents: checked, edited and upgraded.

use crate::sandbox::{Run, Sandbox};

const LOOKS: &str = r#"<?xml version="1.0"?>
<materialx version="1.39" fileprefix="maps/">
  <xi:include href="parts/graphs.mtlx" />
  <open_pbr_surface name="Surface" type="surfaceshader">
    <input name="base_weight" type="float" value="0.80" /> <!-- measured -->
    <input name="coat_weight" type="float" value="0.5" />
    <input name="specular_roughness" type="float" nodegraph="Wear" output="out" />
  </open_pbr_surface>
  <surfacematerial name="Paint" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="Surface" />
  </surfacematerial>
  <surfacematerial name="Twin" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="Surface" />
  </surfacematerial>
</materialx>
"#;

const GRAPHS: &str = r#"<materialx version="1.39">
  <nodegraph name="Wear">
    <noise3d name="noise" type="float">
      <input name="amplitude" type="float" value="0.2" />
    </noise3d>
    <output name="out" type="float" nodename="noise" />
  </nodegraph>
</materialx>
"#;

const SCENE: &str = r#"#usda 1.0

def Scope "Looks" (
    references = @./looks.mtlx@</MaterialX/Materials>
)
{
}

def Sphere "Ball" (
    prepend apiSchemas = ["MaterialBindingAPI"]
)
{
    rel material:binding = </Looks/Paint>
}
"#;

fn scene_with(looks: &str, graphs: &str) -> Sandbox {
    Sandbox::new(&[("scene.usda", SCENE), ("looks.mtlx", looks), ("parts/graphs.mtlx", graphs)])
}

fn places(run: Run) -> Vec<String> {
    let place =
        |found: &serde_json::Value| format!("{} {}:{}", found["rule"], found["file"], found["line"]).replace('"', "");
    run.json()["diagnostics"].as_array().unwrap().iter().map(place).collect()
}

fn found(sandbox: &Sandbox, path: &str) -> Vec<String> {
    places(sandbox.run(&["check", "--format=json", path]))
}

#[test]
fn one_cause_gives_one_finding_however_the_document_is_reached() {
    for (old, new, wanted) in [
        ("coat_weight", "coat_wieght", "unknown-input looks.mtlx:6"),
        ("open_pbr_surface", "open_pbr_surfac", "unknown-shader looks.mtlx:4"),
        ("open_pbr_surface", "kma_surface", "unchecked-shader looks.mtlx:4"),
        (" output=\"out\"", "", "lost-in-usd looks.mtlx:7"),
        ("graphs.mtlx", "graph.mtlx", "missing-asset looks.mtlx:3"),
        ("\"0.5\" />", "\"0.5\">", "syntax-error looks.mtlx:6"),
        ("\"0.5\"", "\"5\"", "out-of-range looks.mtlx:6"),
        ("noise3d", "noise3dd", "unknown-shader parts/graphs.mtlx:3"),
        ("nodename=\"noise\"", "nodename=\"nois\"", "dangling-connection parts/graphs.mtlx:6"),
    ] {
        let sandbox = scene_with(&LOOKS.replace(old, new), &GRAPHS.replace(old, new));
        for path in ["scene.usda", "looks.mtlx", "."] {
            assert_eq!(found(&sandbox, path), [wanted], "{path}");
        }
    }
    assert_eq!(found(&scene_with(LOOKS, GRAPHS), "."), [""; 0]);
}

#[test]
fn a_comment_hides_a_finding() {
    let ignored = LOOKS.replace("\"0.5\" />", "\"0,5\" /> <!-- usdlook: ignore[input-type] -->");
    assert_eq!(found(&scene_with(&ignored, GRAPHS), "."), [""; 0]);
    let other_rule = ignored.replace("[input-type]", "[uv-wrap]");
    assert_eq!(found(&scene_with(&other_rule, GRAPHS), "."), ["input-type looks.mtlx:6"]);
}

#[test]
fn a_change_to_an_included_file_reaches_the_scene() {
    let sandbox = scene_with(LOOKS, GRAPHS);
    sandbox.write("scene.usda", SCENE.replace("</Looks/Paint>", "</Looks/Pain>"));
    let run = sandbox.run(&["check", "--format=json", "--dependents", "parts/graphs.mtlx"]);
    assert_eq!(places(run), ["dangling-binding scene.usda:13"]);
}

#[test]
fn a_studio_library_comes_from_the_settings_or_the_environment() {
    let sandbox = scene_with(LOOKS, &GRAPHS.replace("noise3d", "scratches"));
    let definition = r#"<materialx version="1.39"><nodedef name="ND_scratches" node="scratches">
        <input name="depth" type="float" /><output name="out" type="float" /></nodedef></materialx>"#;
    sandbox.write("studio/nodes/scratches.mtlx", definition);
    assert_eq!(found(&sandbox, "scene.usda"), ["unchecked-shader parts/graphs.mtlx:3"]);
    let mut command = sandbox.command(&["check", "--format=json", "scene.usda"]);
    command.env("PXR_MTLX_PLUGIN_SEARCH_PATHS", sandbox.path("studio"));
    assert_eq!(places(Run::of(&mut command)), ["unknown-input parts/graphs.mtlx:4"]);
    sandbox.write("usdlook.toml", "[materialx]\nlibraries = [\"studio\"]\n");
    assert_eq!(found(&sandbox, "scene.usda"), ["unknown-input parts/graphs.mtlx:4"]);
}

/// Runs an edit on the sources, and gives what it makes of the two documents. Its undo must restore every byte.
fn edited(sandbox: &Sandbox, arguments: &[&str]) -> [Vec<u8>; 2] {
    let contents = || ["looks.mtlx", "parts/graphs.mtlx"].map(|file| std::fs::read(sandbox.path(file)).unwrap());
    let before = contents();
    let command = [&arguments[..1], &["scene.usda"], &arguments[1..], &["--layer", "source", "--format=json"]].concat();
    sandbox.write("undo.json", sandbox.run(&command).exits(0).json()["undo"].to_string());
    let after = contents();
    sandbox.run(&["apply", "scene.usda", "undo.json"]).exits(0);
    assert_eq!((contents(), sandbox.read("scene.usda")), (before, SCENE.into()));
    after
}

#[test]
fn edits_change_the_fewest_bytes_and_can_be_undone() {
    let sandbox = scene_with(LOOKS, GRAPHS);
    let coat = "    <input name=\"coat_weight\" type=\"float\" value=\"0.5\" />\n";
    let link = "nodegraph=\"Wear\" output=\"out\"";
    let fuzz = "    <input name=\"fuzz_color\" type=\"color3\" value=\"1, 0.5, 0\" />\n  </open_pbr";
    let pivot = "      <input name=\"pivot\" type=\"float\" value=\"0.1\" />\n    </noise3d";
    let cases: [(&[&str], &str, &str); 6] = [
        (&["set", "/Ball", "base_weight=0.25"], "0.80", "0.25"),
        (&["set", "/Ball", "fuzz_color=1,0.5,0"], "  </open_pbr", fuzz),
        (&["unset", "/Ball", "coat_weight"], coat, ""),
        (&["set", "/Ball", "specular_roughness=0.3", "--disconnect"], link, "value=\"0.3\""),
        (&["set", "/Looks/Paint/Wear/noise", "amplitude=0.4"], "\"0.2\"", "\"0.4\""),
        (&["set", "/Looks/Paint/Wear/noise", "pivot=0.1"], "    </noise3d", pivot),
    ];
    for (arguments, old, new) in cases {
        let texts = edited(&sandbox, arguments).map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(texts, [LOOKS.replace(old, new), GRAPHS.replace(old, new)], "{arguments:?}");
    }
}

#[test]
fn an_edit_keeps_the_encoding() {
    let utf16 =
        |text: &str| -> Vec<u8> { format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let sandbox = scene_with(LOOKS, GRAPHS);
    sandbox.write("looks.mtlx", utf16(LOOKS));
    assert_eq!(edited(&sandbox, &["set", "/Ball", "base_weight=0.25"])[0], utf16(&LOOKS.replace("0.80", "0.25")));
}

#[test]
fn a_comment_in_latin_1_is_read_past_and_never_lost() {
    let sandbox = scene_with(LOOKS, GRAPHS);
    let bytes = [LOOKS.as_bytes(), b"<!-- \xa9 -->\n"].concat();
    sandbox.write("looks.mtlx", &bytes);
    assert_eq!(found(&sandbox, "scene.usda"), [""; 0]);
    let refused = sandbox.run(&["set", "scene.usda", "/Ball", "base_weight=0.25", "--layer", "source"]);
    assert!(refused.exits(1).stderr.contains("save it as UTF-8"));
    assert_eq!(std::fs::read(sandbox.path("looks.mtlx")).unwrap(), bytes);
}

#[test]
fn an_override_leaves_the_document_alone_and_what_xml_cannot_hold_is_refused() {
    let sandbox = scene_with(LOOKS, GRAPHS);
    let refused = sandbox.run(&["set", "scene.usda", "/Ball", "base_weight=0.25", "--layer", "source", "--time", "1"]);
    assert!(refused.exits(1).stderr.contains("a time sample cannot be written to a MaterialX document"));
    sandbox.run(&["set", "scene.usda", "/Ball", "base_weight=0.25"]).exits(0);
    assert!(sandbox.read("scene.usda").contains("float inputs:base_weight = 0.25"));
    assert_eq!(sandbox.read("looks.mtlx"), LOOKS);
}

#[test]
fn fix_upgrades_the_nodes_of_1_38_in_usd() {
    let network = r#"#usda 1.0

def NodeGraph "G"
{
    def Shader "Place"
    {
        uniform token info:id = "ND_position_vector3"
        float3 outputs:out
    }

    def Shader "Height"
    {
        uniform token info:id = "ND_swizzle_vector3_float"
        string inputs:channels = "y"
        float3 inputs:in.connect = </G/Place.outputs:out>
        float outputs:out
    }

    def Shader "Turned"
    {
        uniform token info:id = "ND_swizzle_vector3_vector2"
        string inputs:channels = "z1"
        float3 inputs:in.connect = </G/Place.outputs:out>
        float2 outputs:out
    }

    def Shader "Angle"
    {
        uniform token info:id = "ND_atan2_float"
        float inputs:in1.connect = </G/Height.outputs:out>
        float outputs:out
    }

    def Shader "Bumps"
    {
        uniform token info:id = "ND_normalmap"
        string inputs:space = "tangent"
        float3 outputs:out
    }
}
"#;
    let sandbox = Sandbox::new(&[("a.usda", network)]);
    let wanted =
        ["unknown-shader a.usda:13", "unknown-shader a.usda:21", "unknown-input a.usda:30", "unknown-shader a.usda:36"];
    assert_eq!(found(&sandbox, "a.usda"), wanted);
    sandbox.run(&["check", "--fix", "--strict", "a.usda"]).exits(0);
    let fixed = sandbox.read("a.usda");
    for line in [
        "\"ND_extract_vector3\"",
        "int inputs:index = 1",
        "\"ND_combine2_vector2\"",
        "float inputs:in1.connect = </G/Turned_separate.outputs:outz>",
        "float inputs:in2 = 1",
        "\"ND_separate3_vector3\"",
        "float inputs:iny.connect = </G/Height.outputs:out>",
        "\"ND_normalmap_float\"",
    ] {
        assert!(fixed.contains(line), "{line} is not in\n{fixed}");
    }
    assert!(!fixed.contains("channels") && !fixed.contains("space"), "{fixed}");
}
