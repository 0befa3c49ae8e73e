//! Finds the Materials that can be baked, in every variant, and the prims that have them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_geom::has_mesh;
use usdlook_material::{
    Bindings, Dependence, Implementation, Library, Network, PrimReads, Purpose, implementation, is_material,
};
use usdlook_sdf::{Path, Token, token};
use usdlook_shadergen::is_preview_network;
use usdlook_stage::{ChoiceScope, Prim, Selection, SpecId, Stage};

/// A gprim or a subset that has a Material under some selections.
#[derive(Clone)]
pub(super) struct Use {
    pub selections: Vec<Selection>,
    pub gprim: Path,
    pub part: Path,
    /// The outermost instance that holds it.
    pub instance: Option<Path>,
    /// Whether a binding on that instance would take the place of the one that it has.
    pub follows_instance: bool,
}

pub(super) struct Found {
    /// They bring the Material onto the stage.
    pub selections: Vec<Selection>,
    pub uses: Vec<Use>,
}

#[derive(Default)]
pub(super) struct Survey {
    /// In the order in which they were met.
    pub materials: Vec<(Path, Found)>,
    pub instancers: Vec<Path>,
    places: FxHashMap<Path, usize>,
    /// A part with its Material, the spec that binds it, and its digest. Most choices change none of these.
    seen: FxHashSet<(Path, Path, SpecId, String)>,
}

/// Whether the surface is of a kind that is baked. A broken one is too, so that the bake can say what is wrong.
pub(super) fn is_bakeable(network: &Network) -> bool {
    let Some(surface) = network.surface().map(|id| &network[id]) else { return false };
    if matches!(implementation(surface.prim), Implementation::Wesl(_)) {
        return true;
    }
    match network.drawn_nodes() {
        Ok(nodes) => !is_preview_network(network, &nodes),
        Err(_) => surface.definition.is_some_and(|definition| !definition.is_preview_node()),
    }
}

impl Survey {
    pub(super) fn of(stage: &Stage, library: &Library, context: Option<Token>) -> Self {
        let mut survey = Self::default();
        survey.add_subtree(stage.pseudo_root(), &[], library, context);
        for other in stage.alternatives(ChoiceScope::Subtree(Path::root())) {
            if let Some(top) = other.selections.last().and_then(|tried| other.stage.prim(tried.prim)) {
                survey.add_subtree(top, &other.selections, library, context);
            }
        }
        survey.instancers.sort();
        survey.instancers.dedup();
        survey
    }

    fn add_subtree<'s>(
        &mut self,
        top: Prim<'s>,
        selections: &[Selection],
        library: &'s Library,
        context: Option<Token>,
    ) {
        let mut reads: BTreeMap<Path, Option<PrimReads>> = BTreeMap::new();
        let mut pending = vec![(top, Bindings::at(top))];
        while let Some((prim, bindings)) = pending.pop() {
            if !prim.is_active() || prim.is_abstract() {
                continue;
            }
            pending.extend(prim.children().rev().map(|child| (child, bindings.enter(child))));
            if is_material(prim) && prim.is_defined() {
                self.place_of(prim.path(), selections);
            } else if prim.is_a(token!("PointInstancer")) {
                self.instancers.push(prim.path());
            }
            if !has_mesh(prim) {
                continue;
            }
            for part in bindings.parts(prim, Purpose::PREVIEW) {
                let Some((binding, material)) = part.binding.and_then(|own| Some((own, own.material()?))) else {
                    continue;
                };
                let read = || Network::in_context(material, library, context).prim_reads().ok();
                let digest = reads.entry(material.path()).or_insert_with(read).as_ref();
                let digest = digest.map(|reads| reads.digest(part.prim, Dependence::Placement)).unwrap_or_default();
                let binder = binding.relationship.strongest.owner.spec_id();
                if !self.seen.insert((part.prim.path(), material.path(), binder, digest)) {
                    continue;
                }
                let instance = prim.ancestors().skip(1).filter(|above| above.is_instance()).last().map(Prim::path);
                let follows_instance = binding.collection.is_none() && !binding.relationship.prim.is_instance_proxy();
                let (gprim, part) = (prim.path(), part.prim.path());
                let place = self.place_of(material.path(), selections);
                self.materials[place].1.uses.push(Use {
                    selections: selections.to_vec(),
                    gprim,
                    part,
                    instance,
                    follows_instance,
                });
            }
        }
    }

    fn place_of(&mut self, material: Path, selections: &[Selection]) -> usize {
        *self.places.entry(material).or_insert_with(|| {
            self.materials.push((material, Found { selections: selections.to_vec(), uses: Vec::new() }));
            self.materials.len() - 1
        })
    }
}
