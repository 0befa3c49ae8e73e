//! A layer that other checked layers use, and what that excuses.
//!
//! What it lacks, they may supply, so that is judged in their stages. But where they all override a fault, or use the
//! prim where nothing is checked, their stages do not show it, and it is reported from the fragment's own.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_geom::is_drawn;
use usdlook_material::{BindingName, Bindings, is_material};
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::{Asset, Placement, Prim, Property, Selection, SpecId, Stage, UseGraph, only_places_or_hides};

use crate::finding::defining_opinion;
use crate::surface::visual_materials;
use crate::{Finding, Linter};

/// A root layer, with the layers that use it, if any.
#[derive(Clone, Copy)]
pub(crate) struct Fragment<'a> {
    pub(crate) layer: &'a Asset,
    pub(crate) uses: &'a UseGraph,
}

/// The stage of one user, and where the fragment is on it.
#[derive(Clone, Copy)]
struct Use<'a> {
    placement: &'a Placement,
    stage: &'a Stage,
    /// Where the fragment is placed in a class: that class, and the prim that is built on it.
    heir: Option<(Path, Path)>,
}

/// What one use does to a fault of the fragment.
enum Effect {
    /// It supplies what is lacking, or shows the fault in its own check.
    Settles,
    Hides,
    /// No check looks there.
    Unchecked,
}

/// A faulty prim on the fragment's own stage.
struct Fault<'s> {
    prim: Prim<'s>,
    property: Option<Property<'s>>,
    /// The surfaces that are drawn wrongly through it.
    surfaces: Vec<Prim<'s>>,
}

/// For each spec, the drawn prims that it is a part of.
type DrawnSpecs = FxHashMap<SpecId, Vec<Path>>;

/// The stages of a fragment's users, each opened once.
pub(crate) struct UserStages<'a> {
    linter: &'a Linter,
    opened: FxHashMap<Asset, Option<Arc<Stage>>>,
    /// By the root layer and its selections.
    drawn: FxHashMap<(Asset, Vec<Selection>), DrawnSpecs>,
}

impl<'a> UserStages<'a> {
    pub(crate) fn new(linter: &'a Linter) -> Self {
        Self { linter, opened: FxHashMap::default(), drawn: FxHashMap::default() }
    }

    fn open(&mut self, root: &Asset) -> Option<Arc<Stage>> {
        self.opened.entry(root.clone()).or_insert_with(|| self.linter.open(root).ok().map(Arc::new)).clone()
    }

    /// `unchanged` is the user's stage without the `selections`.
    fn effect(&mut self, unchanged: &Stage, user: Use, selections: Vec<Selection>, fault: &Fault) -> Effect {
        if user.supplies(fault) {
            return Effect::Settles;
        }
        if user.hides(fault) {
            return Effect::Hides;
        }
        if !self.linter.checks_all_variants() && !selections.iter().all(|&made| is_selected(unchanged, made)) {
            return Effect::Unchecked;
        }
        if !is_drawn(fault.prim) || user.placed(fault.prim).is_some_and(is_drawn) {
            return Effect::Settles;
        }

        // What lies in a class is judged in the prims that build on it, and each of those may override it too.
        let holder = fault.property.map(|property| property.strongest.owner).or_else(|| defining_opinion(fault.prim));
        let (Some(holder), Some(in_class)) = (holder, user.to_stage(fault.prim.path())) else {
            return Effect::Unchecked;
        };
        let key = (user.placement.root.clone(), selections);
        let drawn = self.drawn.entry(key).or_insert_with(|| drawn_specs(user.stage));
        let mut effect = Effect::Unchecked;
        for &in_heir in drawn.get(&holder.spec_id()).into_iter().flatten() {
            let heir = Use { heir: Some(without_common_end(in_class, in_heir)), ..user };
            if heir.supplies(fault) || !heir.hides(fault) {
                return Effect::Settles;
            }
            effect = Effect::Hides;
        }
        effect
    }
}

/// `/Class/Geo` and `/Set/Chair/Geo` as `/Class` and `/Set/Chair`.
fn without_common_end(mut a: Path, mut b: Path) -> (Path, Path) {
    while a.name() == b.name()
        && let (Some(above_a), Some(above_b)) = (a.parent(), b.parent())
        && !above_a.is_root()
        && !above_b.is_root()
    {
        (a, b) = (above_a, above_b);
    }
    (a, b)
}

fn is_selected(stage: &Stage, selection: Selection) -> bool {
    stage.prim(selection.prim).is_some_and(|prim| prim.selected_variant(selection.set) == Some(selection.choice))
}

fn drawn_specs(stage: &Stage) -> DrawnSpecs {
    let mut specs = DrawnSpecs::default();
    for prim in stage.pseudo_root().descendants().filter(|&prim| is_drawn(prim)) {
        for opinion in prim.opinions() {
            specs.entry(opinion.spec_id()).or_default().push(prim.path());
        }
    }
    specs
}

impl Fragment<'_> {
    pub(crate) fn covers(&self, path: Path) -> bool {
        self.uses.covers(self.layer, path)
    }

    pub(crate) fn is_used(&self) -> bool {
        self.uses.is_used(self.layer)
    }

    /// Whether it is used only as a sublayer or a value clip, so that it is never the root of a layer stack.
    pub(crate) fn is_only_a_part(&self) -> bool {
        self.uses.is_only_used_whole(self.layer)
    }

    /// Why a finding that is left to the users is reported here after all: none shows the fault, and none supplies what
    /// is lacking. `own` is the fragment's stage, and `bound` are the surfaces that the faulty prim's Material, if it is
    /// in one, is bound to there.
    pub(crate) fn reason_to_report(
        &self,
        users: &mut UserStages,
        own: &Stage,
        finding: &Finding,
        bound: &[Path],
    ) -> Option<&'static str> {
        let selected = (!finding.variants.is_empty()).then(|| own.with_selections(&finding.variants));
        let own = selected.as_ref().unwrap_or(own);
        let path = finding.path?;
        let prim = own.prim(path.prim_path())?;
        let property = own.property(path);
        let mut surfaces: Vec<Prim> = bound.iter().filter_map(|&surface| own.prim(surface)).collect();
        if property.is_none_or(|property| BindingName::parse(property.name()).is_none()) && prim.is_gprim() {
            surfaces.push(prim);
        }
        let fault = Fault { prim, property, surfaces };

        // It stays `None` for a value clip, which has no placement and is partial by nature.
        let mut reason = None;
        for placement in self.uses.placements(self.layer, prim.path()) {
            let Ok(placement) = placement else {
                return Some("this layer is used in too many ways to tell whether one of them makes up for it");
            };
            let stage = users.open(&placement.root)?;
            let mut selections = placement.selections.clone();
            for selection in &finding.variants {
                selections.extend(placement.to_stage(selection.prim).map(|prim| Selection { prim, ..*selection }));
            }
            let selected = (!selections.is_empty()).then(|| stage.with_selections(&selections));
            let user = Use { placement: &placement, stage: selected.as_ref().unwrap_or(&stage), heir: None };
            reason = match users.effect(&stage, user, selections, &fault) {
                Effect::Settles => return None,
                Effect::Hides => reason.or(Some("the layers that use this one override it, so it shows only here")),
                Effect::Unchecked => {
                    Some("this layer is used where it is not checked, such as in a class or an unselected choice")
                }
            };
        }
        reason
    }
}

/// The Material that holds the prim or property at `path`.
pub(crate) fn material_around(stage: &Stage, path: Path) -> Option<Prim<'_>> {
    stage.prim(path.prim_path())?.ancestors().find(|&prim| is_material(prim))
}

fn exists(stage: &Stage, path: Path) -> bool {
    let is_whole = stage.prim(path.prim_path()).is_some_and(|prim| prim.is_active() && !prim.type_name().is_empty());
    if path.is_property() { is_whole && stage.property(path).is_some() } else { is_whole }
}

fn has_absent_target(property: Property) -> bool {
    property.targets().iter().any(|target| !exists(property.prim.stage(), target.path))
}

/// Whether a property can make up for something that a rule misses. Placing, hiding or binding a prim cannot.
fn may_be_needed(name: Token) -> bool {
    !only_places_or_hides(name) && !name.starts_with("material:binding")
}

impl<'a> Use<'a> {
    /// What a path of the fragment is called on the user's stage.
    fn to_stage(self, path: Path) -> Option<Path> {
        let placed = self.placement.to_stage(path)?;
        self.heir.and_then(|(class, heir)| placed.replace_prefix(class, heir)).or(Some(placed))
    }

    fn placed(&self, own: Prim) -> Option<Prim<'a>> {
        self.stage.prim(self.to_stage(own.path())?)
    }

    /// Whether the user gives the faulty prim, its property or its surfaces what they may be lacking.
    fn supplies(&self, fault: &Fault) -> bool {
        match fault.property {
            Some(property) if has_absent_target(property) => self.supplies_a_target(property),
            _ => self.adds_to(fault.prim) || fault.surfaces.iter().any(|&surface| self.adds_to(surface)),
        }
    }

    /// Whether the user takes the faulty prim or property out of play.
    fn hides(&self, fault: &Fault) -> bool {
        let &Fault { prim, property, ref surfaces } = fault;
        let is_rebound = !surfaces.is_empty() && surfaces.iter().all(|&surface| self.rebinds(surface));
        self.removes(prim) || is_rebound || property.is_some_and(|own| self.overrides(own))
    }

    fn removes(&self, own: Prim) -> bool {
        own.is_concrete() && self.placed(own).is_none_or(|placed| !placed.is_active())
    }

    fn overrides(&self, own: Property) -> bool {
        let placed = self.placed(own.prim).and_then(|placed| placed.property(own.name()));
        placed.is_some_and(|placed| placed.strongest.owner.spec_id() != own.strongest.owner.spec_id())
    }

    /// Whether the surface is no longer drawn with the materials that it has in the fragment.
    fn rebinds(&self, own: Prim) -> bool {
        let Some(placed) = self.placed(own).filter(|placed| placed.is_active()) else { return true };
        let now = visual_materials(placed, &Bindings::at(placed));
        let before = visual_materials(own, &Bindings::at(own));
        before.iter().any(|&material| self.placed(material).is_none_or(|material| !now.contains(&material)))
    }

    fn supplies_a_target(&self, own: Property) -> bool {
        own.targets().iter().any(|target| {
            let placed = self.to_stage(target.path);
            !exists(own.prim.stage(), target.path) && placed.is_some_and(|placed| exists(self.stage, placed))
        })
    }

    /// Whether the user gives the prim anything that it does not have in the fragment.
    fn adds_to(&self, own: Prim) -> bool {
        let Some(placed) = self.placed(own) else { return false };
        let is_newly_defined = placed.is_defined() && !own.is_defined();
        is_newly_defined
            || placed.type_name() != own.type_name()
            || placed.children().any(|child| own.child(child.name()).is_none())
            || gains_binding_api(own, placed)
            || gains_property(own, placed)
            || gains_inherited_primvar(own, placed)
    }
}

fn gains_binding_api(own: Prim, placed: Prim) -> bool {
    let api = token!("MaterialBindingAPI");
    !own.has_api(api) && placed.has_api(api) && !own.properties_in("material:binding").is_empty()
}

fn gains_property(own: Prim, placed: Prim) -> bool {
    let was_lacking = |name| own.property(name).is_none_or(is_only_declared);
    placed.properties_where(may_be_needed).iter().any(|&added| was_lacking(added.name()) && !is_only_declared(added))
}

fn gains_inherited_primvar(own: Prim, placed: Prim) -> bool {
    if !own.is_gprim() {
        return false;
    }
    let mut inherited = placed.ancestors().flat_map(|above| above.properties_in("primvars:"));
    inherited.any(|primvar| own.ancestors().all(|above| above.property(primvar.name()).is_none()))
}

fn is_only_declared(property: Property) -> bool {
    !property.has_value() && property.targets().is_empty()
}
