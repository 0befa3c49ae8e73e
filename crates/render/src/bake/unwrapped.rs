//! The vertices that draw a patch flat on a canvas.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec2, Vec3, Vec4};

use super::Patch;
use super::layout::Placed;
use crate::Vertex;

/// The steps within a texel on which every GPU can put a corner.
const STEPS: f32 = 16.0;

/// What the vertex stage of a bake takes besides a [`Vertex`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Corner {
    /// In clip space.
    place: [f32; 2],
    normal: [f32; 3],
    tangent: [f32; 4],
}

pub(crate) struct Unwrapped {
    /// Three for each triangle of the mesh, in order, as its corner values are.
    pub vertices: Vec<Vertex>,
    pub runs: Vec<Run>,
}

/// One draw, in which a triangle has one place.
pub(crate) struct Run {
    /// One for each vertex.
    pub corners: Vec<Corner>,
    pub indices: Vec<u32>,
}

impl Unwrapped {
    /// For a canvas with so many texels a `side`.
    pub(crate) fn new(patch: &Patch, placed: &Placed, side: u32) -> Self {
        let (mesh, side) = (&patch.mesh, side as f32);
        let mut vertices: Vec<Vertex> =
            mesh.triangles().as_flattened().iter().map(|&at| mesh.vertices()[at as usize]).collect();
        let frames: Vec<Corner> = vertices.iter().map(frame_of(patch)).collect();
        let mut runs: Vec<Run> = Vec::new();
        for copies in placed.triangles.chunk_by(|a, b| a.0 == b.0) {
            for (copy, &(triangle, places)) in copies.iter().enumerate() {
                let first = 3 * triangle;
                let mut snapped = places.map(|place| (place * side * STEPS).round() / (side * STEPS));
                if places[0] == places[1] && places[0] == places[2] {
                    snapped = around_texel(places[0], side);
                } else if copy == 0 {
                    // The GPU would move the corners anyway, and then sample a sliver's textures far too coarsely.
                    for (index, vertex) in vertices[first as usize..][..3].iter_mut().enumerate() {
                        vertex.uv = (Vec2::from(vertex.uv) + (snapped[index] - places[index]) * placed.uv_span).into();
                    }
                }
                if copy == runs.len() {
                    runs.push(Run { corners: frames.clone(), indices: Vec::new() });
                }
                for (corner, place) in runs[copy].corners[first as usize..].iter_mut().zip(snapped) {
                    corner.place = (2.0 * place - 1.0).into();
                }
                // Every face is baked from its front.
                let [a, b, c] = snapped.map(|place| place.as_dvec2());
                let order = if (b - a).perp_dot(c - a) >= 0.0 { [0, 1, 2] } else { [0, 2, 1] };
                runs[copy].indices.extend(order.map(|corner| first + corner));
            }
        }
        Self { vertices, runs }
    }
}

/// A face whose texture coordinates are all one point, as on a palette, gets the texel at that point.
fn around_texel(point: Vec2, side: f32) -> [Vec2; 3] {
    let texel = (point * side).floor().clamp(Vec2::ZERO, Vec2::splat(side - 1.0));
    [Vec2::splat(0.25), Vec2::new(1.0, 0.25), Vec2::new(0.25, 1.0)].map(|corner| (texel + corner) / side)
}

/// Gives the frame that a vertex's normals are baked against: the one that `project` and `mapped_normal` make.
fn frame_of(patch: &Patch) -> impl Fn(&Vertex) -> Corner {
    let linear = Mat3::from(patch.instance.transform.matrix3);
    let (for_normals, mirror) = (linear.inverse().transpose(), linear.determinant().signum());
    move |vertex| {
        if patch.is_generated {
            return Corner { place: [0.0; 2], normal: Vec3::Z.into(), tangent: Vec3::X.extend(1.0).into() };
        }
        let normal = (for_normals * Vec3::from(vertex.normal)).normalize_or(Vec3::Z);
        let tangent = (linear * Vec4::from(vertex.tangent).truncate()).normalize_or(Vec3::X);
        Corner { place: [0.0; 2], normal: normal.into(), tangent: tangent.extend(vertex.tangent[3] * mirror).into() }
    }
}
