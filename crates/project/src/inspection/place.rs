use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_diagnostic::Location;

use crate::FileName;

#[derive(Serialize, JsonSchema)]
pub struct Place {
    pub file: FileName,
    /// Null in a binary layer.
    pub line: Option<u32>,
}

impl From<Location> for Place {
    fn from(location: Location) -> Self {
        Self { file: FileName::new(location.file.path()), line: location.start().map(|at| at.line) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.file, self.line.map(|line| format!(":{line}")).unwrap_or_default())
    }
}
