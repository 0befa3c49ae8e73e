//! A stage over a draft.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use usdlook_diagnostic::nearest;
use usdlook_material::Library;
use usdlook_stage::{Asset, ChangedFiles, LayerCache, OpenError, Prim, Selection, Stage, StageOptions};

use crate::draft::rejected;
use crate::refusal::Result;
use crate::{Draft, RefusalKind, UsdOp, layer_name};

/// Prims looked at for a suggestion.
const MAX_SEARCHED_PRIMS: usize = 10_000;

/// A scene with its unsaved edits. Like a [`Draft`] it never changes, and is cheap to clone.
#[derive(Clone)]
pub struct Scene {
    root: Asset,
    /// What the layers of ops are named from.
    folder: PathBuf,
    options: StageOptions,
    draft: Draft,
    stage: Arc<Stage>,
    library: Arc<Library>,
}

fn compose(draft: &Draft, root: &Asset, options: &StageOptions) -> Result<Arc<Stage>> {
    Stage::open_lazy(draft.cache(), root, options.clone()).map(Arc::new).map_err(|error| {
        let cause = if let OpenError::Rejected(layer) = &error { rejected(layer) } else { None };
        cause.unwrap_or_else(|| RefusalKind::Unreadable.because(format!("`{root}`: {error}")))
    })
}

impl Scene {
    pub fn open(cache: &Arc<LayerCache>, library: Arc<Library>, root: Asset, options: StageOptions) -> Result<Self> {
        let draft = Draft::new(cache);
        let folder = root.file().and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
        Ok(Self { stage: compose(&draft, &root, &options)?, root, folder, options, draft, library })
    }

    /// Prims are composed as they are asked for.
    pub fn stage(&self) -> &Arc<Stage> {
        &self.stage
    }

    pub fn root(&self) -> &Asset {
        &self.root
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn library(&self) -> &Arc<Library> {
        &self.library
    }

    /// How an op names a layer.
    pub fn layer_name(&self, asset: &Asset) -> PathBuf {
        layer_name(&self.folder, asset)
    }

    pub fn with_draft(&self, draft: Draft) -> Result<Self> {
        self.rooted_at(self.root.clone(), draft)
    }

    pub fn with_options(&self, options: StageOptions) -> Result<Self> {
        Self { options, ..self.clone() }.with_draft(self.draft.clone())
    }

    /// The scene and its unsaved edits as other settings read them.
    pub fn with_settings(&self, cache: &Arc<LayerCache>, library: Arc<Library>, options: StageOptions) -> Result<Self> {
        let draft = self.draft.over(cache);
        let library = Arc::new(library.reloaded(draft.cache().resolver(), &ChangedFiles::default()));
        Self { options, library, ..self.clone() }.with_draft(draft)
    }

    pub(crate) fn with_selections(&self, selections: &[Selection]) -> Result<Self> {
        if selections.iter().all(|wanted| self.options.selections.get(wanted.prim, wanted.set) == Some(wanted.choice)) {
            return Ok(self.clone());
        }
        let mut options = self.options.clone();
        for &selection in selections {
            options.selections.insert(selection);
        }
        self.with_options(options)
    }

    pub(crate) fn with_library(&self, library: Arc<Library>) -> Self {
        Self { library, ..self.clone() }
    }

    pub(crate) fn rooted_at(&self, root: Asset, draft: Draft) -> Result<Self> {
        Ok(Self { stage: compose(&draft, &root, &self.options)?, root, draft, ..self.clone() })
    }

    /// Applies ops without asking whether they show.
    pub(crate) fn with_ops(&self, ops: &[UsdOp]) -> Result<Self> {
        self.with_draft(self.draft.apply(&self.folder, ops)?)
    }

    /// The ops that turn this scene's files back into those of `earlier`.
    pub fn undo_to(&self, earlier: &Self) -> Result<Vec<UsdOp>> {
        self.draft.undo_to(&earlier.draft, &self.folder)
    }

    /// The prim at `path`, or a refusal that says what may have been meant.
    pub fn prim(&self, path: usdlook_sdf::Path) -> Result<Prim<'_>> {
        let stage = &self.stage;
        if !path.is_root()
            && let Some(prim) = stage.prim(path)
        {
            return Ok(prim);
        }
        let namesake = || stage.traverse().take(MAX_SEARCHED_PRIMS).find(|prim| prim.name() == path.name());
        let meant = respelled_path(stage, path).or_else(|| namesake().map(Prim::path));
        Err(RefusalKind::NotFound.because(format!("the scene has no prim `{path}`")).suggest(meant))
    }
}

/// `path`, which leads to no prim, with its first wrong name replaced by the nearest one that is there.
pub fn respelled_path(stage: &Stage, path: usdlook_sdf::Path) -> Option<usdlook_sdf::Path> {
    for (lost, parent) in path.ancestors().zip(path.ancestors().skip(1)) {
        let Some(parent) = stage.prim(parent) else { continue };
        let sibling = nearest(&lost.name(), parent.children().map(Prim::name))?;
        return path.replace_prefix(lost, parent.path().child(sibling)).filter(|&meant| meant != path);
    }
    None
}
