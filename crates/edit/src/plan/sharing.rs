//! How far an edit to a material reaches.

use rustc_hash::FxHashMap;
use usdlook_material::{Bindings, Purpose, can_be_bound, is_material};
use usdlook_sdf::Path;
use usdlook_stage::{Prim, Time};

use crate::{Outcome, Scene};

impl Scene {
    /// How many prims besides the one that was named are drawn with the edited value: through the same Material, or
    /// through another that is composed from the same spec. `None` when the edit was not to a material.
    pub fn sharers(&self, outcome: &Outcome) -> Option<usize> {
        let stage = self.stage();
        let owner = outcome.property.prim_path().ancestors().find_map(|path| stage.prim(path))?;
        let material = owner.ancestors().find(|&ancestor| is_material(ancestor))?;
        let winner = |material_path: Path| {
            let attribute = stage.property(outcome.property.replace_prefix(material.path(), material_path)?)?;
            Some(attribute.resolve(Time::EARLIEST)?.opinion)
        };
        let edited = winner(material.path());
        let mut verdicts = FxHashMap::from_iter([(material.path(), true)]);
        let mut count = 0;
        let mut pending: Vec<(Prim, Bindings)> = vec![(stage.pseudo_root(), Bindings::default())];
        while let Some((prim, bindings)) = pending.pop() {
            if can_be_bound(prim) && prim.path() != outcome.prim {
                let mut bound =
                    [Purpose::PREVIEW, Purpose::FULL].into_iter().filter_map(|purpose| bindings.resolve(prim, purpose));
                count += usize::from(bound.any(|bound| {
                    let path = bound.binding.material.path;
                    *verdicts.entry(path).or_insert_with(|| winner(path).zip(edited).is_some_and(|(a, b)| a.is(b)))
                }));
            }
            let drawn = prim.children().filter(|&child| child.is_concrete() && !is_material(child));
            pending.extend(drawn.map(|child| (child, bindings.enter(child))));
        }
        Some(count)
    }
}
