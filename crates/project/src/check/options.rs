use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Shard;

/// What a check is to do beyond what the project's settings say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// For all files. `None` leaves it to the settings.
    pub profile: Option<Profile>,
    /// Run only these rules and groups; all that the profile has if it is empty.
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

/// How much a check asks of a stage. Each profile has all the rules of the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Profile {
    /// What is a fault in any layer
    #[default]
    Default,
    /// What an asset needs before others use it, and all that OpenUSD's validators ask
    Publish,
    /// What Apple's Quick Look needs
    Arkit,
}

impl Profile {
    pub(super) fn of_rules(self) -> usdlook_lint::Profile {
        match self {
            Self::Default => usdlook_lint::Profile::Default,
            Self::Publish => usdlook_lint::Profile::Publish,
            Self::Arkit => usdlook_lint::Profile::Arkit,
        }
    }
}
