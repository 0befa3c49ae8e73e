//! What composition could not do. It carries on without the arc in question.

use std::sync::Arc;

use usdlook_diagnostic::{Diagnostic, Location};
use usdlook_sdf::Text;

use crate::{Asset, Layer};

#[derive(Clone, Debug)]
pub struct CompositionError {
    pub kind: CompositionErrorKind,
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Debug)]
pub enum CompositionErrorKind {
    /// `authored` has its variables filled in; `anchor` is where it was authored.
    MissingLayer {
        authored: Text,
        anchor: Asset,
        asset: Asset,
    },
    UnmappedScheme(String),
    /// A layer that only a file format plugin can read.
    ForeignFormat(String),
    /// The layer has errors of its own, which are the cause.
    RejectedLayer(Arc<Layer>),
    /// The target is not there.
    UnresolvedPrim,
    /// A cycle, an illegal relocate, a bad expression or offset.
    Invalid,
}

impl CompositionError {
    pub(crate) fn new(kind: CompositionErrorKind, location: Location, message: impl Into<String>) -> Self {
        Self { kind, diagnostic: Diagnostic::new(location, message) }
    }

    pub(crate) fn invalid(location: Location, message: impl Into<String>) -> Self {
        Self::new(CompositionErrorKind::Invalid, location, message)
    }
}
