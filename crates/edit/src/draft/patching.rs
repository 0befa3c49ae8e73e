//! Drafts that [patch](PatchedText) their text layers. They serve only to plan and prove edits: the bytes of their files
//! lack the patches, and their layers do not tell the right lines. [`Draft::parsed`] gives one for all else.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use usdlook_asset::Bytes;
use usdlook_diagnostic::Location;
use usdlook_stage::{Asset, LayerFormat};

use super::{Content, Draft, bytes_of, layer_name};
use crate::patched_text::PatchedText;
use crate::refusal::Result;
use crate::{Refusal, RefusalKind, UsdOp};

/// Nobody sees this, as the edit is then made on a draft that does not patch.
fn takes_whole_text() -> Refusal {
    RefusalKind::Unreadable.because("the edit takes the whole layer")
}

impl Draft {
    /// The same draft, but it refuses as unreadable whatever it cannot patch.
    pub(crate) fn patching(&self) -> Self {
        let mut draft = self.clone();
        draft.patched.get_or_insert_default();
        draft
    }

    pub(crate) fn is_patching(&self) -> bool {
        self.patched.is_some()
    }

    fn patched_texts(&self) -> impl Iterator<Item = &PatchedText> {
        self.patched.iter().flat_map(BTreeMap::values).map(|text| &**text)
    }

    pub(crate) fn is_due_for_a_parse(&self) -> bool {
        self.patched_texts().any(PatchedText::is_due_for_a_parse)
    }

    /// The files that saving would write or delete once the patches are in them, each with what it held when it was read.
    pub(super) fn edited_files(&self) -> BTreeMap<&Path, Option<Bytes<'_>>> {
        let mut files: BTreeMap<&Path, _> =
            self.changes.iter().map(|(path, change)| (path.as_path(), bytes_of(&change.before))).collect();
        for (path, text) in self.patched.iter().flatten() {
            let read = match self.changes.get(path).map(|change| &change.before) {
                None => text.base.source.text(),
                Some(Some(Content::Text(saved))) => saved.text(),
                Some(_) => continue,
            };
            if text.is(read) {
                files.remove(path.as_path());
            } else {
                files.insert(path, Some(Bytes::Memory(read.as_bytes())));
            }
        }
        files
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.edited_files().is_empty()
    }

    /// A draft with the same edits that does not patch.
    pub(crate) fn parsed(&self) -> Self {
        let mut draft = Self { patched: None, ..self.clone() };
        for (path, text) in self.patched.iter().flatten() {
            let layer = text.base.with_bytes(&self.cache, text.text().into());
            let [before, after] = [&text.base.source, &layer.source].map(|source| Some(Content::Text(source.clone())));
            draft.record(path, before, after, Some(layer));
        }
        draft.catch_up();
        draft
    }

    pub(super) fn patch(&mut self, asset: &Asset, ops: &[&UsdOp]) -> Result<()> {
        let Asset::File(path) = asset else { return Err(takes_whole_text()) };
        let layer = self.load(asset)?;
        if layer.format != Some(LayerFormat::Usda) || layer.anchor != *asset || !layer.errors.is_empty() {
            return Err(takes_whole_text());
        }
        let text = self.patched.get_or_insert_default().entry(path.clone());
        let text = text.or_insert_with(|| Arc::new(PatchedText::new(layer)));
        *text = Arc::new(text.with_ops(ops).ok_or_else(takes_whole_text)?);
        self.uncached.insert(path.clone(), Some(text.layer.clone()));
        Ok(())
    }

    /// [`Self::undo_to`] for drafts that differ only in their patches.
    pub(super) fn undo_patches_to(&self, earlier: &Self, folder: &Path) -> Result<Vec<UsdOp>> {
        let mut ops = Vec::new();
        for (path, now) in self.patched.iter().flatten() {
            let hunks = match earlier.patched.as_ref().and_then(|texts| texts.get(path)) {
                Some(then) if Arc::ptr_eq(now, then) => continue,
                Some(then) => now.hunks_to(then),
                None => now.hunks_to(&PatchedText::new(now.base.clone())),
            };
            let hunks = hunks.ok_or_else(takes_whole_text)?;
            if !hunks.is_empty() {
                ops.push(UsdOp::RestoreText {
                    layer: layer_name(folder, &now.base.asset),
                    hunks,
                    dangling: Vec::new(),
                });
            }
        }
        Ok(ops)
    }

    /// Whether the patches that this draft has over `earlier` take a property away.
    pub(crate) fn lacks_patched_property_of(&self, earlier: &Self) -> bool {
        for (path, now) in self.patched.iter().flatten() {
            let then = earlier.patched.as_ref().and_then(|texts| texts.get(path));
            if now.lacks_property_of(then.map_or(&now.base, |then| &then.layer)) {
                return true;
            }
        }
        false
    }

    /// The line of a place in one of the layers. `None` in a binary one.
    pub(crate) fn line_of(&self, location: &Location) -> Option<u32> {
        let patched = self.patched_texts().find_map(|text| text.line_of(location));
        patched.or_else(|| Some(location.start()?.line))
    }

    /// A place in one of the layers, as it would be without patches.
    pub(crate) fn in_whole_text(&self, location: Location) -> Location {
        self.patched_texts().find_map(|text| text.in_whole_text(&location)).unwrap_or(location)
    }
}
