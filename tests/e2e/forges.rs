//! Reports as GitHub and GitLab need them.

use serde_json::{Value, json};

use crate::repository::git;
use crate::sandbox::{Run, Sandbox};
use crate::scenes::misspelt;

fn check_in_assets(sandbox: &Sandbox, format: &str) -> Run {
    let mut command = sandbox.command(&["check", "--format", format]);
    Run::of(command.current_dir(sandbox.path("assets")).env_remove("GITHUB_WORKSPACE")).exits(1)
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::new(&[("assets/a.usda", misspelt().as_str()), ("assets/b.usdc", "damaged")]);
    git(&sandbox, "init -q");
    sandbox
}

#[test]
fn an_annotation_has_its_path_from_the_root_and_in_its_message() {
    let printed = check_in_assets(&repository(), "github").stdout;
    let start =
        "::error file=assets/a.usda,line=8,col=7,endLine=8,endColumn=22,title=unknown-input::assets/a.usda:8:7: ";
    assert!(printed.starts_with(start), "{printed}");
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let sandbox = repository();
    let run = || check_in_assets(&sandbox, "sarif").json()["runs"][0].take();
    let first = run();
    let region = json!({ "startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1 });
    assert_eq!(
        first["results"][1]["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "assets/b.usdc" }, "region": region })
    );
    for rule in first["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!((1..=1000).contains(&rule["fullDescription"]["text"].as_str().unwrap().len()), "{rule}");
    }

    let fingerprint = |run: &Value, index: usize| {
        run["results"][index]["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().to_owned()
    };
    assert_ne!(fingerprint(&first, 0), fingerprint(&first, 1));
    sandbox.write("assets/a.usda", misspelt().replace("def Material", "\n\ndef Material"));
    assert_eq!(fingerprint(&run(), 0), fingerprint(&first, 0));
}

/// A report with a finding of each of these levels, all at one place.
fn report(levels: impl Iterator<Item = &'static str>) -> Sandbox {
    let findings = levels.enumerate().map(|(number, level)| {
        json!({ "rule": "missing-asset", "severity": level, "message": format!("{number:05}"), "file": "a.usdc" })
    });
    let report = json!({ "version": 1, "diagnostics": findings.collect::<Value>(), "summary": {} });
    Sandbox::new(&[("report.json", report.to_string())])
}

#[test]
fn sarif_keeps_the_gravest_results_and_says_what_it_cut() {
    let sandbox = report(["info"].into_iter().chain(std::iter::repeat_n("warning", 25_001)).chain(["error"]));
    let printed = sandbox.run(&["merge", "report.json", "--format=sarif"]).exits(1);
    let run = printed.json()["runs"][0].take();
    let results = run["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[24_999]["level"]), (25_000, &json!("error")));
    let notification = run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].as_str().unwrap();
    assert!(notification.contains("leaves out 2 warnings, 1 note") && printed.stderr.contains(notification));
}

#[test]
fn junit_names_each_case_once() {
    let printed = report(["error"; 3].into_iter()).run(&["merge", "report.json", "--format=junit"]).exits(1).stdout;
    let names = printed.split("<testcase name=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    let first = "missing-asset at a.usdc";
    assert_eq!(names.collect::<Vec<_>>(), [first, &format!("{first} (2)"), &format!("{first} (3)")]);
}
