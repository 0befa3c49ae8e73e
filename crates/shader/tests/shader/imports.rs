use std::sync::Arc;

use usdlook_asset::ChangedFiles;
use usdlook_shader::{ShaderLibrary, ShaderOptions};

use crate::{BINDING, FRAGMENT, found, load, load_files, offsets};

const USES_BLOCK: &str = "@fragment fn main() -> @location(0) vec4f { return vec4f(material.a); }";

#[test]
fn an_imported_block_brings_its_annotations() {
    let module = format!("//!@default a 1\n//!@ui typo 0 1\nstruct Material {{ a: f32 }} {BINDING}");
    let root = format!("import package::lib::params::material;\n{USES_BLOCK}");
    let shader = load_files(ShaderOptions::default(), &[("my-shader.wesl", &root), ("lib/params.wesl", &module)]);
    assert_eq!(found(&shader), ["bad-annotation params.wesl:2"]);
    assert_eq!(offsets(&shader), [("a", 0)]);
    assert_eq!(shader.dependencies.len(), 2);
}

#[test]
fn wesl_toml_and_options_name_the_packages() {
    let options = ShaderOptions { packages: [("studio".into(), "studio".into())].into(), ..Default::default() };
    let files = [
        ("src/looks/a.wesl", "const_assert package::one::ONE + noise::two::TWO + studio::three::THREE == 6;"),
        ("wesl.toml", "edition = '2026_pre'\nroot = './src'\n[dependencies]\nnoise = { path = 'vendor/noise' }"),
        ("src/one.wesl", "const ONE = 1;"),
        ("vendor/noise/two.wgsl", "const TWO = 2;"),
        ("studio/three.wesl", "const THREE = 3;"),
    ];
    assert_eq!(found(&load_files(options, &files)), [""; 0]);
    let broken = load_files(ShaderOptions::default(), &[("a.wesl", FRAGMENT), ("wesl.toml", "\nroot = 3")]);
    assert_eq!(found(&broken), ["shader-error wesl.toml:2"]);
}

#[test]
fn a_package_that_we_lack_leaves_the_body_unchecked_and_our_own_is_an_error() {
    for (import, rule) in [
        ("lygia::noise::f", "unchecked-shader"),
        ("bevy_pbr::shadows::f", "unchecked-shader"),
        ("package::absent::f", "shader-error"),
        ("usdlook::lighting::f", "shader-error"),
    ] {
        let shader = load(&format!(
            "//!@default a 1\nimport {import};\nstruct Material {{ a: f32 }} {BINDING} fn g() {{ f(); }}"
        ));
        assert_eq!(found(&shader), [format!("{rule} test.wesl:2")], "{import}");
        assert_eq!(offsets(&shader), [("a", 0)]);
        assert!(shader.program.is_none() && shader.blocker().is_some());
    }
}

#[test]
fn missing_imports_are_reported_in_the_order_of_the_text() {
    let text = "import lygia::a::f;\nimport package::b::g;\nimport lygia::c::h;\nimport package::d::i;\n\
                fn one() { i(); } fn two() { h(); } fn three() { g(); } fn four() { f(); }";
    // The linker's own order changes from one load to the next.
    for _ in 0..10 {
        let expected = ["unchecked-shader test.wesl:1", "shader-error test.wesl:2", "shader-error test.wesl:4"];
        assert_eq!(found(&load(text)), expected);
    }
}

#[test]
fn an_error_in_a_module_is_reported_there() {
    for body in ["return 1u * 1f;", "return 1 +;"] {
        let files = [("a.wesl", "fn g() { _ = super::b::f(); }"), ("b.wesl", &format!("fn f() -> f32 {{\n{body}\n}}"))];
        assert_eq!(found(&load_files(ShaderOptions::default(), &files)), ["shader-error b.wesl:2"], "{body}");
    }
}

#[test]
fn features_shape_the_block_and_an_unset_one_is_noted() {
    let text = format!("//!@default a 1\n//!@default b 1\nstruct Material {{\n@if(WET) a: f32, b: f32 }} {BINDING}");
    let with = |on| {
        load_files(ShaderOptions { features: [("WET".into(), on)].into(), ..Default::default() }, &[("a.wesl", &text)])
    };
    assert_eq!(offsets(&with(true)), [("a", 0), ("b", 4)]);
    assert_eq!((offsets(&with(false)), found(&with(false))), (vec![("b", 0)], vec![]));
    assert_eq!(found(&load(&text)), ["unchecked-shader test.wesl:4"]);
    assert!(load(&text).blocker().is_none());
}

const BEVY_SHADER: &str = r#"//!@default a 1
#import bevy_pbr::{
    forward_io::VertexOutput, // a comment
    pbr_functions,
}
#import studio::lit::lit
#import "shaders/half.wgsl"::HALF
struct Material { a: f32 }
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> material: Material;
@fragment fn main(in: VertexOutput) -> @location(0) vec4f {
#ifdef ABSENT
    é not even WGSL
#else ifdef VERTEX_UVS_A
    return lit(in) * in.uv.x * HALF;
#else
    nor this
#endif
}
"#;

const BEVY_MODULE: &str = "#define_import_path studio::lit
#import bevy_pbr::{forward_io::VertexOutput, pbr_fragment, pbr_functions as pbr}
fn lit(in: VertexOutput) -> vec4f { return pbr::apply_pbr_lighting(pbr_fragment::pbr_input_from_vertex_output(in, true, false)); }";

#[test]
fn bevy_dialect_links_with_its_siblings_whatever_the_line_ends() {
    let load = |text: &str| {
        let files = [
            ("shaders/a.wgsl", text),
            ("shaders/any_name.wgsl", BEVY_MODULE),
            ("shaders/half.wgsl", "const HALF = 0.5;"),
        ];
        load_files(ShaderOptions::default(), &files)
    };
    for text in [BEVY_SHADER.to_owned(), format!("\u{feff}{}", BEVY_SHADER.replace('\n', "\r\n"))] {
        let shader = load(&text);
        assert_eq!(found(&shader), [""; 0]);
        assert!(shader.program.is_some());
    }
    assert_eq!(found(&load(&BEVY_SHADER.replace("uv.x", "uv.z"))), ["shader-error a.wgsl:14"]);
    assert_eq!(found(&load(&BEVY_SHADER.replace("#endif", ""))), ["shader-error a.wgsl:11"]);
    assert_eq!(found(&load(&BEVY_SHADER.replace("in.uv.x", "#{HOST}.0"))), ["unchecked-shader a.wgsl:14"]);
}

#[test]
fn the_library_caches_until_a_dependency_changes() {
    let folder = tempfile::tempdir().unwrap();
    let [root, module] = ["a.wesl", "b.wesl"].map(|name| folder.path().join(name));
    std::fs::write(&root, "const A = package::b::B;").unwrap();
    std::fs::write(&module, "const B = 1;").unwrap();
    let library = ShaderLibrary::default();
    let first = library.load(&root);
    std::fs::write(&module, "const B = 2;").unwrap();
    let after = |changed: &str| {
        let next = ShaderLibrary::default();
        next.keep_unaffected(&library, &ChangedFiles::from_iter([folder.path().join(changed)]));
        next.load(&root)
    };
    assert!(Arc::ptr_eq(&first, &after("other.wesl")));
    assert_ne!(first.fingerprint, after("b.wesl").fingerprint);
    assert_ne!(first.fingerprint, after("wesl.toml").fingerprint);
}

#[test]
fn the_library_follows_a_file_that_newly_declares_a_module() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, text).unwrap();
        file
    };
    let root = write("shaders/user.wgsl", "#import studio::tone::T\nconst_assert T == 1;");
    write("shaders/z/tone.wgsl", "#define_import_path studio::tone\nconst T = 1;");
    let library = ShaderLibrary::default();
    let first = library.load(&root);
    assert_eq!(found(&first), [""; 0]);
    let after = |changed: &std::path::Path| {
        let next = ShaderLibrary::default();
        next.keep_unaffected(&library, &ChangedFiles::from_iter([changed]));
        next.load(&root)
    };
    let declaring = "#define_import_path studio::tone\nconst T = 2;";
    assert!(Arc::ptr_eq(&first, &after(&write("elsewhere/new.wgsl", declaring))));
    let new = write("shaders/below/new.wgsl", declaring);
    for changed in [&new, new.parent().unwrap()] {
        assert_eq!(found(&after(changed)), ["shader-error user.wgsl:2"]);
    }
}

#[test]
fn a_package_gets_its_own_dependencies_and_never_the_importers() {
    let load = |mid_needs: &str| {
        let mid_manifest = format!("[dependencies]\n{mid_needs}");
        let files = [
            ("app/shaders/a.wesl", "const_assert mid::m::M == 1; const_assert base::b::B == 2;"),
            ("app/wesl.toml", "[dependencies]\nmid = { path = '../mid' }\nbase = { path = '../other' }"),
            ("mid/wesl.toml", &mid_manifest),
            ("mid/shaders/m.wesl", "import base::b::B;\nconst M = B;"),
            ("base/wesl.toml", "[dependencies]\nback = { path = '../mid' }"),
            ("base/shaders/b.wesl", "const B = 1;"),
            ("other/b.wesl", "const B = 2;"),
        ];
        load_files(ShaderOptions::default(), &files)
    };
    assert_eq!(found(&load("base = { path = '../base' }")), [""; 0]);
    assert!(load("").problems[0].diagnostic.message.contains("`base::b` is not available"));
    assert!(load("mid = { path = '../base' }").problems[0].diagnostic.message.contains("another name"));
}

#[test]
fn a_root_may_name_a_file() {
    let files = [
        ("src/a.wesl", "const_assert package::TOP + package::near::NEAR + lib::LIB + lib::more::MORE == 10;"),
        ("wesl.toml", "[package]\nroot = './src/main.wesl'\n[dependencies]\nlib = { path = 'lib' }"),
        ("src/main.wesl", "const TOP = 1;"),
        ("src/near.wesl", "const NEAR = 2;"),
        ("lib/wesl.toml", "root = 'top.wgsl'"),
        ("lib/top.wgsl", "const LIB = 3;"),
        ("lib/more.wesl", "const MORE = package::LIB + 1;"),
    ];
    assert_eq!(found(&load_files(ShaderOptions::default(), &files)), [""; 0]);
    let root_itself =
        [("src/main.wesl", "const TOP = 1; const_assert package::near::NEAR == package::TOP + 1;"), files[1], files[3]];
    assert_eq!(found(&load_files(ShaderOptions::default(), &root_itself)), [""; 0]);
}
