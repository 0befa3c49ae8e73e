//! The attributes of a Mesh prim that give it its shape.

use usdlook_sdf::token;
use usdlook_stage::{Prim, Time};

use crate::error::Result;
use crate::topology::{are_finite, check_faces, check_points, worst_index};
use crate::values::{decode, ints, tuples};
use crate::{Array, GeomFault, Polygons, PrimAt, Primvar, PrimvarSource, telling_times};

/// Two are equal when they give the same polygons.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PolygonSource<'s> {
    points: Array<'s>,
    counts: Option<Array<'s>>,
    indices: Option<Array<'s>>,
}

/// How the faces are shaded and which are left out. Unlike their topology, none of it can be refused by itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Shading<'s> {
    holes: Option<Array<'s>>,
    pub normals: Option<PrimvarSource<'s>>,
    left_handed: bool,
    smooth: bool,
}

/// Whether the mesh is the control cage of a smooth surface, as it is unless it says otherwise.
pub fn is_smoothed(mesh: Prim) -> bool {
    !matches!(
        PrimAt { prim: mesh, time: Time::Default }.token(token!("subdivisionScheme")).as_str(),
        "none" | "bilinear"
    )
}

/// The normals that a mesh is shaded with, where they are not computed.
pub fn authored_normals(mesh: Prim<'_>) -> Option<Primvar<'_>> {
    let normals = Primvar::find(mesh, token!("primvars:normals")).or_else(|| Primvar::own(mesh, token!("normals")))?;
    // The normals of a subdivision surface are its own, whatever is authored.
    (!is_smoothed(mesh)).then_some(normals)
}

impl<'s> Shading<'s> {
    pub(crate) fn of(mesh: Prim<'s>) -> Self {
        Self {
            holes: Array::named(mesh, token!("holeIndices")),
            normals: authored_normals(mesh).and_then(Primvar::source),
            left_handed: PrimAt { prim: mesh, time: Time::Default }.token(token!("orientation")) == "leftHanded",
            smooth: is_smoothed(mesh),
        }
    }

    pub(crate) fn apply(self, polygons: &mut Polygons, time: Time) -> Result<'s, ()> {
        polygons.left_handed = self.left_handed;
        polygons.smooth = self.smooth;
        polygons.holes = ints(&decode(self.holes, time)?).to_vec();
        if let Some(normals) = self.normals {
            polygons.normals = normals.read(time)?;
        }
        Ok(())
    }
}

impl<'s> PolygonSource<'s> {
    /// `None` for a mesh without points, which draws nothing.
    pub fn of(mesh: Prim<'s>) -> Option<Self> {
        Some(Self {
            points: Array::named(mesh, token!("points"))?,
            counts: Array::named(mesh, token!("faceVertexCounts")),
            indices: Array::named(mesh, token!("faceVertexIndices")),
        })
    }

    /// Whether the polygons are sound at every time. If so, gives the most indices that the faces ever leave unused.
    pub fn check(self) -> Result<'s, usize> {
        let faces_move = [self.counts, self.indices].iter().flatten().any(|array| array.is_animated());
        let (mut known_worst, mut most_spare) = (None, 0);
        for time in telling_times([Some(self.points), self.counts, self.indices]) {
            let (count, are_finite) = self.summarize_points(time)?;
            if count == 0 {
                continue;
            }
            let worst = match known_worst {
                Some(worst) if !faces_move => worst,
                _ => {
                    let (counts, indices) = (decode(self.counts, time)?, decode(self.indices, time)?);
                    let spare = check_faces(ints(&counts), ints(&indices)).map_err(|fault| self.locate(fault))?;
                    most_spare = most_spare.max(spare);
                    worst_index(ints(&indices))
                }
            };
            known_worst = Some(worst);
            check_points(count, are_finite, worst).map_err(|fault| self.locate(fault))?;
        }
        Ok(most_spare)
    }

    /// How many points there are, and whether all are finite.
    fn summarize_points(self, time: Time) -> Result<'s, (usize, bool)> {
        if let Some(count) = self.points.len_if_plainly_finite() {
            return Ok((count, true));
        }
        let Some(points) = self.points.decode(time)? else { return Ok((0, true)) };
        let points = tuples::<3>(&points);
        Ok((points.len(), are_finite(&points)))
    }

    /// The points and faces, which have not been checked.
    pub(crate) fn read(self, time: Time) -> Result<'s, Polygons> {
        Ok(Polygons {
            points: self.points.decode(time)?.as_ref().map(tuples).unwrap_or_default(),
            face_vertex_counts: ints(&decode(self.counts, time)?).to_vec(),
            face_vertex_indices: ints(&decode(self.indices, time)?).to_vec(),
            ..Polygons::default()
        })
    }

    /// Puts a fault of the polygons at the attribute to change.
    pub(crate) fn locate(self, fault: GeomFault) -> Box<crate::GeomError<'s>> {
        let name = match fault {
            GeomFault::NegativeCount(_) | GeomFault::CornerCount { .. } => token!("faceVertexCounts"),
            GeomFault::PointIndex { .. } => token!("faceVertexIndices"),
            GeomFault::Primvar(name, _) => name,
            _ => token!("points"),
        };
        fault.at_name(self.points.attribute.prim, name)
    }
}
