//! `usdlook view`, driven as a user drives it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use usdlook_diagnostic::Severity;
use usdlook_edit::Scene;
use usdlook_inspector::egui::accesskit::Role;
use usdlook_inspector::egui::{self, Event, Key, Modifiers, PointerButton};
use usdlook_inspector::{Document, Host, Inspector, Note};
use usdlook_material::Library;
use usdlook_render::Gpu;
use usdlook_stage::{Asset, LayerCache, Resolver};

use crate::rig::assert_near;
use crate::sandbox::Sandbox;
use crate::usd::{BOUND, QUAD, layer, wesl_material};

crate::tests![
    a_drag_is_live_and_one_edit_that_undoes_redoes_and_saves,
    saved_files_reload_and_a_broken_shader_leaves_the_window_working,
    unsaved_edits_survive_a_reload_and_a_close,
    a_finding_leads_to_its_prim_whose_value_can_be_reset,
];

const GLOW: &str = r#"//!@ui red 0 1 "Redness"
//!@default red 0.5
//!@engine time
struct Material { time: f32, red: f32 }
@group(2) @binding(0) var<uniform> material: Material;
@fragment fn main() -> @location(0) vec4f { return vec4f(material.red, 0.3, 0.3, 1.0); }"#;

fn scene(inputs: &str) -> String {
    layer(&format!("{} def Mesh \"Quad\" {BOUND} {QUAD} }}", wesl_material("Look", "./glow.wesl", inputs)))
}

struct Window {
    sandbox: Sandbox,
    ui: Harness<'static, Inspector>,
}

impl Window {
    fn open() -> Self {
        let sandbox = Sandbox::new(&[("glow.wesl", GLOW), ("scene.usda", &scene("float inputs:red = 0.25 # dim"))]);
        let cache = LayerCache::new(Resolver::default());
        let library = Arc::new(Library::new(cache.resolver(), Default::default(), Default::default()));
        let scene =
            Scene::open(&cache, library, Asset::from_path(&sandbox.path("scene.usda")), Default::default()).unwrap();
        let note = Note {
            severity: Severity::Warning,
            message: "Too dim".into(),
            place: String::new(),
            prim: "/Look/Surface".parse().ok(),
        };
        let host = Host { engine: Default::default(), check: Arc::new(move |_| vec![note.clone()]) };
        let inspector = Inspector::new(Document::new(scene, Gpu::new().unwrap(), host).unwrap());
        let ui =
            Harness::builder().with_size([1200.0, 700.0]).build_ui_state(|ui, inspector| inspector.show(ui), inspector);
        Self { sandbox, ui }
    }

    fn click(&mut self, label: &str) {
        self.ui.get_by_label(label).click();
        self.ui.run_steps(3);
    }

    /// The tone map takes 0.04 from each channel of a colour like this one.
    fn red(&mut self) -> f32 {
        self.ui.state_mut().document.picture([8, 8]).unwrap().pixels()[36][0] + 0.04
    }

    fn button(&mut self, pos: egui::Pos2, pressed: bool) {
        self.ui.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.ui.run_steps(2);
    }

    /// Takes the slider from its far end to its middle, and keeps hold of it.
    fn drag_to_half(&mut self) -> egui::Pos2 {
        let slider = self.ui.get_by_role_and_label(Role::Slider, "Redness").rect();
        let start = slider.right_center() - egui::vec2(3.0, 0.0);
        self.ui.hover_at(start);
        self.button(start, true);
        for along in [0.3, 0.6, 1.0] {
            self.ui.hover_at(start.lerp(slider.center(), along));
            self.ui.step();
        }
        slider.center()
    }

    /// Runs frames until a label shows, as the file system and the checker take their own time.
    #[track_caller]
    fn wait_for(&mut self, label: &str) {
        let start = Instant::now();
        while self.ui.query_all_by_label_contains(label).next().is_none() {
            assert!(start.elapsed() < Duration::from_secs(60), "`{label}` never showed");
            std::thread::sleep(Duration::from_millis(10));
            self.ui.step();
        }
    }
}

fn a_drag_is_live_and_one_edit_that_undoes_redoes_and_saves() {
    let mut window = Window::open();
    let original = window.sandbox.read("scene.usda");
    window.click("Viewport");
    window.ui.get_by_label("set by the engine");
    assert_near(window.red(), 0.25, 0.01);

    let end = window.drag_to_half();
    assert_near(window.red(), 0.5, 0.01);
    window.button(end, false);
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

fn saved_files_reload_and_a_broken_shader_leaves_the_window_working() {
    let mut window = Window::open();
    window.click("Quad");
    window.sandbox.write("glow.wesl", GLOW.replace("material.red", "material.rde"));
    window.wait_for("rde");

    let grown = GLOW.replace("red: f32", "red: f32, gain: f32").replace("material.red", "material.red * material.gain");
    window.sandbox.write("glow.wesl", format!("//!@ui gain 0 4 \"Gain\"\n//!@default gain 2\n{grown}"));
    window.wait_for("Gain");
    assert_near(window.red(), 0.5, 0.01);

    window.sandbox.write("scene.usda", scene("float inputs:red = 0.2") + "def Scope \"Added\" {}");
    window.wait_for("Added");
    assert_near(window.red(), 0.4, 0.01);
}

fn unsaved_edits_survive_a_reload_and_a_close() {
    let mut window = Window::open();
    window.click("Quad");
    let end = window.drag_to_half();
    window.button(end, false);
    window.sandbox.write("scene.usda", window.sandbox.read("scene.usda") + "def Scope \"Added\" {}\n");
    window.wait_for("Added");
    assert_near(window.red(), 0.5, 0.01);

    window.ui.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default().events.push(egui::ViewportEvent::Close);
    window.ui.step();
    assert!(
        window.ui.output().viewport_output[&egui::ViewportId::ROOT]
            .commands
            .contains(&egui::ViewportCommand::CancelClose)
    );
    window.ui.run_steps(3);
    window.click("Cancel");

    window.sandbox.write("scene.usda", scene("float inputs:red = 0.7"));
    window.wait_for("Discard my edits and reload");
    assert_near(window.red(), 0.5, 0.01);
    window.click("Discard my edits and reload");
    assert_near(window.red(), 0.7, 0.01);
}

fn a_finding_leads_to_its_prim_whose_value_can_be_reset() {
    let mut window = Window::open();
    window.wait_for("Too dim");
    window.click("Too dim");
    let line = window.sandbox.read("scene.usda").lines().position(|line| line.contains("inputs:red")).unwrap() + 1;
    window.ui.get_by_label(&format!("scene.usda:{line}"));
    window.click("Reset");
    assert_near(window.red(), 0.5, 0.01);
}
