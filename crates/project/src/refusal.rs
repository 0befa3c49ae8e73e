use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_diagnostic::{Diagnostic, Severity};
use usdlook_edit::RefusalKind;

use crate::{FileName, Finding};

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
    #[doc(hidden)]
    pub finding: Option<Box<Finding>>,
}

impl From<usdlook_edit::Refusal> for Refusal {
    fn from(usdlook_edit::Refusal { kind, message, help, location }: usdlook_edit::Refusal) -> Self {
        let file = location.as_ref().map(|location| FileName::new(location.file.path()).to_string());
        let line = location.as_ref().and_then(|location| location.start()).map(|start| start.line);
        let diagnostic =
            location.map(|location| Diagnostic { help: help.clone(), ..Diagnostic::new(location, &message) });
        let finding = diagnostic.map(|diagnostic| Box::new(Finding::new(&kind.code(), Severity::Error, &diagnostic)));
        Self { kind: kind.code(), message, help, file, line, finding }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}
