use std::path::PathBuf;

use crate::Shard;

/// What a check is to do beyond what the project's settings say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Run only these rules; all of them if it is empty.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// Whether to check every choice of every variant set. `None` leaves it to the settings.
    pub all_variants: Option<bool>,
    pub scope: Scope,
    /// A file of known findings to leave out, in place of the one that the settings name.
    pub baseline: Option<PathBuf>,
    /// Check only this part of the files, parsed from `I/N`.
    pub shard: Option<Shard>,
}

/// What the paths of a check stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The files and folders to check.
    #[default]
    Named,
    /// Changed files, whose users are checked too, as with `--dependents`.
    Dependents,
    /// Files that count as changed besides those in git's index, as with `--staged`.
    Staged,
}
