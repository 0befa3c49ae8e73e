//! The search of a folder leaves nothing out in silence.

use crate::repository::{commit_all, git};
use crate::sandbox::Sandbox;
use crate::scenes::{asset, found, misspelt};

#[test]
fn a_tracked_layer_is_checked_though_git_would_ignore_it() {
    let sandbox = Sandbox::new(&[("usdlook.toml", "exclude = ['out/old']"), (".ignore", "out/vendor/")]);
    for name in ["out/a.usda", "out/gone.usda", "out/old/a.usda", "out/vendor/a.usda", "out/.hidden/a.usda"] {
        sandbox.write(name, misspelt());
    }
    commit_all(&sandbox);
    std::fs::remove_file(sandbox.path("out/gone.usda")).unwrap();
    sandbox.write(".gitignore", "out/\n");
    sandbox.write("out/untracked.usda", misspelt());
    assert_eq!(found(&sandbox, &[]), ["error unknown-input out/a.usda:8"]);
}

#[test]
fn so_is_one_in_a_repository_below_the_folder() {
    let sandbox = Sandbox::new(&[("clone/a.usda", misspelt().as_str()), ("clone/.gitignore", "*.usda")]);
    git(&sandbox, "-C clone init -q");
    git(&sandbox, "-C clone add -f a.usda");
    assert_eq!(found(&sandbox, &[]), ["error unknown-input clone/a.usda:8"]);
}

#[cfg(unix)]
#[test]
fn links_that_hide_something_are_reported() {
    use crate::repository::link;
    let sandbox = Sandbox::new(&[("set/real/a.usda", asset("")), ("library/a.usda", misspelt())]);
    for (name, target) in
        [("set/library", "../library"), ("set/alias", "real"), ("set/real/up", ".."), ("set/b.usda", "none")]
    {
        link(&sandbox, name, target);
    }
    let dangling = "error unreadable-path set/b.usda:null";
    assert_eq!(found(&sandbox, &["set"]), [dangling, "info unsearched-folder set/library:null"]);
    assert_eq!(found(&sandbox, &["set", "set/library"]), [dangling, "error unknown-input set/library/a.usda:8"]);
    sandbox.write("usdlook.toml", "exclude = ['set/library/', 'b.usda']");
    assert_eq!(found(&sandbox, &["set"]), [""; 0]);

    link(&sandbox, "bare/only", "../library");
    assert!(sandbox.run(&["check", "bare"]).exits(2).stderr.contains("the linked folder `bare/only`"));
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_fails_the_check_without_stopping_it() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let sandbox = Sandbox::new(&[("a.usda", misspelt()), ("closed/a.usda", asset("")), ("listed/a.usda", asset(""))]);
    let set_mode = |name: &str, mode| set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
    set_mode(".", 0o755);
    set_mode("closed", 0o000);
    set_mode("listed", 0o444);
    let mut command = sandbox.command(&["check", "--format=concise"]);
    // Nothing is closed to the superuser, and the binary's own folder may be closed to anyone else.
    if sandbox.path("a.usda").metadata().unwrap().uid() == 0 {
        let (built, copy) = (command.get_program(), sandbox.path("usdlook"));
        // Another program copies it, since a handle that a parallel test inherits would keep it from running.
        assert!(std::process::Command::new("cp").arg(built).arg(&copy).status().unwrap().success());
        command = std::process::Command::new(copy);
        command.args(["check", "--format=concise"]).current_dir(sandbox.path(".")).uid(65534);
    }
    let printed = crate::sandbox::Run::of(&mut command).exits(1).stdout;
    set_mode("closed", 0o755);
    set_mode("listed", 0o755);
    let starts: Vec<&str> = printed.lines().filter_map(|line| Some(line.split_once("]: ")?.0)).collect();
    assert_eq!(
        starts,
        ["a.usda:8:7: error[unknown-input", "closed: error[unreadable-path", "listed: error[unreadable-path"]
    );
}
