//! Refuses to remove a prim or a property that something still points at, in any variant.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::Location;
use usdlook_sdf::{Arcs, Path};
use usdlook_stage::{ArcKind, Asset, ChoiceScope, Opinion, Prim, Selection, Stage, internal_targets};

use crate::plan::in_every_choice;
use crate::refusal::Result;
use crate::{Refusal, RefusalKind, Scene, UsdOp};

/// The removed specs of each layer.
type Removed = FxHashMap<Asset, FxHashSet<Path>>;

impl Scene {
    /// `edited` is this scene after `ops`. Users are sought at and below the prim `within`.
    pub(crate) fn check_removals(&self, edited: &Scene, ops: &[UsdOp], within: Path) -> Result<()> {
        let (mut removed, mut excused) = (Removed::default(), FxHashSet::default());
        for op in ops {
            if let UsdOp::RestoreText { dangling, .. } | UsdOp::RestoreBytes { dangling, .. } = op {
                excused.extend(dangling);
            }
            let layer = || Asset::from_path(&self.folder().join(op.layer()));
            match op {
                UsdOp::RemovePrim { path, .. }
                | UsdOp::RemoveAttribute { path, .. }
                | UsdOp::RenameProperty { path, .. }
                | UsdOp::MoveSpec { path, .. }
                | UsdOp::RemoveRelationship { path, .. } => _ = removed.entry(layer()).or_default().insert(*path),
                UsdOp::RemoveLayer { .. } | UsdOp::RestoreText { .. } | UsdOp::RestoreBytes { .. } => {
                    self.note_removed_specs(edited, &layer(), &mut removed);
                }
                _ => {}
            }
        }
        self.check_users(edited, &removed, within, &excused)
    }

    /// The ops that take back `ops`, by which this scene came from `earlier`. Where those have made the prim that a
    /// binding or a connection already pointed at, the undo says so, or it would be refused for removing that.
    pub fn undo_of(&self, ops: &[UsdOp], earlier: &Scene) -> Result<Vec<UsdOp>> {
        let mut undo = self.undo_to(earlier)?;
        let adds_spec = |op: &UsdOp| {
            matches!(op, UsdOp::AddPrim { .. } | UsdOp::DeclareAttribute { .. }) || op.transfer().is_some()
        };
        if !ops.iter().any(adds_spec) {
            return Ok(undo);
        }
        let mut specs = BTreeSet::new();
        in_every_choice(earlier.stage(), |prims, selections| {
            let edited = self.stage().with_selections(selections);
            for property in prims.iter().flat_map(|prim| prim.properties()) {
                for target in property.targets() {
                    if is_lost(&edited, property.prim.stage(), target.path) {
                        specs.insert(target.opinion.path());
                    }
                }
            }
            Ok(())
        })?;
        for op in &mut undo {
            if let UsdOp::RestoreText { dangling, .. } | UsdOp::RestoreBytes { dangling, .. } = op {
                dangling.extend(std::mem::take(&mut specs));
            }
        }
        Ok(undo)
    }

    /// This scene has unsaved edits, and `carried` has the same on top of `theirs`, where another writer has changed
    /// `files`. Neither may have removed what the other now points at.
    pub(crate) fn check_carried(&self, theirs: &Scene, carried: &Scene, files: &[&std::path::Path]) -> Result<()> {
        let (mut by_us, mut by_them) = (Removed::default(), Removed::default());
        for file in files {
            theirs.note_removed_specs(carried, &Asset::from_path(file), &mut by_us);
            self.note_removed_specs(carried, &Asset::from_path(file), &mut by_them);
        }
        theirs.check_users(carried, &by_us, Path::root(), &FxHashSet::default())?;
        if by_them.is_empty() {
            return Ok(());
        }
        let removal = Removal::new(self.stage(), carried.stage(), &by_them);
        Removal { saved: Some(theirs.stage()), ..removal }.check(Path::root())
    }

    /// Notes the specs that the layers in `file` have here and lack in `edited`.
    fn note_removed_specs(&self, edited: &Scene, file: &Asset, removed: &mut Removed) {
        let cache = self.stage().cache();
        // Which layers of a package count is known only once the whole stage is composed.
        self.stage().traverse().for_each(drop);
        let in_file = cache.loaded().into_iter().filter(|layer| layer.anchor.file() == file.file());
        for old in in_file.chain(cache.load(file).ok()) {
            let new = edited.stage().cache().load(&old.asset).ok();
            let mut note = |path| removed.entry(old.asset.clone()).or_default().insert(path);
            for (id, spec) in old.data.prims() {
                let Some((new, new_id)) = new.as_ref().and_then(|new| Some((new, new.data.prim_at(spec.path)?))) else {
                    note(spec.path);
                    continue;
                };
                for property in old.data.properties(id) {
                    if new.data.property(new_id, property.name).is_none() {
                        note(spec.path.property(property.name));
                    }
                }
            }
        }
    }

    fn check_users(&self, edited: &Scene, removed: &Removed, within: Path, excused: &FxHashSet<Path>) -> Result<()> {
        if removed.is_empty() {
            return Ok(());
        }
        Removal { excused: excused.clone(), ..Removal::new(self.stage(), edited.stage(), removed) }.check(within)?;
        if !within.is_root() {
            return Ok(());
        }
        // The scene may use only a part of an asset, and the rest of it must stay whole too.
        for layer in removed.keys() {
            if !self.stage().layer_stack().any(|own| own.asset == *layer)
                && let Ok(before) = self.rooted_at(layer.clone(), self.draft().clone())
                && let Ok(after) = self.rooted_at(layer.clone(), edited.draft().clone())
            {
                Removal { excused: excused.clone(), ..Removal::new(before.stage(), after.stage(), removed) }
                    .check(within)?;
            }
        }
        Ok(())
    }
}

struct Removal<'s> {
    before: &'s Stage,
    after: &'s Stage,
    removed: &'s Removed,
    /// If the removal is another writer's: the stage that they saved. What dangles there already is not ours to refuse.
    saved: Option<&'s Stage>,
    /// The property specs that may be left pointing at nothing.
    excused: FxHashSet<Path>,
    /// The prims and properties of the stage that a removed spec has a part in, under any choice.
    touched: FxHashSet<Path>,
    /// For each target that has been looked at, the selections under which the removal takes it away.
    losses: FxHashMap<Path, Vec<Vec<Selection>>>,
}

impl<'s> Removal<'s> {
    fn new(before: &'s Stage, after: &'s Stage, removed: &'s Removed) -> Self {
        let (excused, touched, losses) = Default::default();
        Self { before, after, removed, saved: None, excused, touched, losses }
    }

    fn check(mut self, within: Path) -> Result<()> {
        let (before, after) = (self.before, self.after);
        if let Some(default) = after.root_layer().default_prim()
            && self.saved.is_none()
            && is_lost(before, after, default)
        {
            let message = format!("`{default}` is the default prim, which every reference to the layer leads to");
            return Err(RefusalKind::Conflict.because(message).help("change the layer's `defaultPrim` first"));
        }
        for prim in before.prim(within).into_iter().flat_map(Prim::descendants) {
            self.note_touched(prim);
        }
        for alternative in before.alternatives(ChoiceScope::Subtree(within)) {
            for prim in alternative.chosen_prims(within) {
                self.note_touched(prim);
            }
        }
        for prim in after.prim(within).into_iter().flat_map(Prim::descendants) {
            self.check_user(prim, before, &[])?;
        }
        for alternative in after.alternatives(ChoiceScope::Subtree(within)) {
            let before = before.with_selections(&alternative.selections);
            for prim in alternative.chosen_prims(within) {
                self.check_user(prim, &before, &alternative.selections)?;
            }
        }
        Ok(())
    }

    fn note_touched(&mut self, prim: Prim) {
        for opinion in prim.opinions() {
            let Some(removed) = self.removed.get(&opinion.layer.asset) else { continue };
            if opinion.spec.path.ancestors().any(|above| removed.contains(&above)) {
                self.touched.insert(prim.path());
            }
            for property in opinion.properties() {
                if removed.contains(&property.path()) {
                    self.touched.insert(prim.path().property(property.spec.name));
                }
            }
        }
    }

    /// `user` is on the edited stage and `before` is the original, both under `selections`.
    fn check_user(&mut self, user: Prim, before: &Stage, selections: &[Selection]) -> Result<()> {
        if let Some(old) = before.prim(user.path())
            && self.saved.is_none()
        {
            self.check_arcs(old, user, selections)?;
        }
        for property in user.properties() {
            for target in property.targets() {
                let is_touched = target.path.ancestors().any(|above| self.touched.contains(&above));
                if !is_touched || self.excused.contains(&target.opinion.path()) {
                    continue;
                }
                if self
                    .saved
                    .is_some_and(|saved| points_at(&saved.with_selections(selections), property.path(), target.path))
                {
                    continue;
                }
                if is_lost(before, user.stage(), target.path) {
                    return Err(in_use(target.path, property.path(), target.location(), selections));
                }
                // The user may need one choice, and the target another.
                for needed in self.losses_of(target.path) {
                    let both = [selections, &needed].concat();
                    let (before, after) = (self.before.with_selections(&both), self.after.with_selections(&both));
                    if points_at(&after, property.path(), target.path) && is_lost(&before, &after, target.path) {
                        return Err(in_use(target.path, property.path(), target.location(), &both));
                    }
                }
            }
        }
        Ok(())
    }

    fn losses_of(&mut self, target: Path) -> Vec<Vec<Selection>> {
        let find = || {
            let mut losses = Vec::new();
            for before in self.before.alternatives(ChoiceScope::Prim(target.prim_path())) {
                if is_lost(&before.stage, &self.after.with_selections(&before.selections), target) {
                    losses.push(before.selections);
                }
            }
            losses
        };
        self.losses.entry(target).or_insert_with(find).clone()
    }

    /// Refuses where `new` still has an arc whose target has been removed.
    fn check_arcs(&self, old: Prim, new: Prim, selections: &[Selection]) -> Result<()> {
        for opinion in old.opinions() {
            let Some(removed) = self.removed.get(&opinion.layer.asset) else { continue };
            let Some((kind, target)) = opinion.arcs().next() else { continue };
            if target != opinion.spec.path || !target.ancestors().any(|above| removed.contains(&above)) {
                continue;
            }
            let is_still_there = new.opinions().any(|other| other.arcs().any(|arc| arc == (kind, target)));
            let author =
                new.opinions().find(|other| other.spec.arcs.as_deref().is_some_and(|arcs| has_arc(arcs, kind)));
            if !is_still_there
                && !is_redirected(old, new, kind, target)
                && let Some(author) = author
            {
                return Err(in_use(target, new.path(), author.location(), selections));
            }
        }
        Ok(())
    }
}

fn points_at(stage: &Stage, property: Path, target: Path) -> bool {
    stage.property(property).is_some_and(|property| property.targets().iter().any(|found| found.path == target))
}

/// Whether the prim no longer names `target`, and has gained another arc of that kind in its place.
fn is_redirected(old: Prim, new: Prim, kind: ArcKind, target: Path) -> bool {
    let mut authored = new.opinions().filter_map(|opinion| opinion.spec.arcs.as_deref()).flat_map(internal_targets);
    let had: FxHashSet<(ArcKind, Path)> = old.opinions().flat_map(Opinion::arcs).collect();
    let mut has = new.opinions().flat_map(Opinion::arcs);
    !authored.any(|named| named == target) && has.any(|arc| arc.0 == kind && !had.contains(&arc))
}

fn has_arc(arcs: &Arcs, kind: ArcKind) -> bool {
    match kind {
        ArcKind::Reference => arcs.references.is_authored(),
        ArcKind::Payload => arcs.payloads.is_authored(),
        ArcKind::Inherit => arcs.inherits.is_authored(),
        ArcKind::Specialize => arcs.specializes.is_authored(),
        _ => false,
    }
}

/// Whether what was at `path` is gone. Overrides that are left of a prim do not make up for it.
fn is_lost(before: &Stage, after: &Stage, path: Path) -> bool {
    if path.is_property() && before.property(path).is_some() && after.property(path).is_none() {
        return true;
    }
    let Some(old) = before.prim(path.prim_path()) else { return false };
    let Some(new) = after.prim(path.prim_path()) else { return true };
    (old.is_defined() && !new.is_defined()) || (!old.type_name().is_empty() && new.type_name().is_empty())
}

fn in_use(target: Path, user: Path, location: Location, selections: &[Selection]) -> Refusal {
    let mut message = format!("`{target}` would be removed, but `{user}` points at it");
    for (index, selection) in selections.iter().enumerate() {
        message += &format!("{} `{selection}`", if index == 0 { " under" } else { " and" });
    }
    RefusalKind::Conflict.because(message).at(location).help(format!("remove or retarget `{user}` in the same edit"))
}
