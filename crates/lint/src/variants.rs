//! Checks each choice of each variant set once.
//!
//! A choice is checked on a lazy stage that differs from its parent by that one selection, and only on the prims that
//! the selection changes and those that depend on them. So the cost follows the choices' own sizes, not the stage's.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_material::{Terminal, is_material, surface_outputs};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{ArcKind, Opinion, Prim, Selection, Stage};

use crate::Finding;
use crate::context::{Context, Root};
use crate::dependents::{BindingCache, Dependents};
use crate::walk::network_of;

/// A variant set by the spec that holds it, so that an asset's sets are tried once however often it is used,
/// and by the spec of a user that overrides what is inside the asset.
type SetKey = (usize, Token, Option<usize>);

/// For how many such users a set is tried again.
const MOST_OVERRIDING_USERS: usize = 64;

fn address(opinion: &Opinion) -> usize {
    std::ptr::from_ref(opinion.spec).addr()
}

fn overriding_user(prim: Prim, holder: &Opinion) -> Option<usize> {
    let stronger = prim.opinions().take_while(|opinion| address(opinion) != address(holder));
    let is_fixed = |opinion: &Opinion| opinion.arcs().all(|(kind, _)| kind != ArcKind::Variant);
    stronger.filter(is_fixed).find(|opinion| !opinion.spec.children.is_empty()).as_ref().map(address)
}

/// A stage that has been checked, and whose other choices are still to be.
struct Checked {
    stage: Arc<Stage>,
    selections: Vec<Selection>,
    dependents: Dependents,
    parent: Option<Arc<Checked>>,
    /// In a fixed order, with prims that are drawn first.
    sets: Vec<(SetKey, Vec<Selection>)>,
}

pub(crate) fn check_unselected(root: &Root, stage: &Arc<Stage>, context: Context) -> Vec<Finding> {
    let mut tried = FxHashSet::default();
    let mut findings = Vec::new();
    let mut level: Vec<_> = Checked::new(stage, context, Vec::new(), None, &tried).into_iter().collect();
    while !level.is_empty() {
        let mut jobs = Vec::new();
        for parent in &level {
            let mut queued = FxHashSet::default();
            let untried =
                parent.sets.iter().filter(|(key, _)| tried.insert(*key)).flat_map(|(_, selections)| selections);
            jobs.extend(untried.filter(|&&selection| queued.insert(selection)).map(|&selection| (parent, selection)));
        }
        let (found, next): (Vec<_>, Vec<_>) =
            jobs.par_iter().map(|&(parent, selection)| parent.check(root, selection, &tried)).unzip();
        findings.extend(found.into_iter().flatten());
        level = next.into_iter().flatten().collect();
    }
    findings
}

impl Checked {
    /// `None` when the stage has shown no set that is untried.
    fn new(
        stage: &Arc<Stage>,
        context: Context,
        selections: Vec<Selection>,
        parent: Option<&Arc<Self>>,
        tried: &FxHashSet<SetKey>,
    ) -> Option<Arc<Self>> {
        let mut prims = std::mem::take(&mut *context.with_variants.lock());
        prims.sort_by_cached_key(|prim| {
            (!prim.is_concrete(), prim.is_instance_proxy(), prim.path().elements().collect::<Vec<_>>())
        });
        let (mut listed, mut users) = (FxHashSet::default(), FxHashMap::default());
        let mut sets = Vec::new();
        for prim in prims {
            for set in prim.variant_sets() {
                for holder in &set.holders {
                    let key = (address(holder), set.name, overriding_user(prim, holder));
                    let users = users.entry((key.0, key.1)).or_insert(0);
                    if !tried.contains(&key) && *users <= MOST_OVERRIDING_USERS && listed.insert(key) {
                        *users += 1;
                        let others = holder.choices(set.name).filter(|&choice| Some(choice) != set.selected);
                        sets.push((
                            key,
                            others.map(|choice| Selection { prim: prim.path(), set: set.name, choice }).collect(),
                        ));
                    }
                }
            }
        }
        (!sets.is_empty()).then(|| {
            Arc::new(Self {
                stage: stage.clone(),
                selections,
                dependents: context.into_dependents(),
                parent: parent.cloned(),
                sets,
            })
        })
    }

    fn check(
        self: &Arc<Self>,
        root: &Root,
        selection: Selection,
        tried: &FxHashSet<SetKey>,
    ) -> (Vec<Finding>, Option<Arc<Self>>) {
        let stage = Arc::new(self.stage.with_selection(selection));
        let mut changes = Changes::default();
        changes.compare(self.stage.prim(selection.prim), stage.prim(selection.prim));
        self.follow_classes(&stage, selection.prim, &mut changes);
        let scope = self.affected(root, &stage, &changes);
        let context = Context::new(root, &stage, Some(&scope));
        let mut bindings = BindingCache::default();
        for prim in scope.iter().filter_map(|&path| stage.prim(path)) {
            match network_of(prim) {
                Some(network) if network == prim => context.check_network(prim, &bindings.at(prim)),
                Some(_) => {}
                None => context.check_prim(prim, &bindings.at(prim)),
            }
        }
        let selections = [self.selections.as_slice(), &[selection]].concat();
        (
            context.take_findings(&selections, self.known().last()),
            Self::new(&stage, context, selections, Some(self), tried),
        )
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
        let known = || self.known();
        let (before, after) = (Context::new(root, &self.stage, Some(&[])), Context::new(root, stage, Some(&[])));
        // Most choices change only how a material looks, which is nothing to the prims that are bound to it.
        let concerns_users = |path: Path| match (self.stage.prim(path), stage.prim(path)) {
            (Some(old), Some(new)) if draws(old) && draws(new) => {
                !before.needs_of(old).ask_the_same(after.needs_of(new))
            }
            _ => true,
        };
        let binders =
            |path: Path| known().filter(move |_| concerns_users(path)).flat_map(move |known| known.binding_to(path));
        let mut scope = changes.prims.clone();
        for &path in &changes.prims {
            scope.extend(binders(path).chain(known().flat_map(|known| known.connected_to(path))));
        }
        // A collection reaches the surfaces below each prim that binds it.
        for &path in changes.inherited.iter().flat_map(|path| binders(*path).chain([path])) {
            scope.extend(known().flat_map(|known| known.surfaces_below(path)));
        }
        let mut seen = FxHashSet::default();
        scope.retain(|&path| seen.insert(path));
        let mut networks = FxHashSet::default();
        for index in 0..scope.len() {
            let Some(prim) = stage.prim(scope[index]) else { continue };
            let network = network_of(prim).filter(|network| networks.insert(network.path()));
            let inside = network.into_iter().flat_map(Prim::descendants).map(Prim::path);
            let users =
                |path| known().filter(move |_| concerns_users(path)).flat_map(move |known| known.users_of(path));
            let with_users = inside.flat_map(|path| users(path).copied().chain([path]));
            // The faces of subsets are judged on their mesh.
            let mesh = prim.parent().filter(|parent| parent.is_gprim()).map(Prim::path);
            scope.extend(with_users.chain(mesh).filter(|&path| seen.insert(path)).collect::<Vec<_>>());
        }
        scope
    }
}

fn draws(material: Prim) -> bool {
    is_material(material)
        && material.is_active()
        && surface_outputs(material).any(|output| Terminal::of(output).is_some())
}

#[derive(Default)]
struct Changes {
    compared: FxHashSet<Path>,
    /// The prims that have come, gone or changed, parents first.
    prims: Vec<Path>,
    /// Those among them whose change reaches the surfaces below.
    inherited: Vec<Path>,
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
        let specs = |prim: Prim| prim.opinions().map(|opinion| address(&opinion)).collect::<FxHashSet<_>>();
        let (before, after) = (specs(old), specs(new));
        let gone = old.opinions().filter(|opinion| !after.contains(&address(opinion)));
        let changed: Vec<Opinion> =
            new.opinions().filter(|opinion| !before.contains(&address(opinion))).chain(gone).collect();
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
