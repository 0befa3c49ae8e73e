//! Binds each prim to the Material that has its look.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_material::{BakeState, Bindings, Network, Purpose};
use usdlook_sdf::{Path, Token};
use usdlook_stage::Selection;

use super::{Bake, BakeUse, InInstance, under};
use crate::plan::{Edit, EditOptions, Request};
use crate::refusal::Result;
use crate::{RefusalKind, Scene};

/// Those without selections come first.
fn by_selections(uses: &[BakeUse]) -> BTreeMap<&[Selection], Vec<&BakeUse>> {
    let mut grouped: BTreeMap<&[Selection], Vec<&BakeUse>> = BTreeMap::new();
    for each in uses {
        grouped.entry(&each.selections).or_default().push(each);
    }
    grouped
}

impl Scene {
    /// `paths` has for each Material of the bake the path of each of its looks.
    pub(super) fn rebind(&self, bake: &Bake, paths: &[Vec<Path>], options: &EditOptions) -> Result<Edit> {
        let mut edit = Edit::of(self.clone());
        for (selections, uses) in by_selections(&bake.uses) {
            let scene = edit.scene.with_selections(selections)?;
            let (mut requests, mut seen) = (Vec::new(), FxHashSet::default());
            for each in uses.into_iter().filter(|each| paths[each.material].len() > 1) {
                let (part, material) = (scene.prim(each.part)?, paths[each.material][each.look]);
                let Some(bound) = Bindings::at(part).resolve(part, Purpose::PREVIEW) else { continue };
                if bound.binding.material.path != material && seen.insert(each.bound_at) {
                    requests.push(Request::Bind {
                        prim: each.bound_at,
                        material,
                        purpose: Token::new(bound.binding.purpose.0),
                    });
                }
            }
            if requests.is_empty() {
                continue;
            }
            // Where a prim has another look under a choice, its binding has to move into the choices.
            let (variants, create) = (selections.to_vec(), !selections.is_empty());
            let destination = options.destination.clone();
            let bound =
                scene.carry_out(&requests, &EditOptions { destination, variants, create, ..EditOptions::default() })?;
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
