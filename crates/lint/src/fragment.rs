//! A layer that other checked layers use, and what that excuses.
//!
//! What it lacks, they may supply, so that is judged in their stages. But where they all override a fault, their stages
//! do not show it, and it is reported from the fragment's own.

use rustc_hash::FxHashMap;
use usdlook_material::{BindingName, Bindings, is_material};
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::{Asset, Placement, Prim, Property, Selection, Stage, UseGraph};

use crate::surface::visual_materials;
use crate::{Finding, Linter};

/// How many uses of a faulty prim are looked at. If all of these override the fault, it is reported.
const MAX_PLACEMENTS: usize = 1024;

/// A root layer, with the layers that use it, if any.
#[derive(Clone, Copy)]
pub(crate) struct Fragment<'a> {
    pub(crate) layer: &'a Asset,
    pub(crate) uses: &'a UseGraph,
}

/// The stage of one user, and where the fragment is on it.
struct Use<'a> {
    placement: &'a Placement,
    stage: &'a Stage,
}

/// The stages of a fragment's users, each opened once.
pub(crate) struct UserStages<'a> {
    linter: &'a Linter,
    opened: FxHashMap<Asset, Option<Stage>>,
}

impl<'a> UserStages<'a> {
    pub(crate) fn new(linter: &'a Linter) -> Self {
        Self { linter, opened: FxHashMap::default() }
    }

    fn open(&mut self, root: &Asset) -> Option<&Stage> {
        self.opened.entry(root.clone()).or_insert_with(|| self.linter.open(root).ok()).as_ref()
    }
}

impl Fragment<'_> {
    pub(crate) fn covers(&self, path: Path) -> bool {
        self.uses.covers(self.layer, path)
    }

    pub(crate) fn is_used(&self) -> bool {
        self.uses.is_used(self.layer)
    }

    /// Whether every user hides the fault and none supplies what is lacking. `own` is the fragment's stage, and `bound`
    /// are the surfaces that the faulty prim's Material, if it is in one, is bound to there.
    pub(crate) fn is_only_overridden(
        &self,
        users: &mut UserStages,
        own: &Stage,
        finding: &Finding,
        bound: &[Path],
    ) -> bool {
        let selected = (!finding.variants.is_empty()).then(|| own.with_selections(&finding.variants));
        let own = selected.as_ref().unwrap_or(own);
        let Some(path) = finding.path else { return false };
        let Some(prim) = own.prim(path.prim_path()) else { return false };
        let property = own.property(path);
        let mut surfaces: Vec<Prim> = bound.iter().filter_map(|&surface| own.prim(surface)).collect();
        if property.is_none_or(|property| BindingName::parse(property.name()).is_none()) && prim.is_gprim() {
            surfaces.push(prim);
        }

        let mut placements = self.uses.placements(self.layer, prim.path()).take(MAX_PLACEMENTS).peekable();
        if placements.peek().is_none() {
            return false;
        }
        placements.all(|placement| {
            let Some(stage) = users.open(&placement.root) else { return false };
            let mut selections = placement.selections.clone();
            for selection in &finding.variants {
                selections.extend(placement.to_stage(selection.prim).map(|prim| Selection { prim, ..*selection }));
            }
            let selected = (!selections.is_empty()).then(|| stage.with_selections(&selections));
            let user = Use { placement: &placement, stage: selected.as_ref().unwrap_or(stage) };
            let is_rebound = !surfaces.is_empty() && surfaces.iter().all(|&surface| user.rebinds(surface));
            let is_overridden = user.removes(prim) || is_rebound || property.is_some_and(|own| user.overrides(own));
            let is_supplied = match property {
                Some(property) if has_absent_target(property) => user.supplies_a_target(property),
                _ => user.adds_to(prim) || surfaces.iter().any(|&surface| user.adds_to(surface)),
            };
            is_overridden && !is_supplied
        })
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
    !["xformOp", "material:binding", "visibility", "purpose"].iter().any(|start| name.starts_with(start))
}

impl<'a> Use<'a> {
    fn placed(&self, own: Prim) -> Option<Prim<'a>> {
        self.stage.prim(self.placement.to_stage(own.path())?)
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
            let placed = self.placement.to_stage(target.path);
            !exists(own.prim.stage(), target.path) && placed.is_some_and(|placed| exists(self.stage, placed))
        })
    }

    /// Whether the user gives the prim anything that it does not have in the fragment.
    fn adds_to(&self, own: Prim) -> bool {
        let Some(placed) = self.placed(own) else { return false };
        let is_new = |property: &Property| own.property(property.name()).is_none_or(is_only_declared);
        let inherits = |prim: Prim, name| prim.ancestors().any(|above| above.property(name).is_some());
        let binding_api = token!("MaterialBindingAPI");
        let lacks_binding_api = !own.has_api(binding_api) && !own.properties_in("material:binding").is_empty();
        let mut inherited = placed.ancestors().flat_map(|above| above.properties_in("primvars:"));
        placed.is_defined() && !own.is_defined()
            || placed.type_name() != own.type_name()
            || lacks_binding_api && placed.has_api(binding_api)
            || placed.children().any(|child| own.child(child.name()).is_none())
            || placed.properties_where(may_be_needed).iter().any(|added| is_new(added) && !is_only_declared(*added))
            || own.is_gprim() && inherited.any(|primvar| !inherits(own, primvar.name()))
    }
}

fn is_only_declared(property: Property) -> bool {
    !property.has_value() && property.targets().is_empty()
}
