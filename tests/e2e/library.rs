//! The library's `check` is the command's.

use usdlook::{CheckOptions, Config, Project, Scope};

use crate::sandbox::{Run, Sandbox};
use crate::scenes::{asset, material, mesh};

/// Two projects, one inside the other, with a baseline, a strict part, selections, a fragment and a skipped folder.
fn repository() -> Sandbox {
    let looks = r#"def "V" (variantSets = "look") {
        variantSet "look" = {
            "a" {}
            "b" {
                rel material:binding = </A/Gone>
            }
        }
    }"#;
    let sandbox = Sandbox::new(&[
        ("usdlook.toml", "variants = ['/A/V{look=b}']\n[check]\nbaseline = 'known.json'\nvariants = 'selected'".into()),
        ("known.usda", asset(&material("M", "float inputs:roughnes = 1"))),
        ("inner/usdlook.toml", "exclude = ['old']\n[check]\nstrict = true\n[rules]\nunknown-input = 'off'".into()),
        ("inner/a.usda", asset(&material("M", "float inputs:roughnes = 1\nfloat inputs:metallic = 2"))),
        ("inner/old/a.usda", "broken".into()),
    ]);
    sandbox.run(&["check", "--update-baseline", "known.usda"]).exits(0);
    sandbox.write("looks.usda", asset(&format!("{looks}\n")));
    sandbox.write("part.usda", asset(&mesh("/A/Supplied")));
    sandbox.write("shot.usda", "#usda 1.0\ndef \"P\" (references = [@./part.usda@, @lib://b.usda@]) {}\n");
    sandbox.write("other.json", r#"{"version": 1, "findings": []}"#);
    #[cfg(unix)]
    std::os::unix::fs::symlink(crate::sandbox::repository().join("schemas"), sandbox.path("linked")).unwrap();
    sandbox
}

#[test]
fn the_library_reports_what_the_command_does() {
    let sandbox = repository();
    let full = |name: &str| sandbox.path(name).to_str().unwrap().to_owned();
    let (settings, other, inner) = (full("usdlook.toml"), full("other.json"), full("inner"));
    let map = format!("--map=lib={inner}");
    let discovered = || Config::discover(sandbox.path("")).unwrap();
    let options = |change: &dyn Fn(&mut CheckOptions)| {
        let mut options = CheckOptions::default();
        change(&mut options);
        options
    };
    let plain = CheckOptions::default;
    let cases: [(&str, &[&str], Config, CheckOptions); 9] = [
        ("", &[], discovered(), plain()),
        ("inner", &[], discovered(), plain()),
        ("", &["--config", &settings], Config::load(&settings).unwrap(), plain()),
        ("", &[&map], discovered().map_scheme("lib", &inner).clone(), plain()),
        ("", &["--variant=/A/V{look=a}"], discovered().select_variant("/A/V{look=a}").unwrap().clone(), plain()),
        ("part.usda", &["--dependents"], discovered(), options(&|options| options.scope = Scope::Dependents)),
        ("", &["--baseline", &other], discovered(), options(&|options| options.baseline = Some(other.clone().into()))),
        ("", &["--shard=1/2"], discovered(), options(&|options| options.shard = "1/2".parse().ok())),
        (
            "",
            &["--ignore=out-of-range"],
            discovered(),
            options(&|options| options.ignore = vec!["out-of-range".into()]),
        ),
    ];
    let mut reports = Vec::new();
    for (path, flags, config, options) in cases {
        let path = full(path);
        let mut command = sandbox.command(&[&["check", "--format=json", &path], flags].concat());
        let run = Run::of(command.current_dir(std::env::current_dir().unwrap()));
        let report = Project::new(config).check(&[&path], &options).unwrap();
        assert_eq!(serde_json::to_value(&report).unwrap(), run.json(), "{flags:?}");
        assert_eq!(i32::from(report.fails(false)), run.code, "{flags:?}");
        assert!(!reports.contains(&run.stdout), "{flags:?} makes no difference");
        reports.push(run.stdout);
    }
}

#[test]
fn a_selection_that_no_scene_has_fails_both() {
    let sandbox = repository();
    let run = sandbox.run(&["check", "--variant=/A/V{look=c}", "looks.usda"]).exits(2);
    let mut config = Config::discover(sandbox.path("")).unwrap();
    config.select_variant("/A/V{look=c}").unwrap();
    let error = Project::new(config).check(&[sandbox.path("looks.usda")], &CheckOptions::default()).unwrap_err();
    assert_eq!(run.stderr, format!("error: {error}\n"));
}
