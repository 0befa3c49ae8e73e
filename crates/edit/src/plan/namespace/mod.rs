//! Moves, copies and removes prims, with all that points at them, in every variant.
//!
//! The stage only tells which layers can name a prim, and how. The specs are then sought in those layers, so that none
//! is missed for lying in an unselected choice or below an inactive prim.

mod proof;
mod renames;
mod users;

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Location, Span};
use usdlook_sdf::{Element, Path, PrimSpec, Specifier, token};
use usdlook_stage::{Asset, Layer, Opinion, Prim, Selection};

use self::proof::{NamespaceProof, changed_surroundings};
use self::renames::{LayerRenames, Survey};
use self::users::{User, Users};
use super::{Action, Destination, Edit, EditOptions, Memo, Outcome, Planner, Request, quoted_list};
use crate::refusal::Result;
use crate::verify::inside_instance;
use crate::{Literal, PrimSpecifier, Refusal, RefusalKind, Scene, UsdOp};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Move,
    Copy,
    Remove,
}

/// Whether the edit may change a spec.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Writable,
    /// It counts, but lies outside the layers or the choices that take the edit.
    Foreign,
    /// It lies in another choice of a named set, so it does not count.
    Rival,
}

/// The ops of one kind of change to some prims, in the order in which they are applied.
struct Rearrangement<'s> {
    kind: Kind,
    planner: Planner<'s>,
    survey: Survey,
    /// The prims of the stage that a foreign spec has a part in, each with the first such layer.
    foreign: FxHashMap<Path, PathBuf>,
    /// The ops that change what points at the prims.
    retargeting: Vec<UsdOp>,
    scopes: Vec<UsdOp>,
    scope_paths: FxHashSet<(PathBuf, Path)>,
    transfers: Vec<UsdOp>,
    /// For each prim of the stage, the specs that point at it and are changed.
    users: FxHashMap<Path, Vec<String>>,
}

/// The kind of the requests, and each prim with its new path. A prim that goes along with another is left out.
fn subjects(requests: &[Request]) -> (Kind, Vec<(Path, Option<Path>)>) {
    let named: FxHashSet<Path> = requests.iter().map(Request::prim).collect();
    let (mut kind, mut subjects, mut seen) = (Kind::Remove, Vec::new(), FxHashSet::default());
    for request in requests {
        let (prim, mut to) = (request.prim(), None);
        match *request {
            Request::Move { to: new, .. } => (kind, to) = (Kind::Move, Some(new)),
            Request::Copy { to: new, .. } => (kind, to) = (Kind::Copy, Some(new)),
            _ => {}
        }
        if seen.insert(prim) && !prim.ancestors().skip(1).any(|above| named.contains(&above)) {
            subjects.push((prim, to));
        }
    }
    (kind, subjects)
}

impl Scene {
    /// Carries out requests that all move, all copy or all remove.
    pub(super) fn rearrange(&self, requests: &[Request], options: &EditOptions) -> Result<Edit> {
        let (kind, subjects) = subjects(requests);
        let planner = Planner { scene: self, options, choices: &options.variants, memo: &Memo::default() };
        let mut plan = Rearrangement::new(kind, planner);
        let mut destinations = FxHashSet::default();
        for &(from, to) in &subjects {
            let prim = self.prim(from)?;
            if let Some(to) = to {
                planner.check_destination(prim, to)?;
                if !destinations.insert(to) {
                    return Err(RefusalKind::Conflict.because(format!("several prims would go to `{to}`")));
                }
            }
            plan.survey.add(self.stage(), from, to);
        }
        plan.note_foreign_specs();
        let followers = plan.add_followers()?;
        let mut ops = plan.ops(&subjects)?;
        ops.splice(..0, self.set_listings(&ops));

        let mut scene = self.with_readable_ops(&ops)?;
        let bystanders = plan.deactivated_bystanders(&scene);
        if !bystanders.is_empty() {
            for &prim in &bystanders {
                ops.extend(planner.activation_ops(prim, true)?);
            }
            scene = self.with_readable_ops(&ops)?;
        }
        let proof = NamespaceProof { kind, renames: &plan.survey.stage, named: &options.variants };
        let mut warnings = proof.check(self.stage(), scene.stage())?;
        self.check_removals(&scene, &ops, Path::root())?;

        let mut outcomes = Vec::new();
        for (from, to) in subjects {
            let new = to.and_then(|to| scene.stage().prim(to));
            let mut outcome = plan.outcome(from, new);
            outcome.warnings.extend(warnings.remove(&from));
            if let (Some(old), Some(new)) = (self.stage().prim(from), new) {
                outcome.warnings.extend(changed_surroundings(old, new, plan.users.contains_key(&from)));
            }
            outcomes.push(outcome);
        }
        if let (Some(last), false) = (outcomes.last_mut(), followers.is_empty()) {
            last.notes.push(format!("the same happens to {}, built from the same specs", quoted_list(&followers)));
        }
        if let (Some(last), false) = (outcomes.last_mut(), bystanders.is_empty()) {
            let kept = quoted_list(bystanders.iter().map(|prim| prim.path()));
            last.notes.push(format!("`active = true` keeps {kept}, built from what is deactivated"));
        }
        Ok(Edit { scene, ops, outcomes })
    }
}

impl<'s> Planner<'s> {
    fn check_destination(&self, prim: Prim<'s>, to: Path) -> Result<()> {
        let in_any_choice = !self.choices.iter().any(|choice| to.starts_with(choice.prim));
        self.scene.check_free(to, in_any_choice).map_err(|refusal| match refusal.kind {
            RefusalKind::Conflict if to != prim.path() => refusal.help(format!("to put it inside, write `{to}/`")),
            _ => refusal,
        })?;
        if to.starts_with(prim.path()) {
            return Err(RefusalKind::BadValue.because(format!("`{}` cannot go inside itself", prim.path())));
        }
        let above = self.scene.nearest_above(to)?;
        if self.options.destination == Destination::Scene && (above.is_instance() || above.is_instance_proxy()) {
            return Err(inside_instance(above).help("name a path outside the instance, or pass `--layer source`"));
        }
        let is_node = usdlook_material::is_shader(prim) || prim.type_name() == "NodeGraph";
        if is_node && super::new::holds_node(above, to) {
            return Ok(());
        }
        super::new::check_outside_networks(above, to)
    }

    /// `is_local` tells whether the layer spells the prim that changes as the stage does.
    fn access(&self, layer: &Layer, spec: Path, is_local: bool) -> Access {
        let mut inside = 0;
        for variant in spec.ancestors() {
            let Element::Variant { set, choice } = variant.element() else { continue };
            let is_its_set =
                |named: &&Selection| named.set == set && (!is_local || named.prim == variant.without_variants());
            match self.choices.iter().find(is_its_set) {
                Some(named) if named.choice == choice => inside += 1,
                Some(_) => return Access::Rival,
                None => {}
            }
        }
        let is_named_layer = match &self.options.destination {
            Destination::Scene | Destination::Overlay(_) => {
                is_local && layer.asset == self.scene.stage().root_layer().asset
            }
            Destination::Layer(file) => [&layer.asset, &layer.anchor].contains(&&Asset::from_path(file)),
            Destination::Source => true,
        };
        if is_named_layer && inside >= self.choices.len() { Access::Writable } else { Access::Foreign }
    }

    /// The ops that author `active` on a prim.
    fn activation_ops(&self, prim: Prim<'s>, is_active: bool) -> Result<Vec<UsdOp>> {
        let site = self.site(prim, None)?;
        let path = if self.choices.is_empty() { site.prim.without_variants() } else { site.prim };
        let mut ops = Vec::new();
        if site.layer.data.prim_at(path).is_none() {
            let (layer, specifier) = (site.name.clone(), PrimSpecifier::Over);
            ops.push(UsdOp::AddPrim { layer, path, specifier, type_name: Default::default() });
        }
        let value = Some(Literal::Bool(is_active));
        ops.push(UsdOp::SetMetadata { layer: site.name, path, key: token!("active"), value });
        Ok(ops)
    }

    fn cannot_change(&self, layer: &Layer, spec: Path, location: Location) -> Refusal {
        let name = self.scene.layer_name(&layer.asset);
        let message = format!("`{spec}` of `{}` would have to change too", name.display());
        RefusalKind::Conflict.because(message).at(location).help(match self.choices {
            [] => "`--layer source` edits every layer that has a part in it",
            _ => "leave out `--variant`, and pass `--layer source` to edit every layer that has a part in it",
        })
    }
}

impl LayerRenames {
    /// The prim of the stage that one of the renamed prims stands for, and whether both are spelt alike.
    fn subject(&self, in_layer: Path) -> (Path, bool) {
        let on_stage = self.on_stage.get(&in_layer).copied().unwrap_or(in_layer);
        (on_stage, on_stage == in_layer)
    }

    /// The specs of the prims that change, in all variants of their ancestors.
    fn specs(&self) -> impl Iterator<Item = &PrimSpec> {
        let is_subject = |spec: &&PrimSpec| {
            let path = spec.path.without_variants();
            spec.path.is_prim() && self.renames.holder(path) == Some(path)
        };
        self.layer.data.prims().map(|(_, spec)| spec).filter(is_subject)
    }
}

/// The spec at `old` as it must be called to stand for `to`. It stays inside the variants of the prims that both have
/// above them. `None` if it lies inside one of a prim that it leaves.
fn new_spec_path(old: Path, to: Path) -> Option<Path> {
    let shared = old.ancestors().skip(1).find(|above| to.starts_with(above.without_variants()))?;
    if old.elements().skip(shared.element_count()).any(|element| matches!(element, Element::Variant { .. })) {
        return None;
    }
    to.replace_prefix(shared.without_variants(), shared)
}

impl<'s> Rearrangement<'s> {
    fn new(kind: Kind, planner: Planner<'s>) -> Self {
        let (survey, foreign, retargeting, scopes, scope_paths, transfers, users) = Default::default();
        Self { kind, planner, survey, foreign, retargeting, scopes, scope_paths, transfers, users }
    }

    fn note_foreign_specs(&mut self) {
        for own in self.survey.layers.values() {
            for spec in own.specs() {
                let (subject, is_local) = own.subject(spec.path.without_variants());
                if self.planner.access(&own.layer, spec.path, is_local) == Access::Foreign {
                    self.foreign.entry(subject).or_insert_with(|| self.planner.scene.layer_name(&own.layer.asset));
                }
            }
        }
    }

    /// Adds the other prims that move or vanish with the specs, and names them.
    fn add_followers(&mut self) -> Result<Vec<Path>> {
        if self.kind == Kind::Copy {
            return Ok(Vec::new());
        }
        let (planner, mut kept) = (self.planner, FxHashSet::default());
        for own in self.survey.layers.values() {
            let stays = own.on_stage.iter().filter(|(_, subject)| self.foreign.contains_key(subject));
            kept.extend(stays.map(|(&path, _)| (own.layer.asset.clone(), path)));
        }
        let changes = |opinion: Opinion| {
            planner.access(opinion.layer, opinion.spec.path, true) == Access::Writable
                && !kept.contains(&(opinion.layer.asset.clone(), opinion.spec.path.without_variants()))
        };
        self.survey.add_followers(planner.scene.stage(), changes)
    }

    fn ops(&mut self, subjects: &[(Path, Option<Path>)]) -> Result<Vec<UsdOp>> {
        let layers = std::mem::take(&mut self.survey.layers);
        for own in layers.values() {
            for spec in own.specs() {
                self.add_spec(own, spec)?;
            }
            self.add_users(own)?;
        }
        for &(from, to) in subjects {
            if self.foreign.contains_key(&from) {
                self.add_override(self.planner.scene.prim(from)?, to)?;
            }
        }
        let [retargeting, scopes, transfers] =
            [&mut self.retargeting, &mut self.scopes, &mut self.transfers].map(std::mem::take);
        // A user may itself move, and a copy must not get the members that the original gains.
        Ok(match self.kind {
            Kind::Copy => [scopes, transfers, retargeting].concat(),
            _ => [retargeting, scopes, transfers].concat(),
        })
    }

    fn add_spec(&mut self, own: &LayerRenames, spec: &PrimSpec) -> Result<()> {
        let (path, in_layer) = (spec.path, spec.path.without_variants());
        let (subject, is_local) = own.subject(in_layer);
        let location = || own.layer.location(spec.syntax.header);
        match self.planner.access(&own.layer, path, is_local) {
            Access::Rival => return Ok(()),
            _ if self.kind != Kind::Move && self.foreign.contains_key(&subject) => return Ok(()),
            Access::Foreign => return Err(self.planner.cannot_change(&own.layer, path, location())),
            Access::Writable => {}
        }
        let layer = self.planner.scene.layer_name(&own.layer.asset);
        if self.kind == Kind::Remove {
            self.transfers.push(UsdOp::RemoveComments { layer: layer.clone(), path });
            self.transfers.push(UsdOp::RemovePrim { layer, path });
            return Ok(());
        }
        let Some(to) = own.renames.apply(in_layer).and_then(|to| new_spec_path(path, to)) else {
            let message = format!("`{path}` would leave the variant or the referenced asset that holds it");
            return Err(RefusalKind::Conflict.because(message).at(location()).help("name a path inside that"));
        };
        if spec.specifier != Specifier::Over {
            self.add_scopes(own, subject, to);
        }
        self.transfers.push(match self.kind {
            Kind::Move => UsdOp::MoveSpec { layer, path, to },
            _ => UsdOp::CopySpec { layer, path, to },
        });
        Ok(())
    }

    /// Defines the prims on the way to the spec `to` that the stage lacks.
    fn add_scopes(&mut self, own: &LayerRenames, subject: Path, to: Path) {
        let (scene, on_stage) = (self.planner.scene, self.survey.stage.apply(subject).unwrap_or(subject));
        let is_missing = |(spec, prim): &(Path, Path)| {
            spec.is_prim() && own.layer.data.prim_at(*spec).is_none() && scene.stage().prim(*prim).is_none()
        };
        let missing: Vec<_> = to.ancestors().zip(on_stage.ancestors()).skip(1).take_while(is_missing).collect();
        for &(path, _) in missing.iter().rev() {
            let layer = scene.layer_name(&own.layer.asset);
            if self.scope_paths.insert((layer.clone(), path)) {
                let (specifier, type_name) = (PrimSpecifier::Def, token!("Scope"));
                self.scopes.push(UsdOp::AddPrim { layer, path, specifier, type_name });
            }
        }
    }

    fn add_users(&mut self, own: &LayerRenames) -> Result<()> {
        let (data, name) = (&own.layer.data, &self.planner.scene.layer_name(&own.layer.asset));
        let users = Users { kind: self.kind, data, name, renames: &own.renames };
        if let Some(user) = own.layer.default_prim().and_then(|default| users.of_default_prim(default)) {
            self.add_user(own, Path::root(), Default::default(), user)?;
        }
        for (id, prim) in data.prims() {
            let holder = own.renames.holder(prim.path.without_variants());
            if self.kind == Kind::Remove && holder.is_some() {
                continue;
            }
            if let Some(user) = users.of_arcs(prim) {
                self.add_user(own, prim.path, prim.syntax.header, user)?;
            }
            for property in data.properties(id) {
                let path = prim.path.property(property.name);
                let place = match holder {
                    Some(holder) if self.kind == Kind::Copy => self.path_in_copy(own, holder, path),
                    _ => Some(path),
                };
                let expression = place.and_then(|place| users.of_expression(prim, property, place));
                for user in users.of_targets(prim, property).into_iter().chain(expression) {
                    self.add_user(own, path, prim.syntax.header, user)?;
                }
            }
        }
        Ok(())
    }

    /// What the spec at `path`, which lies in the prim `holder`, is called in its copy. `None` if it is not copied.
    fn path_in_copy(&self, own: &LayerRenames, holder: Path, path: Path) -> Option<Path> {
        let (subject, is_local) = own.subject(holder);
        let top = path.ancestors().find(|above| above.is_prim() && above.without_variants() == holder)?;
        if self.foreign.contains_key(&subject) || self.planner.access(&own.layer, top, is_local) != Access::Writable {
            return None;
        }
        path.replace_prefix(top, new_spec_path(top, own.renames.apply(holder)?)?)
    }

    fn add_user(&mut self, own: &LayerRenames, spec: Path, span: Span, user: User) -> Result<()> {
        let (subject, is_local) = own.subject(user.used);
        let is_collection = spec.name().starts_with("collection:");
        match (self.planner.access(&own.layer, spec, is_local), user.op) {
            (Access::Rival, _) => {}
            (Access::Writable, Some(op)) => {
                self.retargeting.push(op);
                self.users.entry(subject).or_default().push(if spec.is_root() {
                    "defaultPrim".into()
                } else {
                    spec.to_string()
                });
            }
            (_, None) if self.kind == Kind::Remove => {
                let message =
                    format!("`{spec}` lists a prototype at or below `{subject}`, and its indices would shift");
                let refusal = RefusalKind::Conflict.because(message).at(own.layer.location(span));
                return Err(refusal.help("take it out of `prototypes` and `protoIndices` first"));
            }
            // A collection may go on listing a prim that is only deactivated.
            (Access::Foreign, _)
                if self.kind == Kind::Remove && self.foreign.contains_key(&subject) && is_collection => {}
            // The original stays a member. If the copy is drawn differently for it, the proof warns.
            _ if self.kind == Kind::Copy => {}
            (Access::Foreign, _) => return Err(self.planner.cannot_change(&own.layer, spec, own.layer.location(span))),
            (Access::Writable, None) => {
                let message = format!("`{spec}` points at `{subject}`, and could not follow it out of its asset");
                return Err(RefusalKind::Conflict.because(message).at(own.layer.location(span)));
            }
        }
        Ok(())
    }

    /// Stands in for a copy or a removal of specs that the edit cannot reach: with a reference, or by deactivating.
    fn add_override(&mut self, prim: Prim<'s>, to: Option<Path>) -> Result<()> {
        if let Some(to) = to {
            let mut scopes = Vec::new();
            let site = self.planner.new_site(to, &mut scopes)?;
            scopes.retain(|op| op.path().is_some_and(|path| self.scope_paths.insert((site.name.clone(), path))));
            self.scopes.extend(scopes);
            let original = site.target(prim.path())?;
            self.transfers.push(site.define(prim.type_name()));
            let (layer, path) = (site.name, site.prim);
            self.transfers.push(UsdOp::AddReference { layer, path, asset: String::new(), prim: original });
            return Ok(());
        }
        if let Some(choice) = self.planner.choices.iter().find(|choice| !prim.path().starts_with(choice.prim)) {
            let message = format!("`{}` lies outside `{choice}`, so it would be gone from every choice", prim.path());
            return Err(RefusalKind::Conflict.because(message).help("leave out `--variant`"));
        }
        self.transfers.extend(self.planner.activation_ops(prim, false)?);
        Ok(())
    }

    /// The prims that are to stay, but that an arc to a deactivated prim has made inactive on the `edited` scene. Those
    /// that no override can reach are left for the proof to refuse.
    fn deactivated_bystanders(&self, edited: &Scene) -> Vec<Prim<'s>> {
        let mut bystanders = Vec::new();
        if self.kind != Kind::Remove || self.foreign.is_empty() {
            return bystanders;
        }
        for prim in self.planner.scene.stage().traverse() {
            let path = prim.path();
            let is_reachable =
                !prim.is_instance_proxy() && self.planner.choices.iter().all(|choice| path.starts_with(choice.prim));
            let is_to_stay = prim.is_active() && self.survey.stage.holder(path).is_none();
            if is_reachable && is_to_stay && edited.stage().prim(path).is_some_and(|new| !new.is_active()) {
                bystanders.push(prim);
            }
        }
        bystanders
    }

    fn outcome(&self, from: Path, new: Option<Prim>) -> Outcome {
        let action = match self.kind {
            Kind::Move => Action::Moved,
            Kind::Copy => Action::Copied,
            Kind::Remove => Action::Removed,
        };
        let mut outcome = Outcome::of_prim(action, Some(from), new);
        if let Some(users) = self.users.get(&from) {
            outcome.notes.push(format!("also changed: {}", quoted_list(users)));
        }
        if let Some(layer) = self.foreign.get(&from) {
            let how = if self.kind == Kind::Copy { "a reference that follows the original" } else { "deactivated" };
            let other = if self.planner.choices.is_empty() { "; `--layer source` edits that too" } else { "" };
            outcome.notes.push(format!("it is only {how}, as `{}` has a part in it{other}", layer.display()));
        }
        outcome
    }
}
