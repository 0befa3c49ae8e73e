//! Builds the meshes of gprims, each distinct one once.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{Mat3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};
use usdlook_material::Primvar;
use usdlook_sdf::{Token, token};
use usdlook_stage::{Prim, Property, Time};

use super::primvars::{self, Channels};
use super::values::{At, decoded, integers, invalid, location, tuples};
use super::{Extraction, Fault, Source};
use crate::{Aabb, Instance, Interpolation, Mesh, Object, Polygons, Shape};

pub(super) struct Gprim<'s> {
    pub prim: Prim<'s>,
    /// The subsets, then the gprim itself for the faces that are left over.
    pub parts: Vec<Part<'s>>,
    pub instances: Vec<Instance>,
}

pub(super) struct Part<'s> {
    pub prim: Prim<'s>,
    /// The part is drawn once in each.
    pub looks: Vec<Option<usize>>,
    pub channels: Channels<'s>,
}

/// A mesh for each part, or a stand-in for the whole and the reason.
type Built = Result<Vec<Arc<Mesh>>, (Arc<Mesh>, Box<Fault>)>;

pub(super) fn is_drawable(prim: Prim) -> bool {
    let kind = prim.type_name().as_str().trim_end_matches("_1");
    prim.is_a(token!("Mesh")) || matches!(kind, "Cube" | "Sphere" | "Cylinder" | "Cone" | "Capsule" | "Plane")
}

pub(super) fn build(gprims: Vec<Gprim>, time: Time, extraction: &mut Extraction) {
    let keys: Vec<Vec<usize>> = gprims.par_iter().map(|gprim| gprim.key(time)).collect();
    let mut first_with_key = FxHashMap::default();
    let original: Vec<usize> =
        keys.iter().enumerate().map(|(index, key)| *first_with_key.entry(key).or_insert(index)).collect();
    let mut built: Vec<Option<Built>> = gprims
        .par_iter()
        .enumerate()
        .map(|(index, gprim)| (original[index] == index).then(|| gprim.build(time)))
        .collect();

    // Meshes that were written out twice can share a draw too.
    let mut by_content: FxHashMap<u64, Arc<Mesh>> = FxHashMap::default();
    for mesh in built.iter_mut().flatten().flatten().flatten() {
        let mut hasher = FxHasher::default();
        (bytemuck::cast_slice::<_, u8>(&mesh.vertices), &mesh.triangles).hash(&mut hasher);
        let known = by_content.entry(hasher.finish()).or_insert_with(|| mesh.clone());
        if known.vertices == mesh.vertices && known.triangles == mesh.triangles {
            *mesh = known.clone();
        }
    }
    extraction.faults.extend(built.iter().flatten().filter_map(|built| Some(*built.as_ref().err()?.1.clone())));

    for (gprim, original) in gprims.into_iter().zip(original) {
        let double_sided = At { prim: gprim.prim, time }.flag(token!("doubleSided"), gprim.prim.type_name() == "Plane");
        let mut add = |prim, mesh: &Arc<Mesh>, look| {
            if !mesh.triangles.is_empty() {
                extraction.scene.objects.push(Object {
                    mesh: mesh.clone(),
                    look,
                    double_sided,
                    instances: gprim.instances.clone(),
                });
                extraction.objects.push(Source::of(prim));
            }
        };
        match &built[original] {
            Some(Ok(meshes)) => {
                for (part, mesh) in gprim.parts.iter().zip(meshes) {
                    part.looks.iter().for_each(|&look| add(part.prim, mesh, look));
                }
            }
            Some(Err((stand_in, _))) => add(gprim.prim, stand_in, None),
            None => {}
        }
    }
}

fn shape(at: At) -> Option<(Shape, Mat3)> {
    let size = |name, fallback| at.number(name, fallback);
    let radii = |fallback| match at.prim.type_name().ends_with("_1") {
        true => (size(token!("radiusBottom"), fallback), size(token!("radiusTop"), fallback)),
        false => (size(token!("radius"), fallback), size(token!("radius"), fallback)),
    };
    let height = |fallback| size(token!("height"), fallback);
    let along = match at.text(token!("axis")) {
        "X" => Mat3::from_cols(Vec3::NEG_Z, Vec3::Y, Vec3::X),
        "Y" => Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y),
        _ => Mat3::IDENTITY,
    };
    Some(match at.prim.type_name().as_str().trim_end_matches("_1") {
        "Cube" => (Shape::Cube { size: size(token!("size"), 2.0) }, Mat3::IDENTITY),
        "Sphere" => (Shape::Sphere { radius: size(token!("radius"), 1.0) }, Mat3::IDENTITY),
        "Cylinder" => (Shape::Cylinder { bottom: radii(1.0).0, top: radii(1.0).1, height: height(2.0) }, along),
        "Cone" => (Shape::Cylinder { bottom: radii(1.0).0, top: 0.0, height: height(2.0) }, along),
        "Capsule" => (Shape::Capsule { bottom: radii(0.5).0, top: radii(0.5).1, height: height(1.0) }, along),
        "Plane" => (Shape::Plane { width: size(token!("width"), 2.0), length: size(token!("length"), 2.0) }, along),
        _ => return None,
    })
}

fn topology() -> [Token; 6] {
    [
        token!("points"),
        token!("faceVertexCounts"),
        token!("faceVertexIndices"),
        token!("holeIndices"),
        token!("orientation"),
        token!("subdivisionScheme"),
    ]
}

impl<'s> Gprim<'s> {
    fn normals(&self) -> Option<Primvar<'s>> {
        let plain = || self.prim.attribute(token!("normals")).map(|attribute| Primvar { attribute });
        Primvar::find(self.prim, token!("primvars:normals")).or_else(plain)
    }

    /// Equal for gprims whose meshes are equal, as their values come from the same specs. No array is decoded.
    fn key(&self, time: Time) -> Vec<usize> {
        let mut key = Vec::new();
        let origin = |attribute: Option<Property>| match attribute
            .and_then(|attribute| Some((attribute, attribute.resolve(time)?)))
        {
            // The same spec gives other values under another layer offset, and an array edit over other opinions.
            Some((attribute, resolved)) if resolved.is_animated() || attribute.opinions().count() > 1 => {
                self.prim.path().to_string().bytes().map(usize::from).collect()
            }
            Some((_, resolved)) => vec![std::ptr::from_ref(resolved.opinion.spec) as usize],
            None => vec![0],
        };
        let of_primvar = |primvar: Option<Primvar>| {
            [primvar.map(|primvar| primvar.attribute), primvar.and_then(Primvar::indices)].map(origin).concat()
        };
        match shape(At { prim: self.prim, time }) {
            Some(shape) => key.extend(format!("{shape:?}").bytes().map(usize::from)),
            None => key.extend(
                topology()
                    .into_iter()
                    .flat_map(|name| origin(self.prim.attribute(name)))
                    .chain(of_primvar(self.normals())),
            ),
        }
        for Part { prim, channels, .. } in &self.parts {
            key.extend(
                [channels.uvs[0], channels.uvs[1], channels.color, channels.opacity].into_iter().flat_map(of_primvar),
            );
            key.extend(origin(prim.attribute(token!("indices"))).into_iter().chain([usize::from(channels.tangents)]));
        }
        key
    }

    fn build(&self, time: Time) -> Built {
        if let Some((shape, along)) = shape(At { prim: self.prim, time }) {
            let mut mesh = shape.mesh_along(along);
            // A shape has no elements to spread a primvar over, so the first stands for all.
            let Channels { color, opacity, .. } = self.parts.last().map(|part| part.channels).unwrap_or_default();
            let [r, g, b] = color.and_then(|color| primvars::first(color, time)).unwrap_or([1.0; 3]);
            let [a] = opacity.and_then(|opacity| primvars::first(opacity, time)).unwrap_or([1.0]);
            mesh.vertices.iter_mut().for_each(|vertex| vertex.color = [r, g, b, a]);
            return Ok(vec![Arc::new(mesh)]);
        }
        let mut polygons = Polygons::default();
        self.meshes(&mut polygons, time)
            .map_err(|fault| (Arc::new(stand_in(polygons)), fault.on(self.prim.path()).into()))
    }

    fn meshes(&self, polygons: &mut Polygons, time: Time) -> Result<Vec<Arc<Mesh>>, Box<Fault>> {
        let at = At { prim: self.prim, time };
        let indices = |prim: Prim, name| {
            Ok::<_, Box<Fault>>(decoded(prim.attribute(name), time)?.as_ref().map(integers).unwrap_or_default())
        };
        let [points, counts, corners, holes, orientation, scheme] = topology();
        polygons.points = decoded(self.prim.attribute(points), time)?.as_ref().map(tuples).unwrap_or_default();
        if polygons.points.is_empty() {
            return Ok(Vec::new());
        }
        polygons.face_vertex_counts = indices(self.prim, counts)?;
        polygons.face_vertex_indices = indices(self.prim, corners)?;
        polygons.holes = indices(self.prim, holes)?;
        polygons.left_handed = at.text(orientation) == "leftHanded";
        polygons.smooth = !matches!(at.text(scheme), "none" | "bilinear");
        // The normals of a subdivision surface are its own, whatever is authored.
        if let Some(normals) = self.normals().filter(|_| at.text(scheme) == "none") {
            polygons.normals = primvars::read(normals, time)?;
            // Unlike a primvar, the plain attribute has a value for each point unless it says otherwise.
            if normals.attribute.name() == "normals" && normals.attribute.metadata(token!("interpolation")).is_none() {
                polygons.normals.iter_mut().for_each(|normals| normals.interpolation = Interpolation::Vertex);
            }
        }

        let leftover = self.parts.len() - 1;
        let mut part_of = vec![leftover; polygons.face_vertex_counts.len()];
        for (index, subset) in self.parts[..leftover].iter().enumerate() {
            for face in indices(subset.prim, token!("indices"))? {
                part_of.get_mut(face as usize).into_iter().for_each(|part| *part = index);
            }
        }
        let mut meshes = Vec::new();
        for (index, Part { channels, .. }) in self.parts.iter().enumerate() {
            if !part_of.contains(&index) {
                meshes.push(Arc::default());
                continue;
            }
            polygons.uvs = [optional(channels.uvs[0], time)?, optional(channels.uvs[1], time)?];
            (polygons.color, polygons.opacity) = (optional(channels.color, time)?, optional(channels.opacity, time)?);
            let mesh = polygons.triangulate(|face| part_of[face] == index);
            let mesh =
                mesh.map_err(|error| invalid(location(self.prim), format!("`{}`: {error}", self.prim.path())))?;
            meshes.push(Arc::new(if channels.tangents && polygons.uvs[0].is_some() {
                mesh.with_tangents()
            } else {
                mesh
            }));
        }
        Ok(meshes)
    }
}

fn optional<const N: usize>(primvar: Option<Primvar>, time: Time) -> Result<Option<crate::Primvar<N>>, Box<Fault>> {
    primvar.map_or(Ok(None), |primvar| primvars::read(primvar, time))
}

/// What shows in the error pattern: the bare faces if they are sound, else the box around the points.
fn stand_in(polygons: Polygons) -> Mesh {
    let bare = Polygons { normals: None, uvs: [None, None], color: None, opacity: None, ..polygons };
    bare.triangulate(|_| true).unwrap_or_else(|_| {
        let finite = bare.points.iter().map(|&point| Vec3::from(point)).filter(|point| point.is_finite());
        let bounds: Aabb = finite.map(Aabb::point).collect();
        let Mesh { mut vertices, triangles, .. } = Shape::Cube { size: 1.0 }.mesh();
        for vertex in &mut vertices {
            vertex.position = (bounds.center() + Vec3::from(vertex.position) * (bounds.max - bounds.min)).into();
        }
        if bounds.is_empty() { Mesh::default() } else { Mesh::new(vertices, triangles) }
    })
}
