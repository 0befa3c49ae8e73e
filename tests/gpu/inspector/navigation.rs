//! Finding one's way: the camera, the tree, variants and findings.

use egui_kittest::kittest::Queryable;
use usdlook_inspector::egui::accesskit::Role;
use usdlook_inspector::egui::{self, Event, Key, Modifiers, PointerButton, vec2};

use super::{Window, scene};
use crate::rig::assert_near;
use crate::usd::{BOUND, layer, wesl_material};

crate::tests![
    a_click_selects_what_the_moved_camera_shows_there,
    the_search_finds_prims_by_name_or_path_and_reveals_them,
    a_variant_picker_changes_the_picture_and_no_file,
    a_finding_leads_to_its_prim,
];

/// Two balls in the middle of the view, one behind the other, and one to their right.
fn balls() -> Window {
    let ball = |(name, x, z): (&str, f32, f32)| {
        format!(
            r#"def Sphere "{name}" {BOUND}
                double radius = 0.2
                double3 xformOp:translate = ({x}, 0, {z})
                uniform token[] xformOpOrder = ["xformOp:translate"]
            }}
            "#
        )
    };
    let balls = [("Front", 0.0, 0.5), ("Back", 0.0, -0.5), ("Right", 0.7, 0.0)].map(ball).concat();
    let prims = format!("{}def \"Set\" {{ def \"Group\" {{\n{balls}}}\n}}", wesl_material("Look", "./glow.wesl", ""));
    Window::on(&[("scene.usda", &layer(&prims))])
}

impl Window {
    /// `x` is in the units of the scene as it opens, from the middle of the viewport.
    fn point(&self, x: f32) -> egui::Pos2 {
        let viewport = self.ui.get_by_label("Viewport").rect();
        viewport.center() + vec2(x * viewport.size().min_elem() / 2.0, 0.0)
    }

    fn ball_at(&mut self, x: f32) -> Option<&'static str> {
        let pos = self.point(x);
        self.ui.hover_at(pos);
        self.button(pos, PointerButton::Primary, true);
        self.release(pos);
        ["Front", "Back", "Right"]
            .into_iter()
            .find(|name| self.ui.query_by_label(&format!("/Set/Group/{name}")).is_some())
    }

    fn move_camera(&mut self, button: PointerButton, by: egui::Vec2) {
        let (before, start) = (self.pixels(), self.point(0.5));
        let end = self.drag(button, start, start + by);
        self.button(end, button, false);
        assert_ne!(before, self.pixels());
    }
}

fn a_click_selects_what_the_moved_camera_shows_there() {
    let mut window = balls();
    assert_eq!([0.0, 0.7, 0.35].map(|x| window.ball_at(x)), [Some("Front"), Some("Right"), None]);

    window.move_camera(PointerButton::Middle, window.point(0.0) - window.point(0.7));
    assert_eq!([-0.7, 0.0].map(|x| window.ball_at(x)), [Some("Front"), Some("Right")]);
    window.move_camera(PointerButton::Secondary, window.point(0.7) - window.point(0.0));

    window.ui.hover_at(window.point(0.0));
    let delta = vec2(0.0, 231.0);
    let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    window.ui.event(Event::MouseWheel {
        unit,
        delta,
        phase,
        source: egui::MouseWheelSource::Unknown,
        modifiers: Modifiers::NONE,
    });
    window.ui.run_steps(20);
    assert_eq!([0.35, 0.7].map(|x| window.ball_at(x)), [Some("Front"), None]);

    for in_the_middle in ["Right", "Back"] {
        let quarter_turn = vec2(-262.0, 0.0);
        window.move_camera(PointerButton::Primary, quarter_turn);
        assert_eq!(window.ball_at(0.0), Some(in_the_middle));
    }

    window.click("Right");
    window.ui.key_press(Key::F);
    window.ui.run_steps(2);
    assert_eq!(window.ball_at(0.0), Some("Right"));
}

fn the_search_finds_prims_by_name_or_path_and_reveals_them() {
    let mut window = balls();
    assert!(!window.shows("Front"));
    let search = |window: &mut Window, text: &str| {
        window.ui.get_by_role(Role::TextInput).click();
        window.type_text(text);
    };
    for (text, count) in [("GROUP", 1), ("group/", 3), ("nothing", 0), ("ron", 1)] {
        search(&mut window, text);
        window.ui.get_by_label(&format!("{count} found"));
    }
    window.click("/Set/Group/Front");
    window.ui.get_by_role_and_label(Role::Slider, "Redness");
    search(&mut window, "");
    window.ui.get_by_label("Back");
    window.click("Children of /Set/Group");
    assert!(!window.shows("Back"));
}

fn a_variant_picker_changes_the_picture_and_no_file() {
    let root = r#"#usda 1.0
    (subLayers = [@./base.usda@])
    over "Look" (variantSets = "heat"; variants = { string heat = "cold" }) {
        variantSet "heat" = {
            "cold" {}
            "hot" {
                over "Surface" { float inputs:red = 0.7; }
            }
        }
    }
    "#;
    let mut window = Window::on(&[("base.usda", &scene("")), ("scene.usda", root)]);
    window.click("Quad");
    assert_near(window.red(), 0.5, 0.01);
    window.choose("Look: heat", "hot");
    assert_near(window.red(), 0.7, 0.01);
    window.ui.get_by_label("scene.usda:7");
    window.click("Save");
    assert_eq!(window.sandbox.read("scene.usda"), root);
}

fn a_finding_leads_to_its_prim() {
    let unbound = scene("float inputs:red = 1.5") + "def Cube \"Lost\" {\nrel material:binding = </Nowhere>\n}\n";
    let mut window = Window::on(&[("scene.usda", &unbound)]);
    window.wait_for("the range of `red`");
    for (finding, prim) in [("the range of `red`", "/Look/Surface"), ("`/Nowhere` does not exist", "/Lost")] {
        window.ui.get_by_label_contains(finding).click();
        window.ui.run_steps(3);
        window.ui.get_by_label(prim);
    }
}
