//! Builds the meshes of gprims, each distinct one once.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};
use usdlook_diagnostic::Severity;
use usdlook_geom::{
    Complexity, Cost, Detail, Levels, MAX_WIDTH_TRIANGLES, MeshSource, Meshes, PrimAt, Skeletons, too_large,
};
use usdlook_sdf::token;
use usdlook_stage::{Prim, Time};

use super::instances::Instances;
use super::{ExtractOptions, Extraction, Fault, Source};
use crate::{Aabb, Mesh, Object};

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
    Broken { stand_in: Arc<Mesh> },
}

/// A mesh that is built once.
struct Distinct<'a, 's> {
    /// The first gprim that has it.
    gprim: &'a Gprim<'s>,
    /// Of all the gprims that have it.
    instances: usize,
    is_left_out: bool,
}

pub(super) fn build(gprims: &[Gprim], options: &ExtractOptions, time: Time, extraction: &mut Extraction) {
    let mut distinct = Vec::new();
    let mut index_by_source = FxHashMap::default();
    let mut index_of_gprim = Vec::with_capacity(gprims.len());
    for gprim in gprims {
        let index = *index_by_source.entry(&gprim.mesh).or_insert_with(|| {
            distinct.push(Distinct { gprim, instances: 0, is_left_out: false });
            distinct.len() - 1
        });
        distinct[index].instances += gprim.instances.each.len();
        index_of_gprim.push(index);
    }
    let mut costs: Vec<Cost> = distinct.iter().map(|each| each.gprim.mesh.cost(time)).collect();
    for index in too_large(&costs) {
        (distinct[index].is_left_out, costs[index]) = (true, Cost::default());
        extraction.faults.push(too_large_note(distinct[index].gprim.prim));
    }
    let costs: Vec<(Cost, usize)> = costs.into_iter().zip(distinct.iter().map(|each| each.instances)).collect();
    let complexity = options.complexity;
    let levels = match options.thumbnail_side {
        Some(side) => Levels::for_thumbnail(side, complexity, &costs),
        None => Levels::choose(complexity, &costs),
    };
    if let Some(&first) = levels.lowered.first() {
        extraction.faults.push(coarser_note(distinct[first].gprim.prim, &levels, complexity));
    }
    let skeletons = Skeletons::default();
    let (mut built, faults): (Vec<Built>, Vec<Vec<Fault>>) =
        distinct.par_iter().zip(levels.each).map(|(each, detail)| build_one(each, detail, &skeletons, time)).unzip();
    extraction.faults.extend(faults.into_iter().flatten());
    let mut by_content = FxHashMap::default();
    for each in &mut built {
        if let Built::Parts(meshes) = each {
            meshes.iter_mut().for_each(|mesh| share_equal(mesh, &mut by_content));
        }
    }
    for (gprim, index) in gprims.iter().zip(index_of_gprim) {
        add_objects(gprim, &built[index], time, extraction);
    }
}

fn coarser_note(first: Prim, levels: &Levels, complexity: Complexity) -> Fault {
    let (count, budget) = (levels.lowered.len(), levels.budget);
    let message =
        format!("not drawn in full detail: gprims ({count}) past the limit of {budget} triangles for refinement");
    let severity = if complexity == Complexity::Auto { Severity::Info } else { Severity::Warning };
    Fault { severity, ..Fault::error("not-drawn", first.location(), message).on(first.path()) }
}

fn too_large_note(prim: Prim) -> Fault {
    let message = format!("not drawn: points or curves past the limit of {MAX_WIDTH_TRIANGLES} triangles for a scene");
    Fault { severity: Severity::Warning, ..Fault::error("not-drawn", prim.location(), message).on(prim.path()) }
}

fn build_one<'s>(
    mesh: &Distinct<'_, 's>,
    detail: Detail,
    skeletons: &Skeletons<'s>,
    time: Time,
) -> (Built, Vec<Fault>) {
    if mesh.is_left_out {
        return (Built::Parts(Vec::new()), Vec::new());
    }
    let source = &mesh.gprim.mesh;
    let (built, errors) = match source.build(detail, skeletons, time) {
        Ok(Meshes { parts, dropped }) => (Built::Parts(parts.into_iter().map(Arc::new).collect()), dropped),
        Err(error) => (Built::Broken { stand_in: Arc::new(source.stand_in(time)) }, vec![*error]),
    };
    (built, errors.into_iter().map(Fault::from).collect())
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

/// The authored extent, or else the box around all parts.
fn extent_of(at: PrimAt, built: &Built) -> Aabb {
    if let Some(authored) = at.authored(token!("extent"))
        && let &[min, max] = authored.doubles().as_chunks::<3>().0
    {
        return Aabb { min: min.into(), max: max.into() };
    }
    match built {
        Built::Parts(meshes) => meshes.iter().map(|mesh| mesh.bounds()).collect(),
        Built::Broken { stand_in, .. } => stand_in.bounds(),
    }
}

fn add_objects(gprim: &Gprim, built: &Built, time: Time, extraction: &mut Extraction) {
    // A ribbon has no inside that would hide its back.
    let double_sided = gprim.prim.is_a(token!("BasisCurves"))
        || PrimAt { prim: gprim.prim, time }.flag(token!("doubleSided")) == Some(true);
    let extent = extent_of(PrimAt { prim: gprim.prim, time }, built);
    let mut add = |prim, mesh: &Arc<Mesh>, look| {
        if !mesh.triangles().is_empty() {
            let instances = gprim.instances.each.clone();
            extraction.scene.objects.push(Object { mesh: mesh.clone(), look, double_sided, extent, instances });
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
        Built::Broken { stand_in } => add(gprim.prim, stand_in, None),
    }
}
