//! `usdlook view`, driven as a user drives it.

pub(crate) mod authoring;
pub(crate) mod editing;
pub(crate) mod navigation;
pub(crate) mod reloading;

use std::time::{Duration, Instant};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use usdlook_inspector::egui::accesskit::Role;
use usdlook_inspector::egui::{self, Event, Key, Modifiers, PointerButton};
use usdlook_inspector::{Document, Inspector, WatchedScene};
use usdlook_project::config::{ConfigSource, Settings};
use usdlook_render::Gpu;

use crate::sandbox::Sandbox;
use crate::usd::{BOUND, QUAD, layer, wesl_material};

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
        Self::on(&[("scene.usda", &scene("float inputs:red = 0.25 # dim"))])
    }

    fn on(files: &[(&str, &str)]) -> Self {
        Self::inside(Sandbox::new(&[&[("glow.wesl", GLOW)], files].concat()))
    }

    fn inside(sandbox: Sandbox) -> Self {
        let settings = Settings { source: ConfigSource::Nearest, ..Settings::default() };
        let scene = WatchedScene::open(&sandbox.path("scene.usda"), &settings).unwrap();
        let inspector = Inspector::new(Document::new(scene, Gpu::new().unwrap()).unwrap());
        let harness = Harness::builder().with_size([1200.0, 700.0]);
        Self { sandbox, ui: harness.build_ui_state(|ui, inspector| inspector.show(ui), inspector) }
    }

    fn click(&mut self, label: &str) {
        self.ui.get_by_label(label).click();
        self.ui.run_steps(3);
    }

    fn choose(&mut self, menu: &str, choice: &str) {
        self.ui.get_by_role_and_label(Role::ComboBox, menu).click();
        self.ui.run_steps(3);
        self.click(choice);
    }

    /// Replaces the text of the field that has the focus.
    fn type_text(&mut self, text: &str) {
        self.ui.run_steps(2);
        self.ui.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.ui.key_press(Key::Backspace);
        self.ui.event(Event::Text(text.into()));
        self.ui.run_steps(3);
    }

    fn shows(&self, label: &str) -> bool {
        self.ui.query_all_by_label_contains(label).next().is_some()
    }

    fn pixels(&mut self) -> Vec<[f32; 4]> {
        self.ui.state_mut().picture([32, 32]).unwrap().pixels()
    }

    fn pipelines(&mut self) -> usize {
        self.ui.state().stats().pipelines_created
    }

    /// In the middle of the viewport. The tone map takes 0.04 from each channel of a colour like this one.
    fn red(&mut self) -> f32 {
        self.pixels()[16 * 32 + 16][0] + 0.04
    }

    fn button(&mut self, pos: egui::Pos2, button: PointerButton, pressed: bool) {
        self.ui.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        self.ui.run_steps(2);
    }

    /// Keeps hold of the button.
    fn drag(&mut self, button: PointerButton, from: egui::Pos2, to: egui::Pos2) -> egui::Pos2 {
        self.ui.hover_at(from);
        self.button(from, button, true);
        for along in [0.3, 0.6, 1.0] {
            self.ui.hover_at(from.lerp(to, along));
            self.ui.step();
        }
        to
    }

    /// Takes a slider from its far end to its middle, and keeps hold of it.
    fn drag_to_half(&mut self, label: &str) -> egui::Pos2 {
        let slider = self.ui.get_by_role_and_label(Role::Slider, label).rect();
        self.drag(PointerButton::Primary, slider.right_center() - egui::vec2(3.0, 0.0), slider.center())
    }

    fn release(&mut self, pos: egui::Pos2) {
        self.button(pos, PointerButton::Primary, false);
    }

    fn set_to_half(&mut self, label: &str) {
        let end = self.drag_to_half(label);
        self.release(end);
    }

    /// Runs frames until `is_done`, as the file system and other threads take their own time.
    #[track_caller]
    fn wait_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "it never came to pass");
            std::thread::sleep(Duration::from_millis(10));
            self.ui.step();
        }
        self.ui.run_steps(2);
    }

    #[track_caller]
    fn wait_for(&mut self, label: &str) {
        self.wait_until(|window| window.shows(label));
    }

    #[track_caller]
    fn wait_for_red(&mut self, red: f32) {
        self.wait_until(|window| (window.red() - red).abs() < 0.01);
    }
}
