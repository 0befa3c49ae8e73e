//! Where prims go, on the stage and in each layer that can name them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_sdf::{Path, Specifier};
use usdlook_stage::{Asset, ChoiceScope, Layer, Opinion, Prim, Selection, Stage};

use crate::plan::variants::in_every_choice;
use crate::refusal::Result;

/// Prims, each with its new path. That is `None` for one that is removed, or goes where the layer cannot follow.
#[derive(Default)]
pub(super) struct Renames(FxHashMap<Path, Option<Path>>);

impl Renames {
    pub(super) fn get(&self, prim: Path) -> Option<Option<Path>> {
        self.0.get(&prim).copied()
    }

    /// The outermost of the prims that `path` is at or below.
    pub(super) fn holder(&self, path: Path) -> Option<Path> {
        path.ancestors().filter(|above| self.0.contains_key(above)).last()
    }

    /// What becomes of a path without variants. Most stay as they are.
    pub(super) fn apply(&self, path: Path) -> Option<Path> {
        match self.holder(path) {
            Some(old) => path.replace_prefix(old, self.0[&old]?),
            None => Some(path),
        }
    }

    pub(super) fn apply_to_selections(&self, selections: &[Selection]) -> Vec<Selection> {
        let renamed = |&selection: &Selection| Some(Selection { prim: self.apply(selection.prim)?, ..selection });
        selections.iter().filter_map(renamed).collect()
    }
}

/// The renames as one layer spells them.
pub(super) struct LayerRenames {
    pub layer: Arc<Layer>,
    pub renames: Renames,
    /// For each prim of `renames`, the first prim of the stage that it stands for.
    pub on_stage: FxHashMap<Path, Path>,
}

/// A spec that has a part in a prim of the stage, so that its layer can name what is below that prim.
struct Anchor {
    layer: Arc<Layer>,
    prim: Path,
    /// Without variants.
    spec: Path,
}

#[derive(Default)]
pub(super) struct Survey {
    pub stage: Renames,
    pub layers: BTreeMap<Asset, LayerRenames>,
    /// Those of each parent and of the prims above it, under every choice.
    anchors: FxHashMap<Path, Vec<Anchor>>,
}

impl Survey {
    pub(super) fn add(&mut self, stage: &Stage, from: Path, to: Option<Path>) {
        self.stage.0.insert(from, to);
        let parent = from.parent().unwrap_or(from);
        for Anchor { layer, prim, spec } in &*self.anchors.entry(parent).or_insert_with(|| anchors_of(stage, parent)) {
            let Some(old) = from.replace_prefix(*prim, *spec) else { continue };
            let new = to.and_then(|to| to.replace_prefix(*prim, *spec));
            let own = self.layers.entry(layer.asset.clone()).or_insert_with(|| LayerRenames {
                layer: layer.clone(),
                renames: Renames::default(),
                on_stage: FxHashMap::default(),
            });
            // A spec further up may reach a place that this one does not.
            let known = own.renames.0.entry(old).or_default();
            *known = known.or(new);
            own.on_stage.entry(old).or_insert(from);
        }
    }

    /// Adds the prims that are built from the specs which change, such as those of a second reference to an asset, and
    /// gives their paths.
    pub(super) fn add_followers(&mut self, stage: &Stage, changes: impl Fn(Opinion) -> bool) -> Result<Vec<Path>> {
        let mut added = Vec::new();
        loop {
            let mut found = BTreeMap::new();
            in_every_choice(stage, |prims, _| {
                for &prim in prims.iter().filter(|prim| self.stage.holder(prim.path()).is_none()) {
                    found.extend(self.fate_of(prim, &changes).map(|to| (prim.path(), to)));
                }
                Ok(())
            })?;
            if found.is_empty() {
                return Ok(added);
            }
            for (from, to) in found {
                self.add(stage, from, to);
                added.push(from);
            }
        }
    }

    /// Where the prim goes, if the specs that define it go anywhere.
    fn fate_of(&self, prim: Prim, changes: impl Fn(Opinion) -> bool) -> Option<Option<Path>> {
        let defining = prim.opinions().find(|opinion| opinion.spec.specifier != Specifier::Over)?;
        let renames = &self.layers.get(&defining.layer.asset)?.renames;
        let to = renames.get(defining.spec.path.without_variants())?;
        if !changes(defining) || !is_child_of_parent(prim, defining) {
            return None;
        }
        match to {
            Some(to) => defining.to_stage(to).map(Some),
            None => Some(None),
        }
    }
}

/// Whether the spec counts by its name and place, and not through an arc of the prim itself.
fn is_child_of_parent(prim: Prim, opinion: Opinion) -> bool {
    let parent = prim.parent().unwrap_or(prim);
    let holds_it = |above: Opinion| {
        above.layer.asset == opinion.layer.asset && Some(above.spec.path) == opinion.spec.path.parent()
    };
    opinion.spec.path.name() == prim.name() && parent.opinions().any(holds_it)
}

fn anchors_of(stage: &Stage, parent: Path) -> Vec<Anchor> {
    let (mut anchors, mut seen) = (Vec::new(), FxHashSet::default());
    let mut gather = |stage: &Stage| {
        for prim in parent.ancestors().filter_map(|path| stage.prim(path)) {
            for opinion in prim.opinions() {
                let (layer, spec) = (opinion.layer.clone(), opinion.spec.path.without_variants());
                if seen.insert((layer.asset.clone(), prim.path(), spec)) {
                    anchors.push(Anchor { layer, prim: prim.path(), spec });
                }
            }
        }
    };
    gather(stage);
    for other in stage.alternatives(ChoiceScope::Prim(parent)) {
        gather(&other.stage);
    }
    anchors
}
