//! The scene of a session, whose layers are parsed whole only when something other than an edit needs them.

use std::sync::OnceLock;

use crate::refusal::Result;
use crate::{Edit, EditOptions, RefusalKind, Request, Scene};

pub(crate) struct CurrentScene {
    /// Its draft may be patching.
    latest: Scene,
    parsed: OnceLock<Scene>,
}

impl From<Scene> for CurrentScene {
    fn from(latest: Scene) -> Self {
        Self { latest, parsed: OnceLock::new() }
    }
}

impl CurrentScene {
    pub(crate) fn get(&self) -> &Scene {
        if !self.latest.draft().is_patching() {
            return &self.latest;
        }
        self.parsed.get_or_init(|| {
            let draft = self.latest.draft().parsed();
            // The same specs have been composed before. Should it fail all the same, the edits can still be saved.
            self.latest.with_draft(draft.clone()).unwrap_or_else(|_| self.latest.with_same_stage(draft))
        })
    }

    /// The scene at no cost. Its prims and values are right, but perhaps neither its texts nor its lines.
    pub(crate) fn for_planning(&self) -> &Scene {
        self.parsed.get().unwrap_or(&self.latest)
    }

    /// The scene over a draft that refuses whatever it cannot patch.
    pub(crate) fn for_patching(&self) -> Scene {
        let scene = if self.latest.draft().is_due_for_a_parse() { self.get() } else { self.for_planning() };
        scene.with_same_stage(scene.draft().patching())
    }

    /// Makes an edit at the cost of what it touches, and gives it with the scene that it started from. `None` if it has
    /// to be made on the [whole scene](Self::get).
    pub(crate) fn patch(&self, requests: &[Request], options: &EditOptions) -> Option<Result<(Scene, Edit)>> {
        let prim = requests.first()?.prim();
        // The plans of other requests may read the text of a layer.
        let suits = |request: &Request| {
            matches!(request, Request::Set { .. } | Request::Bind { .. } | Request::Connect { .. })
                && request.prim() == prim
        };
        if options.create || !requests.iter().all(suits) {
            return None;
        }
        let before = self.for_patching();
        let refusal = match before.edit(requests, options) {
            Ok(edit) => return Some(Ok((before, edit))),
            Err(refusal) => refusal,
        };
        // A script may well go on after each of many refusals. Of these kinds, they come before any op is applied, so
        // their places are in `before`.
        let is_from_planning =
            requests.len() == 1 && matches!(refusal.kind, RefusalKind::Connected | RefusalKind::Animated);
        match refusal.location.clone() {
            None if refusal.kind != RefusalKind::Unreadable => Some(Err(refusal)),
            Some(location) if is_from_planning => Some(Err(refusal.at(before.draft().in_whole_text(location)))),
            _ => None,
        }
    }
}
