//! Polygon meshes as USD describes them, turned into triangles.

use glam::Vec3;

use super::{Mesh, Vertex, Welder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Constant,
    Uniform,
    /// `vertex` and `varying`, which differ only on a subdivided surface.
    Vertex,
    FaceVarying,
}

#[derive(Clone, Debug)]
pub struct Primvar<const N: usize> {
    /// For messages.
    pub name: String,
    pub values: Vec<[f32; N]>,
    pub indices: Option<Vec<i32>>,
    pub interpolation: Interpolation,
}

#[derive(Clone, Debug, Default)]
pub struct Polygons {
    pub points: Vec<[f32; 3]>,
    pub face_vertex_counts: Vec<i32>,
    pub face_vertex_indices: Vec<i32>,
    /// Faces that are not drawn.
    pub holes: Vec<i32>,
    pub left_handed: bool,
    pub normals: Option<Primvar<3>>,
    /// Without `normals`: whether to average them at the points, or leave the faces flat.
    pub smooth: bool,
    pub uvs: [Option<Primvar<2>>; 2],
    pub color: Option<Primvar<3>>,
    pub opacity: Option<Primvar<1>>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MeshError {
    #[error("`faceVertexCounts` holds the negative count {0}")]
    NegativeCount(i32),
    #[error("`faceVertexCounts` adds up to {expected}, but `faceVertexIndices` has {found} entries")]
    CornerCount { expected: usize, found: usize },
    #[error("`{name}` refers to element {index} of {count}")]
    Index { name: String, index: i32, count: usize },
    #[error("`{name}` has {found} elements where its interpolation needs {expected}")]
    PrimvarCount { name: String, expected: usize, found: usize },
    #[error("`{0}` holds a number that is not finite")]
    NotFinite(String),
}

#[derive(Clone, Copy)]
struct Corner {
    face: usize,
    point: usize,
    index: usize,
}

fn check_indices(name: &str, indices: &[i32], count: usize) -> Result<(), MeshError> {
    match indices.iter().find(|&&index| usize::try_from(index).ok().is_none_or(|index| index >= count)) {
        Some(&index) => Err(MeshError::Index { name: name.into(), index, count }),
        None => Ok(()),
    }
}

fn check_finite(name: &str, numbers: &[f32]) -> Result<(), MeshError> {
    numbers.iter().all(|number| number.is_finite()).then_some(()).ok_or_else(|| MeshError::NotFinite(name.into()))
}

impl<const N: usize> Primvar<N> {
    fn element(&self, corner: Corner) -> usize {
        match self.interpolation {
            Interpolation::Constant => 0,
            Interpolation::Uniform => corner.face,
            Interpolation::Vertex => corner.point,
            Interpolation::FaceVarying => corner.index,
        }
    }

    fn at(&self, corner: Corner) -> [f32; N] {
        let element = self.element(corner);
        self.values[self.indices.as_ref().map_or(element, |indices| indices[element] as usize)]
    }

    /// Spare elements are ignored, as they are by Storm.
    fn check(&self, counts: Corner) -> Result<(), MeshError> {
        let expected = if self.interpolation == Interpolation::Constant { 1 } else { self.element(counts) };
        let found = self.indices.as_ref().map_or(self.values.len(), Vec::len);
        if found < expected {
            return Err(MeshError::PrimvarCount { name: self.name.clone(), expected, found });
        }
        check_indices(&format!("{}:indices", self.name), self.indices.as_deref().unwrap_or_default(), self.values.len())
    }
}

impl Polygons {
    fn check(&self) -> Result<(), MeshError> {
        if let Some(&count) = self.face_vertex_counts.iter().find(|&&count| count < 0) {
            return Err(MeshError::NegativeCount(count));
        }
        let (expected, found) =
            (self.face_vertex_counts.iter().map(|&count| count as usize).sum(), self.face_vertex_indices.len());
        if expected > found {
            return Err(MeshError::CornerCount { expected, found });
        }
        check_indices("faceVertexIndices", &self.face_vertex_indices, self.points.len())?;
        check_finite("points", self.points.as_flattened())?;
        let counts = Corner { face: self.face_vertex_counts.len(), point: self.points.len(), index: expected };
        self.normals.iter().chain(&self.color).try_for_each(|primvar| primvar.check(counts))?;
        self.uvs.iter().flatten().try_for_each(|primvar| primvar.check(counts))?;
        self.opacity.iter().try_for_each(|primvar| primvar.check(counts))
    }

    /// Each face's number and the range of its corners.
    fn faces(&self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        let ranges = self.face_vertex_counts.iter().scan(0, |end, &count| {
            *end += count as usize;
            Some(*end - count as usize..*end)
        });
        ranges.enumerate().filter(|(_, corners)| corners.len() >= 3)
    }

    fn position(&self, corner: usize) -> Vec3 {
        self.points[self.face_vertex_indices[corner] as usize].into()
    }

    /// Twice the face's area, along the normal of its counter-clockwise side.
    fn area(&self, corners: &std::ops::Range<usize>) -> Vec3 {
        let spoke = |corner| self.position(corner) - self.position(corners.start);
        (corners.start + 1..corners.end - 1).map(|corner| spoke(corner).cross(spoke(corner + 1))).sum()
    }

    fn smooth_normals(&self) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.points.len()];
        for (_, corners) in self.faces() {
            let area = self.area(&corners);
            self.face_vertex_indices[corners].iter().for_each(|&point| sums[point as usize] += area);
        }
        sums
    }

    /// Triangles of the faces for which `wanted` holds.
    pub fn triangulate(&self, wanted: impl Fn(usize) -> bool) -> Result<Mesh, MeshError> {
        self.check()?;
        let mut is_hole = vec![false; self.face_vertex_counts.len()];
        for &hole in &self.holes {
            is_hole.get_mut(hole as usize).into_iter().for_each(|hole| *hole = true);
        }
        let smooth = (self.smooth && self.normals.is_none()).then(|| self.smooth_normals());
        let outward = if self.left_handed { -1.0 } else { 1.0 };
        let mut welder = Welder::new(self.points.len());
        let (mut triangles, mut ring, mut ears) = (Vec::new(), Vec::new(), Vec::new());
        for (face, corners) in self.faces().filter(|&(face, _)| !is_hole[face] && wanted(face)) {
            let area = self.area(&corners);
            ring.clear();
            ring.extend(corners.clone().map(|index| {
                let corner = Corner { face, point: self.face_vertex_indices[index] as usize, index };
                let computed = || outward * smooth.as_ref().map_or(area, |normals| normals[corner.point]);
                let authored = self.normals.as_ref().and_then(|normals| Vec3::from(normals.at(corner)).try_normalize());
                welder.add(corner.point, self.vertex(corner, authored.unwrap_or_else(computed)))
            }));
            self.cut(&corners, area, &mut ears);
            let order = if self.left_handed { [0, 2, 1] } else { [0, 1, 2] };
            triangles.extend(ears.chunks_exact(3).map(|ear| order.map(|corner| ring[ear[corner] as usize])));
        }
        Ok(Mesh::new(welder.vertices, triangles))
    }

    fn vertex(&self, corner: Corner, normal: Vec3) -> Vertex {
        let [uv, uv_b] = self.uvs.each_ref().map(|uvs| uvs.as_ref().map(|uvs| uvs.at(corner)));
        let [r, g, b] = self.color.as_ref().map_or([1.0; 3], |color| color.at(corner));
        let [a] = self.opacity.as_ref().map_or([1.0], |opacity| opacity.at(corner));
        let vertex = Vertex::new(self.points[corner.point].into(), normal, uv.unwrap_or_default());
        Vertex { uv_b: uv_b.unwrap_or(vertex.uv), color: [r, g, b, a], ..vertex }
    }

    /// Cuts a face into triangles that wind as it does, by their corners' places in it.
    fn cut(&self, corners: &std::ops::Range<usize>, area: Vec3, ears: &mut Vec<u32>) {
        let at = |corner: u32| self.position(corners.start + corner as usize) - self.position(corners.start);
        let winds_with_face = |ear: &[u32]| (at(ear[1]) - at(ear[0])).cross(at(ear[2]) - at(ear[0])).dot(area) >= 0.0;
        ears.clear();
        ears.extend((1..corners.len() as u32 - 1).flat_map(|corner| [0, corner, corner + 1]));
        // A fan is right unless the face is concave in a way that folds it over.
        if corners.len() == 3 || ears.chunks_exact(3).all(winds_with_face) {
            return;
        }
        let (u, v) = area.normalize_or(Vec3::Z).any_orthonormal_pair();
        let outline = (0..corners.len() as u32).map(|corner| [at(corner).dot(u), at(corner).dot(v)].map(f64::from));
        earcut::Earcut::new().earcut(outline, &[], ears);
        ears.chunks_exact_mut(3).filter(|ear| !winds_with_face(ear)).for_each(|ear| ear.swap(1, 2));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An L of area 3 that starts at a corner from which a fan would leave it, and a unit square.
    fn shapes() -> Polygons {
        let points = [[2, 1], [1, 1], [1, 2], [0, 2], [0, 0], [2, 0], [3, 0], [3, 1]];
        Polygons {
            points: points.map(|[x, y]| [x as f32, y as f32, 0.0]).into(),
            face_vertex_counts: vec![6, 4],
            face_vertex_indices: vec![0, 1, 2, 3, 4, 5, 5, 6, 7, 0],
            ..Polygons::default()
        }
    }

    fn signed_areas(polygons: &Polygons) -> Vec<f32> {
        let mesh = polygons.triangulate(|_| true).unwrap();
        let corners = mesh.triangles.iter().map(|t| t.map(|i| Vec3::from(mesh.vertices[i as usize].position)));
        corners.map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).collect()
    }

    #[test]
    fn concave_faces_are_covered_exactly_and_holes_not_at_all() {
        let areas = signed_areas(&Polygons { holes: vec![1, -1, 9], ..shapes() });
        assert!(areas.iter().all(|&area| area >= 0.0));
        assert_eq!(areas.iter().sum::<f32>(), 3.0);
    }

    #[test]
    fn left_handed_faces_turn_over() {
        let polygons = Polygons { left_handed: true, smooth: true, ..shapes() };
        assert_eq!(signed_areas(&polygons).iter().sum::<f32>(), -4.0);
        assert_eq!(polygons.triangulate(|_| true).unwrap().vertices[0].normal, [0.0, 0.0, -1.0]);
    }

    #[test]
    fn indexed_primvars_follow_their_interpolation() {
        let reds = |interpolation, indices: Vec<i32>| {
            let color =
                Primvar { name: "c".into(), values: vec![[0.0; 3], [1.0; 3]], indices: Some(indices), interpolation };
            let mesh = Polygons { color: Some(color), ..shapes() }.triangulate(|face| face == 1)?;
            Ok(mesh.vertices.iter().map(|vertex| vertex.color[0] as u8).collect::<Vec<_>>())
        };
        assert_eq!(reds(Interpolation::Constant, vec![1]), Ok(vec![1, 1, 1, 1]));
        assert_eq!(reds(Interpolation::Uniform, vec![1, 0]), Ok(vec![0, 0, 0, 0]));
        assert_eq!(reds(Interpolation::Vertex, vec![1, 0, 0, 0, 0, 0, 1, 0]), Ok(vec![0, 1, 0, 1]));
        assert_eq!(reds(Interpolation::FaceVarying, vec![0, 0, 0, 0, 0, 0, 1, 1, 0, 0]), Ok(vec![1, 1, 0, 0]));
        assert!(matches!(reds(Interpolation::Vertex, vec![0]), Err(MeshError::PrimvarCount { expected: 8, .. })));
        assert!(matches!(reds(Interpolation::Constant, vec![2]), Err(MeshError::Index { index: 2, .. })));
    }
}
