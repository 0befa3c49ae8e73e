//! A scene that is kept open: its unsaved edits, their history, and its runtime values.

use std::path::PathBuf;

use usdlook_stage::Asset;

use crate::refusal::Result;
use crate::{Destination, EditOptions, Outcome, RefusalKind, Request, Runtime, Scene, UsdOp};

pub struct Session {
    scene: Scene,
    pub runtime: Runtime,
    /// For each edit, oldest first, the ops that take it back.
    undo: Vec<Vec<UsdOp>>,
    redo: Vec<Vec<UsdOp>>,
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
        Self { scene, runtime: Runtime::default(), undo: Vec::new(), redo: Vec::new() }
    }

    /// The scene with all edits so far. Its stage is a new one after each change.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Carries out the requests as one step of the history.
    pub fn edit(&mut self, requests: &[Request], options: &EditOptions) -> Result<Applied> {
        if let Destination::Overlay(_) = options.destination {
            return Err(RefusalKind::BadCommand.because("an open scene cannot change its root layer; open the overlay"));
        }
        let edit = self.scene.edit(requests, options)?;
        let undo = self.advance(edit.scene)?;
        edit.outcomes.iter().for_each(|outcome| self.runtime.forget_writes(outcome.prim, outcome.property));
        Ok(Applied { ops: edit.ops, undo, outcomes: edit.outcomes })
    }

    /// Applies the ops as one step of the history.
    pub fn apply(&mut self, ops: Vec<UsdOp>) -> Result<Applied> {
        let undo = self.advance(self.scene.apply(&ops)?)?;
        Ok(Applied { ops, undo, outcomes: Vec::new() })
    }

    fn advance(&mut self, scene: Scene) -> Result<Vec<UsdOp>> {
        let undo = scene.undo_to(&self.scene)?;
        if !undo.is_empty() {
            self.undo.push(undo.clone());
            self.redo.clear();
        }
        self.scene = scene;
        Ok(undo)
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Takes back the last edit, also one that has been saved.
    pub fn undo(&mut self) -> Result<()> {
        step(&mut self.scene, &mut self.undo, &mut self.redo, "undo")
    }

    pub fn redo(&mut self) -> Result<()> {
        step(&mut self.scene, &mut self.redo, &mut self.undo, "redo")
    }

    pub fn has_unsaved_edits(&self) -> bool {
        !self.scene.draft().changed_files().is_empty()
    }

    /// Writes all changed files or none, and names them.
    pub fn save(&mut self) -> Result<Vec<PathBuf>> {
        let files = self.scene.draft().changed_files().into_iter().map(PathBuf::from).collect();
        self.scene = self.scene.with_draft(self.scene.draft().save()?)?;
        Ok(files)
    }

    /// Drops the unsaved edits and the history.
    pub fn discard(&mut self) -> Result<()> {
        self.scene = self.scene.with_draft(self.scene.draft().discarded())?;
        (self.undo, self.redo) = Default::default();
        Ok(())
    }

    /// Takes in layers and shaders that have changed on disk. Unsaved edits are carried over to the new text. If they no longer fit
    /// it, this is refused and the session stays as it was, until they are [discarded](Self::discard).
    pub fn reload(&mut self, changed: &[PathBuf]) -> Result<()> {
        let (scene, draft) = (&self.scene, self.scene.draft());
        let mut reloaded = draft.reloaded(changed);
        if !draft.conflicts().is_empty() {
            let unsaved = draft.reverted().undo_to(draft, scene.folder())?;
            reloaded = reloaded.discarded().apply(scene.folder(), &unsaved)?;
        }
        let library = scene.library().over(reloaded.cache().resolver());
        // A shader inside a package does not go by the package's name.
        if !changed.iter().any(|file| Asset::from_path(file).extension() == "usdz") {
            library.shaders().keep_unaffected(scene.library().shaders(), changed);
        }
        self.scene = scene.with_draft(reloaded)?.with_library(library.into());
        Ok(())
    }

    /// For other variant selections. `change` must keep the draft.
    pub fn change_view(&mut self, change: impl FnOnce(&Scene) -> Result<Scene>) -> Result<()> {
        self.scene = change(&self.scene)?;
        Ok(())
    }
}

fn step(scene: &mut Scene, from: &mut Vec<Vec<UsdOp>>, to: &mut Vec<Vec<UsdOp>>, verb: &str) -> Result<()> {
    let ops = from.last().ok_or_else(|| RefusalKind::NotFound.because(format!("there is nothing to {verb}")))?;
    let stepped = scene.with_ops(ops)?;
    to.push(stepped.undo_to(scene)?);
    from.pop();
    *scene = stepped;
    Ok(())
}
