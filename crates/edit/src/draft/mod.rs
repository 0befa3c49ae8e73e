//! Edited files in memory, and the layers that they would give.

mod diff;
mod images;
mod packages;
mod patching;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use usdlook_asset::{AsBytes, Bytes, ChangedFiles, FileWrite, Overlay, Spliced, write_files_with_folders};
use usdlook_diagnostic::SourceFile;
use usdlook_mtlx::Encoding;
use usdlook_sdf::LayerBuilder;
use usdlook_stage::{Asset, Files, Layer, LayerCache, LayerFormat};

use crate::binary::{cannot_edit, edit_binary};
use crate::patched_text::PatchedText;
use crate::pieces::{not_read, pieces_to, restore_bytes, sha256};
use crate::proof::{differences, side_effects};
use crate::refusal::Result;
use crate::restore::ParsedText;
use crate::text::break_lines;
use crate::{Refusal, RefusalKind, UsdOp, edit_text};
use crate::{transfer, xml};

#[derive(Clone)]
enum Content {
    /// A text layer that is a file of its own.
    Text(Arc<SourceFile>),
    Binary(Arc<Spliced>),
    Image(Arc<Vec<u8>>),
}

impl Content {
    fn binary(bytes: impl Into<Spliced>) -> Self {
        Self::Binary(Arc::new(bytes.into()))
    }

    fn to_spliced(&self) -> Spliced {
        match self {
            Self::Text(source) => source.text().as_bytes().to_vec().into(),
            Self::Binary(bytes) => Spliced::clone(bytes),
            Self::Image(bytes) => bytes.to_vec().into(),
        }
    }

    fn to_text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes().read().map_err(not_read)?).into_owned())
    }
}

impl AsBytes for Content {
    fn bytes(&self) -> Bytes<'_> {
        match self {
            Self::Text(source) => Bytes::Memory(source.text().as_bytes()),
            Self::Binary(bytes) => Bytes::Spliced(bytes),
            Self::Image(bytes) => Bytes::Memory(bytes),
        }
    }
}

/// `None` stands for no file.
#[derive(Clone)]
struct Change {
    before: Option<Content>,
    after: Option<Content>,
}

fn bytes_of(content: &Option<Content>) -> Option<Bytes<'_>> {
    content.as_ref().map(Content::bytes)
}

/// Unsaved edits. A draft never changes: editing gives a new one, so a refused edit leaves nothing behind.
#[derive(Clone)]
pub struct Draft {
    base: Arc<dyn Files>,
    changes: BTreeMap<PathBuf, Change>,
    cache: Arc<LayerCache>,
    /// The files that have changed since the cache was made, each with its new layer if that has been parsed. Renewing
    /// the cache costs as much as it holds, so a run of ops on many files does that once.
    uncached: BTreeMap<PathBuf, Option<Arc<Layer>>>,
    /// If the draft is [`patching`], the text layers that have changed since it became so.
    patched: Option<BTreeMap<PathBuf, Arc<PatchedText>>>,
}

/// How an op names `asset`, from the `folder` of its scene.
pub fn layer_name(folder: &Path, asset: &Asset) -> PathBuf {
    let path = asset.to_path();
    pathdiff::diff_paths(&path, folder).unwrap_or(path)
}

pub(crate) fn rejected(layer: &Layer) -> Option<Refusal> {
    let error = &layer.errors.first()?.diagnostic;
    let message = format!("USD cannot read `{}`: {}", layer.asset, error.message);
    Some(RefusalKind::Unreadable.because(message).at(error.location.clone()).help("`usdlook check` lists its errors"))
}

/// The ops, in order, of each layer that they name from `folder`.
fn by_layer<'o>(folder: &Path, ops: &'o [UsdOp]) -> BTreeMap<Asset, Vec<&'o UsdOp>> {
    let mut by_name: BTreeMap<&Path, Asset> = BTreeMap::new();
    let mut by_layer: BTreeMap<Asset, Vec<&UsdOp>> = BTreeMap::new();
    for op in ops {
        let asset = by_name.entry(op.layer()).or_insert_with(|| Asset::from_path(&folder.join(op.layer())));
        by_layer.entry(asset.clone()).or_default().push(op);
    }
    by_layer
}

impl Draft {
    pub fn new(cache: &Arc<LayerCache>) -> Self {
        let base = cache.resolver().files().clone();
        Self { base, changes: BTreeMap::new(), cache: cache.clone(), uncached: BTreeMap::new(), patched: None }
    }

    /// The layers with the edits in them.
    pub fn cache(&self) -> &Arc<LayerCache> {
        &self.cache
    }

    /// The files that saving would write or delete.
    pub fn changed_files(&self) -> Vec<&Path> {
        self.changes.keys().map(PathBuf::as_path).collect()
    }

    /// Whether a file that saving would write is a binary layer or a package.
    pub(crate) fn has_binary_changes(&self) -> bool {
        self.changes.values().any(|change| matches!(change.after, Some(Content::Binary(_))))
    }

    /// Applies ops whose layers are named from `folder`, in order. Each layer is parsed once for a run of ops on specs.
    pub fn apply(&self, folder: &Path, ops: &[UsdOp]) -> Result<Self> {
        let mut draft = self.clone();
        let breaks_lines = |op: &UsdOp| matches!(op, UsdOp::BreakLines { .. });
        for run in ops.chunk_by(|a, b| a.path().is_some() && b.path().is_some() || breaks_lines(a) && breaks_lines(b)) {
            for (asset, ops) in by_layer(folder, run) {
                for ops in transfer::provable_runs(&ops) {
                    if asset.file().is_some_and(|file| draft.uncached.contains_key(file)) {
                        draft.catch_up();
                    }
                    draft.apply_to(&asset, ops).map_err(|refusal| refusal.about(ops[0].layer().display()))?;
                }
            }
            draft.catch_up();
        }
        Ok(draft)
    }

    /// As [`Self::apply`], but text layers too are compared with what they were, as all others always are. That is for
    /// ops that nobody has read, on layers that may have syntax errors.
    pub fn apply_proved(&self, folder: &Path, ops: &[UsdOp]) -> Result<Self> {
        let draft = self.apply(folder, ops)?;
        for (asset, ops) in by_layer(folder, ops) {
            let (old, new) = (self.load(&asset)?, draft.load(&asset)?);
            if old.format != Some(LayerFormat::Usda) || ops.iter().any(|op| op.path().is_none()) {
                continue;
            }
            if let Some(found) = side_effects(differences(&old.data, &new.data, &ops), &ops).first() {
                let message = format!("the edit would also change `{}` of `{}`", found.field, found.path);
                return Err(RefusalKind::Conflict.because(message));
            }
        }
        Ok(draft)
    }

    fn load(&self, asset: &Asset) -> Result<Arc<Layer>> {
        self.cache.load(asset).map_err(|error| RefusalKind::NotFound.because(error))
    }

    fn read(&self, asset: &Asset) -> Result<Vec<u8>> {
        self.cache.resolver().read(asset).map_err(|error| RefusalKind::Unreadable.because(error))
    }

    fn apply_to(&mut self, asset: &Asset, ops: &[&UsdOp]) -> Result<()> {
        if self.is_patching() {
            return self.patch(asset, ops);
        }
        match ops[0] {
            UsdOp::CreateLayer { text, .. } => return self.create(asset, text),
            UsdOp::CreateImage { base64, .. } => return self.create_image(asset, base64),
            UsdOp::RemoveImage { sha256, .. } => return self.remove_image(asset, sha256),
            _ => {}
        }
        let old = self.load(asset)?;
        let is_usda = old.format == Some(LayerFormat::Usda);
        let is_text_file = is_usda && matches!(old.anchor, Asset::File(_));
        match (ops[0], asset) {
            (UsdOp::RemoveLayer { text, .. }, Asset::File(path)) if is_text_file && text == old.source.text() => {
                self.record(path, Some(Content::Text(old.source.clone())), None, None);
                Ok(())
            }
            (UsdOp::BreakLines { .. }, _) if is_usda => self.replace(&old, break_lines(&old, ops)?.into(), None),
            (UsdOp::RestoreText { hunks, .. }, _) if is_usda => {
                let text = ParsedText { text: old.source.text(), data: &old.data };
                self.replace(&old, text.restore(hunks)?.into(), None)
            }
            (UsdOp::RestoreText { hunks, .. }, _) if old.document.is_some() => {
                let restored = with_parsed_text(&old, |text| text.restore(hunks))?;
                self.replace(&old, encoding_of(&old).encode(&restored), None)
            }
            (UsdOp::AlignPackage { .. }, _) => self.align(asset),
            (UsdOp::RestoreBytes { sha256, pieces, .. }, Asset::File(path)) if !is_text_file => {
                let present = self.whole_file(path)?;
                let restored = restore_bytes(&present, sha256, pieces)?;
                self.record(path, Some(Content::binary(present)), Some(Content::binary(restored)), None);
                self.catch_up();
                rejected(&*self.load(asset)?).map_or(Ok(()), Err)
            }
            (op, _) if op.path().is_none() => Err(RefusalKind::Changed.because("the file has changed since the edit")),
            (op, _) if op.transfer().is_some() => {
                self.edit_specs(&old, ops)?;
                self.catch_up();
                transfer::prove(&old.data, &self.load(asset)?.data, ops)
            }
            _ => self.edit_specs(&old, ops),
        }
    }

    fn edit_specs(&mut self, old: &Layer, ops: &[&UsdOp]) -> Result<()> {
        match old.format {
            Some(LayerFormat::Usda) => {
                self.replace(old, edit_text(old.source.text(), ops.iter().copied())?.into(), None)
            }
            Some(LayerFormat::Usdc) => {
                let before = self.read(&old.anchor)?;
                self.replace(old, edit_binary(before.clone(), ops)?, Some((before, ops)))
            }
            Some(LayerFormat::Mtlx) => self.edit_document(old, ops),
            None => Err(rejected(old).unwrap_or_else(|| RefusalKind::Unreadable.because("it is not a layer"))),
        }
    }

    /// The text that changes may be that of the files which the document includes.
    fn edit_document(&mut self, old: &Layer, ops: &[&UsdOp]) -> Result<()> {
        rejected(old).map_or(Ok(()), Err)?;
        for (file, text) in xml::edited_texts(old, ops)? {
            let holder = self.load(&Asset::from_path(file.path()))?;
            let encoding = encoding_of(&holder);
            if encoding.encode(holder.source.text()) != self.read(&holder.anchor)? {
                let cause = "the document has characters that are not UTF-8, and writing it would lose them";
                return Err(RefusalKind::Unreadable.because(cause).help("save it as UTF-8"));
            }
            self.replace(&holder, encoding.encode(&text), None)?;
            self.catch_up();
        }
        xml::prove(old, &*self.load(&old.asset)?, ops)
    }

    /// The draft with other text in a text layer, which must have no more syntax errors than before.
    pub fn with_text(&self, layer: &Asset, text: String) -> Result<Self> {
        let mut draft = self.clone();
        draft.replace(&*self.load(layer)?, text.into(), None)?;
        draft.catch_up();
        Ok(draft)
    }

    fn create(&mut self, asset: &Asset, text: &str) -> Result<()> {
        let path = match asset {
            _ if self.cache.resolver().exists(asset) => return Err(RefusalKind::Conflict.because("the file exists")),
            Asset::File(path) if matches!(asset.extension().as_str(), "usda" | "usd") => path,
            _ => return Err(RefusalKind::BadValue.because("a new layer must be a `.usda` or `.usd` file")),
        };
        let layer = Layer::from_bytes(&self.cache, asset.clone(), asset.clone(), text.into());
        rejected(&layer).map_or(Ok(()), Err)?;
        self.record(path, None, Some(Content::Text(layer.source.clone())), Some(layer));
        Ok(())
    }

    /// Gives a layer new bytes. For a binary layer, `binary` has its old bytes and the ops that may have changed it.
    fn replace(&mut self, old: &Layer, bytes: Vec<u8>, binary: Option<(Vec<u8>, &[&UsdOp])>) -> Result<()> {
        let new = old.with_bytes(&self.cache, bytes.clone());
        if new.errors.len() > old.errors.len()
            && let Some(error) = new.errors.first()
        {
            let cause = format!("USD could not read the result: {}", error.diagnostic.message);
            return Err(if binary.is_some() { cannot_edit(cause) } else { RefusalKind::Unreadable.because(cause) });
        }
        let (before, after) = match binary {
            None if encoding_of(old) != Encoding::UTF_8 => {
                (Content::binary(self.read(&old.anchor)?), Content::binary(bytes))
            }
            None => (Content::Text(old.source.clone()), Content::Text(new.source.clone())),
            Some((before, ops)) => {
                let differences = differences(&old.data, &new.data, ops);
                // Writing the tables anew changes bytes even where the ops change nothing.
                if differences.is_empty() {
                    return Ok(());
                }
                if let Some(found) = side_effects(differences, ops).first() {
                    return Err(cannot_edit(format!(
                        "the edit would also change `{}` of `{}`",
                        found.field, found.path
                    )));
                }
                (Content::binary(before), Content::binary(bytes))
            }
        };
        if before.bytes() == after.bytes() {
            return Ok(());
        }
        let path = old.anchor.file().ok_or_else(|| RefusalKind::Write.because("it is not a file"))?;
        let (before, after) = match old.anchor {
            Asset::Packaged { .. } => self.repacked(path, &old.anchor, &before, &after)?,
            _ => (before, after),
        };
        self.record(path, Some(before), Some(after), Some(new));
        Ok(())
    }

    fn record(&mut self, path: &Path, before: Option<Content>, after: Option<Content>, parsed: Option<Layer>) {
        let before = self.changes.remove(path).map_or(before, |earlier| earlier.before);
        if bytes_of(&before) != bytes_of(&after) {
            self.changes.insert(path.to_owned(), Change { before, after });
        }
        self.uncached.insert(path.to_owned(), parsed.map(Arc::new));
    }

    /// Lets the cache show what has been recorded.
    fn catch_up(&mut self) {
        let uncached = std::mem::take(&mut self.uncached);
        if !uncached.is_empty() {
            self.renew_cache(|file| uncached.contains_key(file));
            self.cache = self.cache.with_layers(uncached.into_values().flatten());
        }
    }

    fn renew_cache(&mut self, is_stale: impl Fn(&Path) -> bool) {
        let contents = self.changes.iter().map(|(path, change)| (path.clone(), change.after.clone())).collect();
        let files = Overlay { base: self.base.clone(), contents };
        self.cache = self.cache.reloaded(Arc::new(files), &is_stale);
    }

    /// The same edits over another cache of the same files, such as one with other search paths.
    pub fn over(&self, cache: &Arc<LayerCache>) -> Self {
        let mut draft = Self { changes: self.changes.clone(), ..Self::new(cache) };
        draft.renew_cache(|file| self.changes.contains_key(file));
        draft
    }

    /// The draft with these files read again. Where one has unsaved edits they stay, and saving will be refused.
    pub fn reloaded(&self, changed: &ChangedFiles) -> Self {
        let mut draft = self.clone();
        draft.renew_cache(|file| changed.covers(file) && !self.changes.contains_key(file));
        draft
    }

    /// Whether the file is a text layer that still holds what was read from it or saved to it.
    pub fn is_current(&self, file: &Path) -> bool {
        if let Some(change) = self.changes.get(file) {
            return self.is_on_disk(file, bytes_of(&change.before));
        }
        let layer =
            self.cache.loaded().into_iter().find(|layer| matches!(&layer.anchor, Asset::File(path) if path == file));
        layer.is_some_and(|layer| {
            !layer.source.is_binary()
                && self.is_on_disk(file, Some(encoding_of(&layer).encode(layer.source.text()).bytes()))
        })
    }

    fn is_on_disk(&self, file: &Path, content: Option<Bytes>) -> bool {
        match content {
            Some(bytes) => bytes.are_in(&*self.base, file).unwrap_or(false),
            None => self.base.size(file).is_none(),
        }
    }

    /// The edited files that no longer hold what they held when they were read.
    pub fn conflicts(&self) -> Vec<&Path> {
        let stale = self.edited_files().into_iter().filter(|&(path, read)| !self.is_on_disk(path, read));
        stale.map(|(path, _)| path).collect()
    }

    /// A draft that holds each edited file as it was when it was read, whatever is on the disk now.
    pub(crate) fn reverted(&self) -> Self {
        let mut draft = self.clone();
        draft.changes.values_mut().for_each(|change| change.after = change.before.clone());
        draft.renew_cache(|file| self.changes.contains_key(file));
        draft
    }

    /// The draft without its edits.
    pub fn discarded(&self) -> Self {
        let mut draft = Self { changes: BTreeMap::new(), ..self.clone() };
        draft.renew_cache(|file| self.changes.contains_key(file));
        draft
    }

    /// The ops that turn this draft back into `earlier`, from which it came, byte for byte.
    pub fn undo_to(&self, earlier: &Self, folder: &Path) -> Result<Vec<UsdOp>> {
        if self.is_patching() {
            return self.undo_patches_to(earlier, folder);
        }
        let paths: std::collections::BTreeSet<&PathBuf> = self.changes.keys().chain(earlier.changes.keys()).collect();
        let mut ops = Vec::new();
        for path in paths {
            let (now, then) = match (self.changes.get(path), earlier.changes.get(path)) {
                (Some(now), Some(then)) => (&now.after, &then.after),
                (Some(now), None) => (&now.after, &now.before),
                (None, Some(then)) => (&then.before, &then.after),
                (None, None) => continue,
            };
            let asset = Asset::File(path.clone());
            let layer = layer_name(folder, &asset);
            ops.push(match (now, then) {
                (Some(now), Some(then)) if now.bytes() == then.bytes() => continue,
                (Some(Content::Text(now)), Some(Content::Text(then))) => {
                    let hunks = with_parsed_text(&*self.load(&asset)?, |text| {
                        ParsedText { text: now.text(), ..text }.hunks_to(then.text())
                    });
                    UsdOp::RestoreText { layer, hunks, dangling: Vec::new() }
                }
                (Some(now), Some(then)) => UsdOp::RestoreBytes {
                    layer,
                    sha256: sha256(now.bytes())?,
                    pieces: pieces_to(&now.to_spliced(), &then.to_spliced())?,
                    dangling: Vec::new(),
                },
                (Some(Content::Image(now)), None) => UsdOp::RemoveImage { layer, sha256: sha256(Bytes::Memory(now))? },
                (None, Some(Content::Image(then))) => UsdOp::create_image(layer, then),
                (Some(now), None) => UsdOp::RemoveLayer { layer, text: now.to_text()? },
                (None, Some(then)) => UsdOp::CreateLayer { layer, text: then.to_text()? },
                (None, None) => continue,
            });
        }
        Ok(ops)
    }

    /// What saving would write.
    pub fn writes(&self) -> Vec<FileWrite<'_>> {
        let mut writes = Vec::new();
        for (path, change) in &self.changes {
            writes.push(FileWrite { path, before: bytes_of(&change.before), after: bytes_of(&change.after) });
        }
        writes
    }

    /// Writes all changed files or none. Gives the draft to go on from.
    pub fn save(&self) -> Result<Self> {
        if self.is_patching() {
            return self.parsed().save();
        }
        let mut folders: Vec<&Path> = self.images().into_iter().filter_map(Path::parent).collect();
        folders.dedup();
        write_files_with_folders(&self.writes(), &folders)?;
        let mut saved = Self { changes: BTreeMap::new(), ..self.clone() };
        saved.renew_cache(|_| false);
        Ok(saved)
    }
}

fn encoding_of(layer: &Layer) -> Encoding {
    layer.document.as_ref().map_or(Encoding::UTF_8, |document| document.encoding)
}

/// The specs of a document do not nest as its text does, so its hunks are placed in the file as a whole.
fn with_parsed_text<T>(layer: &Layer, work: impl FnOnce(ParsedText) -> T) -> T {
    let no_specs = LayerBuilder::default().finish_without_values();
    let data = if layer.document.is_some() { &no_specs } else { &layer.data };
    work(ParsedText { text: layer.source.text(), data })
}
