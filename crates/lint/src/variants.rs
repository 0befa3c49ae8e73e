//! Checks the variant choices that are not selected, alone and in pairs.
//!
//! A choice is checked on a lazy stage that differs from its parent by that one selection, and only on the prims that
//! the selection changes and those that depend on them. So the cost follows the choices' own sizes, not the stage's.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_material::{Terminal, is_material, surface_outputs};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{OpenSet, Opinion, Prim, SearchPlan, Stage, Trial, VariantSearch};

use crate::Finding;
use crate::context::{Context, Root};
use crate::dependents::Dependents;
use crate::rules::unchecked_variants;
use crate::walk::network_of;

/// Each spec's sets are tried a limited number of times, so nesting ends by itself.
const PLAN: SearchPlan = SearchPlan { on_every_prim: false, pairs: true, max_nesting: usize::MAX };

/// A stage that has been checked, and whose other choices are still to be.
struct Checked {
    stage: Arc<Stage>,
    dependents: Dependents,
    parent: Option<Arc<Checked>>,
}

pub(crate) fn check_unselected(root: &Root, stage: &Arc<Stage>, context: Context) -> Vec<Finding> {
    let search = VariantSearch::new(PLAN);
    let open = open_sets(&search, &context, None);
    if open.is_empty() {
        return Vec::new();
    }
    let start = Checked { stage: stage.clone(), dependents: context.into_dependents(), parent: None };
    let (found, untried) = search.run(start, open, |search, parent, trial| parent.check(root, search, trial));
    found.into_iter().flatten().chain(untried.iter().map(unchecked_variants::finding)).collect()
}

/// The sets of the prims that have been checked, in a fixed order, with prims that are drawn first.
fn open_sets(search: &VariantSearch, context: &Context, trial: Option<&Trial>) -> Vec<OpenSet> {
    let mut prims = std::mem::take(&mut *context.with_variants.lock());
    prims.sort_by_cached_key(|prim| {
        (!prim.is_concrete(), prim.is_instance_proxy(), prim.path().elements().collect::<Vec<_>>())
    });
    search.open_sets(prims, trial)
}

impl Checked {
    fn check(
        self: &Arc<Self>,
        root: &Root,
        search: &VariantSearch,
        trial: &Trial,
    ) -> (Vec<Finding>, Option<(Self, Vec<OpenSet>)>) {
        let selection = trial.choice();
        let stage = Arc::new(self.stage.with_selection(selection));
        let mut changes = Changes::default();
        changes.compare(self.stage.prim(selection.prim), stage.prim(selection.prim));
        self.follow_classes(&stage, selection.prim, &mut changes);
        let scope = self.affected(root, &stage, &changes);
        let context = Context::new(root, &stage, Some(&scope));
        context.check_scattered(&scope);
        let findings = context.take_findings(&trial.selections, self.known().last());
        let open = open_sets(search, &context, Some(trial));
        if open.is_empty() {
            return (findings, None);
        }
        let checked = Self { stage: stage.clone(), dependents: context.into_dependents(), parent: Some(self.clone()) };
        (findings, Some((checked, open)))
    }

    fn known(&self) -> impl Iterator<Item = &Dependents> {
        std::iter::successors(Some(self), |checked| checked.parent.as_deref()).map(|checked| &checked.dependents)
    }

    /// Adds what changes because it derives from a changed prim. One that derives from `owner` has the set itself.
    fn follow_classes(&self, stage: &Stage, owner: Path, changes: &mut Changes) {
        let mut next = 0;
        while let Some(&changed) = changes.prims.get(next) {
            for base in changed.ancestors().take_while(|&base| base != owner) {
                let derived = self.known().flat_map(|known| known.derived_from(base));
                for path in derived.filter_map(|&derived| changed.replace_prefix(base, derived)) {
                    changes.compare(self.stage.prim(path), stage.prim(path));
                }
            }
            next += 1;
        }
    }

    /// The changed prims, those that point at them or are drawn with them, and the whole of any network among these.
    fn affected(&self, root: &Root, stage: &Stage, changes: &Changes) -> Vec<Path> {
        let (before, after) = (Context::new(root, &self.stage, Some(&[])), Context::new(root, stage, Some(&[])));
        // Most choices change only how a material looks, which is nothing to the prims that are bound to it.
        let concerns_users = |path: Path| match (self.stage.prim(path), stage.prim(path)) {
            (Some(old), Some(new)) if draws(old) && draws(new) => {
                !before.needs_of(old).ask_the_same(after.needs_of(new))
            }
            _ => true,
        };
        let binders = |path: Path| -> Vec<Path> {
            if self.known().all(|known| known.binding_to(path).is_empty()) || !concerns_users(path) {
                return Vec::new();
            }
            self.known().flat_map(|known| known.binding_to(path)).copied().collect()
        };
        let mut scope = changes.prims.clone();
        for &path in &changes.prims {
            scope.extend(binders(path));
            scope.extend(self.known().flat_map(|known| known.connected_to(path)));
        }
        // A collection reaches the surfaces below each prim that binds it.
        for &changed in &changes.inherited {
            for path in binders(changed).into_iter().chain([changed]) {
                scope.extend(self.known().flat_map(|known| known.surfaces_below(path)));
            }
        }
        for &changed in &changes.recast {
            for path in self.known().flat_map(|known| known.rigged_below(changed)) {
                scope.push(path);
                scope.extend(self.known().flat_map(|known| known.connected_to(path)));
            }
        }
        let mut seen = FxHashSet::default();
        scope.retain(|&path| seen.insert(path));
        let mut networks = FxHashSet::default();
        for index in 0..scope.len() {
            let Some(prim) = stage.prim(scope[index]) else { continue };
            let mut reached = Vec::new();
            if let Some(network) = network_of(prim)
                && networks.insert(network.path())
            {
                for path in network.descendants().map(Prim::path) {
                    if self.known().any(|known| !known.users_of(path).is_empty()) && concerns_users(path) {
                        reached.extend(self.known().flat_map(|known| known.users_of(path)));
                    }
                    reached.push(path);
                }
            }
            // The faces of subsets are judged on their mesh.
            reached.extend(prim.parent().filter(|parent| parent.is_gprim()).map(Prim::path));
            scope.extend(reached.into_iter().filter(|&path| seen.insert(path)));
        }
        scope
    }
}

fn draws(material: Prim) -> bool {
    is_material(material)
        && material.is_active()
        && surface_outputs(material).any(|output| Terminal::of(output).is_some())
}

/// Whether the spec has a say in something that the bodies, colliders and skinned meshes below its prim depend on.
fn concerns_rigs_below(opinion: Opinion) -> bool {
    const APIS: [&str; 2] = ["PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"];
    const PREFIXES: [&str; 5] =
        ["xformOp", "physics:rigidBodyEnabled", "physics:kinematicEnabled", "skel:", "primvars:skel:"];
    let apis = &opinion.spec.api_schemas;
    apis.explicit
        || apis.items.iter().any(|api| APIS.contains(&api.value.as_str()))
        || opinion.properties().any(|property| PREFIXES.iter().any(|prefix| property.spec.name.starts_with(prefix)))
}

#[derive(Default)]
struct Changes {
    compared: FxHashSet<Path>,
    /// The prims that have come, gone or changed, parents first.
    prims: Vec<Path>,
    /// Those among them whose change reaches the surfaces below.
    inherited: Vec<Path>,
    /// Those that have changed their type, their schemas, their transform or their part in a simulation or a rig.
    recast: Vec<Path>,
}

impl Changes {
    fn compare(&mut self, old: Option<Prim>, new: Option<Prim>) {
        if old.or(new).is_none_or(|prim| !self.compared.insert(prim.path())) {
            return;
        }
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            _ => return self.replace(old, new),
        };
        let state = |prim: Prim| (prim.is_active(), prim.is_instance(), prim.is_concrete());
        if state(old) != state(new) {
            return self.replace(Some(old), Some(new));
        }
        let specs = |prim: Prim| prim.opinions().map(Opinion::spec_id).collect::<FxHashSet<_>>();
        let (before, after) = (specs(old), specs(new));
        let gone = old.opinions().filter(|opinion| !after.contains(&opinion.spec_id()));
        let changed: Vec<Opinion> =
            new.opinions().filter(|opinion| !before.contains(&opinion.spec_id())).chain(gone).collect();
        if changed.is_empty() {
            return;
        }
        self.prims.push(new.path());
        let is_inherited = |name: Token| {
            ["material:binding", "collection:", "primvars:"].iter().any(|prefix| name.starts_with(prefix))
        };
        if changed.iter().flat_map(|opinion| opinion.properties()).any(|property| is_inherited(property.spec.name)) {
            self.inherited.push(new.path());
        }
        if old.type_name() != new.type_name() {
            self.inherited.push(new.path());
        }
        if old.type_name() != new.type_name() || changed.iter().copied().any(concerns_rigs_below) {
            self.recast.push(new.path());
        }
        let mut seen = FxHashSet::default();
        for opinion in changed {
            for name in opinion.spec.children.iter().map(|&child| opinion.layer.data.prim(child).path.name()) {
                if seen.insert(name) {
                    self.compare(old.child(name), new.child(name));
                }
            }
        }
    }

    fn replace(&mut self, old: Option<Prim>, new: Option<Prim>) {
        let new = new.filter(|prim| prim.populate().is_ok());
        self.prims.extend(new.into_iter().flat_map(Prim::descendants).map(Prim::path));
        self.prims.extend(old.into_iter().flat_map(Prim::descendants).map(Prim::path));
    }
}
