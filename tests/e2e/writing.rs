//! Kills, interrupts, links and limits while files are written, and text in the encodings that shells write.

use crate::sandbox::{Run, Sandbox};

/// A binding without its API schema, which `--fix` adds.
const FIXABLE: &str = r#"#usda 1.0
def Material "M" {
    token outputs:surface.connect = </M/S.outputs:surface>
    def Shader "S" {
        uniform token info:id = "UsdPreviewSurface"
        token outputs:surface
    }
}
def Cube "B" {
    rel material:binding = </M>
}
"#;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::os::unix::fs::symlink;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command, Stdio};

    use super::{FIXABLE, Run, Sandbox};

    /// With journals of its own, which the commands of other tests do not find.
    fn command(sandbox: &Sandbox, state: &str, arguments: &[&str]) -> Command {
        let mut command = sandbox.command(arguments);
        command.env("XDG_STATE_HOME", sandbox.path(state));
        command
    }

    fn count(sandbox: &Sandbox, folder: &str) -> usize {
        sandbox.path(folder).read_dir().unwrap().count()
    }

    /// A fix of two files that has replaced the first, and waits for the lock on the folder of the second.
    fn fix_halfway() -> (Sandbox, Child, File) {
        let sandbox = Sandbox::new(&[("a/s.usda", FIXABLE), ("b/s.usda", FIXABLE)]);
        let lock = File::open(sandbox.path("b")).unwrap();
        lock.lock().unwrap();
        let mut child = command(&sandbox, "state", &["check", "--fix"]).stdout(Stdio::null()).spawn().unwrap();
        while sandbox.read("a/s.usda") == FIXABLE {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        (sandbox, child, lock)
    }

    fn killed_halfway() -> Sandbox {
        let (sandbox, mut child, _lock) = fix_halfway();
        child.kill().unwrap();
        child.wait().unwrap();
        sandbox
    }

    #[track_caller]
    fn assert_untouched(sandbox: &Sandbox) {
        assert_eq!([sandbox.read("a/s.usda"), sandbox.read("b/s.usda")], [FIXABLE; 2]);
        assert_eq!(["a", "b", "state/usdlook"].map(|folder| count(sandbox, folder)), [1, 1, 0]);
    }

    #[test]
    fn any_command_undoes_an_edit_that_was_killed() {
        let sandbox = killed_halfway();
        assert!(Run::of(&mut command(&sandbox, "state", &["rule"])).exits(0).stderr.contains("a/s.usda"));
        assert_untouched(&sandbox);
    }

    #[test]
    fn what_was_written_after_a_kill_is_not_undone() {
        let sandbox = killed_halfway();
        sandbox.write("a/s.usda", "#usda 1.0\n# new work\n");
        assert!(Run::of(&mut command(&sandbox, "state", &["rule"])).stderr.contains("has changed since"));
        assert_eq!(sandbox.read("a/s.usda"), "#usda 1.0\n# new work\n");
        assert_eq!(["a", "b"].map(|folder| count(&sandbox, folder)), [1, 1]);
    }

    #[test]
    fn a_killed_edit_is_undone_once_its_folders_are_back() {
        let sandbox = killed_halfway();
        let rename = |from: &str, to: &str| std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
        rename("a", "away-a");
        rename("b", "away-b");
        assert_eq!(Run::of(&mut command(&sandbox, "state", &["rule"])).exits(0).stderr, "");
        rename("away-a", "a");
        rename("away-b", "b");
        Run::of(&mut command(&sandbox, "state", &["rule"])).exits(0);
        assert_untouched(&sandbox);
    }

    #[test]
    fn a_killed_edit_whose_old_content_was_cleaned_away_is_named() {
        let sandbox = killed_halfway();
        for entry in sandbox.path("a").read_dir().unwrap().flatten().filter(|entry| entry.file_name() != "s.usda") {
            std::fs::remove_file(entry.path()).unwrap();
        }
        assert!(Run::of(&mut command(&sandbox, "state", &["rule"])).stderr.contains("a/s.usda keeps it"));
    }

    #[test]
    fn a_copy_of_a_journal_does_nothing() {
        let sandbox = killed_halfway();
        let fixed = sandbox.read("a/s.usda");
        let journal = sandbox.path("state/usdlook").read_dir().unwrap().next().unwrap().unwrap();
        let copy = format!("checkout/usdlook/{}", journal.file_name().display());
        sandbox.write(&copy, std::fs::read(journal.path()).unwrap());
        Run::of(&mut command(&sandbox, "checkout", &["rule"])).exits(0);
        assert_eq!((sandbox.read("a/s.usda"), count(&sandbox, "a")), (fixed, 2));
    }

    #[test]
    fn an_edit_in_progress_is_left_to_finish() {
        let (sandbox, mut child, lock) = fix_halfway();
        Run::of(&mut command(&sandbox, "state", &["rule"])).exits(0);
        drop(lock);
        assert!(child.wait().unwrap().success());
        assert!(["a/s.usda", "b/s.usda"].iter().all(|name| sandbox.read(name).contains("MaterialBindingAPI")));
    }

    #[test]
    fn an_interrupt_undoes_the_edit_and_leaves_no_file() {
        for signal in [2, 15] {
            let (sandbox, mut child, _lock) = fix_halfway();
            Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
            assert_eq!(child.wait().unwrap().signal(), Some(signal));
            assert_untouched(&sandbox);
        }
    }

    fn under_limit(sandbox: &Sandbox, limit: &str, arguments: &[&str]) -> Run {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit {limit}; exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_usdlook")]);
        Run::of(shell.args(arguments).current_dir(sandbox.path("")).env("RAYON_NUM_THREADS", "2"))
    }

    #[test]
    fn a_fix_reaches_more_folders_than_may_be_open() {
        let sandbox = Sandbox::new::<&str>(&[]);
        let names: Vec<String> = (0..100).map(|number| format!("{number}/s.usda")).collect();
        for name in &names {
            sandbox.write(name, FIXABLE);
        }
        under_limit(&sandbox, "-n 48", &["check", "--fix"]).exits(0);
        assert!(names.iter().all(|name| sandbox.read(name).contains("MaterialBindingAPI")));
    }

    #[test]
    fn a_failed_write_leaves_the_old_report_and_baseline() {
        let sandbox = Sandbox::new(&[("s.usda", FIXABLE), ("page.html", "old")]);
        let baseline = r#"{"version": 1, "findings": []}"#;
        sandbox.write("known.json", baseline);
        under_limit(&sandbox, "-f 0", &["diff", "s.usda", "s.usda", "-o", "page.html"]).exits(2);
        under_limit(&sandbox, "-f 0", &["check", "--baseline=known.json", "--update-baseline"]).exits(2);
        assert_eq!([sandbox.read("page.html"), sandbox.read("known.json")], ["old", baseline]);
        assert_eq!(count(&sandbox, ""), 3);
        assert_eq!(
            sandbox.run(&["diff", "s.usda", "s.usda", "--format=json", "-o", "/dev/stdout"]).json()["version"],
            1
        );
    }

    #[test]
    fn a_fix_follows_no_link_out_of_the_tree_or_into_what_is_excluded() {
        let user = "#usda 1.0\n(subLayers = [@./linked/a.usda@])\n";
        let untouched = ["library/a.usda", "library/b.usda", "repo/vendor/c.usda"];
        let sandbox = Sandbox::new(&untouched.map(|name| (name, FIXABLE)));
        sandbox.write("repo/user.usda", user);
        sandbox.write("repo/own.usda", FIXABLE);
        sandbox.write("repo/usdlook.toml", "exclude = [\"vendor\"]\n");
        for (target, link) in [("../library", "linked"), ("../library/b.usda", "b.usda"), ("vendor/c.usda", "c.usda")] {
            symlink(target, sandbox.path("repo").join(link)).unwrap();
        }
        for paths in [&["."][..], &["b.usda", "linked/a.usda"]] {
            Run::of(sandbox.command(&["check", "--fix"]).args(paths).current_dir(sandbox.path("repo")));
            assert_eq!(untouched.map(|name| sandbox.read(name)), [FIXABLE; 3]);
        }
        assert!(sandbox.read("repo/own.usda").contains("MaterialBindingAPI"));
    }
}

/// As editors and PowerShell save it: UTF-8 with a mark, and UTF-16 in both byte orders.
fn encodings(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    [marked.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

#[test]
fn ops_and_scripts_are_read_in_any_marked_encoding() {
    let ops = r#"[{"op": "SetAttribute", "layer": "s.usda", "path": "/B.note", "type": "string", "value": "béton"}]"#;
    let lines = format!("{{\"command\": \"ApplyOps\", \"ops\": {ops}}}\n{{\"command\": \"Save\"}}\n");
    let mut inputs =
        vec![("apply", "ops.json", ops), ("apply", "-", ops), ("run", "a.jsonl", &lines), ("run", "-", &lines)];
    let script = format!("apply_ops({});\nsave();\n", ops.replace('{', "#{"));
    if cfg!(feature = "script") {
        inputs.push(("run", "a.rhai", &script));
    }
    for (command, name, text) in inputs {
        for bytes in encodings(text) {
            let sandbox = Sandbox::new(&[("s.usda", FIXABLE.as_bytes()), (&name.replace('-', "stdin"), &bytes)]);
            let input = std::fs::File::open(sandbox.path(&name.replace('-', "stdin"))).unwrap();
            Run::of(sandbox.command(&[command, "s.usda", name]).stdin(input)).exits(0);
            assert!(sandbox.read("s.usda").contains("\"béton\""), "{command} {name}");
        }
    }
}

#[test]
fn settings_baselines_and_reports_are_read_in_any_marked_encoding() {
    let sandbox = Sandbox::new(&[("s.usda", FIXABLE)]);
    let report = sandbox.run(&["check", "--format=json"]).stdout;
    sandbox.run(&["check", "--baseline=known.json", "--update-baseline"]).exits(0);
    let baseline = sandbox.read("known.json");
    for index in 0..3 {
        sandbox.write("report.json", &encodings(&report)[index]);
        sandbox.write("known.json", &encodings(&baseline)[index]);
        sandbox.write("usdlook.toml", &encodings("[check]\nbaseline = \"known.json\"\n")[index]);
        assert!(sandbox.run(&["merge", "report.json"]).stdout.contains("missing-binding-api"));
        assert!(!sandbox.run(&["check"]).exits(0).stdout.contains("missing-binding-api"));
        sandbox.run(&["check", "--update-baseline"]).exits(0);
    }
}

#[test]
fn the_variant_option_and_the_library_write_inside_the_choice() {
    let sets = "\"M\" (variantSets = \"look\") {\nvariantSet \"look\" = {\n\"red\" {}\n\"blue\" {}\n}\n";
    let scene = FIXABLE.replace("\"M\" {\n", sets);
    let sandbox = Sandbox::new(&[("set.usda", &scene), ("run.usda", &scene), ("library.usda", &scene)]);
    sandbox.run(&["set", "set.usda", "/B", "ior=2", "--variant=/M{look=red}"]).exits(0);
    let set = r#"{"command": "SetObjectProperty", "prim": "/B", "name": "ior", "value": 2}"#;
    sandbox.write("a.jsonl", format!("{set}\n{{\"command\": \"Save\"}}\n"));
    sandbox.run(&["run", "run.usda", "a.jsonl", "--variant=/M{look=red}"]).exits(0);
    let mut editor = usdlook::Project::new(usdlook::Config::default()).edit(sandbox.path("library.usda")).unwrap();
    editor.set("/B", "ior", 2, &usdlook::SetOptions::default().in_variant("/M{look=red}").unwrap()).unwrap();
    editor.save().unwrap();
    for name in ["set.usda", "run.usda", "library.usda"] {
        let has_ior = |selection| sandbox.run(&["dump", name, "--variant", selection]).stdout.contains("inputs:ior");
        assert_eq!(["/M{look=red}", "/M{look=blue}"].map(has_ior), [true, false], "{name}");
    }
}
