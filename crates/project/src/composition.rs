//! Why a stage did not open, or lacks parts, as errors and findings.

use std::path::Path;

use usdlook_diagnostic::Severity;
use usdlook_stage::{CompositionErrorKind, Layer, LoadError, OpenError, Stage};

use crate::{Error, Finding};

pub fn not_opened(scene: &Path, error: OpenError) -> Error {
    let name = scene.display();
    match error {
        OpenError::Load(LoadError::Missing) if scene.is_dir() => {
            Error::Usage(format!("{name} is a folder, not a USD file"))
        }
        OpenError::Load(error) => Error::Usage(format!("{name}: {error}")),
        OpenError::Rejected(layer) => {
            Error::with_findings(format!("USD cannot read {name}"), syntax_findings(&layer).collect())
        }
        OpenError::Limit(limit) => Error::input(format!("{name}: {limit}")),
    }
}

fn syntax_findings(layer: &Layer) -> impl Iterator<Item = Finding> {
    layer.errors.iter().map(|error| Finding::new("syntax-error", Severity::Error, &error.diagnostic))
}

/// What a fully composed stage lacks: the arcs that failed, and the layers that USD cannot read.
pub fn composition_findings(stage: &Stage) -> Vec<Finding> {
    let mut findings = Vec::new();
    for error in stage.errors() {
        let (rule, severity) = match &error.kind {
            CompositionErrorKind::MissingLayer { .. } | CompositionErrorKind::UnmappedScheme(_) => {
                ("missing-asset", Severity::Error)
            }
            CompositionErrorKind::ForeignFormat(_) => ("unchecked-shader", Severity::Info),
            _ => ("composition-error", Severity::Error),
        };
        let mut finding = Finding::new(rule, severity, &error.diagnostic);
        match &error.kind {
            CompositionErrorKind::RejectedLayer(layer) => findings.extend(syntax_findings(layer).take(1)),
            CompositionErrorKind::UnmappedScheme(scheme) => finding.help = Some(format!("add `--map {scheme}=DIR`")),
            _ => {}
        }
        findings.push(finding);
    }
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert((finding.file.clone(), finding.line, finding.message.clone())));
    findings
}
