//! `check --staged` judges what a commit would hold.

use crate::repository::{commit_all, git, png, shaded, textured};
use crate::sandbox::{Run, Sandbox};
use crate::scenes::{asset, found, misspelt};

const MISSING: [&str; 1] = ["error missing-asset a.usda:8"];
const NONE: [&str; 0] = [];

/// A layer with its texture, and a faulty layer that nothing touches.
fn committed() -> Sandbox {
    let sandbox = Sandbox::new(&[("a.usda", asset(&textured("./tex/t.png"))), ("other/old.usda", misspelt())]);
    sandbox.write("tex/t.png", png());
    commit_all(&sandbox);
    sandbox
}

fn staged(sandbox: &Sandbox) -> Vec<String> {
    found(sandbox, &["--staged"])
}

#[test]
fn a_deleted_or_renamed_texture_fails_its_users() {
    for change in ["rm -q tex/t.png", "rm -q --cached tex/t.png", "mv tex/t.png tex/u.png", "mv tex maps"] {
        let sandbox = committed();
        assert_eq!(staged(&sandbox), NONE);
        git(&sandbox, change);
        assert_eq!(staged(&sandbox), MISSING, "{change}");
        let from_below = Run::of(sandbox.command(&["check", "--staged"]).current_dir(sandbox.path("other"))).exits(1);
        assert!(from_below.stdout.contains("../a.usda:8"));
    }
}

#[test]
fn a_new_module_that_hides_another_fails_its_importers() {
    let sandbox = Sandbox::new(&[("a.wesl", "const A = package::tone::T;"), ("tone.wgsl", "const T = 1;")]);
    commit_all(&sandbox);
    sandbox.write("tone.wesl", "const OTHER = 1;");
    git(&sandbox, "add tone.wesl");
    assert_eq!(staged(&sandbox), ["error shader-error a.wesl:1"]);
}

#[test]
fn a_file_that_starts_or_ceases_to_declare_a_module_fails_its_importers() {
    let declaring = |module: &str, name: &str| format!("#define_import_path {module}\nconst {name} = 1;");
    let changes =
        [("shaders/new.wgsl", declaring("lib::tone", "OTHER")), ("shaders/z.wgsl", declaring("lib::hue", "T"))];
    for (file, text) in changes {
        let sandbox = Sandbox::new(&[
            ("shaders/user.wgsl", "#import lib::tone::T\nconst A = T;".into()),
            ("shaders/z.wgsl", declaring("lib::tone", "T")),
            ("lib/other.wgsl", "const B = 1;".into()),
            ("usdlook.toml", "[shaders]\npackages = { lib = 'lib' }".into()),
        ]);
        commit_all(&sandbox);
        assert_eq!(found(&sandbox, &[]), NONE);
        sandbox.write(file, text);
        git(&sandbox, "add -A");
        assert_eq!(staged(&sandbox), ["error shader-error shaders/user.wgsl:1"], "{file}");
    }
}

#[test]
fn a_module_that_is_imported_only_under_a_flag_fails_its_importers() {
    let importer = "@if(FOG) const A = package::fog::DENSITY;";
    let sandbox = Sandbox::new(&[("a.wesl", importer), ("fog.wesl", "const DENSITY = 1;")]);
    commit_all(&sandbox);
    assert_eq!(found(&sandbox, &[]), NONE);
    sandbox.write("fog.wesl", "const OTHER = 1;");
    git(&sandbox, "add fog.wesl");
    assert_eq!(staged(&sandbox), ["error shader-error a.wesl:1"]);
}

#[test]
fn the_index_counts_and_not_the_work_tree() {
    let sandbox = committed();
    sandbox.write("b.usda", misspelt());
    git(&sandbox, "add b.usda");
    sandbox.write("b.usda", asset(""));
    assert_eq!(staged(&sandbox), ["error unknown-input b.usda:8"]);
    git(&sandbox, "add b.usda");
    sandbox.write("b.usda", misspelt());
    assert_eq!(staged(&sandbox), NONE);

    sandbox.write("a.usda", asset(&textured("./new.png")));
    sandbox.write("new.png", png());
    git(&sandbox, "add a.usda");
    assert_eq!(staged(&sandbox), MISSING);
    git(&sandbox, "add -N new.png");
    assert_eq!(staged(&sandbox), MISSING);
    git(&sandbox, "add new.png");
    assert_eq!(staged(&sandbox), NONE);
}

#[test]
fn a_first_commit_and_named_files_are_checked() {
    let sandbox = Sandbox::new(&[("a.usda", misspelt()), ("untracked.usda", misspelt())]);
    assert!(sandbox.run(&["check", "--staged"]).exits(2).stderr.contains("not a git repository"));
    git(&sandbox, "init -q");
    git(&sandbox, "add a.usda");
    assert_eq!(staged(&sandbox), ["error unknown-input a.usda:8"]);
    git(&sandbox, "commit -qm first");
    assert_eq!(staged(&sandbox), NONE);
    assert_eq!(found(&sandbox, &["--staged", "a.usda"]), ["error unknown-input a.usda:8"]);
    sandbox.run(&["check", "--staged", "untracked.usda"]).exits(2);
}

#[test]
fn changed_settings_reach_all_that_is_under_them() {
    let old = ["error unknown-input other/old.usda:8"];
    let sandbox = committed();
    let lenient = "[rules]\nunknown-input = 'off'";
    sandbox.write("other/usdlook.toml", lenient);
    commit_all(&sandbox);
    sandbox.write("other/usdlook.toml", "");
    git(&sandbox, "add -A");
    sandbox.write("other/usdlook.toml", lenient);
    assert_eq!(staged(&sandbox), old);
    git(&sandbox, "rm -qf --cached other/usdlook.toml");
    assert_eq!(staged(&sandbox), old);

    sandbox.write("other/usdlook.toml", "[check]\nbaseline = 'known.json'");
    sandbox.run(&["check", "other", "--update-baseline"]).exits(0);
    commit_all(&sandbox);
    sandbox.write("other/known.json", r#"{"version": 1, "findings": []}"#);
    git(&sandbox, "add -A");
    assert_eq!(staged(&sandbox), old);

    sandbox.write("usdlook.toml", "exlude = []");
    git(&sandbox, "add -A");
    sandbox.run(&["check", "--staged"]).exits(2);
}

#[test]
fn a_deleted_manifest_reaches_the_shaders() {
    let sandbox = Sandbox::new(&[
        ("a.usda", asset(&shaded("./src/looks/s.wesl", "")).as_str()),
        ("wesl.toml", "root = 'src'"),
        ("src/looks/s.wesl", "@fragment fn f() -> @location(0) vec4f { return vec4f(package::c::C); }"),
        ("src/c.wesl", "const C = 1.0;"),
    ]);
    commit_all(&sandbox);
    git(&sandbox, "rm -q wesl.toml");
    assert_eq!(staged(&sandbox), ["error shader-error src/looks/s.wesl:1"]);
}

#[cfg(unix)]
#[test]
fn a_change_is_followed_through_links_tiles_and_excluded_layers() {
    let sandbox = Sandbox::new(&[
        ("usdlook.toml", "exclude = ['vendor/']"),
        ("shot.usda", "#usda 1.0\n(subLayers = [@./vendor/a.usda@])\n"),
        ("vendor/a.usda", &asset(&textured("../maps/t.<UDIM>.png"))),
    ]);
    sandbox.write("tex/t.1001.png", png());
    crate::repository::link(&sandbox, "maps", "tex");
    commit_all(&sandbox);
    for change in ["rm -q tex/t.1001.png", "rm -q maps"] {
        git(&sandbox, change);
        assert_eq!(staged(&sandbox), ["error missing-asset vendor/a.usda:8"], "{change}");
        git(&sandbox, "reset -q --hard");
    }
}

#[cfg(unix)]
#[test]
fn a_hook_sees_the_index_that_commit_all_makes() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = committed();
    sandbox.write(
        ".git/hooks/pre-commit",
        format!("#!/bin/sh\nexec '{}' check --staged\n", env!("CARGO_BIN_EXE_usdlook")),
    );
    std::fs::set_permissions(sandbox.path(".git/hooks/pre-commit"), std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::remove_file(sandbox.path("tex/t.png")).unwrap();
    let refused = Run::of(&mut crate::repository::git_command(&sandbox, ".", "commit -qam gone")).exits(1);
    assert!(refused.stderr.contains("missing-asset"), "{}", refused.stderr);
}

#[test]
fn a_texture_that_leaves_the_commit_is_missing_though_it_is_ignored() {
    let sandbox = committed();
    sandbox.write(".gitignore", "tex/\n");
    git(&sandbox, "rm -q --cached tex/t.png");
    assert_eq!(staged(&sandbox), MISSING);
    sandbox.run(&["check", "--staged", "--fix"]).exits(2);
}

#[cfg(unix)]
#[test]
fn a_repository_cannot_have_git_run_a_program() {
    let sandbox = committed();
    git(&sandbox, "config core.fsmonitor ./monitor");
    sandbox.write("monitor", "#!/bin/sh\ntouch ran\n");
    std::fs::set_permissions(sandbox.path("monitor"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    for arguments in [&["check"][..], &["check", "--staged"], &["diff", "--git", "HEAD", "a.usda"]] {
        sandbox.run(arguments);
        assert!(!sandbox.path("ran").exists(), "{arguments:?}");
    }
    git(&sandbox, "status");
    assert!(sandbox.path("ran").exists());
}
