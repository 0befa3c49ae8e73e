//! Takes away the bindings that a prim has of its own.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use usdlook_material::{Binding, BindingName, Bindings, Purpose};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{ChoiceScope, Prim, Property, Target};

use super::bind::binding_name;
use super::destination::is_local;
use super::{Destination, Plan, Planner, quoted_list};
use crate::refusal::Result;
use crate::{Refusal, RefusalKind, Replacement, UsdOp};

fn purposes(purpose: Option<Token>) -> Vec<Purpose> {
    purpose.map_or(Purpose::VISUAL.into(), |purpose| vec![Purpose(purpose.as_str())])
}

impl<'s> Planner<'s> {
    /// `None` if the prim has no binding of its own, and no binding's collection lists it.
    pub(super) fn unbind(&self, prim: Prim<'s>, purpose: Option<Token>) -> Result<Option<Plan>> {
        let purposes = purposes(purpose);
        let (mut ops, mut removed, mut lists) = (Vec::new(), Vec::new(), Vec::new());
        for name in self.own_bindings(prim, &purposes).into_iter().map(Token::new) {
            let removals = self.direct_removals(prim, name)?;
            if !removals.is_empty() {
                removed.push(prim.path().property(name));
                ops.extend(removals);
            }
        }
        for &purpose in &purposes {
            lists.extend(self.collection_removals(prim, purpose, &mut ops)?);
        }
        let Some(&first) = removed.first().or(lists.first()) else { return Ok(None) };
        // The bindings of other choices are not on the stage, where a change to them would read as none.
        let is_on_stage = |path: &&Path| self.scene.stage().property(**path).is_some();
        let reported = removed.iter().chain(&lists).find(is_on_stage).copied().unwrap_or(first);
        let direct = prim.path().property(binding_name(purpose.unwrap_or_default()));
        let mut plan = Plan { ops, reported: Some(reported), ..Plan::new(removed.first().copied().unwrap_or(direct)) };

        let is_elsewhere = |spec: &Path| spec.has_variant() || spec.name() != reported.name();
        let others: Vec<Path> = plan.ops.iter().filter_map(UsdOp::path).filter(is_elsewhere).collect();
        if !others.is_empty() {
            plan.notes.push(format!("changed: {}", quoted_list(others)));
        }
        Ok(Some(plan))
    }

    /// The names of the prim's direct and collection bindings for these purposes, in every choice unless some are named.
    fn own_bindings(&self, prim: Prim<'s>, purposes: &[Purpose]) -> BTreeSet<&'static str> {
        let is_wanted = |name| BindingName::parse(name).is_some_and(|name| purposes.contains(&name.purpose));
        let mut names = BTreeSet::new();
        self.in_reached_choices(prim, |prim| {
            names.extend(prim.properties_where(is_wanted).into_iter().map(|binding| binding.name().as_str()));
        });
        names
    }

    /// Shows the prim as it is, and as it is under every other choice unless some are named.
    fn in_reached_choices(&self, prim: Prim<'s>, mut visit: impl FnMut(Prim)) {
        visit(prim);
        if !self.choices.is_empty() {
            return;
        }
        for other in self.scene.stage().alternatives(ChoiceScope::Prim(prim.path())) {
            if let Some(prim) = other.stage.prim(prim.path()) {
                visit(prim);
            }
        }
    }

    /// Removes the relationship from the layer, in every choice unless some are named, and overrides what other layers
    /// say of it.
    fn direct_removals(&self, prim: Prim<'s>, name: Token) -> Result<Vec<UsdOp>> {
        let site = self.own_site(prim, prim.relationship(name).map(|binding| binding.strongest))?;
        let mut removable: BTreeSet<Path> = BTreeSet::new();
        let mut needs_override = false;
        self.in_reached_choices(prim, |prim| {
            let Some(binding) = prim.relationship(name) else { return };
            if binding.targets().is_empty() {
                return;
            }
            for opinion in binding.opinions().filter(|opinion| opinion.spec.targets.is_authored()) {
                let choices = opinion.owner.selections();
                let is_ours = opinion.owner.layer.asset == site.layer.asset
                    && (is_local(opinion.owner) || self.options.destination != Destination::Scene)
                    && self
                        .choices
                        .iter()
                        .all(|named| choices.contains(named) || !binding.path().starts_with(named.prim));
                if is_ours {
                    removable.insert(opinion.path());
                } else {
                    needs_override = true;
                }
            }
        });
        let mut ops = Vec::new();
        if needs_override {
            let spec = if self.choices.is_empty() { site.prim.without_variants() } else { site.prim };
            removable.remove(&spec.property(name));
            ops.push(UsdOp::SetRelationship {
                layer: site.name.clone(),
                path: spec.property(name),
                targets: Vec::new(),
            });
        }
        ops.extend(removable.into_iter().map(|path| UsdOp::RemoveRelationship { layer: site.name.clone(), path }));
        Ok(ops)
    }

    /// Takes the prim out of each collection that lists it and binds it a material. Gives the paths of those lists.
    fn collection_removals(&self, prim: Prim<'s>, purpose: Purpose, ops: &mut Vec<UsdOp>) -> Result<Vec<Path>> {
        let mut lists = Vec::new();
        let is_wanted = |name| BindingName::parse(name) == Some(BindingName { purpose, by_collection: true });
        for relationship in prim.ancestors().flat_map(|above| above.properties_where(is_wanted)) {
            let Some(collection) = Binding::read(relationship).and_then(|own| own.collection) else { continue };
            let includes = Token::new(&format!("{}:includes", collection.path.name()));
            let Some(includes) = self.scene.stage().property(collection.path.prim_path().property(includes)) else {
                continue;
            };
            let mut delisted = self.memo.delisted.borrow_mut();
            let members = match delisted.entry(includes.path()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let mut leaving = includes.targets().to_vec();
                    leaving.retain(|target| self.memo.prims.contains(&target.path));
                    if !leaving.iter().any(|target| target.path == prim.path()) {
                        continue;
                    }
                    ops.push(self.delisting(includes, &leaving)?);
                    new.insert(leaving.iter().map(|target| target.path).collect())
                }
            };
            if members.contains(&prim.path()) {
                lists.push(includes.path());
            }
        }
        Ok(lists)
    }

    /// The one op that takes all prims of the requests out of a list. `leaving` is not empty.
    fn delisting(&self, includes: Property<'s>, leaving: &[Target<'s>]) -> Result<UsdOp> {
        let site = self.site(includes.prim, Some(leaving[0].opinion))?;
        let (layer, path) = (site.name.clone(), site.property(includes.name()));
        if leaving.iter().all(|target| site.holds(target.opinion)) {
            let removal = |target: &Target| Ok(Replacement { from: site.target(target.path)?, to: Vec::new() });
            return Ok(UsdOp::ReplaceTargets {
                layer,
                path,
                targets: leaving.iter().map(removal).collect::<Result<_>>()?,
            });
        }
        let others = includes.targets().into_iter().filter(|target| !self.memo.prims.contains(&target.path));
        let targets = others.map(|target| site.target(target.path)).collect::<Result<_>>()?;
        Ok(UsdOp::SetRelationship { layer, path, targets })
    }
}

/// The refusal for `count` prims of which none has a binding to take away.
pub(super) fn nothing_to_unbind(first: Prim, count: usize, purpose: Option<Token>) -> Refusal {
    let message = match count {
        1 => format!("`{}` has no binding of its own", first.path()),
        _ => format!("none of the {count} prims has a binding of its own"),
    };
    Refusal { help: what_is_left(first, purpose), ..RefusalKind::NotFound.because(message) }
}

/// Says which material the prim gets from elsewhere.
pub(super) fn what_is_left(prim: Prim, purpose: Option<Token>) -> Option<String> {
    let bindings = Bindings::at(prim);
    let left = purposes(purpose).into_iter().find_map(|purpose| bindings.resolve(prim, purpose))?.binding;
    Some(format!("`{}` gets `{}` from `{}`", prim.path(), left.material.path, left.relationship.path()))
}
