use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Mat3, Vec2, Vec3};

use crate::{Mesh, Vertex};

const SEGMENTS: u32 = 64;
const RINGS: u32 = 32;

/// USD's intrinsic shapes, centred on the origin, with uvs and tangents. Those with an axis run along +Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Cube {
        size: f32,
    },
    Sphere {
        radius: f32,
    },
    /// A cone has a top of zero.
    Cylinder {
        bottom: f32,
        top: f32,
        height: f32,
    },
    Capsule {
        bottom: f32,
        top: f32,
        height: f32,
    },
    Plane {
        width: f32,
        length: f32,
    },
}

/// A point of an outline that is turned about the axis, and its normal; both as (radius, height).
type Profile = (Vec2, Vec2);

#[derive(Default)]
struct Builder {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
}

impl Shape {
    pub fn mesh(self) -> Mesh {
        self.mesh_along(Mat3::IDENTITY)
    }

    /// The mesh turned by a rotation.
    pub fn mesh_along(self, rotation: Mat3) -> Mesh {
        let mut builder = Builder::default();
        match self {
            Self::Cube { size } => {
                let sides = [(Vec3::X, Vec3::Y), (-Vec3::X, Vec3::Y), (Vec3::Z, Vec3::Y), (-Vec3::Z, Vec3::Y)];
                for (u, v) in sides.into_iter().chain([(Vec3::X, Vec3::Z), (Vec3::X, -Vec3::Z)]) {
                    builder.rectangle(u.cross(v) * size.abs() / 2.0, u * size, v * size);
                }
            }
            Self::Plane { width, length } => builder.rectangle(Vec3::ZERO, Vec3::X * width, Vec3::Y * length),
            Self::Sphere { radius } => {
                builder.lathe(&arc(0.0, radius, -FRAC_PI_2, FRAC_PI_2, RINGS).collect::<Vec<_>>())
            }
            Self::Cylinder { bottom, top, height } => {
                let normal = Vec2::new(height, bottom - top);
                builder.lathe(&[(Vec2::new(bottom, -height / 2.0), normal), (Vec2::new(top, height / 2.0), normal)]);
                builder.cap(bottom, -height / 2.0, -1.0);
                builder.cap(top, height / 2.0, 1.0);
            }
            Self::Capsule { bottom, top, height } => {
                // The latitude at which the side touches both spheres.
                let seam = ((bottom - top) / height.max(1e-9)).clamp(-1.0, 1.0).asin();
                let lower = arc(-height / 2.0, bottom, -FRAC_PI_2, seam, RINGS / 2);
                builder.lathe(&lower.chain(arc(height / 2.0, top, seam, FRAC_PI_2, RINGS / 2)).collect::<Vec<_>>());
            }
        }
        for vertex in &mut builder.vertices {
            let [x, y, z, side] = vertex.tangent;
            vertex.position = (rotation * Vec3::from(vertex.position)).into();
            vertex.normal = (rotation * Vec3::from(vertex.normal)).into();
            vertex.tangent = (rotation * Vec3::new(x, y, z)).extend(side).into();
        }
        Mesh::new(builder.vertices, builder.triangles)
    }
}

fn arc(center: f32, radius: f32, from: f32, to: f32, steps: u32) -> impl Iterator<Item = Profile> {
    (0..=steps).map(move |step| {
        let normal = Vec2::from_angle(from + (to - from) * step as f32 / steps as f32);
        (normal * radius + Vec2::Y * center, normal)
    })
}

impl Builder {
    /// A sheet that faces along u × v. `vertex` gives the position, normal, tangent and uv at a column and row.
    fn grid(&mut self, columns: u32, rows: u32, vertex: impl Fn(u32, u32) -> (Vec3, Vec3, Vec3, Vec2)) {
        let first = self.vertices.len() as u32;
        for (column, row) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (column, row))) {
            let (position, normal, tangent, uv) = vertex(column, row);
            let tangent = tangent.normalize_or(Vec3::X).extend(1.0).into();
            self.vertices.push(Vertex { tangent, ..Vertex::new(position, normal, uv.into()) });
            if column < columns && row < rows {
                let (low, high) = (first + row * (columns + 1) + column, first + (row + 1) * (columns + 1) + column);
                self.triangles.extend([[low, low + 1, high + 1], [low, high + 1, high]]);
            }
        }
    }

    fn rectangle(&mut self, center: Vec3, u: Vec3, v: Vec3) {
        self.grid(1, 1, |column, row| {
            let uv = Vec2::new(column as f32, row as f32);
            (center + u * (uv.x - 0.5) + v * (uv.y - 0.5), u.cross(v), u, uv)
        });
    }

    fn lathe(&mut self, outline: &[Profile]) {
        let rows = outline.len() as u32 - 1;
        self.grid(SEGMENTS, rows, |column, row| {
            let uv = Vec2::new(column as f32 / SEGMENTS as f32, row as f32 / rows as f32);
            let around = Vec2::from_angle(TAU * (column % SEGMENTS) as f32 / SEGMENTS as f32 + PI);
            let turned = |point: Vec2| (around * point.x).extend(point.y);
            let (point, normal) = outline[row as usize];
            (turned(point), turned(normal), around.perp().extend(0.0), uv)
        });
    }

    /// A disc that faces along `side` × Z, mapped flat.
    fn cap(&mut self, radius: f32, height: f32, side: f32) {
        if radius != 0.0 {
            self.grid(SEGMENTS, 1, |column, row| {
                let spoke = Vec2::from_angle(TAU * column as f32 / SEGMENTS as f32) * (1 - row) as f32;
                ((spoke * Vec2::new(radius, radius * side)).extend(height), Vec3::Z * side, Vec3::X, spoke / 2.0 + 0.5)
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_enclose_their_volume_and_face_outwards() {
        for (shape, volume) in [
            (Shape::Cube { size: 2.0 }, 8.0),
            (Shape::Sphere { radius: 1.0 }, 4.0 * PI / 3.0),
            (Shape::Cylinder { bottom: 1.0, top: 1.0, height: 2.0 }, TAU),
            (Shape::Cylinder { bottom: 1.0, top: 0.0, height: 3.0 }, PI),
            (Shape::Capsule { bottom: 1.0, top: 1.0, height: 2.0 }, TAU + 4.0 * PI / 3.0),
        ] {
            let mesh = shape.mesh();
            let corners = mesh.triangles.iter().map(|t| t.map(|i| Vec3::from(mesh.vertices[i as usize].position)));
            let enclosed: f32 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
            assert!((enclosed / volume - 1.0).abs() < 0.01, "{shape:?} encloses {enclosed}");
            assert!(mesh.vertices.iter().all(|vertex| Vec3::from(vertex.normal).dot(vertex.position.into()) > 0.0));
        }
    }
}
