//! Files that change under the window.

use super::{GLOW, Window, scene};
use crate::rig::{assert_near, texture};

crate::tests![
    saved_files_reload_and_a_broken_shader_leaves_the_window_working,
    unsaved_edits_survive_a_reload,
    new_and_changed_settings_reach_the_picture_and_the_check,
    undoing_an_edit_lets_in_the_file_that_it_kept_out,
    a_layer_that_cannot_be_read_leaves_the_last_picture,
    a_texture_reloads_even_in_a_folder_that_is_yet_to_be_made,
    #[cfg(unix)]
    a_file_behind_a_symbolic_link_reloads,
];

fn saved_files_reload_and_a_broken_shader_leaves_the_window_working() {
    let mut window = Window::open();
    window.click("Quad");
    window.sandbox.write("glow.wesl", GLOW.replace("material.red", "material.rde"));
    window.wait_for("rde");
    assert!(window.pixels().iter().any(|&[red, green, blue, _]| red.min(blue) > green + 0.5));

    let grown = GLOW.replace("red: f32", "red: f32, gain: f32").replace("material.red", "material.red * material.gain");
    window.sandbox.write("glow.wesl", format!("//!@ui gain 0 4 \"Gain\"\n//!@default gain 2\n{grown}"));
    window.wait_for("Gain");
    assert_near(window.red(), 0.5, 0.01);

    window.sandbox.write("scene.usda", scene("float inputs:red = 0.2") + "def Scope \"Added\" {}");
    window.wait_for("Added");
    assert_near(window.red(), 0.4, 0.01);
}

/// A window whose unsaved edit of `red` to 0.5 no longer fits the file, which says 0.7.
fn in_conflict() -> Window {
    let mut window = Window::open();
    window.click("Quad");
    window.set_to_half("Redness");
    window.sandbox.write("scene.usda", scene("float inputs:red = 0.7"));
    window.wait_for("Not reloaded");
    assert_near(window.red(), 0.5, 0.01);
    window
}

fn unsaved_edits_survive_a_reload() {
    let mut window = Window::open();
    window.click("Quad");
    window.set_to_half("Redness");
    let grown = window.sandbox.read("scene.usda") + "def Scope \"Added\" {}\n";
    window.sandbox.write("scene.usda", &grown);
    window.wait_for("Added");
    assert_near(window.red(), 0.5, 0.01);
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), grown.replace("0.25 # dim", "0.5 # dim"));

    let mut window = in_conflict();
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), scene("float inputs:red = 0.7"));
    window.click("Discard my edits and reload");
    assert_near(window.red(), 0.7, 0.01);
}

fn undoing_an_edit_lets_in_the_file_that_it_kept_out() {
    let mut window = in_conflict();
    window.click("Undo");
    assert_near(window.red(), 0.7, 0.01);
    assert!(!window.shows("Not reloaded"));
}

fn a_layer_that_cannot_be_read_leaves_the_last_picture() {
    let mut window = Window::open();
    let original = window.sandbox.read("scene.usda");
    window.sandbox.write("scene.usda", "#usda 1.0\n\ndef {");
    window.wait_for("(scene.usda:3)");
    assert_near(window.red(), 0.25, 0.01);
    window.sandbox.write("scene.usda", original);
    window.wait_until(|window| !window.shows("Not reloaded"));
}

fn a_texture_reloads_even_in_a_folder_that_is_yet_to_be_made() {
    let shader = GLOW.replace("material.red", "textureLoad(map, vec2u(), 0).r")
        + "\n//!@texture map data\n@group(2) @binding(1) var map: texture_2d<f32>;";
    let mut window =
        Window::on(&[("glow.wesl", &shader), ("scene.usda", &scene("asset inputs:map = @./a/b/map.png@"))]);
    window.wait_for("does not exist");
    let folder = window.sandbox.path("a/b");
    for (red, replaces_folder) in [(102, false), (153, false), (51, true), (102, false)] {
        if replaces_folder {
            std::fs::remove_dir_all(window.sandbox.path("a")).unwrap();
        }
        std::fs::create_dir_all(&folder).unwrap();
        texture(&folder, "map", |_, _| [red, 0, 0, 255]);
        window.wait_for_red(f32::from(red) / 255.0);
    }
}

#[cfg(unix)]
fn a_file_behind_a_symbolic_link_reloads() {
    let sandbox = crate::sandbox::Sandbox::new(&[("store/real.wesl", GLOW), ("scene.usda", &scene(""))]);
    std::os::unix::fs::symlink("store/real.wesl", sandbox.path("glow.wesl")).unwrap();
    let mut window = Window::inside(sandbox);
    window.sandbox.write("store/real.wesl", GLOW.replace("red 0.5", "red 0.7"));
    window.wait_for_red(0.7);
}

fn new_and_changed_settings_reach_the_picture_and_the_check() {
    let lit =
        GLOW.replace("time: f32,", "time: f32, lift: f32,").replace("material.red", "material.red + material.lift");
    let mut window = Window::on(&[
        ("scene.usda", &scene("float inputs:red = 0.25").replace("./glow.wesl", "looks://lit.wesl")),
        ("looks/lit.wesl", &format!("//!@engine lift\n{lit}")),
    ]);
    window.wait_for("no folder is mapped");
    window.sandbox.write("usdlook.toml", "[map]\nlooks = 'looks'\n[engine]\nlift = 0.25");
    window.wait_for_red(0.5);
    window.wait_until(|window| !window.shows("no folder is mapped"));

    window.sandbox.write("usdlook.toml", "[mpa]");
    window.wait_for("did you mean `map`?");
    assert_near(window.red(), 0.5, 0.01);
    window.sandbox.write("usdlook.toml", "[map]\nlooks = 'looks'");
    window.wait_for_red(0.25);
    assert!(!window.shows("Not reloaded"));
}
