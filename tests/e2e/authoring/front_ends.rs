//! The same edits from the command line, scripts and the library, and on text and binary layers.

use usdlook::{Action, Config, NewOptions, Project, SetOptions};

use super::{arguments, studio};
use crate::sandbox::Sandbox;

const LINES: [&str; 9] = [
    "unbind /W/B*",
    "new /W/Oak --maps=maps --bind=/W/Ball",
    "connect /W/Oak opacity=DiffuseColorTexture.a",
    "publish /W/Oak ior=index",
    "copy /W/Oak /W/Ash",
    "move /W/Ash /W/Elm",
    "remove /W/Paint",
    "bind /W/Box M --from=asset.usda --strength=stronger",
    "set /W/Elm metallic=1 --variant=/W{look=c} --create",
];

fn supplied() -> Sandbox {
    let sandbox = studio();
    sandbox.image("maps/Oak_Color.png", &[1, 2, 3]);
    sandbox
}

fn from_the_command_line() -> String {
    let sandbox = supplied();
    for line in LINES {
        sandbox.run(&arguments(line)).exits(0);
    }
    sandbox.read("s.usda")
}

#[test]
fn json_lines() {
    let sandbox = supplied();
    let lines = r#"{"command": "UnbindMaterial", "prim": "/W/B*"}
        {"command": "NewPrim", "prim": "/W/Oak", "maps": "maps", "bind": "/W/Ball"}
        {"command": "ConnectInput", "prim": "/W/Oak", "name": "opacity", "source": "DiffuseColorTexture.a"}
        {"command": "PublishInput", "prim": "/W/Oak", "name": "ior", "interface": "index"}
        {"command": "CopyPrim", "prim": "/W/Oak", "to": "/W/Ash"}
        {"command": "MovePrim", "prim": "/W/Ash", "to": "/W/Elm"}
        {"command": "RemovePrim", "prim": "/W/Paint"}
        {"command": "BindMaterial", "prim": "/W/Box", "material": "M", "from": "asset.usda", "strength": "stronger"}
        {"command": "SetObjectProperty", "prim": "/W/Elm", "name": "metallic", "value": 1, "variant": "/W{look=c}", "create": true}
        {"command": "Save"}"#;
    sandbox.write("lines.json", lines);
    sandbox.run(&arguments("run lines.json")).exits(0);
    assert_eq!(sandbox.read("s.usda"), from_the_command_line());

    sandbox.write("lines.json", r#"{"command": "RemovePrim", "prim": "/W/Oak", "layr": "source"}"#);
    assert!(sandbox.run(&arguments("run lines.json")).exits(1).stdout.contains("layr"));
}

#[cfg(feature = "script")]
#[test]
fn rhai() {
    let sandbox = supplied();
    let script = r#"unbind_material("/W/B*");
        new_prim("/W/Oak", #{ maps: "maps", bind: "/W/Ball" });
        connect_input("/W/Oak", "opacity", "DiffuseColorTexture.a");
        publish_input("/W/Oak", "ior", #{ interface: "index" });
        copy_prim("/W/Oak", "/W/Ash");
        move_prim("/W/Ash", "/W/Elm");
        remove_prim("/W/Paint");
        bind_material("/W/Box", "M", #{ from: "asset.usda", strength: "stronger" });
        set_object_property("/W/Elm", "metallic", 1, #{ variant: "/W{look=c}", create: true });
        save();"#;
    sandbox.write("make.rhai", script);
    sandbox.run(&arguments("run make.rhai")).exits(0);
    assert_eq!(sandbox.read("s.usda"), from_the_command_line());
}

#[test]
fn library() -> Result<(), usdlook::Error> {
    let sandbox = supplied();
    let (scene, plain) = (sandbox.path("s.usda"), &SetOptions::default());
    let mut editor = Project::new(Config::discover(&scene)?).edit(&scene)?;
    editor.unbind("/W/B*", plain)?;
    editor.add("/W/Oak", NewOptions::default().maps(sandbox.path("maps")).bind("/W/Ball"), plain)?;
    editor.connect("/W/Oak", "opacity", "DiffuseColorTexture.a", plain)?;
    editor.publish("/W/Oak", "ior", Some("index"), plain)?;
    editor.copy_prim("/W/Oak", "/W/Ash", plain)?;
    assert_eq!(editor.move_prim("/W/Ash", "/W/Elm", plain)?.changes[0].action, Action::Moved);
    editor.remove_prim("/W/Paint", plain)?;
    editor.bind_from("/W/Box", "asset.usda", Some("M"), &plain.clone().stronger_than_descendants(true))?;
    editor.set("/W/Elm", "metallic", 1, &plain.clone().in_variant("/W{look=c}")?.create())?;
    editor.save()?;
    assert_eq!(sandbox.read("s.usda"), from_the_command_line());

    let fresh = sandbox.path("fresh.usda");
    let mut editor = Project::new(Config::discover(&scene)?).edit_or_start(&fresh)?;
    editor.add("/M", NewOptions::default().value("roughness", 0.25), plain)?;
    editor.save()?;
    assert!(sandbox.read("fresh.usda").contains("inputs:roughness = 0.25"));
    editor.undo()?;
    editor.save()?;
    assert!(!fresh.exists());
    Ok(())
}

#[test]
fn a_binary_layer_takes_the_same_edits() {
    let sandbox = supplied();
    sandbox.run(&arguments("cat -o b.usdc")).exits(0);
    for line in LINES {
        let mut on_binary = arguments(line);
        on_binary[1] = "b.usdc";
        sandbox.run(&on_binary).exits(0);
        sandbox.run(&arguments(line)).exits(0);
    }
    // The order of properties means nothing, and only text keeps inputs before outputs.
    let sorted_lines = |name: &str| {
        let mut lines: Vec<String> = sandbox.run(&["cat", name]).exits(0).stdout.lines().map(String::from).collect();
        lines.sort();
        lines
    };
    sandbox.run(&arguments("cat -o expected.usdc")).exits(0);
    assert_eq!(sorted_lines("b.usdc"), sorted_lines("expected.usdc"));
}
