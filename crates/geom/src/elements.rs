//! The faces, points, edges, segments and tetrahedra that a GeomSubset can name.

use rustc_hash::FxHashMap;
use usdlook_sdf::{Token, token};
use usdlook_stage::Prim;

use crate::topology::check_faces;
use crate::{PrimAt, segment_counts};

/// The elements of one type on one prim, numbered from 0.
pub enum Elements {
    /// Each is named by its number.
    Numbered(usize),
    /// Each is named by its two points, in either order. The lesser is first here.
    Edges(FxHashMap<[i64; 2], usize>),
    /// Each is named by its curve and its place in that. These are the first number of each curve, and the total.
    Segments(Vec<usize>),
}

/// Whether a subset of the prim can have this `elementType`.
pub fn has_elements(prim: Prim, element_type: Token) -> bool {
    match element_type.as_str() {
        "face" => prim.is_a(token!("Mesh")) || prim.is_a(token!("TetMesh")),
        "point" => prim.is_a(token!("PointBased")),
        "edge" => prim.is_a(token!("Mesh")),
        "segment" => prim.is_a(token!("BasisCurves")),
        "tetrahedron" => prim.is_a(token!("TetMesh")),
        _ => false,
    }
}

impl Elements {
    /// `None` if the attributes that would tell are absent, or contradict themselves.
    pub fn of(at: PrimAt, element_type: Token) -> Option<Self> {
        let counted = |name| at.prim.attribute(name)?.len(at.time).map(Self::Numbered);
        match element_type.as_str() {
            "face" if at.prim.is_a(token!("TetMesh")) => counted(token!("surfaceFaceVertexIndices")),
            "face" => counted(token!("faceVertexCounts")),
            "point" => counted(token!("points")),
            "tetrahedron" => counted(token!("tetVertexIndices")),
            "edge" => Self::edges(at),
            "segment" => Self::segments(at),
            _ => None,
        }
    }

    fn edges(mesh: PrimAt) -> Option<Self> {
        let (counts, indices) =
            (mesh.authored(token!("faceVertexCounts"))?, mesh.authored(token!("faceVertexIndices"))?);
        check_faces(counts.ints(), indices.ints().len()).ok()?;
        let mut edges = FxHashMap::default();
        let mut rest = indices.ints();
        for &count in counts.ints() {
            let (face, later) = rest.split_at(count as usize);
            for (corner, &point) in face.iter().enumerate() {
                let (next, number) = (face[(corner + 1) % face.len()], edges.len());
                edges.entry([point.min(next), point.max(next)]).or_insert(number);
            }
            rest = later;
        }
        Some(Self::Edges(edges))
    }

    fn segments(curves: PrimAt) -> Option<Self> {
        let (mut starts, mut total) = (vec![0], 0);
        for segments in segment_counts(curves).ok()? {
            total = usize::checked_add(total, segments)?;
            starts.push(total);
        }
        // Counts that the points cannot back must not decide how much memory a caller takes.
        (total <= curves.prim.attribute(token!("points"))?.len(curves.time)?).then_some(Self::Segments(starts))
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Numbered(count) => *count,
            Self::Edges(edges) => edges.len(),
            Self::Segments(starts) => starts.last().copied().unwrap_or_default(),
        }
    }

    /// How many of a subset's indices name one element.
    pub fn width(&self) -> usize {
        if matches!(self, Self::Numbered(_)) { 1 } else { 2 }
    }

    /// The number of the element that these indices name, if it exists.
    pub fn find(&self, indices: &[i64]) -> Option<usize> {
        match (self, indices) {
            (Self::Numbered(count), &[index]) => usize::try_from(index).ok().filter(|index| index < count),
            (Self::Edges(edges), &[a, b]) => edges.get(&[a.min(b), a.max(b)]).copied(),
            (Self::Segments(starts), &[curve, segment]) => {
                let &[start, end, ..] = starts.get(usize::try_from(curve).ok()?..)? else { return None };
                usize::try_from(segment).ok().filter(|&segment| segment < end - start).map(|segment| start + segment)
            }
            _ => None,
        }
    }

    /// The indices that name the element with this number.
    pub fn indices_of(&self, number: usize) -> Vec<i64> {
        match self {
            Self::Numbered(_) => vec![number as i64],
            Self::Edges(edges) => edges.iter().filter(|edge| *edge.1 == number).flat_map(|edge| *edge.0).collect(),
            Self::Segments(starts) => {
                let curve = starts.partition_point(|&start| start <= number).saturating_sub(1);
                vec![curve as i64, (number - starts[curve]) as i64]
            }
        }
    }
}
