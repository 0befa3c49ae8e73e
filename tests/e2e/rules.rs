//! Each rule against its fixtures. A `finds:` comment marks each line that must draw a finding.

use std::collections::BTreeSet;
use std::path::Path;

use crate::sandbox::{Run, Sandbox, repository};

fn copy(from: &Path, name: &str, sandbox: &Sandbox) -> Vec<String> {
    let mut files = Vec::new();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let name = format!("{name}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(copy(&entry.path(), &name, sandbox));
        } else {
            sandbox.write(&name, std::fs::read(entry.path()).unwrap());
            files.push(name);
        }
    }
    files
}

/// These are about folders and packages, not layers; `discovery.rs` and `profiles.rs` test them.
const WITHOUT_FIXTURES: [&str; 5] =
    ["unreadable-path", "unsearched-folder", "outside-project", "package-layout", "package-file-type"];

/// A copy of the fixtures, their files, and each rule that has some with the flag for its profile.
fn fixtures() -> (Sandbox, Vec<String>, Vec<(String, String)>) {
    let sandbox = Sandbox::new::<&str>(&[]);
    let files = copy(&repository().join("fixtures/rules"), "rules", &sandbox);
    let mut rules = Vec::new();
    for line in sandbox.run(&["rule"]).exits(0).stdout.lines() {
        let columns: Vec<&str> = line.split_whitespace().collect();
        if !WITHOUT_FIXTURES.contains(&columns[0]) {
            rules.push((columns[0].to_owned(), format!("--profile={}", columns[3])));
        }
    }
    (sandbox, files, rules)
}

fn findings(run: &Run) -> Vec<serde_json::Value> {
    run.json()["diagnostics"].as_array().unwrap().clone()
}

#[test]
fn each_fault_is_found_on_its_lines_and_no_near_miss_is() {
    let (sandbox, files, rules) = fixtures();
    for (rule, profile) in &rules {
        let mut marked = BTreeSet::new();
        let is_source = |file: &&String| {
            file.starts_with(&format!("rules/{rule}/"))
                && [".usda", ".wesl", ".mtlx"].iter().any(|end| file.ends_with(end))
        };
        for file in files.iter().filter(is_source) {
            let text = sandbox.read(file);
            let lines = text.lines().zip(1..).filter(|(line, _)| line.contains(&format!("finds: {rule}")));
            marked.extend(lines.map(|(_, number)| format!("{rule} {file}:{number}")));
        }
        let extension = if files.contains(&format!("rules/{rule}/fault.usda")) { "usda" } else { "mtlx" };
        let check = |name: &str| {
            let mut found = findings(&sandbox.run(&[
                "check",
                "--format=json",
                profile,
                &format!("rules/{rule}/{name}.{extension}"),
            ]));
            // A node that Quick Look lacks is one that we do not know either.
            found.retain(|found| (rule.as_str(), found["rule"].as_str()) != ("quick-look", Some("unchecked-shader")));
            found
        };
        let place = |found: &serde_json::Value| {
            format!("{} {}:{}", found["rule"].as_str().unwrap(), found["file"].as_str().unwrap(), found["line"])
        };
        assert!(!marked.is_empty(), "{rule} has no fault");
        assert_eq!(check("fault").iter().map(place).collect::<BTreeSet<_>>(), marked);
        assert_eq!(check("near_miss").iter().map(place).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn fixes_converge_and_keep_comments() {
    let (sandbox, files, rules) = fixtures();
    let layers: Vec<&String> = files.iter().filter(|file| file.ends_with(".usda")).collect();
    let comments = || layers.iter().map(|file| sandbox.read(file).matches('#').count()).collect::<Vec<_>>();
    let before = comments();
    for (rule, profile) in rules.iter().filter(|(rule, _)| sandbox.run(&["rule", rule]).stdout.contains("**Fix:**")) {
        let fix = || {
            sandbox
                .run(&[
                    "check",
                    "--fix",
                    "--unsafe-fixes",
                    "--format=json",
                    profile,
                    &format!("rules/{rule}/fault.usda"),
                ])
                .json()
        };
        let (first, second) = (fix(), fix());
        assert_ne!(first["summary"]["fixed"], 0, "{rule}");
        assert_eq!(second["summary"]["fixed"], 0, "{rule}");
        assert_eq!(first["diagnostics"], second["diagnostics"], "{rule}");
    }
    assert_eq!(comments(), before);
}

#[test]
fn shards_and_thread_counts_give_the_report_of_one_run() {
    let (sandbox, ..) = fixtures();
    let on = |threads| {
        Run::of(sandbox.command(&["check", "--format=json"]).env("RAYON_NUM_THREADS", threads)).exits(1).stdout
    };
    let whole = on("1");
    assert_eq!(on("7"), whole);
    for shard in 1..=3 {
        let part = sandbox.run(&["check", "--format=json", &format!("--shard={shard}/3")]);
        assert!(!findings(&part).is_empty() && part.stdout.len() < whole.len());
        sandbox.write(&format!("{shard}.json"), part.stdout);
    }
    assert_eq!(sandbox.run(&["merge", "3.json", "1.json", "2.json", "--format=json"]).exits(1).stdout, whole);
}

#[test]
fn the_broken_scene_reads_well_and_the_showcase_is_clean() {
    let sandbox = Sandbox::new::<&str>(&[]);
    let check = |path| Run::of(sandbox.command(&["check", "--strict", path]).current_dir(repository()));
    insta::assert_snapshot!(check("fixtures/broken").exits(1).stdout);
    check("fixtures/showcase").exits(0);
}
