use usdlook_shader::{Bounds, ParamValue, Presentation, ShaderLibrary, TextureKind, builtin_shaders};

use crate::{BINDING, FRAGMENT, found, load, material, offsets};

#[test]
fn layout_follows_aliases_alignment_and_size() {
    let shader = load(&format!(
        "alias Colour = vec3f; const WIDE = 32;
         struct Material {{ a: f32, b: Colour, c: u32, @size(WIDE) d: vec2f, @align(64) e: i32 }}
         @group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> anything: Material; {FRAGMENT}"
    ));
    assert_eq!(offsets(&shader), [("a", 0), ("b", 16), ("c", 28), ("d", 32), ("e", 64)]);
    assert_eq!(shader.schema.as_ref().unwrap().size, 128);
}

#[test]
fn annotations_reach_their_fields() {
    let shader = load(&format!(
        r#"//! Prose about `//!@ui` is no annotation.
        /* //!@ui nor this */
        //!@interface dust.v2
        //!@capability wet
        //!@ui scale 1 8 "Clump scale (/m)" // why
        //!@default scale 2
        //!@default scale 2.0
        //!@ui steps int -2 9
        //!@default steps -1
        //!@engine sun_dir
        //!@texture bumps normal "Bumps"
        struct Material {{ scale: f32, steps: i32, sun_dir: vec3f }}
        @group(2) @binding(7) var bumps: texture_2d<f32>;
        {BINDING} {FRAGMENT}"#
    ));
    assert_eq!(found(&shader), [""; 0]);
    let schema = shader.schema.as_ref().unwrap();
    let [scale, steps, sun] = &schema.fields[..] else { panic!() };
    assert_eq!((scale.range, scale.default), (Some(Bounds { min: 1.0, max: 8.0 }), Some(ParamValue::F32(2.0))));
    assert_eq!(scale.label.as_deref(), Some("Clump scale (/m)"));
    assert_eq!((steps.presentation, steps.default), (Presentation::Integer, Some(ParamValue::I32(-1))));
    assert!(sun.engine && sun.range.is_none());
    assert_eq!((schema.textures[0].binding, schema.textures[0].kind), (7, TextureKind::Normal));
    assert_eq!(
        (schema.interface.as_ref().unwrap().0.as_str(), &schema.capabilities[..]),
        ("dust.v2", &["wet".into()][..])
    );
}

#[test]
fn each_bad_annotation_is_one_problem_on_its_line() {
    for line in [
        "//!@defualt a 1",
        "//!@",
        "//!@ui b 0 1",
        "//!@ui a 2 1",
        "//!@ui a 0",
        "//!@ui a color",
        "//!@ui a int 0 1",
        "//!@ui n 0 1",
        "//!@ui n int 0 1.5",
        "//!@ui a 0 1 \"open",
        "//!@default a 2",
        "//!@default a nan",
        "//!@default n -1",
        "//!@engine a b",
        "//!@texture a color",
    ] {
        let shader = material(&format!("//!@default a 1\n//!@default n 1\n{line}"), "a: f32, n: u32");
        assert_eq!(found(&shader), ["bad-annotation test.wesl:3"], "{line}");
    }
    for line in ["//!@default v 1,2", "//!@default v 1e39 0 0", "//!@defualt v 1 1 1"] {
        assert_eq!(found(&material(line, "v: vec3f")), ["bad-annotation test.wesl:1"], "{line}");
    }
}

#[test]
fn an_unsupported_field_takes_the_schema_away() {
    for ty in ["mat4x4f", "array<f32, 4>", "bool", "vec2u"] {
        let shader = material("//!@default a 1", &format!("a: f32,\nb: {ty}"));
        assert_eq!(found(&shader), ["unsupported-field test.wesl:3"], "{ty}");
        assert!(shader.schema.is_none());
    }
}

#[test]
fn the_block_must_be_at_its_binding() {
    let misplaced = "struct Material { a: f32 }\n@group(1) @binding(3) var<uniform> m: Material;";
    assert_eq!(found(&load(misplaced)), ["unsupported-field test.wesl:2"]);
    let module = "//!@default a 1\nstruct Material { a: f32 }";
    assert_eq!(found(&load(&format!("{module} {FRAGMENT}"))), ["unsupported-field test.wesl:2"]);
    assert_eq!(found(&load(module)), [""; 0]);
    let misnamed = format!("{module}\n{BINDING} {FRAGMENT}").replace("Material", "Params");
    assert_eq!(found(&load(&misnamed)), ["unsupported-field test.wesl:2"]);
    assert!(load(FRAGMENT).schema.as_ref().unwrap().fields.is_empty());
}

#[test]
fn schema_rules_point_at_the_field() {
    assert_eq!(found(&material("", "a: f32")), ["missing-default test.wesl:2"]);
    assert_eq!(found(&material("//!@engine derived_map_on", "derived_map_on: u32")), ["engine-field test.wesl:2"]);
    assert_eq!(found(&material("//!@engine site_id\n//!@default time 0 0", "site_id: u32, time: vec2f")), [""; 0]);

    let shader = material("//!@engine a\n//!@engine b\n//!@engine c", "@size(508) a: f32, b: f32,\nc: f32");
    assert_eq!(found(&shader), ["block-overflow test.wesl:5"]);
    assert!(shader.blocker().is_none());

    let textures = |count| {
        (1..=count).map(|n| format!("@group(2) @binding({n}) var t{n}: texture_2d<f32>;\n")).collect::<String>()
    };
    assert_eq!(found(&load(&textures(13))), [""; 0]);
    assert_eq!(found(&load(&textures(14))), ["texture-budget test.wesl:14"]);
}

#[test]
fn errors_in_unused_code_are_found_at_their_line_and_leave_the_schema() {
    for statement in ["let x = material.a * 1u;", "let x = missing;", "let x: Missing = 1;", "let x = material.b;"] {
        let shader = load(&format!(
            "//!@default a 1\nstruct Material {{ a: f32 }} {BINDING}\nfn unused() {{\n@if(OFF) {statement}\n{statement}\n}}"
        ));
        assert_eq!(found(&shader), ["shader-error test.wesl:5"], "{statement}");
        assert_eq!(offsets(&shader), [("a", 0)]);
    }
}

#[test]
fn a_default_is_held_to_its_own_range() {
    assert_eq!(found(&material("//!@default a 1.5\n//!@ui a 0 1", "a: f32")), ["out-of-range test.wesl:1"]);
    assert_eq!(found(&material("//!@ui n int 0 3\n//!@default n -1", "n: i32")), ["out-of-range test.wesl:2"]);
    assert_eq!(found(&material("//!@ui a 0 0.1\n//!@default a 0.1\n//!@default b 9", "a: f32, b: f32")), [""; 0]);
}

#[test]
fn the_errors_of_naga_read_like_ours() {
    for (body, line, message) in [
        ("let x = 1;", 2, "the function can end without returning a `f32`"),
        ("return vec2f();", 3, "the function must return `f32`, and this is of another type"),
        ("if 1f { } return 1f;", 3, "the `if` condition is not a boolean scalar"),
    ] {
        let shader = load(&format!("\nfn f() -> f32 {{\n{body}\n}}"));
        assert_eq!(shader.problems[0].diagnostic.message, message);
        assert_eq!(found(&shader), [format!("shader-error test.wesl:{line}")]);
    }
}

#[test]
fn what_wesl_miscompiles_is_mended_or_named() {
    let shader = load("const_assert 0x1p-3 == 0.125; const_assert 0x1.8p1f == 3f; const_assert - -2 == 2;");
    assert_eq!(found(&shader), [""; 0]);
    assert_eq!(found(&load("const_assert 0x1p-3 == 0.0;")), ["shader-error test.wesl:1"]);
    assert!(load("@if(A) { const a = 1; }").problems[0].diagnostic.message.contains("conditional block"));
}

#[test]
fn the_built_in_shaders_are_clean() {
    let library = ShaderLibrary::default();
    for name in builtin_shaders() {
        let shader = library.load(format!("usdlook://{name}"));
        assert_eq!(found(&shader), [""; 0]);
        assert!(shader.program.is_some() && shader.dependencies.is_empty());
    }
}

#[test]
fn the_terrain_stages_declare_one_block() {
    let library = ShaderLibrary::default();
    let [fragment, vertex] = ["layered", "geomorph"].map(|name| library.load(format!("usdlook://terrain_{name}.wesl")));
    let [fragment, vertex] = [&fragment, &vertex].map(|shader| shader.schema.as_ref().unwrap());
    assert!(vertex.block.is_some() && fragment.first_difference(vertex).is_none());
    assert!(fragment.fields.iter().map(|field| field.default).eq(vertex.fields.iter().map(|field| field.default)));
}

#[test]
fn blocks_differ_first_where_name_type_or_length_does() {
    let fragment = material("", "a: f32, b: f32");
    let index = |fields| {
        let vertex = material("", fields);
        fragment.schema.as_ref().unwrap().first_difference(vertex.schema.as_ref().unwrap()).map(|at| at.index)
    };
    assert_eq!(
        ["b: f32, a: f32", "a: f32, b: u32", "a: f32", "a: f32, b: f32"].map(index),
        [Some(0), Some(1), Some(1), None]
    );
}
