//! Findings as data.

mod finding;
mod shard;

use std::collections::HashSet;
use std::hash::Hash;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use finding::{Excerpt, Finding, Fix, FixEdit, Level, Region, Related};
pub use shard::Shard;

const REPORT_VERSION: u32 = 1;

/// What a check found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Of this format. Fields may be added without a change to it.
    pub version: u32,
    /// In order of file, place and rule.
    pub diagnostics: Vec<Finding>,
    pub summary: Summary,
    /// Which part of a check this is, from `--shard`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// The layers and shaders that were named, or found in the folders that were.
    pub files: usize,
    pub errors: usize,
    pub warnings: usize,
    pub infos: usize,
    /// The findings that `--fix` would fix.
    pub fixable: usize,
    /// The findings that `--fix` did fix, and that are no longer listed.
    pub fixed: usize,
}

/// Whether it is a cause that was seen only in a layer's text, such as a path that leads nowhere. That gives way to a
/// finding of its rule that says what a stage makes of it: one with the same cause, or at the same place.
fn is_only_in_layer(finding: &Finding) -> bool {
    finding.cause.is_some() && finding.spec.is_some() && finding.stage.is_none()
}

/// Equal for the findings of one rule at one place.
fn spot(finding: &Finding) -> impl Ord + Hash + '_ {
    // Only a binary layer needs the spec to tell its places apart.
    let spec = if finding.line.is_some() { &None } else { &finding.spec };
    (&finding.file, finding.line, finding.column, &finding.rule, spec)
}

impl Report {
    /// Keeps one finding for each cause. Which one depends on the findings alone, not on their order, so that the
    /// reports of shards merge into the report of one run.
    pub(crate) fn new(mut findings: Vec<Finding>, files: usize) -> Self {
        fn place(finding: &Finding) -> impl Ord + Hash + '_ {
            (spot(finding), &finding.message)
        }
        fn rank(finding: &Finding) -> impl Ord + '_ {
            let elsewhere = finding.stage.as_ref().is_some_and(|stage| *stage != finding.file);
            (
                is_only_in_layer(finding),
                std::cmp::Reverse(finding.severity),
                finding.variants.len(),
                place(finding),
                &finding.spec,
                !finding.strict,
                elsewhere,
                &finding.stage,
                &finding.path,
                &finding.variants,
                &finding.notes,
            )
        }
        findings.sort_by(|a, b| rank(a).cmp(&rank(b)));
        let (mut seen, mut taken_spots, mut first) = (HashSet::new(), HashSet::new(), Vec::new());
        for finding in &findings {
            let mut is_first =
                seen.insert(finding.cause.as_ref().map(|cause| (&finding.rule, cause)).ok_or_else(|| place(finding)));
            if is_only_in_layer(finding) {
                is_first &= !taken_spots.contains(&spot(finding));
            } else if is_first {
                taken_spots.insert(spot(finding));
            }
            first.push(is_first);
        }
        drop((seen, taken_spots));
        let mut diagnostics: Vec<Finding> =
            findings.into_iter().zip(first).filter_map(|(finding, first)| first.then_some(finding)).collect();
        diagnostics.sort_by(|a, b| place(a).cmp(&place(b)));
        Self { version: REPORT_VERSION, diagnostics, summary: Summary { files, ..Summary::default() }, shard: None }
            .retain(|_| true)
    }

    /// The report that one check of all their files would give.
    pub fn merge(reports: impl IntoIterator<Item = Report>) -> Self {
        let (mut findings, mut files, mut fixed) = (Vec::new(), 0, 0);
        for report in reports {
            findings.extend(report.diagnostics);
            (files, fixed) = (report.summary.files.saturating_add(files), report.summary.fixed.saturating_add(fixed));
        }
        let mut merged = Self::new(findings, files);
        merged.summary.fixed = fixed;
        merged
    }

    /// Reads what `check --format json` printed. The error completes a sentence that starts with the file's name.
    #[doc(hidden)]
    pub fn from_json(text: &str) -> Result<Self, String> {
        match serde_json::from_str::<Self>(text) {
            Ok(report) if report.version <= REPORT_VERSION => Ok(report),
            Ok(_) => Err("needs a newer usdlook".into()),
            Err(error) => {
                let cause = crate::json::describe_error(&error, text, "diagnostics");
                Err(format!("is not a JSON report of `usdlook check`: {cause}"))
            }
        }
    }

    /// As [`Self::merge`], but fails if the reports are shards and one is missing or given twice.
    #[doc(hidden)]
    pub fn merge_shards(reports: Vec<Report>) -> Result<Self, String> {
        Shard::check_complete(reports.iter().filter_map(|report| report.shard).collect())?;
        Ok(Self::merge(reports))
    }

    pub(crate) fn retain(mut self, keep: impl FnMut(&Finding) -> bool) -> Self {
        self.diagnostics.retain(keep);
        let count =
            |counts: &dyn Fn(&Finding) -> bool| self.diagnostics.iter().filter(|finding| counts(finding)).count();
        let [errors, warnings, infos] =
            [Level::Error, Level::Warning, Level::Info].map(|level| count(&|finding| finding.severity == level));
        let fixable = count(&|finding| finding.fix.as_ref().is_some_and(|fix| fix.safe));
        Self { summary: Summary { errors, warnings, infos, fixable, ..self.summary }, ..self }
    }

    /// Whether the check fails: on an error, and on a warning if `strict` or if its settings are.
    pub fn fails(&self, strict: bool) -> bool {
        self.diagnostics.iter().any(|finding| finding.fails(strict))
    }
}
