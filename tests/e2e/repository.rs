//! A sandbox as a git repository.

use std::process::Command;

use crate::sandbox::{Run, Sandbox};

/// Git in a folder of the sandbox, without the user's own settings.
pub(crate) fn git_command(sandbox: &Sandbox, folder: &str, words: &str) -> Command {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(words.split(' '));
    command
        .current_dir(sandbox.path(folder))
        .env("GIT_CONFIG_GLOBAL", sandbox.path("absent"))
        .env_remove("GIT_NO_LAZY_FETCH");
    command
}

#[track_caller]
pub(crate) fn git(sandbox: &Sandbox, words: &str) {
    Run::of(&mut git_command(sandbox, ".", words)).exits(0);
}

#[track_caller]
pub(crate) fn commit_all(sandbox: &Sandbox) {
    for words in ["init -q", "add -A", "commit -qm work"] {
        git(sandbox, words);
    }
}

#[cfg(unix)]
pub(crate) fn link(sandbox: &Sandbox, name: &str, target: &str) {
    std::fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
}

pub(crate) fn png() -> Vec<u8> {
    std::fs::read(crate::sandbox::repository().join("fixtures/rules/_assets/color.png")).unwrap()
}

/// A Material `M` with a texture.
pub(crate) fn textured(file: &str) -> String {
    crate::scenes::material("M", "color3f inputs:diffuseColor.connect = <../T.outputs:rgb>").replacen(
        "def Shader",
        &format!(
            "def Shader \"T\" {{\nuniform token info:id = \"UsdUVTexture\"\nasset inputs:file = @{file}@\n\
             float3 outputs:rgb\n}}\ndef Shader"
        ),
        1,
    )
}

/// A Material `M` with a shader file.
pub(crate) fn shaded(file: &str, attributes: &str) -> String {
    let source = format!(
        "uniform token info:implementationSource = \"sourceAsset\"\nuniform asset info:wesl:sourceAsset = @{file}@"
    );
    crate::scenes::material("M", attributes).replace("uniform token info:id = \"UsdPreviewSurface\"", &source)
}
