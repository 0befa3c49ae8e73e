//! Unsaved text, and files that change under a project.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use usdlook_project::{CheckOptions, Config, Project, SetOptions};
use usdlook_stage::{Disk, Files};

const PNG: &[u8] = include_bytes!("../../../fixtures/rules/_assets/color.png");

/// The disk, with a record of the files whose bytes were read.
#[derive(Default)]
struct Recorded(Mutex<BTreeSet<String>>);

impl Files for Recorded {
    fn size(&self, path: &Path) -> Option<u64> {
        Disk.size(path)
    }

    fn read_range(&self, path: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        self.0.lock().unwrap().insert(path.file_name().unwrap().to_string_lossy().into());
        Disk.read_range(path, offset, length)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        Disk.list(folder)
    }
}

struct Folder {
    temporary: tempfile::TempDir,
    files: Arc<Recorded>,
}

impl Folder {
    /// Two materials, each with a layer and a shader of its own. Only `a.wesl` imports `tone.wesl`.
    fn new() -> Self {
        let folder = Self { temporary: tempfile::tempdir().unwrap(), files: Arc::default() };
        folder.write("scene.usda", "#usda 1.0\n(subLayers = [@./a.usda@, @./b.usda@])");
        folder.write("a.usda", material("a", "0.5"));
        folder.write("b.usda", material("b", "0.5"));
        folder.write("a.wesl", format!("import super::tone::tone;\n{}", shader("tone()")));
        folder.write("b.wesl", shader("1.0"));
        folder.write("tone.wesl", "fn tone() -> f32 { return 0.5; }");
        folder.write("paint.png", PNG);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.temporary.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn project(&self) -> Project {
        Project::over(Config::discover(self.path(".")).unwrap(), self.files.clone())
    }

    /// The rule and the file of each finding at or below `name`.
    fn check(&self, project: &Project, name: &str) -> Vec<String> {
        let report = project.check(&[self.path(name)], &CheckOptions::default()).unwrap();
        let describe = |finding: &usdlook_project::Finding| {
            format!("{} {}", finding.rule, finding.absolute_file().unwrap().file_name().unwrap().display())
        };
        report.diagnostics.iter().map(describe).collect()
    }

    /// Since the last call.
    fn files_read(&self) -> Vec<String> {
        std::mem::take(&mut *self.files.0.lock().unwrap()).into_iter().collect()
    }
}

fn material(name: &str, level: &str) -> String {
    format!(
        r#"#usda 1.0
def Material "{name}" {{
    token outputs:surface.connect = <S.outputs:surface>
    def Shader "S" {{
        uniform token info:implementationSource = "sourceAsset"
        uniform asset info:wesl:sourceAsset = @./{name}.wesl@
        float inputs:level = {level}
        asset inputs:paint = @./paint.png@
        token outputs:surface
    }}
}}
"#
    )
}

fn shader(blue: &str) -> String {
    format!(
        "//!@ui level 0 1\n//!@default level 0.5
        struct Material {{ level: f32 }}
        @group(2) @binding(0) var<uniform> material: Material;
        @group(2) @binding(1) var paint: texture_2d<f32>;
        @group(2) @binding(2) var paint_sampler: sampler;
        @fragment fn main() -> @location(0) vec4f {{
            return vec4f(material.level, textureSample(paint, paint_sampler, vec2f(0.5)).g, {blue}, 1.0);
        }}"
    )
}

#[test]
fn unsaved_text_stands_for_a_layer_a_module_or_an_image_until_it_is_cleared() {
    let folder = Folder::new();
    let mut project = folder.project();
    assert_eq!(folder.check(&project, "scene.usda"), [""; 0]);
    for (file, content, found) in [
        ("a.usda", material("a", "7"), "out-of-range a.usda"),
        ("tone.wesl", "fn tone() -> f32 { return nothing; }".into(), "shader-error tone.wesl"),
        ("paint.png", "no image".into(), "unreadable-texture a.usda"),
    ] {
        let earlier = project.clone();
        project.set_unsaved(folder.path(file), content).unwrap();
        assert_eq!(folder.check(&project, "scene.usda")[0], found);
        assert_eq!(folder.check(&earlier, "scene.usda"), [""; 0]);
        project.clear_unsaved(folder.path(file)).unwrap();
        assert_eq!(folder.check(&project, "scene.usda"), [""; 0]);
    }
}

#[test]
fn an_unsaved_file_need_not_exist() {
    let folder = Folder::new();
    let mut project = folder.project();
    project.set_unsaved(folder.path("c.usda"), material("c", "7")).unwrap();
    assert_eq!(folder.check(&project, "c.usda"), ["missing-asset c.usda"]);
    project.set_unsaved(folder.path("c.wesl"), shader("1.0")).unwrap();
    assert_eq!(folder.check(&project, "."), ["out-of-range c.usda"]);
}

#[test]
fn only_changed_files_and_their_importers_are_read_again() {
    let folder = Folder::new();
    let mut project = folder.project();
    folder.check(&project, "scene.usda");
    folder.files_read();

    folder.write("b.usda", material("b", "7"));
    assert_eq!(folder.check(&project, "scene.usda"), [""; 0]);
    project.reload(&[folder.path("b.usda")]).unwrap();
    assert_eq!(folder.check(&project, "scene.usda"), ["out-of-range b.usda"]);
    assert_eq!(folder.files_read(), ["b.usda"]);

    project.reload(&[folder.path("tone.wesl")]).unwrap();
    folder.check(&project, "scene.usda");
    assert_eq!(folder.files_read(), ["a.wesl", "tone.wesl"]);

    project.reload(&[folder.path("paint.png")]).unwrap();
    folder.check(&project, "scene.usda");
    assert_eq!(folder.files_read(), ["paint.png"]);

    fs::remove_file(folder.path("b.usda")).unwrap();
    project.reload(&[folder.path(".")]).unwrap();
    assert_eq!(folder.check(&project, "scene.usda"), ["missing-asset scene.usda"]);
}

#[test]
fn a_new_module_takes_the_place_of_the_one_that_was_imported() {
    let folder = Folder::new();
    fs::rename(folder.path("tone.wesl"), folder.path("tone.wgsl")).unwrap();
    let mut project = folder.project();
    assert_eq!(folder.check(&project, "scene.usda"), [""; 0]);
    folder.write("tone.wesl", "fn tone() -> f32 { return nothing; }");
    project.reload(&[folder.path("tone.wesl")]).unwrap();
    assert_eq!(folder.check(&project, "scene.usda"), ["shader-error tone.wesl"]);
}

#[test]
fn changed_settings_are_taken_in_unless_they_are_invalid() {
    let folder = Folder::new();
    let settings = folder.path("usdlook.toml");
    let mut project = folder.project();
    let mut editor = project.edit(folder.path("a.usda")).unwrap();
    editor.set("/a", "level", 7, &SetOptions::default()).unwrap();
    project.set_unsaved(folder.path("a.usda"), material("a", "7")).unwrap();

    folder.write("usdlook.toml", "[rules]\nout-of-range = 'off'");
    project.reload(&[&settings]).unwrap();
    editor.reload(&[&settings]).unwrap();
    folder.write("usdlook.toml", "[rulse]");
    assert!(project.reload(&[&settings]).is_err() && editor.reload(&[&settings]).is_err());
    assert_eq!(folder.check(&project, "a.usda"), [""; 0]);
    assert_eq!(folder.check(&editor.project(), "a.usda"), [""; 0]);

    fs::remove_file(&settings).unwrap();
    project.reload(&[&settings]).unwrap();
    editor.reload(&[&settings]).unwrap();
    assert_eq!(folder.check(&project, "a.usda"), ["out-of-range a.usda"]);
    assert_eq!(folder.check(&editor.project(), "a.usda"), ["out-of-range a.usda"]);
}
