//! A library user who changes directory. This is a binary of its own, since that concerns every thread.
#![allow(clippy::unwrap_used)]

use std::env::set_current_dir;
use std::fs;

use usdlook_project::{CheckOptions, Config, Project, SetOptions};

const SCENE: &str = r#"#usda 1.0
def Material "Look" {
    token outputs:surface.connect = <S.outputs:surface>
    def Shader "S" {
        uniform token info:id = "UsdPreviewSurface"
        float inputs:roughness = 2
        float inputs:metallic = 2
        token outputs:surface
    }
}
"#;

const BASELINE: &str = r#"{"version": 1, "findings": [
    {"file": "props/a.usda", "rule": "out-of-range", "at": "/Look/S.inputs:metallic", "count": 1}
]}"#;

#[test]
fn each_call_names_files_from_where_it_is_made() {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().canonicalize().unwrap();
    fs::create_dir(top.join("props")).unwrap();
    fs::write(top.join("props/a.usda"), SCENE).unwrap();
    fs::write(top.join("known.json"), BASELINE).unwrap();
    fs::write(top.join("usdlook.toml"), "[check]\nbaseline = 'known.json'").unwrap();

    set_current_dir(&top).unwrap();
    let project = Project::new(Config::discover(".").unwrap());
    let mut editor = project.edit("props/a.usda").unwrap();
    for (directory, name) in [(top.clone(), "props/a.usda"), (top.join("props"), "a.usda")] {
        set_current_dir(directory).unwrap();
        let report = project.check(&[name], &CheckOptions::default()).unwrap();
        let [finding] = &report.diagnostics[..] else { panic!("{report:?}") };
        assert_eq!(finding.place(), format!("{name}:6:34"));
        assert_eq!(finding.stage.as_deref(), Some(name));
        assert_eq!(finding.absolute_file(), Some(&*top.join("props/a.usda")));

        let edited = editor.set("/Look", "roughness", 0.5, &SetOptions::default()).unwrap();
        assert_eq!(edited.changes[0].file.as_deref(), Some(name));
        editor.undo().unwrap();
    }
    set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
}
