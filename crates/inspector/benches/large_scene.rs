//! How long the window is held up by each action on 100,000 meshes with 10,000 materials. Nothing is drawn.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod rig;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::{Duration, Instant};

use egui_kittest::kittest::Queryable;
use usdlook_inspector::egui::accesskit::Role;
use usdlook_inspector::egui::{self, Event, Key, Modifiers, PointerButton};

const MESHES: usize = 100_000;
const MATERIALS: usize = MESHES / 10;
const SAMPLES: usize = 5;

fn scene() -> String {
    let mut text = String::from("#usda 1.0\ndef Scope \"Looks\" {\n");
    for index in 0..MATERIALS {
        let roughness = index as f32 / MATERIALS as f32;
        let _ = writeln!(
            text,
            r#"def Material "M{index}" {{
token outputs:surface.connect = <S.outputs:surface>
def Shader "S" {{
uniform token info:id = "UsdPreviewSurface"
float inputs:roughness = {roughness}
token outputs:surface
}}
}}"#
        );
    }
    text += "}\ndef Xform \"World\" {\n";
    for index in 0..MESHES {
        let (x, y, material) = (index % 400, index / 400, index % MATERIALS);
        let _ = writeln!(
            text,
            r#"def Mesh "P{index}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
int[] faceVertexCounts = [4]
int[] faceVertexIndices = [0, 1, 2, 3]
point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
double3 xformOp:translate = ({x}, {y}, 0)
uniform token[] xformOpOrder = ["xformOp:translate"]
rel material:binding = </Looks/M{material}>
}}"#
        );
    }
    text + "}\n"
}

struct Bench {
    window: rig::Window,
    times: BTreeMap<String, Vec<Duration>>,
}

impl Bench {
    /// Records the longest frame that `events` lead to, and how long the picture takes to follow if it must.
    fn time(&mut self, name: &str, events: Vec<Event>) {
        let (start, shown) = (Instant::now(), self.window.state().document.scenes_shown());
        let (mut longest, mut frames) = (Duration::ZERO, 0);
        self.window.input_mut().events = events;
        while frames < 2 || self.window.state().document.is_updating() {
            let frame = Instant::now();
            self.window.step();
            (longest, frames) = (longest.max(frame.elapsed()), frames + 1);
            std::thread::sleep(Duration::from_millis(16));
        }
        self.times.entry(format!("{name}: longest frame")).or_default().push(longest);
        if self.window.state().document.scenes_shown() != shown {
            self.times.entry(format!("{name}: until it is shown")).or_default().push(start.elapsed());
        }
    }

    fn place(&self, role: Role, label: &str) -> egui::Pos2 {
        self.window.get_by_role_and_label(role, label).rect().center()
    }

    fn search(&mut self, name: &str, text: &str) {
        self.window.get_all_by_role(Role::TextInput).next().unwrap().click();
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.window.key_press(Key::Backspace);
        self.window.run_steps(2);
        self.time(name, vec![Event::Text(text.into())]);
    }
}

fn button(pos: egui::Pos2, pressed: bool) -> Event {
    Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE }
}

fn click(pos: egui::Pos2) -> Vec<Event> {
    vec![Event::PointerMoved(pos), button(pos, true), button(pos, false)]
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.usda");
    std::fs::write(&path, scene()).unwrap();
    let start = Instant::now();
    let mut bench = Bench { window: rig::open(&path), times: BTreeMap::new() };
    rig::print_row("open", [start.elapsed()]);
    for _ in 0..SAMPLES {
        bench.time("open or close 10,000 rows", click(bench.place(Role::Button, "Children of /Looks")));
    }
    for _ in 0..SAMPLES {
        bench.time("no action", Vec::new());
        bench.time("select in the picture", click(bench.place(Role::Image, "Viewport")));
        bench.search("search, 100,000 names match", "p");
        bench.search("search by path", "world/p99999");
        bench.time("select in the tree", click(bench.place(Role::Button, "/World/P99999")));

        let slider = bench.place(Role::Slider, "roughness");
        let moved = slider + egui::vec2(10.0, 0.0);
        bench.time("take hold of a slider", vec![Event::PointerMoved(slider), button(slider, true)]);
        bench.time("drag it", vec![Event::PointerMoved(moved)]);
        bench.time("release it", vec![button(moved, false)]);
        bench.time("undo", click(bench.place(Role::Button, "Undo")));
        bench.search("search, one name matches", "p99999");
        bench.search("search, nothing typed", "");
    }
    bench.times.into_iter().for_each(|(name, times)| rig::print_row(&name, times));
}
