//! Materials that many stages share are judged once, and each stage still gets the findings that are its own.

use crate::repository::{png, textured};
use crate::sandbox::{Run, Sandbox};
use crate::scenes::{asset, found, material, mesh};

/// Assets that use the library as it is. On one thread they come first, and have it judged.
const PLAIN_USERS: [&str; 3] = ["a1.usda", "a2.usda", "a3.usda"];

/// Twelve sound materials, and `more`.
fn library(more: &str) -> String {
    let sound: String = (0..12).map(|number| material(&format!("M{number}"), "float inputs:roughness = 0.5")).collect();
    asset(&(sound + more))
}

fn user(library: &str, prim: &str, body: &str) -> String {
    format!("#usda 1.0\n(defaultPrim = \"A\"; subLayers = [@{library}@])\n{prim} {{\n{}{body}}}\n", mesh("/A/M0"))
}

fn with_plain_users(library: String) -> Sandbox {
    let sandbox = Sandbox::new(&[("lib/looks.usda", library)]);
    for name in PLAIN_USERS {
        sandbox.write(name, user("./lib/looks.usda", "over \"A\"", ""));
    }
    sandbox
}

/// The report on the plain users and then `last`, on one thread. Many threads must give the same.
fn report(sandbox: &Sandbox, last: &str) -> serde_json::Value {
    let arguments = [&["check", "--format=json"][..], &PLAIN_USERS, &[last]].concat();
    let [alone, together] =
        ["1", "8"].map(|threads| Run::of(sandbox.command(&arguments).env("RAYON_NUM_THREADS", threads)).json());
    assert_eq!(alone, together);
    alone
}

/// Checks that `z`, after the plain users, gets what it gets by itself, which is one finding of `rule`.
#[track_caller]
fn finds_as_if_alone(sandbox: &Sandbox, z: &str, rule: &str) {
    assert_eq!(found(sandbox, &PLAIN_USERS), [""; 0]);
    let alone = sandbox.run(&["check", "--format=json", z]).json();
    let rules: Vec<_> = alone["diagnostics"].as_array().unwrap().iter().map(|finding| &finding["rule"]).collect();
    assert_eq!(rules, [rule]);
    assert_eq!(report(sandbox, z)["diagnostics"], alone["diagnostics"]);
}

#[test]
fn an_override_of_a_sound_material_is_checked() {
    let sandbox = with_plain_users(library(""));
    let wrong = "over \"M7\" {\nover \"S\" {\nfloat inputs:roughnes = 1\n}\n}\n";
    sandbox.write("z.usda", user("./lib/looks.usda", "over \"A\"", wrong));
    finds_as_if_alone(&sandbox, "z.usda", "unknown-input");
}

#[test]
fn a_material_that_reads_another_is_checked_where_that_changes() {
    let reader = material("Reader", "float inputs:roughness.connect = </A/Shared.inputs:rough>");
    let shared = "def NodeGraph \"Shared\" {\nfloat inputs:rough = 0.5\n}\n";
    let sandbox = with_plain_users(library(&(reader + shared)));
    sandbox.write("usdlook.toml", "[rules]\nencapsulation = \"off\"\n");
    let wrong = "over \"Shared\" {\nfloat inputs:rough = nan\n}\n";
    sandbox.write("z.usda", user("./lib/looks.usda", "over \"A\"", wrong));
    finds_as_if_alone(&sandbox, "z.usda", "non-finite");
}

#[test]
fn a_texture_that_is_found_beside_some_root_layers_is_missed_beside_another() {
    let sandbox = with_plain_users(library(&textured("wood.png")));
    sandbox.write("wood.png", png());
    sandbox.write("z/z.usda", user("../lib/looks.usda", "over \"A\"", ""));
    finds_as_if_alone(&sandbox, "z/z.usda", "missing-asset");
}

#[test]
fn materials_are_checked_where_their_parent_becomes_a_material() {
    let sandbox = with_plain_users(library(""));
    sandbox.write("z.usda", "#usda 1.0\n(subLayers = [@./lib/looks.usda@])\ndef Material \"A\" {\n}\n");
    let diagnostics = report(&sandbox, "z.usda")["diagnostics"].clone();
    assert_eq!(diagnostics.as_array().unwrap().iter().filter(|finding| finding["rule"] == "encapsulation").count(), 12);
}

#[test]
fn a_faulty_material_of_the_library_is_reported_once() {
    let sandbox = with_plain_users(library(&material("Wrong", "float inputs:roughnes = 0.5")));
    sandbox.write("z.usda", user("./lib/looks.usda", "over \"A\"", ""));
    let diagnostics = report(&sandbox, "z.usda")["diagnostics"].clone();
    let [only] = &diagnostics.as_array().unwrap()[..] else { panic!("{diagnostics}") };
    assert_eq!([&only["rule"], &only["file"]], ["unknown-input", "lib/looks.usda"]);
}

#[test]
fn a_faulty_material_is_reported_from_the_first_stage_that_does_not_mend_it() {
    let wrong = |name| material(name, "float inputs:roughness = nan");
    let sandbox = with_plain_users(library(&[wrong("Early"), wrong("Late")].concat()));
    let mended = "over \"Late\" {\nover \"S\" {\nfloat inputs:roughness = 1\n}\n}\n";
    for name in PLAIN_USERS.into_iter().chain(["a4.usda"]) {
        sandbox.write(name, user("./lib/looks.usda", "over \"A\"", mended));
    }
    for name in ["y.usda", "z.usda"] {
        sandbox.write(name, user("./lib/looks.usda", "over \"A\"", ""));
    }
    for threads in ["1", "8"] {
        let arguments = [&["check", "--format=json", "z.usda", "y.usda", "a4.usda"][..], &PLAIN_USERS].concat();
        let report = Run::of(sandbox.command(&arguments).env("RAYON_NUM_THREADS", threads)).json();
        let found =
            report["diagnostics"].as_array().unwrap().iter().map(|finding| [&finding["path"], &finding["stage"]]);
        let expected = [["/A/Early/S.inputs:roughness", "a1.usda"], ["/A/Late/S.inputs:roughness", "y.usda"]];
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_mesh_is_held_to_a_material_that_is_not_checked_again() {
    let reader = "def Shader \"R\" {\nuniform token info:id = \"UsdPrimvarReader_float\"\n\
                  string inputs:varname = \"wear\"\nfloat outputs:result\n}\ndef Shader";
    let worn =
        material("Worn", "float inputs:roughness.connect = <../R.outputs:result>").replacen("def Shader", reader, 1);
    let sandbox = with_plain_users(library(&worn));
    sandbox.write("z.usda", user("./lib/looks.usda", "over \"A\"", "").replace("/A/M0", "/A/Worn"));
    finds_as_if_alone(&sandbox, "z.usda", "missing-primvar");
}

#[test]
fn under_publish_a_path_that_no_prim_uses_is_looked_for_beside_each_root_layer() {
    let unused = "class \"Unused\" (active = false) {\nover \"T\" {\nasset inputs:file = @wood.png@\n}\n}\n";
    let sandbox = with_plain_users(library(unused));
    sandbox.write("wood.png", png());
    sandbox.write("z/z.usda", user("../lib/looks.usda", "over \"A\"", ""));
    let missing = |files: &[&str]| {
        let arguments = [&["check", "--format=json", "--profile=publish"], files].concat();
        let report = Run::of(sandbox.command(&arguments).env("RAYON_NUM_THREADS", "1")).json();
        report["diagnostics"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "missing-asset").count()
    };
    assert_eq!(missing(&PLAIN_USERS), 0);
    assert_eq!(missing(&[&PLAIN_USERS[..], &["z/z.usda"]].concat()), 1);
}

#[test]
fn under_publish_each_missing_file_of_a_library_is_reported_once_and_from_a_stage_that_uses_it() {
    let lost = |name: &str, file: &str| format!("def Scope \"{name}\" {{\nasset file = @./{file}@\n}}\n");
    let unused = lost("Unused", "unused.png").replace("def Scope \"Unused\"", "def \"Unused\" (active = false)");
    let sandbox =
        with_plain_users(library(&[lost("Plain", "plain.png"), lost("Tiled", "t.<UDIM>.png"), unused].concat()));
    // This one comes first, and takes only one sound material.
    sandbox.write("a0.usda", "#usda 1.0\ndef \"M\" (references = @./lib/looks.usda@</A/M0>) {\n}\n");
    for threads in ["1", "8"] {
        let arguments = [&["check", "--format=json", "--profile=publish", "a0.usda"][..], &PLAIN_USERS].concat();
        let report = Run::of(sandbox.command(&arguments).env("RAYON_NUM_THREADS", threads)).json();
        let mut found = Vec::new();
        for finding in report["diagnostics"].as_array().unwrap() {
            if finding["rule"] == "missing-asset" {
                found.push((finding["message"].as_str().unwrap(), finding["stage"].as_str()));
            }
        }
        let expected = [
            ("the file `./plain.png` does not exist", Some("a1.usda")),
            ("no tile of `./t.<UDIM>.png` exists", Some("a1.usda")),
            ("`./unused.png` does not exist", None),
        ];
        assert_eq!(found, expected);
    }
}

#[test]
fn under_publish_shards_that_each_use_a_part_of_a_library_merge_into_the_report_of_one_run() {
    let part = |number| format!("def Scope \"P{number}\" {{\nasset file = @./t.<UDIM>.png@\n}}\n");
    let sandbox = Sandbox::new(&[("lib.usda", format!("#usda 1.0\n{}", (1..=3).map(part).collect::<String>()))]);
    for number in 1..=2 {
        let user = format!("#usda 1.0\ndef \"X\" (references = @./lib.usda@</P{number}>) {{\n}}\n");
        sandbox.write(&format!("u{number}.usda"), user);
    }
    let check = ["check", "--format=json", "--profile=publish", "--select=missing-asset", "u1.usda", "u2.usda"];
    let names = ["1.json", "2.json", "3.json", "4.json"];
    for (shard, name) in (1..).zip(names) {
        let part = sandbox.run(&[&check[..], &[&format!("--shard={shard}/4")]].concat());
        assert!(part.json()["summary"]["files"].as_u64().unwrap() <= 1, "the users are in one shard");
        sandbox.write(name, part.stdout);
    }
    let merged = sandbox.run(&[&["merge", "--format=json"][..], &names].concat()).json();
    assert_eq!(merged["diagnostics"], sandbox.run(&check).json()["diagnostics"]);
    assert_eq!(merged["diagnostics"].as_array().unwrap().len(), 2);
}

/// Twelve sound materials, each with a graph. The last inherits from the first.
fn document() -> String {
    let mut text = String::from("<materialx version=\"1.39\">\n");
    for number in 0..12 {
        let inherit = if number == 11 { " inherit=\"M0\"" } else { "" };
        text += &format!(
            r#"<nodegraph name="G{number}"><constant name="c" type="float" /><output name="out" type="float" nodename="c" /></nodegraph>
<UsdPreviewSurface name="S{number}" type="surfaceshader"><input name="roughness" type="float" nodegraph="G{number}" output="out" /></UsdPreviewSurface>
<surfacematerial name="M{number}" type="material"{inherit}><input name="surfaceshader" type="surfaceshader" nodename="S{number}" /></surfacematerial>
"#
        );
    }
    text + "</materialx>\n"
}

const DOCUMENT_AS_SUBLAYER: &str = "#usda 1.0\n(subLayers = [@./looks.mtlx@])\n";

/// A layer that uses the document, and has `body` in the prim that holds its Materials.
fn document_user(body: &str) -> String {
    format!("#usda 1.0\ndef Scope \"Looks\" (references = @./looks.mtlx@</MaterialX/Materials>) {{\n{body}}}\n")
}

/// Checks that `z` gets some findings, and the same after the plain users of the document as by itself.
#[track_caller]
fn finds_in_document_as_if_alone(plain_user: &str, z: &str) {
    let sandbox = Sandbox::new(&[("looks.mtlx", document()), ("z.usda", z.to_owned())]);
    for name in PLAIN_USERS {
        sandbox.write(name, plain_user);
    }
    assert_eq!(found(&sandbox, &PLAIN_USERS), [""; 0]);
    let alone = sandbox.run(&["check", "--format=json", "z.usda"]).json();
    assert_ne!(alone["diagnostics"], serde_json::json!([]));
    assert_eq!(report(&sandbox, "z.usda")["diagnostics"], alone["diagnostics"]);
}

#[test]
fn an_override_of_a_material_of_a_document_is_checked() {
    let wrong = "over \"M7\" {\nover \"S7\" {\nfloat inputs:roughnes = 1\n}\n}\n";
    finds_in_document_as_if_alone(&document_user(""), &document_user(wrong));
}

#[test]
fn materials_of_a_document_are_checked_where_a_layer_changes_the_graphs_that_they_reference() {
    // The graph by itself is sound without this output. The Material that reads it is not.
    let wrong = "over \"MaterialX\" {\nover \"NodeGraphs\" {\nover \"G7\" (active = false) {\n}\n}\n}\n";
    finds_in_document_as_if_alone(DOCUMENT_AS_SUBLAYER, &format!("{DOCUMENT_AS_SUBLAYER}{wrong}"));
}

#[test]
fn a_material_of_a_document_is_checked_where_the_one_that_it_inherits_from_changes() {
    // Only the heir has a shader of this name.
    let wrong = "over \"M0\" {\nover \"S11\" {\nfloat inputs:roughnes = 1\n}\n}\n";
    finds_in_document_as_if_alone(&document_user(""), &document_user(wrong));
}
