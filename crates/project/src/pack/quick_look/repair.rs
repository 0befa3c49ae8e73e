//! Gives the flattened layer the safe fixes of `check`, since validators refuse faults that change no picture too.

use std::collections::BTreeSet;
use std::sync::Arc;

use usdlook_stage::Layer;

use crate::check::{CheckRequest, Fixing};
use crate::pack::listed;
use crate::{CheckOptions, Error, Level, Profile, Project, WorkingDirectory, counted};

/// These are about the paths and the formats of files, which are not yet the package's.
const PREMATURE_RULES: [&str; 3] = ["unportable-path", "outside-project", "quick-look"];

/// The errors that are left become a warning.
pub(super) fn repaired(
    project: &Project,
    layer: Arc<Layer>,
    warnings: &mut BTreeSet<String>,
) -> Result<Arc<Layer>, Error> {
    let file = layer.asset.to_path();
    let mut unsaved = project.clone();
    unsaved
        .set_unsaved(&file, usdlook_usdc::write_layer(&layer.data).map_err(|error| Error::input(error.to_string()))?)?;
    // The layer has no variants left to select.
    unsaved.config.variants.clear();
    unsaved.config.settings.variants.clear();
    let ignore = PREMATURE_RULES.map(str::to_owned).into();
    let request = CheckRequest {
        paths: &[file],
        folder: &WorkingDirectory::current(),
        options: &CheckOptions { profile: Some(Profile::Arkit), ignore, ..CheckOptions::default() },
        fixing: Fixing::Safe,
        update_baseline: false,
        progress: &|_, _| {},
    };
    let checked = request.run_in(&unsaved)?;
    let errors = checked.report.diagnostics.iter().filter(|finding| finding.severity == Level::Error);
    if let Some(rules) = listed(errors.map(|finding| &finding.rule).collect::<BTreeSet<_>>().into_iter()) {
        warnings.insert(format!("the package has errors of {rules}; `usdlook check --profile arkit` shows them"));
    }
    if checked.fixes.applied == 0 {
        return Ok(layer);
    }
    let findings = counted(checked.fixes.applied, "finding");
    warnings.insert(format!(
        "the package has the safe fixes for {findings}; `usdlook check --fix` makes them in the scene"
    ));
    Ok(checked.fixes.layer(&layer.asset).unwrap_or(layer))
}
