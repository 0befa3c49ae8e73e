//! Findings as users and programs read them.

mod finding;
pub(crate) mod text;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use finding::relative_name;
pub use finding::{Finding, Fix, FixEdit, Level, Related};

pub(crate) const REPORT_VERSION: u32 = 1;

/// What a check found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Of this format. Fields may be added without a change to it.
    pub version: u32,
    /// In order of file, place and rule.
    pub diagnostics: Vec<Finding>,
    pub summary: Summary,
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
    /// The findings that `--fix` would mend.
    pub fixable: usize,
    /// The findings that `--fix` did mend, and that are no longer listed.
    pub fixed: usize,
}

impl Report {
    /// Whether the check fails: on an error, and if `strict` on a warning.
    pub fn fails(&self, strict: bool) -> bool {
        self.summary.errors > 0 || strict && self.summary.warnings > 0
    }
}
