//! `set`, `unset`, `bind` and `apply`, and the library's editor.

use usdlook::{Config, Error, Project, SetOptions};

use crate::props::{SCENE, props};

const SET: [&str; 4] = ["set", "scene.usda", "/Props/Crate", "tint=0,0.5,1"];

fn tinted() -> String {
    SCENE.replace("(1.0, 0.50, 0.25)", "(0, 0.5, 1)")
}

#[test]
fn set_changes_one_literal_and_says_how_far_it_reaches() {
    let sandbox = props();
    assert_eq!(
        sandbox.run(&SET).exits(0).stdout,
        "/Props/Dusty/Surface.inputs:tint: (1, 0.5, 0.25) -> (0, 0.5, 1)  (scene.usda:27)\n  \
         note: 1 other prim shares the material\nwrote scene.usda\n"
    );
    assert_eq!(sandbox.read("scene.usda"), tinted());
    assert!(sandbox.run(&SET).exits(0).stdout.contains("nothing to write"));
}

#[test]
fn one_refused_value_leaves_the_file_untouched() {
    let sandbox = props();
    let refused = [&SET[..], &["dust=0,5"]].concat();
    assert_eq!(
        sandbox.run(&refused).exits(1).stderr,
        "error[bad-value]: `inputs:dust`: `0,5` has a decimal comma\n  = help: write `0.5`\n"
    );
    assert_eq!(
        sandbox.run(&[&refused[..], &["--format", "json"]].concat()).exits(1).json()["error"]["kind"],
        "bad-value"
    );
    assert!(sandbox.run(&[&SET[..], &["dust=2", "--strict"]].concat()).exits(1).stderr.contains("outside 0..1"));
    sandbox.run(&["set", "scene.usda", "/Props/Crate", "tint"]).exits(2);
    sandbox.run(&["set", "none.usda", "/Props/Crate", "dust=1"]).exits(2);
    assert_eq!(sandbox.read("scene.usda"), SCENE);
}

#[test]
fn what_is_left_out_of_the_scene_is_named() {
    let sandbox = props();
    sandbox.write("bad.usda", "#usda 1.0\nover \"Props\" { int x = 1 }\n");
    sandbox.write("shot.usda", "#usda 1.0\n(subLayers = [@bad.usda@, @scene.usda@, @studio://set.usda@])\n");
    assert!(
        sandbox.run(&["set", "shot.usda", "/Props/Crate", "dust=1"]).exits(0).stderr.contains("cannot read bad.usda")
    );
    assert!(sandbox.run(&["set", "shot.usda", "/Set/Wall", "dust=1"]).exits(1).stderr.contains("--map studio=DIR"));
}

#[test]
fn a_dry_run_prints_a_patch_that_git_applies() {
    let sandbox = props();
    sandbox.write("edit.patch", sandbox.run(&[&SET[..], &["--dry-run"]].concat()).exits(0).stdout);
    assert_eq!(sandbox.read("scene.usda"), SCENE);
    crate::props::git(&sandbox, &["apply", "edit.patch"]);
    assert_eq!(sandbox.read("scene.usda"), tinted());
}

#[test]
fn printed_ops_undo_and_redo_an_edit() {
    for edit in [
        &SET[..],
        &["unset", "scene.usda", "/Props/Dusty", "tint"],
        &["bind", "scene.usda", "/Props/Ball", "/Props/Plain"],
        &["set", "scene.usda", "/Props/Plain", "shader=dust.wesl", "dust=1"],
    ] {
        let sandbox = props();
        let printed = sandbox.run(&[edit, &["--format", "json"]].concat()).exits(0);
        let edited = sandbox.read("scene.usda");
        assert_ne!(edited, SCENE);
        sandbox.run(&["check", "scene.usda", "--strict"]).exits(0);
        sandbox.write("edit.json", &printed.stdout);
        sandbox.write("ops.json", printed.json()["ops"].to_string());
        sandbox.run(&["apply", "scene.usda", "edit.json", "--undo"]).exits(0);
        assert_eq!(sandbox.read("scene.usda"), SCENE);
        sandbox.run(&["apply", "scene.usda", "ops.json"]).exits(0);
        assert_eq!(sandbox.read("scene.usda"), edited);
    }
}

#[test]
fn apply_is_all_or_none() {
    let sandbox = props();
    sandbox.write("other.usda", "#usda 1.0\n");
    let add = r#"{"op": "AddPrim", "layer": "other.usda", "path": "/New"}"#;
    sandbox.write("ops.json", format!(r#"[{add}, {{"op": "RemovePrim", "layer": "scene.usda", "path": "/None"}}]"#));
    assert!(sandbox.run(&["apply", "scene.usda", "ops.json"]).exits(1).stderr.contains("scene.usda: /None"));
    sandbox.write("ops.json", format!(r#"[{add}, {{"op": "Rename"}}]"#));
    assert!(sandbox.run(&["apply", "scene.usda", "ops.json"]).exits(2).stderr.contains("unknown variant `Rename`"));
    assert_eq!(sandbox.read("other.usda"), "#usda 1.0\n");
}

/// A limit on the size of files stops the write part of the way: as a full disk does, or by a signal that kills.
#[cfg(unix)]
#[test]
fn a_write_that_is_cut_short_loses_nothing() {
    for prelude in ["trap '' XFSZ;", ""] {
        let sandbox = props();
        let long = format!("{SCENE}{}", "# padding\n".repeat(1000));
        sandbox.write("scene.usda", &long);
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            &format!("{prelude} ulimit -c 0; ulimit -f 2; exec \"$0\" \"$@\""),
            env!("CARGO_BIN_EXE_usdlook"),
        ]);
        let output = shell.args(SET).current_dir(sandbox.path("")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(sandbox.read("scene.usda"), long);
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot be written"));
        assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);
    }
}

#[test]
fn writers_at_once_never_lose_an_edit_that_they_report() {
    let sandbox = props();
    let names = ["metallic", "roughness", "ior", "opacity", "clearcoat", "occlusion"];
    let writers = names.map(|name| {
        let mut command = sandbox.command(&["set", "scene.usda", "/Props/Plain", &format!("{name}=1")]);
        command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap()
    });
    let succeeded = writers.map(|mut writer| writer.wait().unwrap().success());
    assert!(succeeded.contains(&true));
    assert_eq!(names.map(|name| sandbox.read("scene.usda").contains(&format!("inputs:{name} = 1"))), succeeded);
}

#[test]
fn the_library_edits_in_memory_until_it_saves() {
    let sandbox = props();
    let mut editor = Project::new(Config::default()).edit(sandbox.path("scene.usda")).unwrap();
    let edited = editor.set("/Props/Crate", "tint", [0.0, 0.5, 1.0], &SetOptions::default()).unwrap();
    let refused = editor.set("/Props/Crate", "wind", 1.0, &SetOptions::default());
    assert!(matches!(refused, Err(Error::Refused(refusal)) if refusal.kind == "engine-field"));
    assert!(editor.diff().contains("+            color3f inputs:tint = (0, 0.5, 1)  # warm"));
    assert_eq!(sandbox.read("scene.usda"), SCENE);
    editor.save().unwrap();
    assert_eq!(sandbox.read("scene.usda"), tinted());
    editor.apply(&edited.undo.to_string().parse().unwrap()).unwrap();
    editor.save().unwrap();
    assert_eq!(sandbox.read("scene.usda"), SCENE);
}

const PLAIN_SHADER: &str = "#usda 1.0\ndef Shader \"S\" {\n    uniform token info:id = \"UsdPreviewSurface\"\n}\n";

#[test]
fn a_sample_that_would_hide_a_spline_is_refused() {
    let text = PLAIN_SHADER.replace("}\n", "    float inputs:roughness.spline = {\n        0: 0.5,\n    }\n}\n");
    let sandbox = crate::sandbox::Sandbox::new(&[("a.usda", &text)]);
    assert!(sandbox.run(&["set", "a.usda", "/S", "roughness=0.2", "--time=3"]).exits(1).stderr.contains("spline"));
    assert_eq!(sandbox.read("a.usda"), text);
}

#[cfg(unix)]
#[test]
fn a_folder_that_stays_locked_is_given_up() {
    let sandbox = crate::sandbox::Sandbox::new(&[("a.usda", PLAIN_SHADER)]);
    let folder = std::fs::File::open(sandbox.path("")).unwrap();
    folder.lock().unwrap();
    let run = sandbox.run(&["set", "a.usda", "/S", "roughness=0.2"]);
    assert!(run.code != 0 && run.stderr.contains("locked"), "{}", run.stderr);
    assert_eq!(sandbox.read("a.usda"), PLAIN_SHADER);
}

#[test]
fn a_colour_may_be_written_as_a_picker_shows_it() {
    let sandbox = props();
    sandbox.run(&["set", "scene.usda", "/Props/Crate", "tint=#ff8"]).exits(1);
    sandbox.run(&["set", "scene.usda", "/Props/Crate", "tint=#FF8000"]).exits(0);
    assert_eq!(sandbox.read("scene.usda"), SCENE.replace("(1.0, 0.50, 0.25)", "(1, 0.2159, 0)"));
}

#[test]
fn a_first_attempt_to_bind_is_shown_the_way() {
    let sandbox = props();
    for ([prim, material], help) in [
        (["/Props/Ball", "dust.wesl"], "/Props/Ball shader=dust.wesl"),
        (["/Props/Ball", "/Looks/Gold"], "`/Props/Dusty`, `/Props/Plain`"),
        (["Ball", "/Props/Plain"], "did you mean `/Props/Ball`?"),
    ] {
        let said = sandbox.run(&["bind", "scene.usda", prim, material]).exits(1).stderr;
        assert!(said.contains(help), "{said}");
    }
}

#[test]
fn a_removal_is_not_undone_over_a_value_that_is_there_again() {
    let sandbox = props();
    sandbox.write(
        "edit.json",
        sandbox.run(&["unset", "scene.usda", "/Props/Dusty", "tint", "--format=json"]).exits(0).stdout,
    );
    sandbox.run(&SET).exits(0);
    let edited = sandbox.read("scene.usda");
    assert!(sandbox.run(&["apply", "scene.usda", "edit.json", "--undo"]).exits(1).stderr.contains("error[changed]"));
    assert_eq!(sandbox.read("scene.usda"), edited);
}

#[test]
fn a_binding_and_instance_data_change_on_the_named_prim_alone() {
    let sandbox = props();
    let base = "class \"Base\" (apiSchemas = [\"MaterialBindingAPI\"]) {\n    rel material:binding = </Props/Dusty>\n    \
                float4[] primvars:instanceData = [(1, 1, 1, 1)]\n}\n";
    sandbox.write("scene.usda", format!("{SCENE}{base}def Cube \"X\" (inherits = </Base>) {{\n}}\n"));
    sandbox.run(&["bind", "scene.usda", "/X", "/Props/Plain"]).exits(0);
    sandbox.run(&["set", "scene.usda", "/X", "instanceData[0].x=0"]).exits(0);
    let text = sandbox.read("scene.usda");
    assert!(text.contains(base) && text.contains("[(0, 1, 1, 1)]"), "{text}");
}

#[test]
fn a_port_that_its_gprim_drives_is_shown_so_and_not_set() {
    let sandbox = props();
    let driven =
        "over \"Props\" {\nfloat wear = 0.25\nover \"Crate\" {\nfloat inputs:dust.connect = </Props.wear>\n}\n}\n";
    sandbox.write("shot.usda", format!("#usda 1.0\n(subLayers = [@./scene.usda@])\n{driven}"));
    assert!(sandbox.run(&["set", "shot.usda", "/Props/Crate", "dust=1"]).exits(1).stderr.contains("error[connected]"));
    assert!(sandbox.run(&["inspect", "shot.usda", "/Props/Crate"]).exits(0).stdout.contains("dust = 0.25"));
}
