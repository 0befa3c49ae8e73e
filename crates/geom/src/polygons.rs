//! Polygon meshes as USD describes them, turned into triangles.

use std::ops::Range;

use glam::Vec3;

use crate::mesh::Welder;
use crate::topology::{Corner, ElementCounts, are_finite, check_faces, check_points, worst_index};
use crate::{GeomFault, Mesh, PrimvarValues, Vertex};

#[derive(Clone, Debug, Default)]
pub struct Polygons {
    pub points: Vec<[f32; 3]>,
    pub face_vertex_counts: Vec<i64>,
    pub face_vertex_indices: Vec<i64>,
    /// Faces that are not drawn.
    pub holes: Vec<i64>,
    pub left_handed: bool,
    pub normals: Option<PrimvarValues<3>>,
    /// Without `normals`: whether to average them at the points, or leave the faces flat.
    pub smooth: bool,
    pub uvs: [Option<PrimvarValues<2>>; 2],
    pub color: Option<PrimvarValues<3>>,
    pub opacity: Option<PrimvarValues<1>>,
    /// The columns of [`Mesh::corner_values`]. One that is absent holds zeros.
    pub others: Vec<Option<PrimvarValues<4>>>,
}

/// A face's number, and the range of its corners.
pub(crate) type Face = (usize, Range<usize>);

/// What all parts of one mesh share as they are triangulated.
pub(crate) struct Triangulator {
    smooth_normals: Option<Vec<Vec3>>,
    welder: Welder,
}

fn value_at<const N: usize>(primvar: &Option<PrimvarValues<N>>, corner: Corner) -> Option<[f32; N]> {
    primvar.as_ref()?.at(corner)
}

impl Polygons {
    /// Whether the faces and points are sound.
    pub(crate) fn check_topology(&self) -> Result<(), GeomFault> {
        check_faces(&self.face_vertex_counts, self.face_vertex_indices.len())?;
        check_points(self.points.len(), are_finite(&self.points), worst_index(&self.face_vertex_indices))
    }

    fn check_primvars(&self) -> Result<(), GeomFault> {
        let counts = self.element_counts();
        self.normals.iter().chain(&self.color).try_for_each(|primvar| primvar.check(counts))?;
        self.uvs.iter().flatten().try_for_each(|primvar| primvar.check(counts))?;
        self.opacity.iter().try_for_each(|primvar| primvar.check(counts))?;
        self.others.iter().flatten().try_for_each(|primvar| primvar.check(counts))
    }

    pub(crate) fn element_counts(&self) -> ElementCounts {
        ElementCounts {
            uniform: self.face_vertex_counts.len(),
            vertex: self.points.len(),
            varying: self.points.len(),
            face_varying: self.face_vertex_indices.len(),
        }
    }

    pub(crate) fn add_face(&mut self, points: impl IntoIterator<Item = usize>) {
        let start = self.face_vertex_indices.len();
        self.face_vertex_indices.extend(points.into_iter().map(|point| point as i64));
        self.face_vertex_counts.push((self.face_vertex_indices.len() - start) as i64);
    }

    /// The faces that have three corners or more.
    pub(crate) fn faces(&self) -> impl Iterator<Item = Face> {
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
    pub(crate) fn area(&self, corners: &Range<usize>) -> Vec3 {
        let spoke = |corner| self.position(corner) - self.position(corners.start);
        (corners.start + 1..corners.end - 1).map(|corner| spoke(corner).cross(spoke(corner + 1))).sum()
    }

    /// For each point, the sum of the areas of its faces, along their outward normals.
    pub(crate) fn smooth_normals(&self) -> Vec<Vec3> {
        self.summed_normals(&self.face_vertex_indices, self.points.len())
    }

    /// Likewise for any `count` groups of corners. `groups` has the group of each corner.
    pub(crate) fn summed_normals(&self, groups: &[i64], count: usize) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; count];
        for (_, corners) in self.faces() {
            let area = self.outward(self.area(&corners));
            for &group in &groups[corners] {
                sums[group as usize] += area;
            }
        }
        sums
    }

    fn outward(&self, area: Vec3) -> Vec3 {
        if self.left_handed { -area } else { area }
    }

    /// For each face, whether it is a hole.
    pub(crate) fn hole_mask(&self) -> Vec<bool> {
        let mut is_hole = vec![false; self.face_vertex_counts.len()];
        for &face in &self.holes {
            if let Some(is_hole) = is_hole.get_mut(face as usize) {
                *is_hole = true;
            }
        }
        is_hole
    }

    pub(crate) fn drawn_faces(&self) -> impl Iterator<Item = Face> {
        let is_hole = self.hole_mask();
        self.faces().filter(move |&(face, _)| !is_hole[face])
    }

    /// Triangles of the faces for which `wanted` holds.
    pub fn triangulate(&self, wanted: impl Fn(usize) -> bool) -> Result<Mesh, GeomFault> {
        self.check_topology()?;
        self.check_primvars()?;
        Ok(self.triangulate_faces(self.drawn_faces().filter(|&(face, _)| wanted(face)), &mut self.triangulator()))
    }

    /// For polygons whose topology is sound.
    pub(crate) fn triangulator(&self) -> Triangulator {
        let is_computed = self.smooth && self.normals.is_none();
        Triangulator {
            smooth_normals: is_computed.then(|| self.smooth_normals()),
            welder: Welder::new(self.points.len()),
        }
    }

    pub(crate) fn triangulate_faces(&self, faces: impl IntoIterator<Item = Face>, shared: &mut Triangulator) -> Mesh {
        let Triangulator { smooth_normals: smooth, welder } = shared;
        let winding = if self.left_handed { [0, 2, 1] } else { [0, 1, 2] };
        let (mut triangles, mut corner_values) = (Vec::new(), Vec::new());
        // The corners of one face with their vertices, and its triangles by their places in that list.
        let (mut ring, mut ears): (Vec<(Corner, u32)>, _) = (Vec::new(), Vec::new());
        for (face, corners) in faces {
            let area = self.area(&corners);
            ring.clear();
            for index in corners.clone() {
                let corner = Corner { face, point: self.face_vertex_indices[index] as usize, index };
                let computed = || smooth.as_ref().map_or(self.outward(area), |normals| normals[corner.point]);
                let authored = value_at(&self.normals, corner).and_then(|normal| Vec3::from(normal).try_normalize());
                ring.push((corner, welder.add(corner.point, self.vertex(corner, authored.unwrap_or_else(computed)))));
            }
            self.cut(&corners, area, &mut ears);
            for ear in ears.chunks_exact(3) {
                let triangle = winding.map(|place| ring[ear[place] as usize]);
                triangles.push(triangle.map(|(_, vertex)| vertex));
                for (corner, _) in triangle {
                    for other in &self.others {
                        corner_values.push(value_at(other, corner).unwrap_or_default());
                    }
                }
            }
        }
        let vertices = welder.take_vertices();
        if corner_values.is_empty() {
            return Mesh::new(vertices, triangles);
        }
        let unshared = triangles.as_flattened().iter().map(|&vertex| vertices[vertex as usize]).collect();
        let in_order = (0..triangles.len() as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
        Mesh { corner_values, ..Mesh::new(unshared, in_order.collect()) }
    }

    fn vertex(&self, corner: Corner, normal: Vec3) -> Vertex {
        let [uv, uv_b] = self.uvs.each_ref().map(|uvs| value_at(uvs, corner));
        let [r, g, b] = value_at(&self.color, corner).unwrap_or([1.0; 3]);
        let [a] = value_at(&self.opacity, corner).unwrap_or([1.0]);
        let vertex = Vertex::new(self.points[corner.point].into(), normal, uv.unwrap_or_default());
        Vertex { uv_b: uv_b.unwrap_or(vertex.uv), color: [r, g, b, a], ..vertex }
    }

    /// Cuts a face into triangles that wind as it does, by their corners' places in it.
    fn cut(&self, corners: &Range<usize>, area: Vec3, ears: &mut Vec<u32>) {
        let at = |corner: u32| self.position(corners.start + corner as usize) - self.position(corners.start);
        let winds_with_face = |ear: &[u32]| (at(ear[1]) - at(ear[0])).cross(at(ear[2]) - at(ear[0])).dot(area) >= 0.0;
        ears.clear();
        ears.extend((1..corners.len() as u32 - 1).flat_map(|corner| [0, corner, corner + 1]));
        // A fan is right unless the face is concave in a way that folds it over.
        if corners.len() == 3 || ears.chunks_exact(3).all(winds_with_face) {
            return;
        }
        // A quad has only one other diagonal, and must not lose a triangle however twisted it is.
        if corners.len() == 4 {
            ears.copy_from_slice(&[1, 2, 3, 1, 3, 0]);
            return;
        }
        let (u, v) = area.normalize_or(Vec3::Z).any_orthonormal_pair();
        let outline = (0..corners.len() as u32).map(|corner| [at(corner).dot(u), at(corner).dot(v)].map(f64::from));
        earcut::Earcut::new().earcut(outline, &[], ears);
        for ear in ears.chunks_exact_mut(3) {
            if !winds_with_face(ear) {
                ear.swap(1, 2);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Interpolation, Misfit};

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
        let reds = |interpolation, indices: Vec<i64>| {
            let color = PrimvarValues {
                name: "c".into(),
                values: vec![[0.0; 3], [1.0; 3]],
                indices: Some(indices),
                interpolation,
            };
            let mesh = Polygons { color: Some(color), ..shapes() }.triangulate(|face| face == 1)?;
            Ok(mesh.vertices.iter().map(|vertex| vertex.color[0] as u8).collect::<Vec<_>>())
        };
        assert_eq!(reds(Interpolation::Constant, vec![1]), Ok(vec![1, 1, 1, 1]));
        assert_eq!(reds(Interpolation::Uniform, vec![1, 0]), Ok(vec![0, 0, 0, 0]));
        assert_eq!(reds(Interpolation::Vertex, vec![1, 0, 0, 0, 0, 0, 1, 0]), Ok(vec![0, 1, 0, 1]));
        assert_eq!(reds(Interpolation::FaceVarying, vec![0, 0, 0, 0, 0, 0, 1, 1, 0, 0]), Ok(vec![1, 1, 0, 0]));
        let refused = |misfit| Err(GeomFault::Primvar("c".into(), misfit));
        assert_eq!(reds(Interpolation::Vertex, vec![0]), refused(Misfit::Count { found: 1, expected: 8 }));
        assert_eq!(reds(Interpolation::Constant, vec![2]), refused(Misfit::Index { index: 2, count: 2 }));
    }

    #[test]
    fn other_primvars_get_a_row_for_each_corner_of_each_triangle() {
        let by_point = PrimvarValues {
            name: "x".into(),
            values: shapes().points.iter().map(|&[x, ..]| [x; 4]).collect(),
            indices: None,
            interpolation: Interpolation::Vertex,
        };
        let mesh = Polygons { others: vec![None, Some(by_point)], ..shapes() }.triangulate(|_| true).unwrap();
        assert_eq!(mesh.triangles.as_flattened(), (0..18).collect::<Vec<u32>>());
        let rows: Vec<_> = mesh.vertices.iter().flat_map(|vertex| [[0.0; 4], [vertex.position[0]; 4]]).collect();
        assert_eq!(mesh.corner_values, rows);
    }
}
