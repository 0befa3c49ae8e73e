use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use usdlook_edit::UsdOp;

use crate::Error;
use crate::json::error_with_line;

/// Changes to layers, applied in order. They print as, and parse from, the JSON array that `usdlook apply` takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Ops(#[doc(hidden)] pub Vec<UsdOp>);

impl Ops {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Ops {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string_pretty(self).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Ops {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self, Error> {
        let invalid = |error| Error::Usage(format!("these are not valid ops: {}", error_with_line(&error, json)));
        serde_json::from_str(json).map_err(invalid)
    }
}
