//! A shader's loops run to their end, or the picture is an error.

use usdlook_render::{PictureFormat, RenderError};
use usdlook_shader::Look;

use crate::rig::{self, square};
use crate::sandbox::Sandbox;

crate::tests![
    loops_within_the_limit_give_the_right_picture,
    an_endless_loop_is_an_error_in_either_stage,
    a_driver_that_cuts_loops_short_gives_no_wrong_picture,
    render_names_an_endless_shader_and_warns_of_clipped_fields,
];

/// Shows `x` after `statements`. `material.zero` keeps the compiler from working them out.
fn fragment(statements: &str) -> Look {
    rig::custom(&format!(
        "struct Material {{ zero: f32 }}
        @group(2) @binding(0) var<uniform> material: Material;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            var x = material.zero;
            {statements}
            return vec4f(x, 0.0, 0.0, 1.0);
        }}"
    ))
}

/// White, and moved along X by `x` after `statements`.
fn vertex(statements: &str) -> Look {
    let stage = rig::custom(&format!(
        "import usdlook::vertex::{{Vertex, VertexOutput, project}};
        @vertex fn main(given: Vertex) -> VertexOutput {{
            var x = given.position.z;
            {statements}
            var moved = given;
            moved.position.x += x;
            return project(moved);
        }}"
    ));
    Look { vertex: Some(stage.shader), ..rig::unlit("", "unused: f32", "vec3f(1.0)") }
}

fn loops_within_the_limit_give_the_right_picture() {
    let mut renderer = rig::renderer();
    let nested =
        "for (var i = x; i < 200.0; i += 1.0) { var j = material.zero; while j < 300.0 { j += 1.0; x += 1.0; } }";
    let pixels = rig::draw(&mut renderer, &rig::scene(square(1.0), fragment(&format!("{nested} x /= 60000.0;"))));
    rig::assert_near(pixels.at(0.0, 0.0).x, 1.0, 0.001);

    let pixels = rig::draw(&mut renderer, &rig::scene(square(0.5), vertex("while x < 0.5 { x += 0.001; }")));
    assert_eq!([pixels.at(0.0, 0.0).x, pixels.at(0.5, 0.0).x], [0.0, 1.0]);
}

fn an_endless_loop_is_an_error_in_either_stage() {
    let mut renderer = rig::renderer();
    for look in [
        fragment("loop { x = sin(x); if x > 2.0 { break; } }"),
        fragment("while x < 2.0 { x = sin(x); } discard;"),
        fragment("for (var i = x; i < 300.0; i += 1.0) { for (var j = x; j < 300.0; j += 1.0) { x = sin(x); } }"),
        vertex("while x < 2.0 { x = sin(x); } x = 1000.0;"),
        vertex("while given.position.x > 0.0 && given.position.y > 0.0 && x < 2.0 { x = sin(x); }"),
    ] {
        assert!(renderer.set_scene(&rig::scene(square(1.0), look)).unwrap().is_empty());
        let result = renderer.picture(&rig::frame(), [rig::SIZE; 2], PictureFormat::Png).map(drop);
        assert!(matches!(result, Err(RenderError::LoopLimit { limit: 65_000, .. })), "{result:?}");
    }
    let mended = rig::draw(&mut renderer, &rig::scene(square(1.0), fragment("while x < 1.0 { x += 0.25; }")));
    assert_eq!(mended.at(0.0, 0.0).x, 1.0);
}

/// Each pixel stays within the limit, but neighbours, which a software driver counts together, do not.
fn a_driver_that_cuts_loops_short_gives_no_wrong_picture() {
    let look = fragment(
        "let turn = f32(u32(at.x) % 2u);
        while x < 40000.0 * turn { x += 1.0; }
        while x < 40000.0 { x += 1.0; }
        x /= 40000.0;",
    );
    let mut renderer = rig::renderer();
    renderer.set_scene(&rig::scene(square(2.0), look)).unwrap();
    match renderer.picture(&rig::frame(), [4, 4], PictureFormat::Exr) {
        Ok(picture) => picture.pixels().iter().for_each(|pixel| rig::assert_near(pixel[0], 1.0, 0.001)),
        Err(error) => assert!(matches!(error, RenderError::LoopLimit { .. }), "{error}"),
    }
}

fn render_names_an_endless_shader_and_warns_of_clipped_fields() {
    let shader = |fields: &str, statements: &str| {
        format!(
            "struct Material {{ {fields} }}\n@group(2) @binding(0) var<uniform> material: Material;
            @fragment fn main() -> @location(0) vec4f {{ {statements} return vec4f(material.a); }}"
        )
    };
    let sandbox = Sandbox::new(&[
        ("endless.wesl", shader("a: f32", "while material.a < 1.0 {}")),
        ("big.wesl", shader("@size(512) a: f32, late: f32", "")),
    ]);
    let run = sandbox.run(&["render", "endless.wesl", "-o", "out.png"]).exits(1);
    assert!(run.stderr.contains("`endless.wesl` does not end within the limit of 65000"), "{}", run.stderr);
    assert!(!sandbox.path("out.png").exists());

    let run = sandbox.run(&["render", "big.wesl", "-o", "out.png", "--size=8x8"]).exits(0);
    assert!(run.stderr.contains("warning[dropped-input]") && run.stderr.contains("`late`"), "{}", run.stderr);
}
