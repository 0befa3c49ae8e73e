//! The files that are generated from the code are up to date.

use crate::sandbox::{Sandbox, repository};

#[test]
fn the_rule_reference_is_current() {
    let printed = Sandbox::new::<&str>(&[]).run(&["rule", "--all"]).exits(0).stdout;
    let stored = std::fs::read_to_string(repository().join("docs/rules.md")).unwrap();
    assert!(printed == stored, "run `usdlook rule --all > docs/rules.md`");
}

#[test]
fn the_schemas_are_current() {
    let sandbox = Sandbox::new::<&str>(&[]);
    let help = sandbox.run(&["schema", "--help"]).exits(0).stdout;
    let names: Vec<&str> =
        help.lines().filter_map(|line| Some(line.trim().strip_prefix("- ")?.split_once(':')?.0)).collect();
    assert_eq!(names.len(), repository().join("schemas").read_dir().unwrap().count());
    for name in names {
        let stored = std::fs::read_to_string(repository().join(format!("schemas/{name}.json"))).unwrap();
        assert!(
            sandbox.run(&["schema", name]).exits(0).stdout == stored,
            "run `usdlook schema {name} > schemas/{name}.json`"
        );
    }
}

#[test]
fn what_only_the_renderer_reports_is_explained_too() {
    for name in ["broken-material", "dropped-input", "invalid-geometry", "not-drawn"] {
        assert!(Sandbox::new::<&str>(&[]).run(&["rule", name]).exits(0).stdout.starts_with(&format!("## {name}\n")));
    }
}
