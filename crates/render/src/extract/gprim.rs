//! Builds the meshes of gprims, each distinct one once.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};
use usdlook_geom::{MeshSource, PrimAt};
use usdlook_sdf::token;
use usdlook_stage::{Prim, Time};

use super::instances::Instances;
use super::{Extraction, Fault, Source};
use crate::{Mesh, Object};

pub(super) struct Gprim<'s> {
    pub prim: Prim<'s>,
    pub mesh: MeshSource<'s>,
    /// One for each part of the mesh.
    pub parts: Vec<Part<'s>>,
    pub instances: Instances<'s>,
}

/// A subset, or the gprim itself for the faces that are left over.
pub(super) struct Part<'s> {
    pub prim: Prim<'s>,
    /// The part is drawn once in each; `None` is the error pattern.
    pub looks: Vec<Option<usize>>,
}

enum Built {
    Parts(Vec<Arc<Mesh>>),
    Broken { stand_in: Arc<Mesh>, fault: Box<Fault> },
}

pub(super) fn build(gprims: &[Gprim], time: Time, extraction: &mut Extraction) {
    let mut distinct: Vec<&MeshSource> = Vec::new();
    let mut index_by_source = FxHashMap::default();
    let mut index_of_gprim = Vec::with_capacity(gprims.len());
    for gprim in gprims {
        index_of_gprim.push(*index_by_source.entry(&gprim.mesh).or_insert_with(|| {
            distinct.push(&gprim.mesh);
            distinct.len() - 1
        }));
    }
    let mut built: Vec<Built> = distinct.par_iter().map(|source| build_one(source, time)).collect();
    let mut by_content = FxHashMap::default();
    for each in &mut built {
        match each {
            Built::Parts(meshes) => meshes.iter_mut().for_each(|mesh| share_equal(mesh, &mut by_content)),
            Built::Broken { fault, .. } => extraction.faults.push(Fault::clone(fault)),
        }
    }
    for (gprim, index) in gprims.iter().zip(index_of_gprim) {
        add_objects(gprim, &built[index], time, extraction);
    }
}

fn build_one(source: &MeshSource, time: Time) -> Built {
    match source.build(time) {
        Ok(meshes) => Built::Parts(meshes.into_iter().map(Arc::new).collect()),
        Err(error) => Built::Broken { stand_in: Arc::new(source.stand_in(time)), fault: error.into() },
    }
}

/// Meshes that were written out twice can share a draw too.
fn share_equal(mesh: &mut Arc<Mesh>, by_content: &mut FxHashMap<u64, Arc<Mesh>>) {
    let mut hasher = FxHasher::default();
    bytemuck::cast_slice::<_, u8>(mesh.vertices()).hash(&mut hasher);
    bytemuck::cast_slice::<_, u8>(mesh.corner_values()).hash(&mut hasher);
    mesh.triangles().hash(&mut hasher);
    let known = by_content.entry(hasher.finish()).or_insert_with(|| mesh.clone());
    if known == mesh {
        *mesh = known.clone();
    }
}

fn add_objects(gprim: &Gprim, built: &Built, time: Time, extraction: &mut Extraction) {
    let double_sided = PrimAt { prim: gprim.prim, time }.flag(token!("doubleSided")) == Some(true);
    let mut add = |prim, mesh: &Arc<Mesh>, look| {
        if !mesh.triangles().is_empty() {
            let instances = gprim.instances.each.clone();
            extraction.scene.objects.push(Object { mesh: mesh.clone(), look, double_sided, instances });
            extraction.objects.push(Source::of(prim));
        }
    };
    match built {
        Built::Parts(meshes) => {
            for (part, mesh) in gprim.parts.iter().zip(meshes) {
                for &look in &part.looks {
                    add(part.prim, mesh, look);
                }
            }
        }
        Built::Broken { stand_in, .. } => add(gprim.prim, stand_in, None),
    }
}
