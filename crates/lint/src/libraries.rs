//! Judges the materials of a library once, for all the stages and prims that bring it in.
//!
//! A material is settled if it has no finding and nothing outside it can give it one. It is then neither composed nor
//! checked again, unless another spec speaks for it too. One that has findings is checked until a stage that comes
//! earlier in the report has [reported them](crate::reporters), so a report does not depend on which stage ran first.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use usdlook_material::Bindings;
use usdlook_sdf::{Arcs, Path, PropertyKind, Scalar, Token, token};
use usdlook_stage::{Opinion, Prim, SharedMap, SpecId, UseGraph, is_expression};

use crate::Finding;
use crate::assets::is_same_on_every_stage;
use crate::context::{Context, Root};
use crate::fragment::Fragment;
use crate::repeats::Repeats;
use crate::reporters::{Faulty, Gist};
use crate::subjects::own_values;
use crate::walk::network_of;

/// A spec with fewer children is not worth remembering.
const MIN_CHILDREN: u8 = 8;

/// API schemas that relate their prim to no other.
const SELF_CONTAINED_APIS: [&str; 4] = ["MaterialXConfigAPI", "NodeDefAPI", "NodeGraphNodeAPI", "PhysicsMaterialAPI"];

/// The specs of one prim that list materials, strongest first.
type Lists = SmallVec<[SpecId; 1]>;

#[derive(Default)]
pub(crate) struct Libraries(SharedMap<Lists, State>);

/// The libraries that one stage has.
#[derive(Default)]
pub(crate) struct UsedLibraries(Mutex<FxHashSet<Lists>>);

enum State {
    /// Judging pays only from the second use on.
    UsedOnce,
    BeingJudged,
    Judged(Arc<Verdict>),
}

struct Verdict {
    /// The listed children that each stage must check.
    unsettled: Vec<Token>,
    faulty: Faulty,
    /// How many prims the settled and the faulty ones consist of.
    settled_prims: usize,
    /// Those of the stage that it was judged on, if a rule asked for them.
    project_folders: Option<Vec<PathBuf>>,
}

/// The children of a prim, without the settled ones.
pub(crate) struct Unsettled<'s> {
    pub(crate) children: Vec<Prim<'s>>,
    /// At most so many prims are left out.
    pub(crate) left_out: usize,
}

impl Libraries {
    fn verdict(&self, lists: &Lists) -> Option<Arc<Verdict>> {
        match &*self.0.get(lists)? {
            State::Judged(verdict) => Some(verdict.clone()),
            State::UsedOnce | State::BeingJudged => None,
        }
    }
}

fn child_names(opinion: Opinion<'_>) -> impl Iterator<Item = Token> {
    opinion.spec.children.iter().map(move |&child| opinion.layer.data.prim(child).path.name())
}

/// Whether the spec seems to list materials or their parts, to judge by one child. Nothing is composed for this.
pub(crate) fn lists_materials(opinion: Opinion) -> bool {
    let mut spec = opinion.spec;
    while let Some(&middle) = spec.children.get(spec.children.len() / 2) {
        spec = opinion.layer.data.prim(middle);
        if spec.type_name != token!("Scope") {
            return is_shading_type(spec.type_name);
        }
    }
    false
}

fn is_shading_type(name: Token) -> bool {
    name == token!("Material") || name == token!("NodeGraph") || name == token!("Shader")
}

fn is_library(holder: Prim, opinion: Opinion) -> bool {
    opinion.spec.children.len() >= MIN_CHILDREN.into()
        && opinion.layer.id != holder.stage().root_layer().id
        && lists_materials(opinion)
        && (opinion.layer.document.is_none() || keeps_parts_to_itself(opinion))
}

/// The Materials of a MaterialX document reference its shaders and graphs. This tells whether those are the document's
/// alone, which they are not if another layer of its stack has a say in them.
fn keeps_parts_to_itself(document: Opinion) -> bool {
    for (layer, top) in document.stack_specs_at(Path::root().child(token!("MaterialX"))) {
        let only_has_materials = top.children.iter().all(|&child| layer.data.prim(child).path.name() == "Materials");
        if layer.id != document.layer.id && (top.arcs.is_some() || !only_has_materials) {
            return false;
        }
    }
    true
}

/// Empty unless the prim and its ancestors only group their children.
fn lists_of(holder: Prim) -> Lists {
    let mut lists = Lists::new();
    if !holder.lists_children(MIN_CHILDREN) {
        return lists;
    }
    for opinion in holder.opinions() {
        if is_library(holder, opinion) {
            lists.push(opinion.spec_id());
        }
    }
    let only_groups = |prim: Prim| {
        prim.only_groups() && prim.errors().is_empty() && prim.property(token!("colorSpace:name")).is_none()
    };
    let is_plain = || holder.is_concrete() && holder.has_plain_children() && holder.ancestors().all(only_groups);
    if lists.is_empty() || is_plain() { lists } else { Lists::new() }
}

/// How many prims there are at and below `top`, if they are only materials that take nothing from outside.
fn size_if_self_contained(top: Prim) -> Option<usize> {
    // Then all specs below it come from this one, or from its arcs.
    if top.opinions().count() != 1 {
        return None;
    }
    let mut size = 0;
    for prim in top.descendants() {
        if !prim.is_concrete() || !is_shading_type(prim.type_name()) && prim.type_name() != token!("Scope") {
            return None;
        }
        let network = network_of(prim).unwrap_or(prim);
        if !prim.opinions().all(|opinion| is_plain_spec(opinion) && takes_nothing_from_outside(network, opinion)) {
            return None;
        }
        size += 1;
    }
    Some(size)
}

fn is_plain_spec(opinion: Opinion) -> bool {
    let spec = opinion.spec;
    // A class would take opinions from every layer stack on the way to the stage.
    let only_references_parts = |arcs: &Arcs| {
        opinion.layer.document.is_some()
            && arcs.inherits.items.is_empty()
            && arcs.specializes.items.is_empty()
            && arcs.variant_sets.is_empty()
            && arcs.variant_selections.is_empty()
    };
    spec.arcs.as_deref().is_none_or(only_references_parts)
        && spec.metadata.iter().all(|field| field.name != token!("clips"))
        && spec.api_schemas.items.iter().all(|api| SELF_CONTAINED_APIS.contains(&api.value.as_str()))
}

fn takes_nothing_from_outside(network: Prim, opinion: Opinion) -> bool {
    let (stage, layer) = (network.stage(), opinion.layer);
    // What is missing may be excused on one stage and not on another.
    if !layer.errors.is_empty() || opinion.stack_is_incomplete() {
        return false;
    }
    let is_inside = |target| {
        opinion.to_stage(target).is_some_and(|path| path.starts_with(network.path()) && stage.property(path).is_some())
    };
    let is_anchored = |path: &str| !is_expression(path) && is_same_on_every_stage(stage, layer, path);
    opinion.properties().all(|property| {
        let has_fixed_values = match property.spec.ty.map(|ty| ty.scalar) {
            Some(Scalar::Asset) => own_values(property)
                .all(|value| value.value.texts().iter().all(|path| path.is_empty() || is_anchored(path))),
            Some(scalar) => !scalar.is_time() && scalar != Scalar::PathExpression,
            None => true,
        };
        property.spec.kind == PropertyKind::Attribute
            && has_fixed_values
            && property.spec.animation.is_none()
            && property.spec.targets.items.iter().all(|target| is_inside(target.value))
    })
}

impl Root<'_> {
    /// Takes note of one use of the libraries that `holder` has specs of.
    pub(crate) fn use_libraries(&self, holder: Prim) {
        let lists = lists_of(holder);
        if lists.is_empty() {
            return;
        }
        self.libraries.0.lock().insert(lists.clone());
        let states = &self.linter.libraries.0;
        let mut is_second_use = false;
        let advance = |state: &mut State| {
            if matches!(state, State::UsedOnce) {
                (*state, is_second_use) = (State::BeingJudged, true);
            }
        };
        states.entry(lists.clone()).and_modify(advance).or_insert(State::UsedOnce);
        if is_second_use {
            let verdict = self.judge(holder, &lists);
            states.insert(lists, State::Judged(Arc::new(verdict)));
        }
    }

    fn judge(&self, holder: Prim, lists: &Lists) -> Verdict {
        // Without any of the excuses that a fragment has, and leaving nothing to other stages.
        let (uses, repeats, project_folders) = (&UseGraph::default(), &Repeats::default(), &OnceLock::new());
        let fragment = Fragment { uses, ..self.fragment };
        let strict = Root { fragment, trusts_users: false, repeats, project_folders, place: None, ..*self };
        let context = Context::new(&strict, holder.stage(), Some(&[]));

        let (mut unsettled, mut faulty, mut settled_prims) = (Vec::new(), Faulty::default(), 0);
        for name in holder.opinions().filter(|opinion| lists.contains(&opinion.spec_id())).flat_map(child_names) {
            if let Some(child) = holder.child(name)
                && let Some(size) = size_if_self_contained(child)
            {
                context.walk(child, &Bindings::default());
                let findings = context.drain_findings();
                if !findings.is_empty() {
                    faulty.add(name, &findings);
                }
                settled_prims += size;
            } else {
                unsettled.push(name);
            }
        }
        Verdict { unsettled, faulty, settled_prims, project_folders: project_folders.get().cloned() }
    }

    /// Tells the libraries of the stage all that has been found on it.
    pub(crate) fn note_reported(&self, findings: &[Finding]) {
        let Some(place) = self.place else { return };
        let found =
            LazyCell::new(|| findings.iter().filter(|finding| finding.variants.is_empty()).map(Gist::of).collect());
        for lists in self.libraries.0.lock().iter() {
            if let Some(verdict) = self.linter.libraries.verdict(lists)
                && verdict.faulty.awaits(place)
            {
                verdict.faulty.note_reported(place, &found);
            }
        }
    }

    /// `None` if all children are to be checked.
    pub(crate) fn unsettled_children<'s>(&self, holder: Prim<'s>) -> Option<Unsettled<'s>> {
        let lists = lists_of(holder);
        if lists.is_empty() {
            return None;
        }
        let verdict = self.linter.libraries.verdict(&lists)?;
        if verdict.settled_prims == 0
            || verdict.project_folders.as_ref().is_some_and(|folders| folders != self.project_folders())
        {
            return None;
        }
        let others = holder.opinions().filter(|opinion| !lists.contains(&opinion.spec_id())).flat_map(child_names);
        let mut seen = FxHashSet::default();
        let listed = verdict.unsettled.iter().copied().chain(verdict.faulty.left_to(self.place));
        let names = others.chain(listed).filter(|&name| seen.insert(name));
        let children = names.filter_map(|name| holder.child(name)).collect();
        Some(Unsettled { children, left_out: verdict.settled_prims })
    }
}
