use std::io;
use std::path::PathBuf;

use crate::Finding;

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
    Refused(Box<crate::Refusal>),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::Input { message: message.into(), findings: Vec::new() }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Output(error.into())
    }
}
