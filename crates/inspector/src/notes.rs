//! The findings of the check and of the renderer, as one list.

use usdlook_diagnostic::Severity;
use usdlook_project::{CheckOptions, Finding, Project};
use usdlook_render::Fault;
use usdlook_sdf::Path;

/// A finding, as the window lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Note {
    pub severity: Severity,
    pub rule: String,
    pub message: String,
    pub help: Option<String>,
    /// `file:line`, without the folder.
    pub place: String,
    pub prim: Option<Path>,
}

/// `file:line`, without the folder.
pub(crate) fn place(file: impl AsRef<std::path::Path>, line: Option<u32>) -> String {
    let name = file.as_ref().file_name().unwrap_or_default().display();
    line.map_or_else(|| name.to_string(), |line| format!("{name}:{line}"))
}

impl From<Finding> for Note {
    fn from(finding: Finding) -> Self {
        Self {
            severity: finding.severity.into(),
            place: place(&finding.file, finding.line),
            prim: finding.path.and_then(|path| path.parse().ok()).map(Path::prim_path),
            rule: finding.rule,
            message: finding.message,
            help: finding.help,
        }
    }
}

impl From<&Fault> for Note {
    fn from(fault: &Fault) -> Self {
        Self { prim: fault.prim, ..Finding::new(fault.rule, fault.severity, &fault.diagnostic).into() }
    }
}

/// Checks the scene at `root` as it is selected.
pub(crate) fn check(project: &Project, root: &std::path::Path) -> Vec<Note> {
    let mut options = CheckOptions::default();
    options.all_variants = Some(false);
    match project.check(&[root], &options) {
        Ok(report) => report.diagnostics.into_iter().map(Note::from).collect(),
        Err(error) => {
            let (rule, help, place, prim) = Default::default();
            vec![Note { severity: Severity::Error, rule, message: error.to_string(), help, place, prim }]
        }
    }
}

impl Note {
    /// A binary layer has no lines, so there the message tells places apart.
    fn key(&self) -> (&str, &str) {
        (&self.place, if self.place.contains(':') { "" } else { &self.message })
    }
}

/// Errors come first. A place that the check has marked is not listed again for failing to draw, but lends its prim.
pub(crate) fn merged(checked: &[Note], undrawn: &[Note]) -> Vec<Note> {
    let mut notes = checked.to_vec();
    let mut by_place: rustc_hash::FxHashMap<_, usize> = checked.iter().map(Note::key).zip(0..).collect();
    for note in undrawn {
        let index = *by_place.entry(note.key()).or_insert_with(|| {
            notes.push(note.clone());
            notes.len() - 1
        });
        notes[index].prim = notes[index].prim.or(note.prim);
    }
    notes.sort_by_key(|note| [Severity::Error, Severity::Warning].map(|severity| note.severity != severity));
    notes
}
