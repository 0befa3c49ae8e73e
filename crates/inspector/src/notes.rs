//! The findings of the check and of the renderer, as one list.

use usdlook_diagnostic::{Location, Severity};
use usdlook_render::Fault;
use usdlook_sdf::Path;

/// A finding, as the window lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub severity: Severity,
    pub rule: String,
    pub message: String,
    pub help: Option<String>,
    /// `file:line`, without the folder.
    pub place: String,
    pub prim: Option<Path>,
}

/// `file:line`, without the folder.
pub(crate) fn place(location: &Location) -> String {
    let file = location.file.path().file_name().unwrap_or_default().display();
    location.start().map_or_else(|| file.to_string(), |start| format!("{file}:{}", start.line))
}

impl From<&Fault> for Note {
    fn from(Fault { rule, severity, diagnostic, prim }: &Fault) -> Self {
        let (message, help) = (diagnostic.message.clone(), diagnostic.help.clone());
        Self {
            severity: *severity,
            rule: (*rule).into(),
            message,
            help,
            place: place(&diagnostic.location),
            prim: *prim,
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
