//! Binds each prim to the Material that has its look.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_material::{BakeState, Binding, Bindings, Bound, Network, Purpose};
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::Selection;

use super::{Bake, BakeUse, InInstance, under};
use crate::plan::{Edit, EditOptions, Memo, Planner, Request, Strength};
use crate::refusal::Result;
use crate::{RefusalKind, Scene, UsdOp};

/// Those without selections come first.
fn by_selections(uses: &[BakeUse]) -> BTreeMap<&[Selection], Vec<&BakeUse>> {
    let mut grouped: BTreeMap<&[Selection], Vec<&BakeUse>> = BTreeMap::new();
    for each in uses {
        grouped.entry(&each.selections).or_default().push(each);
    }
    grouped
}

impl<'s> Planner<'s> {
    /// Binds `members` through a collection beside `rival`, which no binding of their own could beat. Of the bindings of
    /// one prim, that through the collection with the first name wins.
    fn collection_binding_ops(&self, rival: Binding<'s>, material: Path, members: &[Path]) -> Result<Vec<UsdOp>> {
        let site = self.site_in_choices(rival.relationship.prim)?;
        let last_name = rival.relationship.name().as_str().rsplit(':').next().unwrap_or_default();
        let underscores = last_name.chars().take_while(|&letter| letter == '_').count() + 1;
        let name = format!("{}{}", "_".repeat(underscores), material.name());
        let purpose = if rival.purpose == Purpose::ALL { String::new() } else { format!("{}:", rival.purpose.0) };
        let (layer, property) = (|| site.name.clone(), |name: String| site.property(Token::new(&name)));
        let binding = property(format!("material:binding:collection:{purpose}{name}"));
        let collection = rival.relationship.prim.path().property(Token::new(&format!("collection:{name}")));
        let members = members.iter().map(|&member| site.target(member)).collect::<Result<_>>()?;
        let mut ops = vec![
            UsdOp::ApplyApiSchema {
                layer: layer(),
                path: site.prim,
                schema: Token::new(&format!("CollectionAPI:{name}")),
            },
            UsdOp::SetRelationship {
                layer: layer(),
                path: property(format!("collection:{name}:includes")),
                targets: members,
            },
            UsdOp::SetRelationship {
                layer: layer(),
                path: binding,
                targets: vec![site.target(collection)?, site.target(material)?],
            },
        ];
        if rival.stronger_than_descendants {
            let (key, value) = (token!("bindMaterialAs"), Some("strongerThanDescendants".into()));
            ops.push(UsdOp::SetMetadata { layer: layer(), path: binding, key, value });
        }
        Ok(ops)
    }
}

impl Scene {
    /// `paths` has for each Material of the bake the path of each of its looks.
    pub(super) fn rebind(&self, bake: &Bake, paths: &[Vec<Path>], options: &EditOptions) -> Result<Edit> {
        let mut edit = Edit::of(self.clone());
        for (selections, uses) in by_selections(&bake.uses) {
            // Where a prim has another look under a choice, its binding has to move into the choices.
            let (variants, create) = (selections.to_vec(), !selections.is_empty());
            let options =
                EditOptions { destination: options.destination.clone(), variants, create, ..Default::default() };
            let scene = edit.scene.with_selections(selections)?;
            let (mut weaker, mut stronger, mut outranked) = (Vec::new(), Vec::new(), BTreeMap::new());
            let mut seen = FxHashSet::default();
            for each in uses.into_iter().filter(|each| paths[each.material].len() > 1) {
                let (part, material) = (scene.prim(each.part)?, paths[each.material][each.look]);
                let Some(Bound { binding, .. }) = Bindings::at(part).resolve(part, Purpose::PREVIEW) else { continue };
                if binding.material.path == material || !seen.insert(each.bound_at) {
                    continue;
                }
                let request = Request::Bind { prim: each.bound_at, material, purpose: Token::new(binding.purpose.0) };
                let is_own = binding.relationship.prim.path() == each.bound_at;
                if is_own && binding.collection.is_some() || !is_own && binding.stronger_than_descendants {
                    let key = (binding.relationship.path(), material);
                    outranked.entry(key).or_insert((binding, Vec::new())).1.push(each.bound_at);
                } else if binding.stronger_than_descendants {
                    stronger.push(request);
                } else {
                    weaker.push(request);
                }
            }
            let (mut ops, memo) = (Vec::new(), Memo::default());
            let planner = Planner { scene: &scene, options: &options, choices: selections, memo: &memo };
            for ((_, material), (binding, members)) in outranked {
                ops.extend(planner.collection_binding_ops(binding, material, &members)?);
            }
            let ops = [scene.set_listings(&ops), ops].concat();
            let mut bound = Edit { scene: scene.with_readable_ops(&ops)?, ops, outcomes: Vec::new() };
            // Each keeps its strength, so that other parts of an instance keep their Materials.
            for (requests, strength) in [(weaker, Strength::Weaker), (stronger, Strength::Stronger)] {
                if !requests.is_empty() {
                    bound.then(
                        bound
                            .scene
                            .carry_out(&requests, &EditOptions { strength: Some(strength), ..options.clone() })?,
                    );
                }
            }
            edit.then(Edit { scene: edit.scene.with_draft(bound.scene.draft().clone())?, ..bound });
        }
        Ok(edit)
    }

    /// Refuses a bake that `check` would find stale on one of its prims.
    pub(super) fn confirm_uses(&self, bake: &Bake) -> Result<()> {
        for (selections, uses) in by_selections(&bake.uses) {
            let scene = self.with_selections(selections)?;
            let mut known = FxHashMap::default();
            for each in uses {
                let part = scene.prim(each.part)?;
                if let Some(material) = Bindings::at(part).material(part, Purpose::PREVIEW) {
                    let read = || BakeState::of(&Network::new(material, self.library()));
                    if known
                        .entry(material.path())
                        .or_insert_with(read)
                        .as_ref()
                        .is_some_and(|own| own.is_fresh_on(part))
                    {
                        continue;
                    }
                }
                let message =
                    format!("`{}` would not have the surface that was baked on it{}", each.part, under(selections));
                let refusal = RefusalKind::Conflict.because(message).at(part.location());
                return Err(match bake.materials[each.material].in_instance {
                    InInstance::EditSource => refusal.help("instances that differ share the layer that was edited"),
                    InInstance::Unchanged | InInstance::Open => refusal,
                });
            }
        }
        Ok(())
    }
}
