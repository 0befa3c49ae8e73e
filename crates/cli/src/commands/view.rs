use std::path::PathBuf;
use std::sync::Arc;

use usdlook_diagnostic::Severity;
use usdlook_edit::Scene;
use usdlook_inspector::{Host, Note};

use super::{GlobalOptions, Outcome};
use crate::{CheckOptions, Config, Error, Finding, Level, Project};

#[derive(clap::Args)]
pub(crate) struct Args {
    scene: PathBuf,
}

fn note(finding: Finding) -> Note {
    let severity = match finding.severity {
        Level::Error => Severity::Error,
        Level::Warning => Severity::Warning,
        Level::Info => Severity::Info,
    };
    let prim = finding.path.as_deref().and_then(|path| path.parse().ok()).map(usdlook_sdf::Path::prim_path);
    Note { severity, place: finding.place(), message: finding.message, prim }
}

/// Checks the scene as it is on screen, with its unsaved edits and its selections.
fn check(mut config: Config, scene: &Scene) -> Vec<Note> {
    config.variants = scene.stage().selections().to_vec().iter().map(ToString::to_string).collect();
    let project = Project { config, cache: scene.draft().cache().clone(), library: scene.library().clone() };
    let options = CheckOptions { all_variants: Some(false), ..CheckOptions::default() };
    match project.check(&[scene.root().to_path()], &options) {
        Ok(report) => report.diagnostics.into_iter().map(note).collect(),
        Err(error) => {
            vec![Note { severity: Severity::Error, place: String::new(), message: error.to_string(), prim: None }]
        }
    }
}

pub(crate) fn run(Args { scene }: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let project = options.project(&scene)?;
    let scene = project.scene(&scene)?;
    options.check_variants(scene.stage())?;
    let config = project.config;
    let host = Host {
        engine: config.engine.iter().map(|(name, value)| (name.clone(), value.numbers().into())).collect(),
        check: Arc::new(move |scene| check(config.clone(), scene)),
    };
    usdlook_inspector::open_window(scene, host)
        .map_err(|error| Error::Gpu(format!("cannot open a window: {error}")))?;
    Ok(Outcome::Success)
}
