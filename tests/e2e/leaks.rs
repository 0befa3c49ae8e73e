//! A stranger's files can neither have a private file quoted, nor give the CI runner a command.
#![cfg(unix)]

use crate::repository::{link, shaded};
use crate::sandbox::{Run, Sandbox};
use crate::scenes::{asset, found, material, mesh, misspelt};

const FORMATS: [&str; 6] = ["text", "concise", "json", "sarif", "github", "junit"];
const FRAGMENT: &str = "@fragment fn f() -> @location(0) vec4f { return vec4f(); }";

const PRIVATE_FILES: [&[u8]; 13] = [
    b"const key = 0xhunter2;\n",
    b"struct Key { char hunter2; };\n",
    b"root = hunter2\n",
    b"TOKEN=hunter2\n",
    b"hunter2\n",
    b"#hunter2\n[hunter2]\nkey = 1\n",
    b"hunter2 = \"x\"\n",
    b"\"hunter2\"",
    b"{\"version\": \"hunter2\"}",
    b"const key = \"hunter2\";\n",
    b"def hunter2(\"x\"):\n",
    b"/* hunter2",
    b"hunter2 {a caf\xe9\n",
];

#[track_caller]
fn assert_quiet(run: Run) {
    assert_ne!(run.code, 0, "{}", run.stdout);
    assert!(!run.stdout.contains("hunter") && !run.stderr.contains("hunter"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn no_layer_or_shader_leads_to_a_quote_of_a_foreign_file() {
    let sandbox = Sandbox::new(&[
        ("repo/source.usda", asset(&(shaded("../private", "") + mesh("/A/M").as_str())).as_str()),
        ("repo/vertex.usda", &asset(&shaded("./fine.wesl", "uniform asset info:wesl:vertexAsset = @../private@"))),
        ("repo/arcs.usda", "#usda 1.0\n(subLayers = [@./l.usda@])\ndef \"A\" (references = @./l.usd@) {\n}\n"),
        ("repo/fine.wesl", FRAGMENT),
        ("repo/import.wesl", "import package::l::huntr2;\nconst a = huntr2;"),
        ("repo/quoted.wgsl", "#import \"../private\"::x\nconst a = x;"),
        ("repo/package/s.wesl", "const a = package::b::c;"),
    ]);
    for name in ["l.usda", "l.usd", "l.usdc", "l.usdz", "l.wesl", "l.wgsl", ".gitignore", ".ignore"] {
        link(&sandbox, &format!("repo/{name}"), "../private");
    }
    link(&sandbox, "repo/package/wesl.toml", "../../private");
    for content in PRIVATE_FILES {
        sandbox.write("private", content);
        for format in FORMATS {
            assert_quiet(sandbox.run(&["check", "repo", "--format", format]));
        }
        for command in
            ["dump repo/arcs.usda", "inspect repo/l.usda", "reflect repo/l.wgsl", "set repo/source.usda /A/Geo a=1"]
        {
            assert_quiet(sandbox.run(&Vec::from_iter(command.split(' '))));
        }
        sandbox.run(&["check", "repo", "--baseline=known.json", "--update-baseline"]).exits(0);
        assert!(!sandbox.read("known.json").contains("hunter"));
    }
}

#[test]
fn nor_do_settings_baselines_and_reports() {
    let sandbox = Sandbox::new(&[("linked/a.usda", asset("")), ("named/a.usda", asset(""))]);
    sandbox.write("named/usdlook.toml", "[check]\nbaseline = '../private'");
    link(&sandbox, "linked/usdlook.toml", "../private");
    for content in PRIVATE_FILES {
        sandbox.write("private", content);
        for command in ["check linked", "check named", "check named --update-baseline", "merge private"] {
            assert_quiet(sandbox.run(&Vec::from_iter(command.split(' '))));
        }
    }
    sandbox.write("private", "exclude = []\nmapp = 1");
    assert!(sandbox.run(&["check", "linked"]).stderr.contains("did you mean `map`?"));
}

#[test]
fn a_broken_layer_or_shader_is_still_quoted() {
    let sandbox = Sandbox::new(&[
        ("headless.usda", misspelt().replace("#usda 1.0\n", "")),
        ("module.wesl", "// Helpers\nfn f() -> f32 { return 1 +; }".into()),
        ("typo.wesl", format!("imprt a::b;\n{FRAGMENT}")),
    ]);
    let expected = [
        "syntax-error headless.usda:1",
        "unknown-input headless.usda:7",
        "shader-error module.wesl:2",
        "shader-error typo.wesl:1",
    ];
    assert_eq!(found(&sandbox, &[]), expected.map(|finding| format!("error {finding}")));
}

#[track_caller]
fn assert_no_command(run: Run) {
    let printed = run.stdout + run.stderr.as_str();
    assert!(printed.contains("evil"), "{printed}");
    for line in printed.split(['\n', '\r']) {
        let is_ours = ["::error file=", "::warning file="].iter().any(|own| line.starts_with(own));
        assert!(is_ours || !line.trim_start().starts_with("::"), "{line}");
        assert!(!line.contains("##[") && !line.contains("##vso["), "{line}");
    }
}

#[test]
fn no_name_or_text_is_a_command_to_a_runner() {
    let inputs = "float3 inputs:diffuseColor = (1, 1, 1) # ##[evil] #\u{200d}#[evil]\n\
                  string inputs:note = '''\n::evil::\n##vso[evil]'''";
    let layer = asset(&material("M", inputs));
    for name in ["::evil::x.usda", " \u{a0}::evil::x.usda", "a##[evil]x.usda", "##vso[evil]x.usda", "a\n::evil::.usda"]
    {
        let sandbox = Sandbox::new(&[(name, layer.as_str()), ("empty.usda", "#usda 1.0")]);
        for format in FORMATS {
            assert_no_command(sandbox.run(&["check", "--format", format]));
        }
        for arguments in [
            &["check", "--diff"][..],
            &["check", &format!("--{name}")],
            &["inspect", name],
            &["dump", name],
            &["set", name, "/A/M", "roughness=0.5", "--dry-run"],
            &["diff", "empty.usda", name, "--format=markdown"],
        ] {
            assert_no_command(sandbox.run(arguments));
        }
        assert_eq!(sandbox.run(&["check", "--format=json"]).json()["diagnostics"][0]["file"], name);

        let patch = std::fs::File::create(sandbox.path("fix.patch")).unwrap();
        sandbox.command(&["check", "--diff"]).stdout(patch).output().unwrap();
        assert!(sandbox.read("fix.patch").contains("\n ::evil::\n"));
    }
}

#[test]
fn a_foreign_archive_keeps_the_names_of_its_entries() {
    // The local header of one deflated entry with no content.
    let header = [&b"PK\x03\x04\x14\0\0\0\x08\0"[..], &[0; 16], b"\x0b\0\0\0hunter2.txt"].concat();
    let run = Sandbox::new(&[("l.usdz", header)]).run(&["check"]);
    assert!(run.stdout.contains("the first entry of a package must be a USD layer"), "{}", run.stdout);
    assert_quiet(run);
}
