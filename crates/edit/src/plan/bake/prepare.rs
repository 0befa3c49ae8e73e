//! Makes room for a bake: it opens instances, removes the nodes of an earlier bake, and adds the new Materials.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_material::BakeStamp;
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::{Prim, Time};

use super::nodes::{SURFACE, is_node};
use super::{Bake, InInstance, MaterialBake};
use crate::plan::destination::Site;
use crate::plan::site_ops::free_name;
use crate::plan::{Destination, Edit, EditOptions, Memo, Outcome, Planner};
use crate::refusal::Result;
use crate::{Literal, PrimSpecifier, Scene, UsdOp};

/// The specs of earlier bakes in each layer, by the path of their Material without variants.
#[derive(Default)]
struct EarlierBakes(FxHashMap<PathBuf, FxHashMap<Path, Vec<Path>>>);

impl EarlierBakes {
    /// The ops that remove the baked nodes which the layer of `site` gives its Material, in any variant.
    fn remove(&mut self, site: &Site) -> Vec<UsdOp> {
        let in_layer = self.0.entry(site.name.clone()).or_insert_with(|| {
            let (data, mut found) = (&site.layer.data, FxHashMap::<Path, Vec<Path>>::default());
            for (id, spec) in data.prims() {
                let is_stamped = data.property(id, BakeStamp::source_name()).is_some();
                let (true, Some(parent)) = (is_stamped, spec.path.parent()) else { continue };
                let (Some(stem), Some(holder)) =
                    (spec.path.name().as_str().strip_suffix(SURFACE), data.prim_at(parent))
                else {
                    continue;
                };
                let siblings = data.prim(holder).children.iter().map(|&child| data.prim(child).path);
                found
                    .entry(parent.without_variants())
                    .or_default()
                    .extend(siblings.filter(|own| is_node(own.name(), stem)));
            }
            found
        });
        let specs = in_layer.remove(&site.prim.without_variants()).unwrap_or_default();
        specs.into_iter().map(|path| UsdOp::RemovePrim { layer: site.name.clone(), path }).collect()
    }
}

impl Scene {
    /// Turns into ordinary prims the instances that hold a Material which is to be overridden, or a prim that is to be
    /// bound by itself.
    pub(super) fn open_instances(&self, bake: &Bake, options: &EditOptions) -> Result<Edit> {
        let materials = bake.materials.iter().filter(|own| own.in_instance == InInstance::Open);
        let materials = materials.map(|own| (own.material, &own.versions[0].selections));
        let rebound = bake.uses.iter().filter(|own| own.look > 0).map(|own| (own.bound_at, &own.selections));
        let destination =
            if options.destination == Destination::Source { &Destination::Scene } else { &options.destination };
        let options = EditOptions { destination: destination.clone(), ..EditOptions::default() };
        let (mut edit, mut opened, memo) = (Edit::of(self.clone()), FxHashSet::default(), Memo::default());
        for (path, selections) in materials.chain(rebound) {
            let scene = self.with_selections(selections)?;
            let mut instances: Vec<Prim> =
                scene.prim(path)?.ancestors().skip(1).filter(|own| own.is_instance()).collect();
            instances.reverse();
            let Some(&outermost) = instances.first() else { continue };
            let site =
                Planner { scene: &scene, options: &options, choices: &[], memo: &memo }.site_in_choices(outermost)?;
            for instance in instances.into_iter().filter(|own| opened.insert(own.path())) {
                let Some(path) = instance.path().replace_prefix(outermost.path(), site.prim) else { continue };
                if site.layer.data.prim_at(path).is_none() {
                    let (layer, specifier) = (site.name.clone(), PrimSpecifier::Over);
                    edit.ops.push(UsdOp::AddPrim { layer, path, specifier, type_name: Token::default() });
                }
                let (key, value) = (token!("instanceable"), Some(Literal::Bool(false)));
                edit.ops.push(UsdOp::SetMetadata { layer: site.name.clone(), path, key, value });
                let mut outcome = Outcome::of_property(instance.path(), instance.path(), [self, self], Time::EARLIEST);
                (outcome.old, outcome.new) = (Some("instanceable = true".into()), Some("instanceable = false".into()));
                outcome.notes.push("what is inside it looks different from that of other instances".into());
                edit.outcomes.push(outcome);
            }
        }
        edit.scene = self.apply(&edit.ops)?;
        Ok(edit)
    }

    /// Gives for each Material the path that each of its looks goes to.
    pub(super) fn prepare_materials(&self, bake: &Bake, options: &EditOptions) -> Result<(Edit, Vec<Vec<Path>>)> {
        let (mut ops, mut paths, mut earlier) = (Vec::new(), Vec::new(), EarlierBakes::default());
        let (mut added, memo) = (FxHashSet::default(), Memo::default());
        for material in &bake.materials {
            let (version, options) = (&material.versions[0], material.options(options));
            let scene = self.with_selections(&version.selections)?;
            let planner = Planner { scene: &scene, options: &options, choices: &version.choices, memo: &memo };
            ops.extend(earlier.remove(&planner.site_in_choices(scene.prim(material.material)?)?));
            let mut own = vec![material.material];
            let parent = material.material.parent().unwrap_or(Path::root());
            for look in 1..version.looks.len() {
                let is_taken =
                    |name| added.contains(&parent.child(name)) || scene.check_free(parent.child(name), true).is_err();
                let path = parent.child(free_name(&format!("{}_{}", material.material.name(), look + 1), is_taken));
                added.insert(path);
                own.push(path);
                ops.extend(self.specializing_ops(material, path, &options)?);
            }
            paths.push(own);
        }
        let ops = [self.set_listings(&ops), ops].concat();
        Ok((Edit { scene: self.with_readable_ops(&ops)?, ops, outcomes: Vec::new() }, paths))
    }

    /// Defines a Material at `path` that specializes the baked one, in each choice above it that has a version.
    fn specializing_ops(&self, bake: &MaterialBake, path: Path, options: &EditOptions) -> Result<Vec<UsdOp>> {
        let (mut ops, mut defined, memo) = (Vec::new(), FxHashSet::default(), Memo::default());
        for version in &bake.versions {
            let scene = self.with_selections(&version.selections)?;
            let choices: Vec<_> = version.choices.iter().copied().filter(|own| own.prim != bake.material).collect();
            let planner = Planner { scene: &scene, options, choices: &choices, memo: &memo };
            let site = planner.site_in_choices(scene.nearest_above(path)?)?.child(path.name());
            if defined.insert(site.prim) {
                let (layer, prim) = (site.name.clone(), site.target(bake.material)?);
                ops.extend([site.define(token!("Material")), UsdOp::AddSpecializes { layer, path: site.prim, prim }]);
            }
        }
        Ok(ops)
    }
}
