//! `usdlook diff`.

use serde_json::json;

use crate::props::{SCENE, SHADER, commit, props};
use crate::sandbox::{Sandbox, repository};

const SINCE_COMMIT: [&str; 4] = ["diff", "--git", "HEAD", "scene.usda"];

/// Each change as its kind, name and reach.
fn changes(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let run = sandbox.run(&[arguments, &["--format", "json"]].concat());
    let listed = run.json()["changes"].as_array().unwrap().clone();
    assert_eq!(run.code, i32::from(!listed.is_empty()));
    listed
        .iter()
        .map(|change| format!("{} {} {}", change["kind"], change["name"], change["prims"]).replace('"', ""))
        .collect()
}

#[test]
fn a_changed_shader_default_is_found_through_git() {
    let sandbox = props();
    commit(&sandbox);
    assert_eq!(sandbox.run(&SINCE_COMMIT).exits(0).stdout, "no material changed\n");
    // The default of `tint` is overridden, so it changes nothing.
    sandbox.write("dust.wesl", SHADER.replace("dust 0.5", "dust 0.75").replace("tint 1 1 1", "tint 0 0 0"));
    assert_eq!(
        sandbox.run(&SINCE_COMMIT).exits(1).stdout,
        "/Props/Dusty, on 2 prims\n  value         Surface.dust: 0.5 (default) -> 0.75 (default)  [dust.wesl:7]\n\n\
         1 change, reaching 2 prims\n"
    );
    let change = &sandbox.run(&[&SINCE_COMMIT[..], &["--format", "json"]].concat()).json()["changes"][0];
    assert_eq!(
        (&change["materials"], &change["examples"]),
        (&json!(["/Props/Dusty"]), &json!(["/Props/Crate", "/Props/Ball"]))
    );
    assert!(sandbox.run(&["diff", "--git", "nothing", "scene.usda"]).exits(2).stderr.contains("no such revision"));
}

#[test]
fn layout_spelling_and_file_format_are_no_change() {
    let sandbox = props();
    commit(&sandbox);
    let respelled =
        SCENE.replace("color3f inputs:tint = (1.0, 0.50", "double inputs:dust = 0.5; float3 inputs:tint = (1, .5");
    sandbox.write("scene.usda", respelled.replace("    ", "\t").replace('\n', "\r\n"));
    sandbox.write("dust.wesl", SHADER.replace("    return", "// tinted\n\treturn  ").replace("\"Dust\"", "\"Grime\""));
    assert_eq!(changes(&sandbox, &SINCE_COMMIT), [""; 0]);
    let data = |name: &str| repository().join("crates/edit/tests/data").join(name).display().to_string();
    for binary in ["asset.usdc", "asset.usdz"] {
        assert_eq!(changes(&sandbox, &["diff", &data("asset.usda"), &data(binary)]), [""; 0]);
    }
}

#[test]
fn each_kind_of_change_is_named_with_its_reach() {
    let sandbox = props();
    sandbox.write("mask.png", "old");
    sandbox.run(&["set", "scene.usda", "/Props/Dusty", "mask=mask.png"]).exits(0);
    commit(&sandbox);
    sandbox.write("mask.png", "new");
    sandbox.write("dust.wesl", SHADER.replace("+ material.wind", "- material.wind"));
    sandbox.run(&["bind", "scene.usda", "/Props/Ball", "/Props/Plain"]).exits(0);
    sandbox.run(&["set", "scene.usda", "/Props/Ball", "ior=2", "instanceData[0].x=1"]).exits(0);
    assert_eq!(
        changes(&sandbox, &SINCE_COMMIT),
        [
            "shader Surface 1",
            "texture Surface.mask 1",
            "value Surface.ior 1",
            "binding material:binding 1",
            "instance-data instanceData 1"
        ]
    );
}

#[test]
fn a_change_in_a_referenced_library_is_told_once() {
    let sandbox = props();
    let copies: String =
        (0..3).map(|index| format!("def \"P{index}\" (references = @../scene.usda@</Props>) {{}}\n")).collect();
    sandbox.write("sets/set.usda", format!("#usda 1.0\n{copies}"));
    commit(&sandbox);
    sandbox.run(&["set", "scene.usda", "/Props/Crate", "tint=0,0,1"]).exits(0);
    assert_eq!(changes(&sandbox, &["diff", "--git", "HEAD", "sets/set.usda"]), ["value Surface.tint 6"]);
}

#[cfg(unix)]
#[test]
fn links_ignored_files_and_lfs_pointers_are_read_as_they_were() {
    let sandbox = props();
    let pointer = "version https://git-lfs.github.com/spec/v1\n\
        oid sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\nsize 3\n";
    sandbox.write("store/mask.png", pointer);
    sandbox.write(".gitignore", "dust.wesl\n");
    std::os::unix::fs::symlink("store", sandbox.path("maps")).unwrap();
    sandbox.run(&["set", "scene.usda", "/Props/Dusty", "mask=maps/mask.png"]).exits(0);
    commit(&sandbox);
    sandbox.write("store/mask.png", "abc");
    assert_eq!(changes(&sandbox, &SINCE_COMMIT), [""; 0]);
    sandbox.write("store/mask.png", "abd");
    assert_eq!(changes(&sandbox, &SINCE_COMMIT), ["texture Surface.mask 2"]);
}

#[test]
fn users_text_stays_text() {
    let sandbox = props();
    let hostile = r#"<script>alert(1)</script> | ` \x1b[31m"#;
    sandbox.write("new.usda", SCENE.replace("UsdPreviewSurface", hostile));
    for format in ["text", "json", "markdown", "html"] {
        let output = sandbox.run(&["diff", "scene.usda", "new.usda", "--format", format]).exits(1).stdout;
        assert!(output.contains("alert") && !output.contains('\x1b'), "{output}");
        assert_eq!(output.contains("<script>"), matches!(format, "text" | "json"));
        assert!(format != "markdown" || output.lines().last().unwrap().matches('|').count() == 7);
    }
}

#[test]
fn a_scene_that_cannot_be_read_is_not_a_change() {
    let sandbox = props();
    sandbox.write("bad.usda", "#usda 1.0\ndef {");
    sandbox.run(&["diff", "scene.usda", "bad.usda"]).exits(2);
    sandbox.run(&["diff", "none.usda", "scene.usda"]).exits(2);
}

/// `worn` binds another material, and has a set of its own.
const LOOKS: &str = r#"#usda 1.0
def "Shot" (
    references = @./scene.usda@</Props>
    variantSets = "look"
    variants = { string look = "clean" }
) {
    variantSet "look" = {
        "clean" {}
        "dusty" {
            over "Dusty" {
                over "Surface" { float inputs:dust = 0.9; }
            }
        }
        "worn" (variantSets = "age") {
            over "Ball" { rel material:binding = </Shot/Plain>; }
            variantSet "age" = {
                "old" {
                    over "Plain" {
                        over "Surface" { float inputs:roughness = 0.8; }
                    }
                }
            }
        }
    }
}
"#;

#[test]
fn a_change_to_a_look_that_is_not_selected_is_found() {
    let sandbox = props();
    sandbox.write("shot.usda", LOOKS);
    commit(&sandbox);
    let command = ["diff", "--git", "HEAD", "shot.usda"];
    assert_eq!(changes(&sandbox, &command), [""; 0]);

    sandbox.write("shot.usda", LOOKS.replace("0.9", "0.7").replace("0.8", "1"));
    assert_eq!(
        sandbox.run(&command).exits(1).stdout,
        "/Shot/Dusty, on 2 prims with /Shot{look=dusty}\n  value         Surface.dust: 0.9 -> 0.7  [shot.usda:11]\n\n\
         /Shot/Plain, on 1 prim with /Shot{look=worn} and /Shot{age=old}\n  \
         value         Surface.roughness: 0.8 -> 1  [shot.usda:19]\n\n2 changes, reaching 2 prims\n"
    );
    for narrowed in [["--variants", "selected"], ["--variant", "/Shot{look=clean}"]] {
        assert_eq!(changes(&sandbox, &[&command[..], &narrowed].concat()), [""; 0]);
    }

    // A choice that changes no look is no change.
    sandbox.write("shot.usda", LOOKS.replace("\"dusty\"", "\"empty\" {}\n\"grimy\""));
    assert_eq!(changes(&sandbox, &command), ["variant look 2"; 2]);
}

#[test]
fn a_change_that_many_choices_show_is_told_once_with_those_that_use_it() {
    let sandbox = props();
    sandbox.write("shot.usda", LOOKS);
    commit(&sandbox);
    sandbox.run(&["set", "scene.usda", "/Props/Dusty", "tint=0,0,1"]).exits(0);
    sandbox.run(&["set", "scene.usda", "/Props/Plain", "ior=2"]).exits(0);
    let diff = sandbox.run(&["diff", "--git", "HEAD", "shot.usda", "--format", "json"]).json();
    let told = diff["changes"].as_array().unwrap().iter().map(|change| json!([change["prims"], change["variants"]]));
    assert_eq!(told.collect::<Vec<_>>(), [json!([2, null]), json!([1, ["/Shot{look=worn}"]])]);
}

#[test]
fn a_port_that_a_gprim_drives_is_an_effective_value() {
    let sandbox = props();
    let driven = |key: &str| {
        let lines = format!("float outputs:wear = 1\nfloat inputs:{key}.connect = </Props/Crate.outputs:wear>");
        sandbox.write("new.usda", SCENE.replace("\"Crate\"\n    {", &format!("\"Crate\" {{\n{lines}")));
        changes(&sandbox, &["diff", "scene.usda", "new.usda"])
    };
    assert_eq!(driven("dust"), ["value inputs:dust 1"]);
    assert_eq!(driven("mass"), [""; 0]);
}

#[test]
fn what_changes_how_a_shader_is_drawn_is_a_change() {
    let sandbox = props();
    commit(&sandbox);
    sandbox.write("dust.wesl", format!("//!@capability alpha_blend\n{SHADER}"));
    assert_eq!(changes(&sandbox, &SINCE_COMMIT).len(), 1);
    sandbox.write("dust.wesl", SHADER);
    for fault in ["uniform asset info:wesl:vertexAsset = @./gone.wesl@", "uniform token info:wesl:interface = \"old\""]
    {
        sandbox.write("scene.usda", SCENE.replace("color3f inputs:tint", &format!("{fault}\ncolor3f inputs:tint")));
        assert_eq!(changes(&sandbox, &SINCE_COMMIT).len(), 1, "{fault}");
    }
}

#[test]
fn the_report_never_replaces_an_input() {
    let sandbox = props();
    for input in ["scene.usda", "dust.wesl"] {
        sandbox.run(&["diff", "scene.usda", "scene.usda", "-o", input]).exits(2);
    }
    assert_eq!((sandbox.read("scene.usda"), sandbox.read("dust.wesl")), (SCENE.into(), SHADER.into()));
}

#[test]
fn a_primvar_that_the_material_reads_counts_however_it_is_written() {
    const ST: &str = "texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1)] (interpolation = \"vertex\")";
    let scene = |shader: &str, primvars: &str| {
        format!(
            r#"#usda 1.0
            def Mesh "Leaf" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
                int[] faceVertexCounts = [3]
                int[] faceVertexIndices = [0, 1, 2]
                point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0)]
                rel material:binding = </M>
                {primvars}
            }}
            def Material "M" {{
                token outputs:surface.connect = </M/S.outputs:surface>
                def Shader "S" {{
                    {shader}
                    token outputs:surface
                }}
                def Shader "R" {{
                    uniform token info:id = "UsdPrimvarReader_float2"
                    string inputs:varname = "st"
                    float2 outputs:result
                }}
            }}"#
        )
    };
    let preview =
        "uniform token info:id = \"UsdPreviewSurface\"\n float inputs:metallic.connect = </M/R.outputs:result>";
    let wesl = "uniform token info:implementationSource = \"sourceAsset\"
        uniform asset info:wesl:sourceAsset = @usdlook://pbr_layered.wesl@";
    let indexed = format!(
        "{}\n int[] primvars:st:indices = [2, 1, 0]",
        ST.replace("(0, 0), (1, 0), (1, 1)", "(1, 1), (1, 0), (0, 0)")
    );
    for (shader, primvars, is_change) in [
        (preview, String::new(), true),
        (preview, ST.replace(":st", ":uv"), true),
        (preview, ST.replace("(1, 1)", "(1, 2)"), true),
        (preview, ST.replace("vertex", "faceVarying"), true),
        (preview, indexed, false),
        (preview, format!("{ST}\n float[] primvars:unread = [1]"), false),
        (wesl, String::new(), true),
        (wesl, ST.replace(":st", ":uv"), false),
    ] {
        let sandbox = Sandbox::new(&[("a.usda", scene(shader, ST)), ("b.usda", scene(shader, &primvars))]);
        let expected = if is_change { vec!["primvar primvars:st 1"] } else { Vec::new() };
        assert_eq!(changes(&sandbox, &["diff", "a.usda", "b.usda"]), expected, "{primvars}");
    }
}
