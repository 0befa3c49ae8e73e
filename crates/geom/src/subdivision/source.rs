//! The attributes of a Mesh that say how it is subdivided.

use usdlook_sdf::{Token, token};
use usdlook_stage::{Prim, Property, Time};

use super::creases::CreaseSource;
use super::face_varying::LinearAt;
use crate::error::Result;
use crate::values::{decode, ints};
use crate::{Array, GeomFault, PrimAt, telling_times};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scheme {
    CatmullClark,
    Loop,
    Bilinear,
}

/// The values of `interpolateBoundary`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Boundary {
    /// The faces that touch it are left out.
    None,
    EdgeOnly,
    EdgeAndCorner,
}

/// Two are equal when they refine equal polygons alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SubdivisionSource<'s> {
    pub scheme: Scheme,
    /// False where the scheme is only the schema's fallback, as it is on most exported polygon meshes.
    pub is_authored: bool,
    pub(super) boundary: Boundary,
    pub(super) linear_at: LinearAt,
    pub(super) smooths_triangles: bool,
    pub(super) creases: CreaseSource<'s>,
}

impl Scheme {
    /// `None` for a mesh that is only its polygons.
    pub(crate) fn of(mesh: Prim) -> Option<Self> {
        let authored = PrimAt { prim: mesh, time: Time::Default }.authored(token!("subdivisionScheme"));
        match authored.and_then(|value| value.as_text()).as_deref().unwrap_or("catmullClark") {
            "none" => None,
            "bilinear" => Some(Self::Bilinear),
            "loop" => Some(Self::Loop),
            _ => Some(Self::CatmullClark),
        }
    }

    /// Whether it can refine faces with these numbers of corners.
    pub(super) fn check(self, counts: &[i64]) -> std::result::Result<(), GeomFault> {
        if self == Self::Loop
            && let Some(&corners) = counts.iter().find(|&&corners| corners > 3)
        {
            return Err(GeomFault::LoopFace(corners));
        }
        Ok(())
    }
}

/// The attributes besides its points and faces that shape a mesh by default: none unless it authors a scheme.
pub fn subdivision_attributes(mesh: Prim<'_>) -> Vec<Property<'_>> {
    const NAMES: [&str; 9] = [
        "subdivisionScheme",
        "interpolateBoundary",
        "faceVaryingLinearInterpolation",
        "triangleSubdivisionRule",
        "creaseIndices",
        "creaseLengths",
        "creaseSharpnesses",
        "cornerIndices",
        "cornerSharpnesses",
    ];
    if !SubdivisionSource::of(PrimAt { prim: mesh, time: Time::EARLIEST }).is_some_and(|source| source.is_authored) {
        return Vec::new();
    }
    NAMES.iter().filter_map(|name| mesh.attribute(Token::new(name))).collect()
}

/// Whether the mesh's scheme can refine its faces at every time.
pub fn check_scheme(mesh: Prim<'_>) -> Result<'_, ()> {
    if Scheme::of(mesh) != Some(Scheme::Loop) {
        return Ok(());
    }
    let counts = Array::named(mesh, token!("faceVertexCounts"));
    for time in telling_times([counts]) {
        let checked = Scheme::Loop.check(ints(&decode(counts, time)?));
        checked.map_err(|fault| fault.at_name(mesh, token!("subdivisionScheme")))?;
    }
    Ok(())
}

impl<'s> SubdivisionSource<'s> {
    /// `None` for a mesh that is only its polygons.
    pub(crate) fn of(mesh: PrimAt<'s>) -> Option<Self> {
        let scheme = Scheme::of(mesh.prim)?;
        let boundary = match mesh.token(token!("interpolateBoundary")).as_str() {
            _ if scheme == Scheme::Bilinear => Boundary::EdgeAndCorner,
            "none" => Boundary::None,
            "edgeOnly" => Boundary::EdgeOnly,
            _ => Boundary::EdgeAndCorner,
        };
        Some(Self {
            scheme,
            is_authored: mesh.authored(token!("subdivisionScheme")).is_some(),
            boundary,
            linear_at: LinearAt::named(&mesh.token(token!("faceVaryingLinearInterpolation"))),
            smooths_triangles: mesh.token(token!("triangleSubdivisionRule")) == "smooth",
            creases: CreaseSource::of(mesh.prim),
        })
    }
}
