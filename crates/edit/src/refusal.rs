use schemars::JsonSchema;
use serde::Serialize;
use usdlook_asset::WriteError;
use usdlook_diagnostic::Location;

/// Why nothing was changed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
    /// What would work instead.
    pub help: Option<String>,
    /// The text that stands in the way.
    pub location: Option<Location>,
}

/// The cause of a refusal. More may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RefusalKind {
    /// No such prim, layer, material, shader or authored value.
    NotFound,
    /// The shader has no such parameter.
    UnknownName,
    /// The value is not one of the type.
    BadValue,
    /// The runtime owns the field.
    EngineField,
    /// A warning, under strict checking.
    Strict,
    /// A node drives the input.
    Connected,
    /// The input is animated and no time was given.
    Animated,
    /// The prim is inside an instance.
    Instance,
    /// A stronger opinion would hide the edit.
    NoEffect,
    /// The op contradicts what the layer holds.
    Conflict,
    /// The layer cannot be read, or could not be after the edit.
    Unreadable,
    /// A binary layer or package cannot take the edit unharmed.
    Binary,
    /// The file has changed since it was read, or since the edit that is to be undone.
    Changed,
    /// The file could not be written.
    Write,
    /// The command cannot be read or carried out.
    BadCommand,
    /// Several files, nodes, outputs or Materials could be meant.
    Ambiguous,
    /// The ports do not suit one another. `check` has a rule of this name, and of the next two.
    ConnectionType,
    /// A node would depend on its own result.
    ConnectionCycle,
    /// UsdShade forbids this nesting or wiring.
    Encapsulation,
    /// A material cannot be baked, or not on a prim that has it.
    Unbakeable,
}

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

impl RefusalKind {
    pub fn because(self, message: impl ToString) -> Refusal {
        Refusal { kind: self, message: message.to_string(), help: None, location: None }
    }

    /// As it is spelled in JSON.
    pub fn code(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

impl From<WriteError> for Refusal {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Changed(_) => RefusalKind::Changed.because(error).help("run the edit again"),
            WriteError::TwoNames(_) => RefusalKind::Conflict.because(error),
            WriteError::Io { .. } | WriteError::NotUndone { .. } => RefusalKind::Write.because(error),
        }
    }
}

impl Refusal {
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn suggest(self, candidate: Option<impl std::fmt::Display>) -> Self {
        match candidate {
            Some(candidate) => self.help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    pub fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    /// Says what was being done.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}
