//! `diff --git` reports only what changed, however the repository was checked out.

use sha2::{Digest, Sha256};

use crate::repository::{commit_all, git, git_command, png, shaded, textured};
use crate::sandbox::{Run, Sandbox};
use crate::scenes::{asset, material};

const SHOT: &str = "#usda 1.0\n(subLayers = [@../lib/m.usda@])\n";

fn rough(value: &str) -> String {
    asset(&material("M", &format!("float inputs:roughness = {value}")))
}

fn diff(sandbox: &Sandbox, revision: &str, scene: &str) -> Run {
    sandbox.run(&["diff", "--git", revision, scene])
}

#[cfg(unix)]
#[test]
fn what_lies_behind_an_ignored_link_changes_only_if_it_is_tracked() {
    let outside = Sandbox::new(&[("t.png", png())]);
    let sandbox = Sandbox::new(&[
        (".gitignore", "textures\nalias\n".to_owned()),
        ("a.usda", asset(&textured("./textures/t.png"))),
        ("b.usda", "#usda 1.0\n(subLayers = [@./alias/m.usda@])\n".to_owned()),
        ("lib/m.usda", rough("0.1")),
    ]);
    crate::repository::link(&sandbox, "textures", outside.path("").to_str().unwrap());
    crate::repository::link(&sandbox, "alias", "lib");
    commit_all(&sandbox);
    diff(&sandbox, "HEAD", "a.usda").exits(0);
    diff(&sandbox, "HEAD", "b.usda").exits(0);
    sandbox.write("lib/m.usda", rough("0.2"));
    assert!(diff(&sandbox, "HEAD", "b.usda").exits(1).stdout.contains("0.1 -> 0.2"));
}

#[test]
fn an_ignored_shader_package_is_no_change() {
    let sandbox = Sandbox::new(&[
        (".gitignore", "vendor/\n"),
        ("a.usda", &asset(&shaded("./s.wesl", ""))),
        ("wesl.toml", "root = '.'\n[dependencies]\nnoise = { path = 'vendor/noise' }"),
        ("s.wesl", "@fragment fn f() -> @location(0) vec4f { return vec4f(noise::c::C); }"),
        ("vendor/noise/wesl.toml", "edition = '2026_pre'"),
        ("vendor/noise/shaders/c.wesl", "const C = 1.0;"),
    ]);
    commit_all(&sandbox);
    diff(&sandbox, "HEAD", "a.usda").exits(0);
}

/// A shot whose library has a roughness of 0.1, and then of 0.2.
fn two_commits() -> Sandbox {
    let sandbox = Sandbox::new(&[("shots/a.usda", SHOT), ("lib/m.usda", &rough("0.1"))]);
    commit_all(&sandbox);
    sandbox.write("lib/m.usda", rough("0.2"));
    commit_all(&sandbox);
    sandbox
}

#[test]
fn files_outside_a_sparse_checkout_are_read_from_the_index() {
    let sandbox = two_commits();
    git(&sandbox, "sparse-checkout set shots");
    assert!(!sandbox.path("lib/m.usda").exists());
    diff(&sandbox, "HEAD", "shots/a.usda").exits(0);
    assert!(diff(&sandbox, "HEAD~", "shots/a.usda").exits(1).stdout.contains("0.1 -> 0.2"));
}

#[test]
fn a_partial_clone_that_lacks_the_old_file_is_an_error_with_its_remedy() {
    let origin = two_commits();
    git(&origin, "config uploadpack.allowFilter true");
    let sandbox = Sandbox::new::<&str>(&[]);
    let address = format!("file://{}", origin.path("").display());
    Run::of(git_command(&sandbox, ".", "clone -q --filter=blob:none").args([&address, "."])).exits(0);
    diff(&sandbox, "HEAD", "shots/a.usda").exits(0);
    let refused = diff(&sandbox, "HEAD~", "shots/a.usda").exits(2);
    assert!(
        refused.stderr.contains("lacks a version of lib/m.usda") && refused.stderr.contains("`git diff --stat HEAD~`")
    );
    git(&sandbox, "diff --stat HEAD~");
    assert!(diff(&sandbox, "HEAD~", "shots/a.usda").exits(1).stdout.contains("0.1 -> 0.2"));
}

#[test]
fn large_files_come_from_the_configured_store() {
    let old = rough("0.1");
    let id = format!("{:x}", Sha256::digest(&old));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n", old.len());
    let sandbox = Sandbox::new(&[("shots/a.usda", SHOT), ("lib/m.usda", &pointer)]);
    commit_all(&sandbox);
    sandbox.write("lib/m.usda", rough("0.2"));
    sandbox.write(&format!(".git/elsewhere/objects/{}/{}/{id}", &id[..2], &id[2..4]), old);
    assert!(diff(&sandbox, "HEAD", "shots/a.usda").exits(2).stderr.contains("git lfs fetch"));
    git(&sandbox, "config lfs.storage elsewhere");
    assert!(diff(&sandbox, "HEAD", "shots/a.usda").exits(1).stdout.contains("0.1 -> 0.2"));
}

#[test]
fn the_old_side_has_its_own_settings() {
    let shot = "#usda 1.0\n(subLayers = [@studio://m.usda@])\n";
    let sandbox = Sandbox::new(&[("a.usda", shot), ("one/m.usda", &rough("0.1")), ("two/m.usda", &rough("0.2"))]);
    commit_all(&sandbox);
    sandbox.write("usdlook.toml", "map = { studio = 'one' }");
    diff(&sandbox, "HEAD", "a.usda").exits(0);
    commit_all(&sandbox);
    sandbox.write("usdlook.toml", "map = { studio = 'two' }");
    assert!(diff(&sandbox, "HEAD", "a.usda").exits(1).stdout.contains("0.1 -> 0.2"));
    git(&sandbox, "mv one moved");
    sandbox.write("usdlook.toml", "map = { studio = 'moved' }");
    diff(&sandbox, "HEAD", "a.usda").exits(0);
}
