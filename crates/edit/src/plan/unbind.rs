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
use crate::{RefusalKind, Replacement, UsdOp};

fn purposes(purpose: Option<Token>) -> Vec<Purpose> {
    purpose.map_or(Purpose::VISUAL.into(), |purpose| vec![Purpose(purpose.as_str())])
}

impl<'s> Planner<'s> {
    pub(super) fn unbind(&self, prim: Prim<'s>, purpose: Option<Token>) -> Result<Plan> {
        let mut plan: Option<Plan> = None;
        for purpose in purposes(purpose) {
            let name = binding_name(Token::new(purpose.0));
            let mut ops = self.direct_removals(prim, name)?;
            let is_listed = self.collection_removals(prim, purpose, &mut ops)?;
            if is_listed || !ops.is_empty() {
                plan.get_or_insert_with(|| Plan::new(prim.path().property(name))).ops.extend(ops);
            }
        }
        let Some(mut plan) = plan else {
            let refusal = RefusalKind::NotFound.because(format!("`{}` has no binding of its own", prim.path()));
            return Err(crate::Refusal { help: what_is_left(prim, purpose), ..refusal });
        };
        let is_elsewhere = |spec: &Path| spec.has_variant() || spec.name() != plan.property.name();
        let others: Vec<Path> = plan.ops.iter().filter_map(UsdOp::path).filter(is_elsewhere).collect();
        if !others.is_empty() {
            plan.notes.push(format!("changed: {}", quoted_list(others)));
        }
        Ok(plan)
    }

    /// Removes the relationship from the layer, in every choice unless some are named, and overrides what other layers
    /// say of it.
    fn direct_removals(&self, prim: Prim<'s>, name: Token) -> Result<Vec<UsdOp>> {
        let site = self.own_site(prim, prim.relationship(name).map(|binding| binding.strongest))?;
        let mut removable: BTreeSet<Path> = BTreeSet::new();
        let mut needs_override = false;
        let mut gather = |prim: Option<Prim>| {
            let Some(binding) = prim.and_then(|prim| prim.relationship(name)) else { return };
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
        };
        gather(Some(prim));
        if self.choices.is_empty() {
            for other in self.scene.stage().alternatives(ChoiceScope::Prim(prim.path())) {
                gather(other.stage.prim(prim.path()));
            }
        }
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

    /// Takes the prim out of each collection that lists it and binds it a material. Tells whether there is one.
    fn collection_removals(&self, prim: Prim<'s>, purpose: Purpose, ops: &mut Vec<UsdOp>) -> Result<bool> {
        let mut is_listed = false;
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
            is_listed |= members.contains(&prim.path());
        }
        Ok(is_listed)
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

/// Says which material the prim gets from elsewhere.
pub(super) fn what_is_left(prim: Prim, purpose: Option<Token>) -> Option<String> {
    let bindings = Bindings::at(prim);
    let left = purposes(purpose).into_iter().find_map(|purpose| bindings.resolve(prim, purpose))?.binding;
    Some(format!("`{}` gets `{}` from `{}`", prim.path(), left.material.path, left.relationship.path()))
}
