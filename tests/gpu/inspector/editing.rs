//! The panel's controls, and the text that they write.

use egui_kittest::kittest::Queryable;
use usdlook_inspector::egui::accesskit::Role;
use usdlook_inspector::egui::{self, Key, Modifiers, ViewportCommand, ViewportId};

use super::{GLOW, Window, scene};
use crate::materialx;
use crate::rig::assert_near;
use crate::usd::{BOUND, QUAD, layer, wesl_material};

crate::tests![
    a_drag_is_live_and_one_edit_that_undoes_redoes_and_saves,
    a_preview_surface_is_live_too_even_where_its_code_changes,
    materialx_controls_stand_in_groups_and_a_drag_compiles_nothing,
    integers_colours_and_instance_data_are_written_in_their_types,
    reset_gives_the_default_whatever_layer_holds_the_value,
    the_time_slider_shows_samples_and_a_drag_edits_one,
    a_link_leads_to_a_node_whose_tokens_are_offered,
    a_library_without_geometry_is_tuned_on_balls,
    closing_with_unsaved_edits_asks_first,
];

fn a_drag_is_live_and_one_edit_that_undoes_redoes_and_saves() {
    let mut window = Window::open();
    let original = window.sandbox.read("scene.usda");
    window.click("Viewport");
    window.ui.get_by_label("set by the engine");
    assert_near(window.red(), 0.25, 0.01);

    let end = window.drag_to_half("Redness");
    assert_near(window.red(), 0.5, 0.01);
    window.release(end);
    window.click("Undo");
    assert_near(window.red(), 0.25, 0.01);
    window.ui.key_press_modifiers(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    window.ui.run_steps(3);
    assert_near(window.red(), 0.5, 0.01);

    window.click("Changes");
    window.ui.get_by_label_contains("inputs:red = 0.5 # dim");
    assert_eq!(window.sandbox.read("scene.usda"), original);
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), original.replace("0.25 # dim", "0.5 # dim"));
}

fn preview_scene(surface: &str, nodes: &str) -> String {
    layer(&format!(
        r#"def Material "Look" {{
            token outputs:surface.connect = <Surface.outputs:surface>
            def Shader "Surface" {{
                uniform token info:id = "UsdPreviewSurface"
                {surface}
                token outputs:surface
            }}
            {nodes}
        }}
        def Mesh "Quad" {BOUND} {QUAD} }}"#
    ))
}

fn a_preview_surface_is_live_too_even_where_its_code_changes() {
    let original = preview_scene("color3f inputs:diffuseColor = (0.8, 0.1, 0.1)\nfloat inputs:metallic = 0", "");
    let mut window = Window::on(&[("scene.usda", &original)]);
    window.click("Quad");
    for name in ["metallic", "opacity"] {
        let before = window.pixels();
        let end = window.drag_to_half(name);
        let live = window.pixels();
        window.release(end);
        assert!(live != before && live == window.pixels(), "{name}");
    }
    window.click("Undo");
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), original.replace("metallic = 0", "metallic = 0.5"));
}

fn materialx_controls_stand_in_groups_and_a_drag_compiles_nothing() {
    let surface = materialx::node("Surface", "ND_gltf_pbr_surfaceshader", "base_color = (0.8, 0.1, 0.1)");
    let mut window = Window::on(&[("scene.usda", &layer(&materialx::on_quad(&surface)))]);
    window.click("Quad");
    window.ui.get_by_label("Base");
    let (before, pipelines) = (window.pixels(), window.pipelines());
    let end = window.drag_to_half("Metallic");
    let live = window.pixels();
    assert_eq!(window.pipelines(), pipelines);
    window.release(end);
    assert!(live != before && live == window.pixels());
    window.click("Save");
    assert!(window.sandbox.read("scene.usda").contains("float inputs:metallic = 0.5"));
}

fn integers_colours_and_instance_data_are_written_in_their_types() {
    let shader = GLOW.replace("red: f32", "red: f32, tint: vec3f, steps: u32");
    let original = scene("color3f inputs:tint = (0, 0, 0)\nint inputs:steps = 1");
    let mut window = Window::on(&[("glow.wesl", &shader), ("scene.usda", &original)]);
    window.click("Quad");
    window.set_to_half("steps");
    for label in ["tint", "Instance data 1"] {
        window.ui.get_all_by_role_and_label(Role::SpinButton, label).next().unwrap().click();
        window.type_text("0.125");
        window.ui.key_press(Key::Enter);
        window.ui.run_steps(3);
    }
    window.click("Save");
    let saved = window.sandbox.read("scene.usda");
    for line in ["int inputs:steps = 16\n", "tint = (0.125, 0, 0)\n", "instanceData = [(0, 0, 0, 0), (0.125, 0, 0, 0)]"]
    {
        assert!(saved.contains(line), "{saved}");
    }
}

fn reset_gives_the_default_whatever_layer_holds_the_value() {
    let (base, root) = (scene("float inputs:red = 0.25"), "#usda 1.0\n(subLayers = [@./base.usda@])\n");
    let mut window = Window::on(&[("base.usda", &base), ("scene.usda", root)]);
    window.click("Quad");
    let line = base.lines().position(|line| line.contains("inputs:red")).unwrap() + 1;
    window.ui.get_by_label(&format!("base.usda:{line}"));
    window.click("Reset");
    assert_near(window.red(), 0.5, 0.01);
    window.click("Save");
    assert!(window.sandbox.read("scene.usda").contains("float inputs:red = None"));
    assert_eq!(window.sandbox.read("base.usda"), base);

    window.click("Undo");
    window.click("source layer");
    window.click("Reset");
    assert_near(window.red(), 0.5, 0.01);
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), root);
    assert!(!window.sandbox.read("base.usda").contains("inputs:red"));
}

fn the_time_slider_shows_samples_and_a_drag_edits_one() {
    let original = scene("float inputs:red.timeSamples = { 0: 0.2, 50: 0.3, 100: 0.6 }");
    let mut window = Window::on(&[("scene.usda", &original)]);
    window.click("Quad");
    assert_near(window.red(), 0.2, 0.01);
    window.set_to_half("Time");
    assert_near(window.red(), 0.3, 0.01);
    window.set_to_half("Redness");
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), original.replace("50: 0.3", "50: 0.5"));
}

fn a_link_leads_to_a_node_whose_tokens_are_offered() {
    let original = preview_scene(
        "color3f inputs:diffuseColor.connect = </Look/Map.outputs:rgb>",
        r#"def Shader "Map" {
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @@
            token inputs:wrapS = "clamp"
            float3 outputs:rgb
        }"#,
    );
    let mut window = Window::on(&[("scene.usda", &original)]);
    crate::rig::texture(&window.sandbox.path(""), "map", |_, _| [255; 4]);
    window.click("Quad");
    window.click("from Map");
    window.choose("wrapS", "mirror");
    window.ui.get_by_role_and_label(Role::TextInput, "file").click();
    window.type_text("map.png");
    window.ui.key_press(Key::Enter);
    window.ui.run_steps(3);
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), original.replace("clamp", "mirror").replace("@@", "@./map.png@"));
}

fn a_library_without_geometry_is_tuned_on_balls() {
    let mut window =
        Window::on(&[("scene.usda", &layer(&wesl_material("Look", "./glow.wesl", "float inputs:red = 0.25")))]);
    window.click("Viewport");
    assert_near(window.red(), 0.25, 0.01);
    window.drag_to_half("Redness");
    assert_near(window.red(), 0.5, 0.01);
}

fn closing_with_unsaved_edits_asks_first() {
    let sent =
        |window: &Window, command| window.ui.output().viewport_output[&ViewportId::ROOT].commands.contains(&command);
    let is_held_open = |window: &mut Window| {
        window.ui.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(egui::ViewportEvent::Close);
        window.ui.step();
        let is_held = sent(window, ViewportCommand::CancelClose);
        window.ui.run_steps(3);
        is_held
    };
    for (answer, value) in [("Save and close", "0.5 #"), ("Close without saving", "0.25 #")] {
        let mut window = Window::open();
        assert!(!is_held_open(&mut window));
        window.click("Quad");
        window.set_to_half("Redness");
        assert!(is_held_open(&mut window));
        window.click("Cancel");
        assert!(is_held_open(&mut window));
        window.ui.get_by_label(answer).click();
        window.ui.step();
        assert!(sent(&window, ViewportCommand::Close) && !is_held_open(&mut window));
        assert!(window.sandbox.read("scene.usda").contains(value));
    }
}
