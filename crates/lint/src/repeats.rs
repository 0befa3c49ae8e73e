//! On a very large stage, finds the instances whose insides would be judged just as another's are.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use usdlook_material::{Bindings, Purpose};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{LimitExceeded, Prim, Prototype, Stage};

#[derive(Default)]
pub(crate) struct Repeats(FxHashSet<Path>);

/// All that the prims inside an instance take from outside themselves.
#[derive(PartialEq, Eq, Hash)]
struct Setting {
    prototype: Prototype,
    is_concrete: bool,
    /// For each purpose the material, without the instance's path if it is inside, and whether it overrides.
    bound: [Option<(Result<Path, Path>, bool)>; 3],
    primvars: Vec<Token>,
}

impl Setting {
    fn of<'s>(instance: Prim<'s>, bindings: &Bindings<'s>) -> Self {
        let bound = Purpose::VISUAL.map(|purpose| {
            let binding = bindings.resolve(instance, purpose)?.binding;
            let path = binding.material.path;
            Some((path.replace_prefix(instance.path(), Path::root()).ok_or(path), binding.stronger_than_descendants))
        });
        let primvars = instance.ancestors().flat_map(|prim| prim.properties_in("primvars:"));
        let primvars = primvars.map(|primvar| primvar.name()).collect();
        Self { prototype: instance.prototype(), is_concrete: instance.is_concrete(), bound, primvars }
    }
}

impl Repeats {
    /// Composes the stage, but for the insides of the repeats.
    pub(crate) fn populate(stage: &Stage) -> Result<Self, LimitExceeded> {
        let mut repeats = Self::default();
        if stage.populate_if_few()? {
            return Ok(repeats);
        }
        let mut seen = FxHashSet::default();
        let mut tops = vec![(stage.pseudo_root(), Bindings::default())];
        while !tops.is_empty() {
            tops.par_iter().try_for_each(|(top, _)| top.populate_up_to_instances())?;
            let mut pending = std::mem::take(&mut tops);
            pending.reverse();
            while let Some((prim, bindings)) = pending.pop() {
                let siblings = pending.len();
                for child in prim.children().filter(|child| child.is_instance() || child.children().len() > 0) {
                    let bindings = bindings.enter(child);
                    if !child.is_instance() {
                        pending.push((child, bindings));
                    } else if seen.insert(Setting::of(child, &bindings)) {
                        tops.push((child, bindings));
                    } else {
                        repeats.0.insert(child.path());
                    }
                }
                pending[siblings..].reverse();
            }
        }
        Ok(repeats)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, prim: Prim) -> bool {
        prim.is_instance() && self.0.contains(&prim.path())
    }

    /// `top` and the prims below it with their bindings, parents first, leaving out the insides of repeats.
    pub(crate) fn walk<'s>(
        &self,
        top: Prim<'s>,
        bindings: Bindings<'s>,
    ) -> impl Iterator<Item = (Prim<'s>, Bindings<'s>)> {
        let mut pending = vec![(top, bindings)];
        std::iter::from_fn(move || {
            let (prim, bindings) = pending.pop()?;
            if !self.contains(prim) {
                pending.extend(prim.children().rev().map(|child| (child, bindings.enter(child))));
            }
            Some((prim, bindings))
        })
    }
}
