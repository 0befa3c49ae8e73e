//! What an edit did, or why it did not.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_diagnostic::{Diagnostic, Location, Severity};
use usdlook_edit::{Applied, Outcome, RefusalKind, Scene};

use super::Ops;
use crate::report::relative_name;
use crate::{Error, Finding};

pub(crate) const EDIT_VERSION: u32 = 1;

/// The result of `set`, `unset`, `bind` or `apply`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Edited {
    /// Of this format and of the ops in it. Fields and ops may be added without a change to it.
    pub version: u32,
    pub ops: Ops,
    /// Restores the files byte for byte.
    pub undo: Ops,
    /// One for each name that was set or unset, or for the binding.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// The attribute or relationship on the composed stage.
    pub property: String,
    /// As USDA. Null where nothing was authored.
    pub old: Option<String>,
    pub new: Option<String>,
    /// Where the value is now, relative to the working directory. Null when it is no longer authored.
    pub file: Option<String>,
    /// From 1. Null in a binary layer.
    pub line: Option<u32>,
    /// How many other prims are drawn with the edited material. Null when the edit was not to a material.
    pub shared_with: Option<usize>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Why an edit was not made. Nothing has changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Refusal {
    #[schemars(with = "RefusalKind")]
    pub kind: String,
    pub message: String,
    /// What would work instead.
    pub help: Option<String>,
    /// The text that stands in the way, relative to the working directory.
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(skip)]
    pub(crate) finding: Option<Box<Finding>>,
}

/// What `--format json` prints for an edit that is refused.
#[derive(Serialize, JsonSchema)]
pub(crate) struct RefusedOutput<'a> {
    pub version: u32,
    pub error: &'a Refusal,
}

fn file_and_line(location: Option<&Location>) -> (Option<String>, Option<u32>) {
    (location.map(|at| relative_name(at.file.path())), location.and_then(Location::start).map(|start| start.line))
}

impl Edited {
    pub(crate) fn new(scene: &Scene, Applied { ops, undo, outcomes }: Applied) -> Self {
        let changes = outcomes.into_iter().map(|outcome| {
            let shared_with = scene.sharers(&outcome);
            let Outcome { property, old, new, location, notes, warnings, .. } = outcome;
            let (file, line) = file_and_line(location.as_ref());
            Change { property: property.to_string(), old, new, file, line, shared_with, notes, warnings }
        });
        Self { version: EDIT_VERSION, ops: Ops(ops), undo: Ops(undo), changes: changes.collect() }
    }
}

impl From<usdlook_edit::Refusal> for Refusal {
    fn from(usdlook_edit::Refusal { kind, message, help, location }: usdlook_edit::Refusal) -> Self {
        let (file, line) = file_and_line(location.as_ref());
        let diagnostic =
            location.map(|location| Diagnostic { help: help.clone(), ..Diagnostic::new(location, &message) });
        let finding = diagnostic.map(|diagnostic| Box::new(Finding::new(&kind.code(), Severity::Error, &diagnostic)));
        Self { kind: kind.code(), message, help, file, line, finding }
    }
}

impl From<usdlook_edit::Refusal> for Error {
    fn from(refusal: usdlook_edit::Refusal) -> Self {
        Self::Refused(Box::new(refusal.into()))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}
