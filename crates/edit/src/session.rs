//! A scene that is kept open: its unsaved edits, their history, and its runtime values.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use usdlook_stage::{Asset, ChangedFiles};

use crate::carry::clash;
use crate::current::CurrentScene;
use crate::draft::rejected;
use crate::plan::Census;
use crate::refusal::Result;
use crate::{Draft, Edit, EditOptions, Outcome, RefusalKind, Request, Runtime, Scene, UsdOp};

pub struct Session {
    current: Arc<CurrentScene>,
    /// Kept for as long as it can follow the edits.
    census: Option<Census>,
    pub runtime: Runtime,
    /// The edits that have been made, oldest first.
    undo: Vec<Step>,
    redo: Vec<Step>,
    /// How many edits had been made at the last save. `None` once the history no longer leads through that state.
    saved: Option<usize>,
    /// Whether another writer's changes have been taken in. Then a step of the history may lead to a state that never was.
    is_shared: bool,
}

/// One edit in the history.
#[derive(Clone)]
struct Step {
    /// The edit as it was made, for making it again on files that someone else has changed.
    ops: Vec<UsdOp>,
    /// The ops that undo it, or, once it is undone, that redo it.
    inverse: Vec<UsdOp>,
}

/// What an edit in a session did.
#[derive(Clone, Debug)]
pub struct Applied {
    pub ops: Vec<UsdOp>,
    pub undo: Vec<UsdOp>,
    pub outcomes: Vec<Outcome>,
}

impl Session {
    pub fn new(scene: Scene) -> Self {
        Self {
            current: Arc::new(scene.into()),
            census: None,
            runtime: Runtime::default(),
            undo: Vec::new(),
            redo: Vec::new(),
            saved: Some(0),
            is_shared: false,
        }
    }

    /// The scene with all edits so far. Its stage is a new one after each change.
    pub fn scene(&self) -> &Scene {
        self.current.get()
    }

    /// Gives what [`Self::scene`] would give now, to a thread that has the time to parse it.
    pub fn scene_later(&self) -> impl FnOnce() -> Scene + Send + use<> {
        let current = self.current.clone();
        move || current.get().clone()
    }

    /// Unlike [`Self::scene`] this never costs a parse. Its prims and values are right, but its draft and the texts of
    /// its layers may lack edits, and only [`Scene::line_of`] tells the line of a place.
    pub fn quick_scene(&self) -> &Scene {
        self.current.for_planning()
    }

    fn set_scene(&mut self, scene: Scene) {
        (self.current, self.census) = (Arc::new(scene.into()), None);
    }

    /// Carries out the requests as one step of the history.
    pub fn edit(&mut self, requests: &[Request], options: &EditOptions) -> Result<Applied> {
        if let Some((before, edit)) = self.current.patch(requests, options).transpose()?
            && let Ok(applied) = self.take_from(&before, edit)
        {
            return Ok(applied);
        }
        self.take(self.scene().edit(requests, options)?)
    }

    /// Makes an edit of its scene one step of the history.
    pub fn take(&mut self, edit: Edit) -> Result<Applied> {
        if edit.scene.draft().is_patching() {
            return Err(RefusalKind::BadCommand.because("the edit was made on the quick scene, not on the scene"));
        }
        self.take_from(&self.scene().clone(), edit)
    }

    fn take_from(&mut self, before: &Scene, edit: Edit) -> Result<Applied> {
        if edit.scene.root() != before.root() {
            return Err(RefusalKind::BadCommand.because("an open scene cannot change its root layer; open the overlay"));
        }
        // The choices that one edit names do not stay selected.
        let is_reselected = edit.scene.stage().selections().to_vec() != before.stage().selections().to_vec();
        let scene = if is_reselected { before.with_draft(edit.scene.draft().clone())? } else { edit.scene };
        let undo = self.record(before, &scene, &edit.ops)?;
        self.census = self.census.take().and_then(|census| census.after(before, &scene, &edit.ops));
        self.current = Arc::new(scene.into());
        edit.outcomes.iter().for_each(|outcome| self.runtime.forget_writes(outcome.prim, outcome.property));
        Ok(Applied { ops: edit.ops, undo, outcomes: edit.outcomes })
    }

    /// Applies the ops as one step of the history.
    pub fn apply(&mut self, ops: Vec<UsdOp>) -> Result<Applied> {
        let before = self.scene().clone();
        let after = before.apply(&ops)?;
        let undo = self.record(&before, &after, &ops)?;
        self.set_scene(after);
        Ok(Applied { ops, undo, outcomes: Vec::new() })
    }

    /// Adds a step to the history, and gives its undo.
    fn record(&mut self, before: &Scene, after: &Scene, ops: &[UsdOp]) -> Result<Vec<UsdOp>> {
        let undo = after.undo_of(ops, before)?;
        if !undo.is_empty() {
            if self.saved > Some(self.undo.len()) {
                self.saved = None;
            }
            self.undo.push(Step { ops: ops.to_vec(), inverse: undo.clone() });
            self.redo.clear();
        }
        Ok(undo)
    }

    /// [`Scene::sharers`] for the last edit. The stage is counted once for a run of edits.
    pub fn sharers(&mut self, outcomes: &[Outcome]) -> Vec<Option<usize>> {
        self.current.for_planning().sharers_by_census(outcomes, &mut self.census)
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Takes back the last edit, also one that has been saved.
    pub fn undo(&mut self) -> Result<()> {
        let stale = self.stale_files();
        let last = self.undo.last().ok_or_else(|| RefusalKind::NotFound.because("there is nothing to undo"))?;
        let undone = self.reverse(last.clone())?;
        self.undo.pop();
        self.redo.push(undone);
        // This may have been the edit that kept another writer's change out. If not, saving says so.
        if !stale.is_empty() {
            let _ = self.reload(&stale);
        }
        Ok(())
    }

    /// Takes back the last edit for good.
    pub fn retract(&mut self) -> Result<()> {
        self.undo()?;
        self.redo.pop();
        Ok(())
    }

    pub fn redo(&mut self) -> Result<()> {
        let last = self.redo.last().ok_or_else(|| RefusalKind::NotFound.because("there is nothing to redo"))?;
        let redone = self.reverse(last.clone())?;
        self.redo.pop();
        self.undo.push(redone);
        Ok(())
    }

    /// Applies the inverse of a step, and gives the step with the inverse of that.
    fn reverse(&mut self, step: Step) -> Result<Step> {
        if let Some(inverse) = self.reverse_by_patch(&step) {
            return Ok(Step { inverse, ..step });
        }
        let before = self.scene();
        let after = before.with_ops(&step.inverse)?;
        if self.is_shared {
            before.check_removals(&after, &step.inverse, usdlook_sdf::Path::root())?;
        }
        let inverse = after.undo_to(before)?;
        self.set_scene(after);
        Ok(Step { inverse, ..step })
    }

    /// The same at the cost of what the step touches. `None`, and no change, if it takes the whole scene.
    fn reverse_by_patch(&mut self, step: &Step) -> Option<Vec<UsdOp>> {
        let before = self.current.for_patching();
        let after = before.with_ops(&step.inverse).ok()?;
        // Another writer may have pointed at the property, which only a search of the whole stage can tell.
        if self.is_shared && after.draft().lacks_patched_property_of(before.draft()) {
            return None;
        }
        let inverse = after.undo_to(&before).ok()?;
        self.census = self.census.take().and_then(|census| census.after(&before, &after, &step.ops));
        self.current = Arc::new(after.into());
        Some(inverse)
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.quick_scene().draft().has_changes()
    }

    /// The edited files that someone else has changed since they were read.
    pub fn stale_files(&self) -> Vec<PathBuf> {
        self.quick_scene().draft().conflicts().into_iter().map(PathBuf::from).collect()
    }

    /// Writes all changed files or none, and names them. What someone else has written in the meantime is
    /// [taken in](Self::reload) first.
    pub fn save(&mut self) -> Result<Vec<PathBuf>> {
        let stale = self.stale_files();
        if !stale.is_empty() {
            self.reload(&stale)?;
        }
        let files = self.scene().draft().changed_files().into_iter().map(PathBuf::from).collect();
        self.set_scene(self.scene().with_draft(self.scene().draft().save()?)?);
        self.saved = Some(self.undo.len());
        Ok(files)
    }

    /// Drops the unsaved edits and the history.
    pub fn discard(&mut self) -> Result<()> {
        self.set_scene(self.scene().with_draft(self.scene().draft().discarded())?);
        (self.undo, self.redo) = Default::default();
        self.saved = Some(0);
        Ok(())
    }

    /// Takes in layers and shaders that have changed on disk, and carries the unsaved edits over to them. If both have
    /// changed the same thing, this is refused and the session stays as it was, until that edit is undone or all are
    /// [discarded](Self::discard).
    pub fn reload(&mut self, changed: &[PathBuf]) -> Result<()> {
        let (scene, draft) = (self.scene(), self.scene().draft());
        let changed = ChangedFiles::from_iter(changed);
        let mut reloaded = draft.reloaded(&changed);
        let mut history = None;
        let conflicts = draft.conflicts();
        if !conflicts.is_empty() {
            let theirs = reloaded.discarded();
            // The changed lines keep their bytes if they still fit. Binary layers have none.
            let unsaved = draft.reverted().undo_to(draft, scene.folder())?;
            reloaded = match theirs.apply(scene.folder(), &unsaved) {
                Ok(carried) => carried,
                Err(refusal) => {
                    let Some(saved) = self.saved.filter(|&saved| saved <= self.undo.len()) else { return Err(refusal) };
                    let (replayed, steps) = self.replay(&self.undo[saved..], theirs.clone())?;
                    history = Some([&self.undo[..saved], &steps].concat());
                    replayed
                }
            };
            scene.check_carried(&scene.with_draft(theirs)?, &scene.with_draft(reloaded.clone())?, &conflicts)?;
        }
        let library = scene.library().reloaded(reloaded.cache().resolver(), &changed);
        self.set_scene(scene.with_draft(reloaded)?.with_library(library.into()));
        self.is_shared = true;
        if let Some(history) = history {
            self.undo = history;
        }
        Ok(())
    }

    /// Makes the `unsaved` edits again on `theirs`, the files as they are now. Gives the steps with their new inverses.
    fn replay(&self, unsaved: &[Step], theirs: Draft) -> Result<(Draft, Vec<Step>)> {
        let mut by_layer: BTreeMap<Asset, Vec<&UsdOp>> = BTreeMap::new();
        for op in unsaved.iter().flat_map(|step| &step.ops) {
            by_layer.entry(Asset::from_path(&self.scene().folder().join(op.layer()))).or_default().push(op);
        }
        let base = self.scene().draft().reverted();
        for (layer, ops) in by_layer {
            let (Ok(old), Ok(new)) = (base.cache().load(&layer), theirs.cache().load(&layer)) else { continue };
            rejected(&new).map_or(Ok(()), Err)?;
            if let Some(path) = clash(&old.data, &new.data, &ops) {
                let name = self.scene().layer_name(&layer);
                let message = format!("another writer has changed `{path}` in `{}` too", name.display());
                return Err(RefusalKind::Changed
                    .because(message)
                    .help("undo that edit, and make it again if it still applies"));
            }
        }
        let mut scene = self.scene().with_draft(theirs)?;
        let mut steps = Vec::new();
        for step in unsaved {
            let next = scene.apply(&step.ops)?;
            steps.push(Step { ops: step.ops.clone(), inverse: next.undo_to(&scene)? });
            scene = next;
        }
        Ok((scene.draft().clone(), steps))
    }

    /// For other variant selections or settings. `change` must keep the unsaved edits.
    pub fn change_view(&mut self, change: impl FnOnce(&Scene) -> Result<Scene>) -> Result<()> {
        self.set_scene(change(self.scene())?);
        Ok(())
    }
}
