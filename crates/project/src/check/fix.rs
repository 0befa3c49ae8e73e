//! Applies fixes in memory and checks again, until none is left.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use usdlook_asset::{FileWrite, write_files};
use usdlook_diagnostic::{SourceFile, TextEdit, apply_edits};
use usdlook_edit::unified_diff;
use usdlook_stage::{Asset, Layer};

use super::pass::Pass;
use crate::{Error, Report, WorkingDirectory};

/// Each round applies the fixes that do not touch one another, and those that the last round brought to light.
const MAX_ROUNDS: usize = 32;

/// The layers that fixes have changed, with the text that each had.
#[derive(Default)]
pub struct Fixes {
    files: BTreeMap<PathBuf, (Arc<SourceFile>, Arc<Layer>)>,
    pub applied: usize,
}

impl Fixes {
    /// Gives the findings that are left. A project sees the fixes of those before it.
    pub(super) fn converge(&mut self, pass: &Pass, with_unsafe: bool) -> Result<Report, Error> {
        let mut rounds = 0;
        loop {
            let report =
                pass.run(&pass.project.cache.with_layers(self.files.values().map(|(_, layer)| layer.clone())))?;
            rounds += 1;
            if rounds > MAX_ROUNDS || !self.apply(pass, &report, with_unsafe) {
                return Ok(report);
            }
        }
    }

    fn apply(&mut self, pass: &Pass, report: &Report, with_unsafe: bool) -> bool {
        let mut by_file: BTreeMap<PathBuf, (&Arc<SourceFile>, Vec<&[TextEdit]>)> = BTreeMap::new();
        for fix in
            report.diagnostics.iter().filter_map(|finding| finding.fix.as_ref()).filter(|fix| fix.safe || with_unsafe)
        {
            if let Some((source, edits)) = &fix.patch {
                by_file.entry(source.path().to_owned()).or_insert((source, Vec::new())).1.push(edits);
            }
        }
        let before = self.applied;
        for (path, (source, fixes)) in by_file {
            let current = self.files.get(&path).map(|(_, layer)| layer.clone());
            let Some(current) = current.or_else(|| pass.project.cache.load(&Asset::File(path.clone())).ok()) else {
                continue;
            };
            let fixes = apart(fixes);
            let Ok(text) = apply_edits(source.text(), &fixes.concat()) else { continue };
            let fixed = current.with_bytes(text.into_bytes());
            if fixed.source.text() != source.text() && fixed.errors.len() <= current.errors.len() {
                self.applied += fixes.len();
                let original = self.files.remove(&path).map_or_else(|| source.clone(), |(original, _)| original);
                self.files.insert(path, (original, Arc::new(fixed)));
            }
        }
        self.applied > before
    }

    pub fn write(&self) -> Result<(), Error> {
        // A link and its target get the same fixes, and are one file to write.
        let mut seen = std::collections::HashSet::new();
        let writes: Vec<_> = (self.files.iter())
            .filter(|(path, (_, after))| {
                seen.insert((path.canonicalize().unwrap_or(path.to_path_buf()), after.source.text()))
            })
            .map(|(path, (before, after))| FileWrite {
                path,
                before: Some(before.text().as_bytes()),
                after: Some(after.source.text().as_bytes()),
            })
            .collect();
        write_files(&writes).map_err(|error| Error::Usage(error.to_string()))
    }

    pub fn diff(&self, folder: &WorkingDirectory) -> String {
        let diff = |(path, (before, after)): (&PathBuf, &(Arc<SourceFile>, Arc<Layer>))| {
            unified_diff(&folder.name(path), Some(before.text()), Some(after.source.text()))
        };
        self.files.iter().map(diff).collect()
    }
}

/// As many of the fixes as neither overlap nor touch, from the top of the file.
fn apart(mut fixes: Vec<&[TextEdit]>) -> Vec<&[TextEdit]> {
    let extent = |fix: &[TextEdit]| fix.iter().map(|edit| edit.span).reduce(|a, b| a.to(b)).unwrap_or_default();
    fixes.sort_by_key(|fix| extent(fix));
    let mut end = None;
    fixes.retain(|fix| {
        let is_free = end.is_none_or(|end| extent(fix).start > end);
        if is_free {
            end = Some(extent(fix).end);
        }
        is_free
    });
    fixes
}
