//! The different surfaces that variant choices give one Material.

use rustc_hash::FxHashSet;
use usdlook_edit::{Refusal, RefusalKind};
use usdlook_material::{Library, Network};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{ChoiceScope, Prim, Selection, Stage};

use super::uses::is_bakeable;

/// The most combinations of choices that one Material is baked under.
pub(super) const MAX_VERSIONS: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Version {
    /// One for each set that changes the surface.
    pub choices: Vec<Selection>,
    pub source_digest: String,
}

pub(super) struct VersionSearch<'a> {
    pub material: Path,
    pub library: &'a Library,
    pub context: Option<Token>,
}

impl VersionSearch<'_> {
    /// Those that have a surface to bake, the selected one first. `stage` has the Material.
    pub(super) fn run(&self, stage: &Stage) -> Result<Vec<Version>, Refusal> {
        // A set above an instance changes nothing inside it.
        let instance = stage.prim(self.material).and_then(|prim| prim.ancestors().find(|own| own.is_instance()));
        let top = instance.map_or(Path::root(), Prim::path);
        let mut sets = FxHashSet::default();
        for other in stage.alternatives(ChoiceScope::Prim(self.material)) {
            let [outer @ .., tried] = &other.selections[..] else { continue };
            if tried.prim.starts_with(top)
                && self.digest(&other.stage).ok() != self.digest(&stage.with_selections(outer)).ok()
            {
                sets.extend(other.selections.iter().map(|made| (made.prim, made.set)));
            }
        }
        let (mut versions, mut pending, mut tried) = (Vec::new(), vec![Vec::new()], 0);
        while let Some(choices) = pending.pop() {
            let stage = stage.with_selections(&choices);
            let next = self.next_choices(&stage, &sets, &choices)?;
            if next.is_empty() {
                tried += 1;
                versions.extend(self.digest(&stage)?.map(|source_digest| Version { choices, source_digest }));
            } else {
                pending.extend(next.into_iter().rev().map(|choice| [&choices[..], &[choice]].concat()));
            }
            if tried > MAX_VERSIONS {
                let message =
                    format!("variants give `{}` more than the limit of {MAX_VERSIONS} surfaces", self.material);
                return Err(RefusalKind::Unbakeable.because(message));
            }
        }
        Ok(versions)
    }

    /// The choices of the outermost of `sets` that is on the stage and not yet among `made`, the selected one first.
    fn next_choices(
        &self,
        stage: &Stage,
        sets: &FxHashSet<(Path, Token)>,
        made: &[Selection],
    ) -> Result<Vec<Selection>, Refusal> {
        let mut line: Vec<Prim> = self.material.ancestors().filter_map(|above| stage.prim(above)).collect();
        line.reverse();
        for prim in line {
            for set in prim.variant_sets() {
                let key = (prim.path(), set.name);
                if !sets.contains(&key) || made.iter().any(|made| (made.prim, made.set) == key) {
                    continue;
                }
                let mut choices = set.choices();
                choices.sort_by_key(|&choice| Some(choice) != set.selected);
                // What is baked outside the choices would hide what is baked inside them.
                if choices.first().copied() != set.selected && self.digest(stage)?.is_some() {
                    let message = format!("`{}` changes `{}`, and has no choice selected", set.name, self.material);
                    let refusal = RefusalKind::Unbakeable.because(message).at(prim.location());
                    return Err(refusal.help(format!("select one on `{}`", prim.path())));
                }
                return Ok(choices
                    .into_iter()
                    .map(|choice| Selection { prim: prim.path(), set: set.name, choice })
                    .collect());
            }
        }
        Ok(Vec::new())
    }

    /// `None` where the stage has no such Material, or nothing in it to bake.
    fn digest(&self, stage: &Stage) -> Result<Option<String>, Refusal> {
        let Some(material) = stage.prim(self.material).filter(|prim| prim.is_active()) else { return Ok(None) };
        let network = Network::in_context(material, self.library, self.context);
        if !is_bakeable(&network) {
            return Ok(None);
        }
        network.source_digest().map(Some).map_err(|broken| super::unbakeable(self.material, &broken.diagnostic))
    }
}
