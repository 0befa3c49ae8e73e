use proptest::prelude::*;
use usdlook_shader::{ShaderLibrary, ShaderOptions};

use crate::{load, load_files};

#[test]
fn text_past_a_limit_is_refused() {
    for text in [
        format!("const a = {}1;", "(".repeat(100_000)),
        format!("const a = 1{};", "+1".repeat(100_000)),
        format!("const a = {}1;", "!".repeat(100_000)),
        format!("const a = array({});", "b<c,".repeat(100)),
        format!("const a = {}1;", "b<&&-1,*".repeat(100)),
        format!("const a = {}1;", "b<c && -".repeat(100)),
        format!("const a = {}1;", "b\u{301}\u{200e}<c,".repeat(100)),
        format!("fn f() {{ if true {{}} {} }}", "else if true {}".repeat(10_000)),
        (0..10_000).map(|n| format!("const a{n} = a{};", n + 1)).collect(),
        " ".repeat(2 << 20),
    ] {
        let message = &load(&text).problems[0].diagnostic.message;
        assert!(message.contains("limit"), "{message}");
    }
}

#[test]
fn text_just_inside_the_limits_does_not_overflow_the_stack() {
    for text in [
        format!("const a = {}1{};", "(".repeat(60), ")".repeat(60)),
        format!("fn f(x: f32) -> f32 {{ return x{}; }}", "+x".repeat(1000)),
        format!("fn f(x: f32) -> bool {{ return {}true; }}", "x<1 && !(x<2) && (x<3) && ".repeat(40)),
        format!("fn f(x: bool) {{ if x {{}} {} }}", "else if x {}".repeat(1000)),
        (0..8000).map(|n| format!("const a{n} = a{};", n + 1)).chain(["const a8000 = 1;".into()]).collect(),
    ] {
        assert!(load(&text).stages.is_some());
    }
}

#[test]
fn a_ring_of_re_exports_is_an_error() {
    let files = [
        ("a.wesl", "const a = package::b::x;"),
        ("b.wesl", "@publish import package::c::x;"),
        ("c.wesl", "@publish import package::b::x;"),
    ];
    assert!(load_files(ShaderOptions::default(), &files).problems[0].diagnostic.message.contains("ring"));
}

#[test]
fn a_stray_character_is_an_error() {
    for stray in ["$", "\\", "?", "\u{10}", "²", "”"] {
        let shader = load(&format!("// {stray}\nconst a = {}1;", format!("b{stray}<c,").repeat(100)));
        assert_eq!(shader.problems[0].diagnostic.message, format!("unexpected `{stray}`"));
    }
}

#[test]
fn a_file_that_is_not_text_is_named_as_such() {
    let folder = tempfile::tempdir().unwrap();
    for (bytes, cause) in [
        (&b"\xff\xfef\0n\0"[..], "UTF-8"),
        (b"f\0n\0", "UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
    ] {
        let path = folder.path().join("a.wesl");
        std::fs::write(&path, bytes).unwrap();
        let shader = ShaderLibrary::default().load(path);
        assert!(shader.problems[0].diagnostic.message.contains(cause), "{:?}", shader.problems);
    }
}

const SEED: &str = r#"//!@ui a 0 1 "A" // c
//!@default a 0x1p-3
//!@default b 1,2,3
//!@ui n int 0 4
//!@texture t data "T"
#import bevy_pbr::{mesh_view_bindings::globals, mesh_types}
struct Material { a: f32, @if(X) b: vec3<f32>, @align(16) n: u32 }
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> m: Material;
@group(2) @binding(1) var t: texture_2d<f32>;
#ifndef Y
@fragment fn f() -> @location(0) vec4f { /* é */ return vec4(- -m.a * 0x1.8p1 * globals.time); }
#endif
"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_gives_problems_that_lie_inside_their_file(
        edits in prop::collection::vec(
            (0..SEED.len(), 0..6usize, r#"(//!@|#\{|#if |#else|#import |0x|[-<>(){}:;,.@"\n\r 0-9a-z]|\PC){0,3}"#),
            1..5,
        )
    ) {
        let mut text = SEED.to_owned();
        for (at, length, new) in edits {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), &new);
        }
        let shader = ShaderLibrary::default().load_text("/nowhere/a.wgsl", &text);
        prop_assert!(shader.program.is_some() || shader.blocker().is_some());
        prop_assert!(shader.schema.is_some() || shader.blocker().is_some());
        for problem in &shader.problems {
            let location = &problem.diagnostic.location;
            prop_assert!(!problem.diagnostic.message.contains("compiler failed"));
            prop_assert!(location.span.is_none_or(|span| location.file.text().get(span.range()).is_some()));
        }
    }
}
