//! What is wrong with a document and cannot be seen in its layer.

use usdlook_diagnostic::{Diagnostic, Severity};

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub severity: Severity,
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The document cannot be read at all.
    Unreadable,
    /// An include leads nowhere, so the document cannot be read either.
    MissingInclude,
    /// A node that has no definition, and was meant to be a known one.
    UnknownNode,
    /// A node whose definition is elsewhere, such as a renderer's own.
    VendorNode,
    UnknownInput,
    /// A type that the definition does not take, or a value that is not of its type.
    InputType,
    ConnectionType,
    /// A link that names nothing.
    DanglingLink,
    /// Valid MaterialX that USD's reader leaves out or changes.
    LostInUsd,
    /// Any other breach of the specification, such as two elements of one name.
    Invalid,
}

impl FaultKind {
    pub(crate) fn error(self, diagnostic: Diagnostic) -> Fault {
        Fault { kind: self, severity: Severity::Error, diagnostic }
    }

    pub(crate) fn warning(self, diagnostic: Diagnostic) -> Fault {
        Fault { kind: self, severity: Severity::Warning, diagnostic }
    }
}

/// The result of a step that ends the reading if it fails.
pub(crate) type Result<T, E = Box<Fault>> = std::result::Result<T, E>;

pub(crate) fn unreadable(diagnostic: Diagnostic) -> Box<Fault> {
    Box::new(FaultKind::Unreadable.error(diagnostic))
}
