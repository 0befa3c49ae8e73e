use std::io;
use std::path::PathBuf;

use crate::{Finding, Refusal, WorkingDirectory};

/// Why usdlook could not do what it was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A request that makes no sense, such as a prim that the scene lacks.
    #[error("{0}")]
    Usage(String),
    #[error("{}: {message}", path.display())]
    #[non_exhaustive]
    Config { path: PathBuf, message: String },
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    File { path: PathBuf, source: io::Error },
    /// The input itself is at fault, as the findings say.
    #[error("{message}")]
    #[non_exhaustive]
    Input { message: String, findings: Vec<Finding> },
    /// There is no GPU or software renderer, or it failed.
    #[error("{0}")]
    Gpu(String),
    /// An edit was not made.
    #[error("{0}")]
    Refused(Box<Refusal>),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    #[doc(hidden)]
    pub fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }

    #[doc(hidden)]
    pub fn input(message: impl Into<String>) -> Self {
        Self::Input { message: message.into(), findings: Vec::new() }
    }

    #[doc(hidden)]
    pub fn with_findings(message: String, findings: Vec<Finding>) -> Self {
        Self::Input { message, findings: Finding::all_named_from(findings, &WorkingDirectory::current()) }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Output(error.into())
    }
}

impl From<usdlook_edit::Refusal> for Error {
    fn from(refusal: usdlook_edit::Refusal) -> Self {
        Self::Refused(Box::new(refusal.into()))
    }
}
