//! `usdlook run`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::props::{SCENE, props};

fn dusted() -> String {
    SCENE.replace("# warm\n", "# warm\n            float inputs:dust = 0.25\n")
}

#[test]
fn each_line_gets_its_reply_before_the_next_is_sent() {
    let sandbox = props();
    let mut child =
        sandbox.command(&["run", "scene.usda"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut replies) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut send = |line: Value| -> Value {
        write!(input, "\r\n{}\r\n", line.as_str().map_or(line.to_string(), str::to_owned)).unwrap();
        serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap()
    };
    let prim = "/Props/Crate";
    let found = send(json!({"command": "FindPrims", "type": "Gprim", "id": "first"}));
    assert_eq!(found, json!({"version": 1, "id": "first", "ok": true, "result": {"prims": [prim, "/Props/Ball"]}}));
    for (bad, kind) in [
        (json!("{not json"), "bad-command"),
        (json!({"command": "Explode"}), "bad-command"),
        (json!({"command": "Save", "force": true}), "bad-command"),
        (json!({"command": "Save", "version": 2}), "bad-command"),
        (json!({"command": "SetPort", "prim": prim, "key": "Dust", "value": 1}), "unknown-name"),
        (json!({"command": "SetObjectProperty", "prim": prim, "name": "tint", "value": [1, 2]}), "bad-value"),
        (json!({"command": "SetInstanceData", "prim": prim, "lane": 4, "value": 1}), "bad-value"),
        (json!({"command": "SetEngineValue", "name": "wind", "value": [1, 2]}), "bad-value"),
        (json!({"command": "Undo"}), "not-found"),
    ] {
        assert_eq!(send(bad)["error"]["kind"], kind);
    }
    let held = send(json!({"command": "HoldPort", "prim": prim, "key": "dust", "value": 1}));
    assert_eq!(held["result"]["source"], "held");
    send(json!({"command": "SetObjectProperty", "prim": prim, "name": "dust", "value": 0.25}));
    assert_eq!(send(json!({"command": "ListPorts", "prim": prim}))["result"]["ports"][1], held["result"]);
    assert_eq!(send(json!({"command": "ReleasePort", "prim": prim, "key": "dust"}))["result"]["value"], 0.25);
    send(json!({"command": "SetObjectProperty", "prim": prim, "name": "dust", "value": 7}));
    assert_eq!(send(json!({"command": "Check"}))["result"]["diagnostics"][0]["rule"], "out-of-range");
    for command in ["Undo", "Undo", "Redo"] {
        assert_eq!(send(json!({"command": command}))["ok"], true);
    }
    assert!(send(json!({"command": "Inspect", "prim": prim}))["result"].to_string().contains("\"inputs:dust\""));
    assert_eq!(sandbox.read("scene.usda"), SCENE);
    assert_eq!(send(json!({"command": "Save"}))["result"]["files"], json!(["scene.usda"]));
    assert_eq!(sandbox.read("scene.usda"), dusted());
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[cfg(feature = "script")]
fn script(text: &str) -> (crate::sandbox::Run, String) {
    let sandbox = props();
    sandbox.write("script.rhai", text);
    (sandbox.run(&["run", "scene.usda", "script.rhai", "--max-operations", "100000"]), sandbox.read("scene.usda"))
}

#[cfg(feature = "script")]
#[test]
fn a_script_has_the_same_commands() {
    let (run, scene) = script(
        r#"let prim = find_prims("Cr*")[0];
        print(set_port(prim, "tint", [0, 0.5, 1]).value);
        try { set_object_property(prim, "dust", 2, #{ strict: true }); } catch (refusal) { print(refusal.kind); }
        set_object_property(prim, "dust", list_ports(prim)[1].value / 2);
        print(check().summary.errors);
        save();"#,
    );
    assert_eq!(run.exits(0).stdout, "[0.0, 0.5, 1.0]\nstrict\n0\n");
    assert_eq!(scene, dusted());
}

#[cfg(feature = "script")]
#[test]
fn a_script_that_fails_or_runs_away_is_stopped_with_its_place() {
    for (text, said) in [
        (
            "\nset_port(\"/Props/Crate\", \"dusty\", 1);",
            "script.rhai:2:1: `dust.wesl` has no port `dusty`; did you mean `dust`?",
        ),
        ("set_object_property(\"/Props/Crate\", \"dust\", 0.0 / 0.0); save();", "NaN"),
        ("set_object_property(\"/Props/Crate\", \"dust\", 1); loop {}", "--max-operations"),
        ("let text = \"a\"; loop { text += text; }", "too large"),
        ("let items = [0]; loop { items += items; }", "too large"),
        ("fn deeper() { deeper() } deeper()", "Stack overflow"),
        ("import \"script\";", "Module not found"),
        ("let = 1;", "script.rhai:1:5"),
    ] {
        let (run, scene) = script(text);
        assert!(run.code == 1 && run.stderr.contains(said), "{text}: {}", run.stderr);
        assert_eq!(scene, SCENE);
    }
}
