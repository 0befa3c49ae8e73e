//! Leaves the findings in a shared library to the first stage that has them.
//!
//! A report keeps each cause once, from the first of its stages. So once a stage is seen to have reported a material's
//! findings, the stages after it need not check that material. Those before it still do, whenever they run.

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use usdlook_diagnostic::Severity;
use usdlook_sdf::Token;

use crate::Finding;
use crate::finding::FindingKey;

/// Equal for findings that differ in nothing but their stage.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Gist(FindingKey, Severity, String);

impl Gist {
    pub(crate) fn of(finding: &Finding) -> Self {
        Self(finding.key(), finding.severity, finding.diagnostic.message.clone())
    }
}

/// The materials of one library that have findings, and that nothing outside them can give others.
#[derive(Default)]
pub(crate) struct Faulty {
    materials: Vec<(Token, Vec<Gist>)>,
    first: Mutex<Option<Reporter>>,
}

struct Reporter {
    place: usize,
    /// The materials for which it overrides or excuses a finding.
    missed: Vec<Token>,
}

impl Faulty {
    pub(crate) fn add(&mut self, material: Token, findings: &[Finding]) {
        self.materials.push((material, findings.iter().map(Gist::of).collect()));
    }

    /// Those that the stage at this place in the report must check.
    pub(crate) fn left_to(&self, place: Option<usize>) -> Vec<Token> {
        match (&*self.first.lock(), place) {
            (Some(first), Some(place)) if first.place < place => first.missed.clone(),
            _ => self.materials.iter().map(|&(name, _)| name).collect(),
        }
    }

    /// Whether a stage at this place would come before all that have reported.
    pub(crate) fn awaits(&self, place: usize) -> bool {
        !self.materials.is_empty() && self.first.lock().as_ref().is_none_or(|first| place < first.place)
    }

    /// Takes note of what a stage has found under its own selections.
    pub(crate) fn note_reported(&self, place: usize, found: &FxHashSet<Gist>) {
        let missed = self.materials.iter().filter(|(_, gists)| !gists.iter().all(|gist| found.contains(gist)));
        let reporter = Reporter { place, missed: missed.map(|&(name, _)| name).collect() };
        let mut first = self.first.lock();
        if first.as_ref().is_none_or(|first| place < first.place) {
            *first = Some(reporter);
        }
    }
}
