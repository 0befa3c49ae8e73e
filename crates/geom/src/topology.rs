//! Whether the faces of a mesh are sound.

use crate::{GeomFault, Interpolation};

/// One corner of one face.
#[derive(Clone, Copy)]
pub(crate) struct Corner {
    pub face: usize,
    pub point: usize,
    /// Its place in `faceVertexIndices`.
    pub index: usize,
}

/// How many elements a primvar of each interpolation needs on one gprim.
#[derive(Clone, Copy)]
pub(crate) struct ElementCounts {
    pub uniform: usize,
    pub vertex: usize,
    pub varying: usize,
    pub face_varying: usize,
}

impl ElementCounts {
    pub(crate) fn of(self, interpolation: Interpolation) -> usize {
        match interpolation {
            Interpolation::Constant => 1,
            Interpolation::Uniform => self.uniform,
            Interpolation::Vertex => self.vertex,
            Interpolation::Varying => self.varying,
            Interpolation::FaceVarying => self.face_varying,
        }
    }
}

impl Interpolation {
    /// The element of a primvar that a corner takes; `None` where there is one for all.
    pub(crate) fn element(self, corner: Corner) -> Option<usize> {
        match self {
            Self::Constant => None,
            Self::Uniform => Some(corner.face),
            Self::Vertex | Self::Varying => Some(corner.point),
            Self::FaceVarying => Some(corner.index),
        }
    }
}

/// Checks the faces against the number of their `indices`. Gives the number of spare ones, which Storm ignores.
pub(crate) fn check_faces(counts: &[i64], indices: usize) -> Result<usize, GeomFault> {
    let mut expected: usize = 0;
    for &count in counts {
        expected = expected.saturating_add(usize::try_from(count).map_err(|_| GeomFault::NegativeCount(count))?);
    }
    if expected > indices {
        return Err(GeomFault::CornerCount { expected, found: indices });
    }
    Ok(indices - expected)
}

/// The index that is the first to fail as an array gets shorter: a negative one, else the greatest.
pub(crate) fn worst_index(indices: &[i64]) -> Option<i64> {
    indices.iter().map(|&index| index as u64).max().map(|worst| worst as i64)
}

pub(crate) fn are_finite(points: &[[f32; 3]]) -> bool {
    points.as_flattened().iter().all(|number| number.is_finite())
}

/// Checks `count` points against the [`worst_index`] of the faces.
pub(crate) fn check_points(count: usize, are_finite: bool, worst_index: Option<i64>) -> Result<(), GeomFault> {
    if let Some(index) = worst_index
        && index as u64 >= count as u64
    {
        return Err(GeomFault::PointIndex { index, count });
    }
    if !are_finite {
        return Err(GeomFault::PointNotFinite);
    }
    Ok(())
}
