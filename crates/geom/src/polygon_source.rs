//! The attributes of a Mesh prim that give it its shape.

use usdlook_sdf::token;
use usdlook_stage::{Prim, Time};

use crate::error::Result;
use crate::subdivision::Scheme;
use crate::topology::{are_finite, check_faces, check_points};
use crate::values::{decode, ints, tuples};
use crate::{Array, GeomFault, Polygons, Primvar, telling_times};

/// Two are equal when they give the same polygons.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PolygonSource<'s> {
    points: Array<'s>,
    counts: Option<Array<'s>>,
    indices: Option<Array<'s>>,
}

/// Whether the mesh is the control cage of a smooth surface, as it is unless it says otherwise.
pub fn is_smoothed(mesh: Prim) -> bool {
    matches!(Scheme::of(mesh), Some(Scheme::CatmullClark | Scheme::Loop))
}

/// The normals that a mesh is shaded with, where they are not computed, or that make ribbons of curves.
pub fn authored_normals(gprim: Prim<'_>) -> Option<Primvar<'_>> {
    let normals =
        Primvar::find(gprim, token!("primvars:normals")).or_else(|| Primvar::own(gprim, token!("normals")))?;
    // The normals of a subdivision surface are its own, whatever is authored.
    let are_used = gprim.is_a(token!("BasisCurves")) || !is_smoothed(gprim);
    are_used.then_some(normals)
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
    pub fn check(&self) -> Result<'s, usize> {
        let faces_move = self.faces_move();
        let (mut known_worst, mut most_spare) = (None, 0);
        for time in telling_times([Some(self.points), self.counts, self.indices]) {
            let (count, are_finite) = self.summarize_points(time)?;
            if count == 0 {
                continue;
            }
            let worst = match known_worst {
                Some(worst) if !faces_move => worst,
                _ => {
                    let counts = decode(self.counts, time)?;
                    let (corners, worst) = self.indices.map_or(Ok((0, None)), |array| array.summarize_indices(time))?;
                    let spare = check_faces(ints(&counts), corners).map_err(|fault| self.locate(fault))?;
                    most_spare = most_spare.max(spare);
                    worst
                }
            };
            known_worst = Some(worst);
            check_points(count, are_finite, worst).map_err(|fault| self.locate(fault))?;
        }
        Ok(most_spare)
    }

    /// How many points there are, and whether all are finite.
    fn summarize_points(&self, time: Time) -> Result<'s, (usize, bool)> {
        if let Some(count) = self.points.len_if_plainly_finite() {
            return Ok((count, true));
        }
        let Some(points) = self.points.decode(time)? else { return Ok((0, true)) };
        let points = tuples::<3>(&points);
        Ok((points.len(), are_finite(&points)))
    }

    pub(crate) fn prim(self) -> Prim<'s> {
        self.points.attribute.prim
    }

    pub fn is_animated(&self) -> bool {
        self.points.is_animated() || self.faces_move()
    }

    fn faces_move(&self) -> bool {
        self.counts.is_some_and(Array::is_animated) || self.indices.is_some_and(Array::is_animated)
    }

    /// How many faces and corners there are.
    pub fn size(&self, time: Time) -> [u64; 2] {
        [self.counts, self.indices].map(|array| array.and_then(|array| array.attribute.len(time)).unwrap_or(0) as u64)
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
            _ => token!("points"),
        };
        fault.at_name(self.prim(), name)
    }
}
