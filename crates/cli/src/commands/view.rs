use std::path::PathBuf;
use std::sync::Arc;

use usdlook_diagnostic::Severity;
use usdlook_edit::Scene;
use usdlook_inspector::{Host, Note, UsedFiles};

use super::{GlobalOptions, Outcome, STACK_BYTES};
use crate::{Config, Error, Finding, Project};

#[derive(clap::Args)]
pub(crate) struct Args {
    scene: PathBuf,
}

fn note(finding: Finding) -> Note {
    let severity = finding.severity.into();
    let prim = finding.path.as_deref().and_then(|path| path.parse().ok()).map(usdlook_sdf::Path::prim_path);
    let file = finding.file.rsplit('/').next().unwrap_or_default();
    let place = finding.line.map_or_else(|| file.into(), |line| format!("{file}:{line}"));
    Note { severity, rule: finding.rule, message: finding.message, help: finding.help, place, prim }
}

/// Checks the scene as it is on screen, with its unsaved edits and its selections.
fn check(config: Config, scene: &Scene) -> Vec<Note> {
    match usdlook_project::editing::check_as_selected(config, scene) {
        Ok(report) => report.diagnostics.into_iter().map(note).collect(),
        Err(error) => {
            let (rule, help, place, prim) = Default::default();
            vec![Note { severity: Severity::Error, rule, message: error.to_string(), help, place, prim }]
        }
    }
}

pub(crate) fn run(Args { scene }: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let files = Arc::new(UsedFiles::default());
    let config = options.settings().config_for(&usdlook_stage::Disk, &scene)?;
    let project = Project::over(config.clone(), files.clone());
    let scene = project.scene(&scene)?;
    options.check_variants(scene.stage())?;
    // With threads of its own, a long check does not queue ahead of the work that the picture waits for.
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().div_ceil(2)).stack_size(STACK_BYTES);
    let pool = pool.build().map_err(|error| Error::Usage(error.to_string()))?;
    let host = Host {
        engine: config.engine_values().map(|(name, numbers)| (name.into(), numbers.into())).collect(),
        check: Arc::new(move |scene| pool.install(|| check(config.clone(), scene))),
        files,
    };
    usdlook_inspector::open_window(scene, host)
        .map_err(|error| Error::Gpu(format!("cannot open a window: {error}")))?;
    Ok(Outcome::Success)
}
