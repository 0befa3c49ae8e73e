//! Why geometry cannot be drawn.

use usdlook_diagnostic::Location;
use usdlook_sdf::{DecodeError, Path, Token};
use usdlook_stage::{Prim, Property};

use crate::Misfit;

/// What is wrong, without a place. No message names a prim, so that all users of one spec give the same.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GeomFault {
    #[error("`faceVertexCounts` holds the negative count {0}")]
    NegativeCount(i64),
    #[error("`faceVertexCounts` adds up to {expected}, but `faceVertexIndices` has {found} entries")]
    CornerCount { expected: usize, found: usize },
    #[error("`faceVertexIndices` refers to point {index}, but there are {count}")]
    PointIndex { index: i64, count: usize },
    #[error("`points` holds a number that is not finite")]
    PointNotFinite,
    #[error("`{0}` {1}")]
    Primvar(Token, Misfit),
    #[error("`{0}` cannot be read: {1}")]
    Unreadable(Token, DecodeError),
    #[error("the transform is not finite")]
    TransformNotFinite,
    #[error("the instancer has no `positions`")]
    NoPositions,
    #[error("`{name}` has {found} elements, but the instances need {expected}")]
    InstanceCount { name: Token, expected: usize, found: usize },
    #[error("`protoIndices` refers to prototype {index}, but there are {count}")]
    PrototypeIndex { index: i64, count: usize },
    #[error("the prototype `{}` does not exist", .0.name())]
    MissingPrototype(Path),
    #[error("the instancer is a part of its own prototype")]
    OwnPrototype,
}

#[derive(Clone, Debug)]
pub struct GeomError<'s> {
    pub prim: Prim<'s>,
    /// The property to change, where there is one.
    pub property: Option<Property<'s>>,
    pub fault: GeomFault,
}

/// Errors are rare and large, so they are boxed.
pub(crate) type Result<'s, T> = std::result::Result<T, Box<GeomError<'s>>>;

impl GeomFault {
    pub(crate) fn at(self, property: Property<'_>) -> Box<GeomError<'_>> {
        Box::new(GeomError { prim: property.prim, property: Some(property), fault: self })
    }

    /// At the prim's property of this name, or at the prim if it has none.
    pub(crate) fn at_name(self, prim: Prim<'_>, name: Token) -> Box<GeomError<'_>> {
        Box::new(GeomError { prim, property: prim.property(name), fault: self })
    }
}

impl GeomError<'_> {
    pub fn location(&self) -> Location {
        self.property.map_or_else(|| self.prim.location(), Property::location)
    }
}
