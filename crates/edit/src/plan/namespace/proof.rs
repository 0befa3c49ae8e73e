//! Proves a move, a copy or a removal on the stage, under every choice.

use rustc_hash::FxHashMap;
use usdlook_material::{Bindings, Purpose, can_be_bound, is_container, is_shader};
use usdlook_sdf::{Path, token};
use usdlook_stage::{Prim, Property, Selection, Stage};

use super::Kind;
use super::renames::Renames;
use crate::RefusalKind;
use crate::plan::variants::{in_every_choice, under};
use crate::refusal::Result;

pub(super) struct NamespaceProof<'a> {
    pub kind: Kind,
    pub renames: &'a Renames,
    /// The choices that the edit stays inside.
    pub named: &'a [Selection],
}

impl NamespaceProof<'_> {
    /// Refuses unless each prim is where it should be, and points at what it did. For each prim that is moved or
    /// copied, gives a warning if something at or below it is now drawn with another material.
    pub(super) fn check(&self, before: &Stage, after: &Stage) -> Result<FxHashMap<Path, String>> {
        let mut warnings = FxHashMap::default();
        in_every_choice(before, |prims, selections| {
            let is_rival = |other: &Selection| {
                self.named.iter().any(|named| (named.prim, named.set) == (other.prim, other.set) && named != other)
            };
            if selections.iter().any(is_rival) {
                return Ok(());
            }
            let mut made = [&before.selections().to_vec(), selections].concat();
            made.extend(self.renames.apply_to_selections(&made));
            let after = after.with_selections(&made);
            for &old in prims {
                let Some(problem) = self.problem(old, &after) else {
                    warnings.extend(self.other_material(old, &after));
                    continue;
                };
                return Err(RefusalKind::Conflict.because(problem + &under(selections)).at(old.location()));
            }
            Ok(())
        })?;
        Ok(warnings)
    }

    fn problem(&self, old: Prim, after: &Stage) -> Option<String> {
        let is_affected = self.renames.holder(old.path()).is_some();
        // It may be built from a prim that is deactivated.
        if !is_affected && after.prim(old.path()).is_some_and(|new| new.is_active() != old.is_active()) {
            let change = if old.is_active() { "be deactivated too" } else { "become active" };
            return Some(format!("`{}` would {change}", old.path()));
        }
        if self.kind != Kind::Move && !is_affected {
            return None;
        }
        let Some(path) = self.renames.apply(old.path()) else {
            let stays = after.prim(old.path()).is_some_and(|new| new.is_active() && new.is_defined());
            return stays.then(|| format!("`{}` would stay", old.path()));
        };
        let is_whole = |new: &Prim| {
            let is_alike = new.type_name() == old.type_name() && (new.is_defined() || !old.is_defined());
            is_alike && (!is_affected || new.properties().len() == old.properties().len())
        };
        let Some(new) = after.prim(path).filter(is_whole) else {
            return Some(format!("`{}` would not be the same at `{path}`", old.path()));
        };
        let targets = |property: Property| property.targets().into_iter().map(|target| target.path).collect::<Vec<_>>();
        for property in old.properties() {
            let mut wanted = targets(property);
            for target in &mut wanted {
                // A copy points into itself, but not into other copies.
                if self.kind == Kind::Move || self.renames.holder(*target) == self.renames.holder(old.path()) {
                    let Some(renamed) = self.renames.apply(*target) else {
                        return Some(format!("`{}` would lose its target `{target}`", property.path()));
                    };
                    *target = renamed;
                }
            }
            if !wanted.is_empty() && new.property(property.name()).map(targets) != Some(wanted) {
                return Some(format!("`{}` would no longer point at what it does", property.path()));
            }
        }
        None
    }

    fn other_material(&self, old: Prim, after: &Stage) -> Option<(Path, String)> {
        if !can_be_bound(old) {
            return None;
        }
        let holder = self.renames.holder(old.path())?;
        let new = after.prim(self.renames.apply(old.path())?)?;
        let material = |prim| Bindings::at(prim).material(prim, Purpose::PREVIEW).map(Prim::path);
        let (was, is) = (material(old)?, material(new));
        if is == Some(was) || is == self.renames.apply(was) {
            return None;
        }
        Some((holder, format!("`{}` does not get `{was}`, as it did at `{}`", new.path(), old.path())))
    }
}

/// What else changes for a prim that has come from `old` to `new`. `is_used` tells whether something has followed it.
pub(super) fn changed_surroundings(old: Prim, new: Prim, is_used: bool) -> Option<String> {
    let container = |prim: Prim| prim.ancestors().skip(1).find(|&above| is_container(above)).map(Prim::path);
    if is_shader(old) && container(old) != container(new) {
        let is_wired = is_used || new.properties().into_iter().any(|property| !property.targets().is_empty());
        return is_wired.then(|| format!("`{}` is still connected to the network that it came from", new.path()));
    }
    let transforms = |prim: Prim| -> Vec<Path> {
        let above = prim.ancestors().skip(1);
        above.filter(|above| above.attribute(token!("xformOpOrder")).is_some()).map(Prim::path).collect()
    };
    let is_displaced = transforms(old) != transforms(new) && old.descendants().any(|inner| inner.is_gprim());
    is_displaced.then(|| format!("`{}` lies below other transforms than `{}` did", new.path(), old.path()))
}
