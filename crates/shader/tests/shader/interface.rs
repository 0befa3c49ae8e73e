//! What a shader may read, bind and return, and the faults that the linker would settle in silence.

use usdlook_shader::{ProblemKind, ShaderLibrary, ShaderOptions, pairing_problem};

use crate::{FRAGMENT, found, load, load_files};

fn returning(declarations: &str, color: &str) -> String {
    format!("{declarations}\n@fragment fn main() -> @location(0) vec4f {{ return {color}; }}")
}

#[test]
fn what_the_renderer_cannot_supply_is_named_where_it_is_declared() {
    for (declaration, color) in [
        ("@group(2) @binding(1) var sky: texture_cube<f32>;", "vec4f(f32(textureDimensions(sky).x))"),
        ("@group(2) @binding(1) var<storage> table: array<vec4f>;", "table[0]"),
        ("@group(2) @binding(1) var<uniform> more: vec4f;", "more"),
        ("@group(3) @binding(0) var<uniform> other: vec4f;", "other"),
        ("@group(0) @binding(30) var<uniform> foreign: vec4f;", "foreign"),
        ("override gain: f32;", "vec4f(gain)"),
    ] {
        let used = load(&returning(declaration, color));
        assert_eq!(found(&used), ["undrawable-shader test.wesl:1"], "{declaration}");
        assert!(used.blocker().is_some());
        assert!(load(&returning(declaration, "vec4f()")).blocker().is_none(), "{declaration}");
    }
}

#[test]
fn half_floats_are_left_to_the_device() {
    let shader = load(&returning("enable f16; var<private> half: f16;", "vec4f(vec4h(half))"));
    assert_eq!(Vec::from_iter(shader.problems.iter().map(|problem| problem.kind)), [ProblemKind::NeedsHalfFloats]);
    assert!(shader.blocker().is_none());
}

#[test]
fn the_fragment_stage_returns_four_floats() {
    for (result, value) in
        [("@location(0) vec3f", "vec3f()"), ("@location(0) vec4u", "vec4u()"), ("@location(1) vec4f", "vec4f()")]
    {
        let shader = load(&format!("@fragment fn main() -> {result} {{ return {value}; }}"));
        assert_eq!(found(&shader), ["shader-error test.wesl:1"], "{result}");
    }
}

#[test]
fn the_fragment_stage_reads_only_what_the_vertex_stage_writes() {
    let reading =
        |input: &str| load(&format!("@fragment fn main({input}) -> @location(0) vec4f {{ return vec4f(); }}"));
    let vertex = load(
        "struct Out { @builtin(position) position: vec4f, @location(12) heat: f32 }
         @vertex fn main() -> Out { return Out(); }",
    );
    let heat = reading("@location(12) heat: f32");
    assert!(pairing_problem(&heat, Some(&vertex)).is_none());
    assert!(pairing_problem(&heat, None).unwrap().diagnostic.message.contains("does not write"));
    for unfit in ["@location(12) heat: vec2f", "@location(12) @interpolate(flat) heat: f32"] {
        assert!(pairing_problem(&reading(unfit), Some(&vertex)).is_some(), "{unfit}");
    }
}

#[test]
fn a_name_has_one_meaning() {
    let check = |text: &str| {
        let files = [("main.wesl", text), ("a.wesl", "const k = 1.0;"), ("b.wesl", "const k = 2.0;")];
        found(&load_files(ShaderOptions::default(), &files))
    };
    for clash in [
        "import package::a::k;\nimport package::b::k;",
        "import package::a::k;\nconst k = 3.0;",
        "const k = 1.0;\nconst k = 3.0;",
    ] {
        assert_eq!(check(&returning(clash, "vec4f(k)")), ["shader-error main.wesl:2"], "{clash}");
    }
    for fine in ["import package::a::k;\nimport package::b::k as l;", "@if(A) const k = 1.0;\n@if(!A) const k = 3.0;"] {
        assert_eq!(check(&returning(fine, "vec4f(k)")), [""; 0], "{fine}");
    }
    assert_eq!(check(&returning("import super::a::k;", "vec4f(k)")), [""; 0]);
    assert_eq!(check(&returning("import super::super::a::k;", "vec4f(k)")), ["shader-error main.wesl:1"]);
}

#[test]
fn a_slip_in_a_known_package_is_an_error_and_a_foreign_package_is_not() {
    let slip = load(&returning("import usdlok::view::globals;", "vec4f(globals.time)"));
    assert_eq!(found(&slip), ["shader-error test.wesl:1"]);
    assert!(format!("{:?}", slip.problems[0].diagnostic.help).contains("usdlook"));
    let foreign = load(&returning("import studio::view::globals;", "vec4f(globals.time)"));
    assert_eq!(found(&foreign), ["unchecked-shader test.wesl:1"]);
}

#[test]
fn code_that_a_flag_leaves_out_is_checked_once() {
    let library = ShaderLibrary::default();
    let errors = |helper: &str| {
        let shader = library.load_text("/nowhere/test.wesl", &format!("{helper}\n{FRAGMENT}"));
        assert!(shader.blocker().is_none());
        library.problems_under_flags(&shader).len()
    };
    assert_eq!(errors("@if(WET || OILY) fn gloss() -> f32 { return vec2f(); }"), 1);
    assert_eq!(errors("@if(WET || OILY) fn gloss() -> f32 { return 1.0; }"), 0);
}
