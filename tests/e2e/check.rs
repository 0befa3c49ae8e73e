//! `check` as a gate: folders, settings, baselines, variants and output formats.

use crate::sandbox::Sandbox;
use crate::scenes::{asset, found, material, mesh, misspelt};

#[test]
fn a_fragment_is_judged_in_the_stage_that_uses_it() {
    let shot = format!("#usda 1.0\n(subLayers = [@./geo.usda@])\ndef \"A\" {{\n{}}}\n", material("M", ""));
    let sandbox = Sandbox::new(&[("geo.usda", asset(&mesh("/A/M"))), ("shot.usda", shot)]);
    assert_eq!(found(&sandbox, &["geo.usda"]), ["error dangling-binding geo.usda:5"]);
    assert_eq!(found(&sandbox, &[]), [""; 0]);
    sandbox.write(
        "other.usda",
        "#usda 1.0\ndef \"B\" (references = @./geo.usda@) {\n}\ndef \"C\" (references = @./geo.usda@) {\n}\n",
    );
    assert_eq!(found(&sandbox, &[]), ["error dangling-binding geo.usda:5"]);
}

#[test]
fn folders_honour_gitignore_excludes_and_levels() {
    let config = "exclude = [\"old\"]\n[rules]\nunknown-input = \"warning\"\n[[overrides]]\npaths = [\"wip/\"]\nrules = { unknown-input = \"off\" }\n";
    let sandbox = Sandbox::new(&[("usdlook.toml", config), (".gitignore", "build/\n")]);
    ["a.usda", "old/a.usda", "build/a.usda", "wip/a.usda"].iter().for_each(|name| sandbox.write(name, misspelt()));
    assert_eq!(found(&sandbox, &[]), ["warning unknown-input a.usda:8"]);
    assert_eq!(found(&sandbox, &["old/a.usda"]), ["warning unknown-input old/a.usda:8"]);
    assert_eq!(found(&sandbox, &["--ignore", "unknown-input"]), [""; 0]);
    sandbox.run(&["check"]).exits(0);
    sandbox.run(&["check", "--strict"]).exits(1);
}

#[test]
fn mistakes_in_settings_and_flags_get_suggestions() {
    let sandbox = Sandbox::new(&[("a.usda", misspelt())]);
    assert!(
        sandbox.run(&["check", "--select=unknown-inptu"]).exits(2).stderr.contains("did you mean `unknown-input`?")
    );
    assert!(sandbox.run(&["check", "--variant=/A{look=red}"]).exits(2).stderr.contains("no variant set `look`"));
    sandbox.write("usdlook.toml", "\nexlude = []\n");
    assert_eq!(
        sandbox.run(&["check"]).exits(2).stderr,
        "error: usdlook.toml: line 2: unknown field `exlude`; did you mean `exclude`?\n"
    );
    Sandbox::new(&[("notes.txt", "")]).run(&["check"]).exits(2);
}

#[test]
fn a_comment_silences_one_rule_on_its_line() {
    let with = |line: &str| found(&Sandbox::new(&[("a.usda", asset(&material("M", line)))]), &[]).len();
    assert_eq!(with("float inputs:x = 1 # usdlook: ignore[out-of-range, unknown-input]"), 0);
    assert_eq!(with("# usdlook: ignore[unknown-input]\nfloat inputs:x = 1"), 0);
    assert_eq!(with("float inputs:x = 1 # usdlook: ignore[out-of-range]"), 1);
    assert_eq!(with("string inputs:x = \"# usdlook: ignore[unknown-input]\""), 1);
}

#[test]
fn a_baseline_survives_moved_lines_and_lets_new_findings_through() {
    let sandbox = Sandbox::new(&[("a.usda", misspelt())]);
    sandbox.run(&["check", "--baseline=known.json", "--update-baseline"]).exits(0);
    sandbox.write(
        "a.usda",
        asset(&(material("New", "float inputs:roughnes = 0.5") + material("M", "float inputs:roughnes = 1").as_str())),
    );
    assert_eq!(found(&sandbox, &["--baseline=known.json"]), ["error unknown-input a.usda:8"]);
    sandbox.run(&["check", "--baseline=a.usda", "--update-baseline"]).exits(2);
}

#[test]
fn a_baseline_of_the_first_format_is_read() {
    let baseline = r#"{"version":1,"findings":[{"file":"a.usda","rule":"unknown-input","at":"/A/M/S.inputs:roughnes","count":1}]}"#;
    Sandbox::new(&[("a.usda", misspelt().as_str()), ("known.json", baseline)])
        .run(&["check", "--baseline=known.json"])
        .exits(0);
}

#[test]
fn nested_choices_are_checked_and_named() {
    let set = |name: &str, first: &str, second: &str| {
        format!(
            "variantSet \"{name}\" = {{\n\"one\" {{\n{first}}}\n\"two\" (variantSets = \"inner\") {{\n{second}}}\n}}\n"
        )
    };
    let body = material("M", "") + set("outer", &mesh("/A/M"), &set("inner", &mesh("/A/M"), &mesh("/A/Gone"))).as_str();
    let layer = format!(
        "#usda 1.0\ndef \"A\" (\nvariantSets = \"outer\"\nvariants = {{ string outer = \"one\" }}\n) {{\n{body}}}\n"
    );
    let sandbox = Sandbox::new(&[("a.usda", layer)]);
    let report = sandbox.run(&["check", "--format=json"]).exits(1).json();
    assert_eq!(report["diagnostics"][0]["variants"], serde_json::json!(["/A{outer=two}", "/A{inner=two}"]));
    sandbox.run(&["check", "--variants=selected"]).exits(0);
    sandbox.run(&["check", "--variants=selected", "--variant=/A{outer=two}", "--variant=/A{inner=two}"]).exits(1);
    sandbox.write("usdlook.toml", "variants = ['/A{outer=tow}', '/Elsewhere{look=red}']");
    for command in [["check", "--variants=selected"], ["dump", "a.usda"]] {
        assert_eq!(
            sandbox.run(&command).exits(0).stderr,
            "warning: the settings select `/A{outer=tow}`, but `outer` has no choice `tow`; it has `one`, `two`\n"
        );
    }
}

#[test]
fn dependents_of_a_changed_shader_are_checked() {
    let shader = "//!@default wear 0\nstruct Material { wear: f32 }\n@group(2) @binding(0) var<uniform> m: Material;\n\
                  @fragment fn main() -> @location(0) vec4f { return vec4f(m.wear); }\n";
    let node = "def Shader \"S\" {\nuniform token info:implementationSource = \"sourceAsset\"\n\
                uniform asset info:wesl:sourceAsset = @studio://wear.wesl@\nfloat inputs:rust = 1\n}\n";
    let config = "[map]\nstudio = \"shaders\"\n".to_owned();
    let sandbox = Sandbox::new(&[
        ("usdlook.toml", config),
        ("shaders/wear.wesl", shader.into()),
        ("user.usda", asset(node)),
        ("other.usda", misspelt()),
    ]);
    assert_eq!(found(&sandbox, &["shaders/wear.wesl"]), [""; 0]);
    assert_eq!(found(&sandbox, &["--dependents", "shaders/wear.wesl"]), ["error unknown-input user.usda:7"]);
}

#[test]
fn diff_shows_what_fix_writes() {
    let text =
        asset(&(material("M", "") + mesh("/A/M").replace(" (apiSchemas = [\"MaterialBindingAPI\"])", "").as_str()))
            .replace('\n', "\r\n");
    let sandbox = Sandbox::new(&[("a.usda", &text)]);
    assert!(
        sandbox.run(&["check", "--diff"]).exits(1).stdout.contains("prepend apiSchemas = [\"MaterialBindingAPI\"]\r\n")
    );
    assert_eq!(sandbox.read("a.usda"), text);
    sandbox.run(&["check", "--fix"]).exits(0);
    assert_eq!(sandbox.read("a.usda").matches('\n').count(), sandbox.read("a.usda").matches("\r\n").count());
}

#[test]
fn users_text_stays_text_in_every_format() {
    let node = "def Shader \"T\" {\nuniform token info:id = \"UsdUVTexture\"\ntoken inputs:wrapS = \"\\x1b[31m<b>&\\n::error::%0A\u{9b}\" # \u{1b}[2J\n}\n";
    let sandbox = Sandbox::new(&[("a,b c.usda", asset(node))]);
    let print = |format: &str| sandbox.run(&["check", "--format", format]).exits(1);
    for format in ["text", "concise", "json", "sarif", "github", "junit"] {
        let printed = print(format).stdout;
        assert!(!printed.contains(['\u{1b}', '\u{9b}']) && !printed.contains("\n::error::"), "{printed}");
    }
    assert!(
        print("github").stdout.starts_with("::error file=a%2Cb c.usda,line=6,")
            && print("github").stdout.contains("%250A")
    );
    assert!(print("junit").stdout.contains("&lt;b&gt;&amp;"));
    let location = &print("sarif").json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&location["artifactLocation"]["uri"], &location["region"]["startLine"]),
        (&"a%2Cb%20c.usda".into(), &6.into())
    );
}

#[test]
fn inspect_tells_where_a_value_comes_from_and_what_it_beat() {
    let over = "#usda 1.0\ndef \"B\" (references = @./a.usda@) {\nover \"M\" {\nover \"S\" {\nfloat inputs:roughness = 0.9\n}\n}\n}\n";
    let sandbox = Sandbox::new(&[
        ("a.usda", asset(&(material("M", "float inputs:roughness = 0.2") + mesh("/A/M").as_str()))),
        ("b.usda", over.into()),
    ]);
    insta::assert_snapshot!(sandbox.run(&["inspect", "b.usda", "/B/Geo"]).exits(0).stdout);
    assert!(sandbox.run(&["inspect", "b.usda", "/B/Goe"]).exits(2).stderr.contains("did you mean `/B/Geo`?"));
}

#[test]
fn a_merge_is_as_strict_as_its_shards_and_needs_them_all() {
    let warning = asset(&material("M", "float inputs:roughness = 2"));
    let sandbox = Sandbox::new(&[("a.usda", warning.as_str()), ("usdlook.toml", "[check]\nstrict = true\n")]);
    for shard in 1..=2 {
        sandbox.write(
            &format!("{shard}.json"),
            sandbox.run(&["check", "--format=json", &format!("--shard={shard}/2")]).stdout,
        );
    }
    sandbox.run(&["merge", "1.json", "2.json"]).exits(1);
    assert!(sandbox.run(&["merge", "1.json"]).exits(2).stderr.contains("shard 2/2 is missing"));
    assert!(sandbox.run(&["merge", "1.json", "2.json", "1.json"]).exits(2).stderr.contains("given twice"));
}

#[test]
fn each_project_in_a_folder_keeps_its_own_strictness_and_baseline() {
    let sandbox = Sandbox::new(&[("a/x.usda", misspelt()), ("b/x.usda", misspelt())]);
    sandbox.write("loose.usda", asset(&material("M", "float inputs:roughness = 2")));
    for project in ["a", "b"] {
        sandbox.write(&format!("{project}/usdlook.toml"), "[check]\nstrict = true\nbaseline = \"known.json\"\n");
    }
    sandbox.run(&["check", "--update-baseline"]).exits(0);
    assert_eq!(found(&sandbox, &[]), ["warning out-of-range loose.usda:8"]);
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn updating_a_baseline_for_one_file_keeps_the_others() {
    let sandbox = Sandbox::new(&[("a.usda", misspelt()), ("b.usda", misspelt())]);
    sandbox.run(&["check", "--baseline=known.json", "--update-baseline"]).exits(0);
    sandbox.write("a.usda", asset(""));
    sandbox.run(&["check", "a.usda", "--baseline=known.json", "--update-baseline"]).exits(0);
    sandbox.write("a.usda", misspelt());
    assert_eq!(found(&sandbox, &["--baseline=known.json"]), ["error unknown-input a.usda:8"]);
}

#[test]
fn dependents_are_found_across_projects_and_for_deleted_files() {
    let sandbox = Sandbox::new(&[
        ("lib/usdlook.toml", String::new()),
        ("lib/m.usda", asset("")),
        ("shot.usda", format!("#usda 1.0\n(subLayers = [@./lib/m.usda@])\n{}", mesh("/A/M"))),
        ("s.wesl", "import package::gone::f;\n@fragment fn main() -> @location(0) vec4f { return f(); }\n".into()),
    ]);
    assert_eq!(found(&sandbox, &["--dependents", "lib/m.usda"]), ["error dangling-binding shot.usda:4"]);
    assert!(found(&sandbox, &["--dependents", "gone.wesl"])[0].starts_with("error shader-error s.wesl"));
}

#[test]
fn no_fix_touches_an_excluded_file_or_half_of_a_retyping() {
    let vendor = asset(&material("M", "float3 inputs:diffuseColor = (1, 1, 1)"));
    let shot = "#usda 1.0\ndef \"A\" (references = @./vendor/a.usda@) {\nover \"M\" {\nover \"S\" {\nfloat3 inputs:diffuseColor = (0, 0, 0)\n}\n}\n}\n";
    let sandbox =
        Sandbox::new(&[("usdlook.toml", "exclude = [\"vendor/\"]"), ("vendor/a.usda", &vendor), ("shot.usda", shot)]);
    assert_eq!(sandbox.run(&["check", "--diff", "--strict"]).exits(1).stdout, "");
    assert_eq!(sandbox.run(&["check", "--diff", "shot.usda", "vendor/a.usda"]).stdout.matches("+color3f").count(), 2);
}

#[cfg(unix)]
#[test]
fn a_link_and_its_target_are_fixed_once() {
    let sandbox = Sandbox::new(&[("a.usda", asset(&material("M", "float3 inputs:diffuseColor = (1, 1, 1)")))]);
    std::os::unix::fs::symlink("a.usda", sandbox.path("latest.usda")).unwrap();
    sandbox.run(&["check", "--fix"]).exits(0);
    assert!(sandbox.read("a.usda").contains("color3f") && sandbox.path("latest.usda").is_symlink());
}
