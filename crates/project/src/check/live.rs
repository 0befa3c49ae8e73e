//! Checks single files again and again while they are edited, with the findings that a check of their whole project
//! would have in them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use usdlook_asset::WatchedDisk;
use usdlook_edit::Draft;
use usdlook_sdf::Text;
use usdlook_stage::Asset;

use super::baseline::Baseline;
use super::dependents::affected;
use super::inputs::Inputs;
use super::options::CheckOptions;
use super::pass::Pass;
use super::walk::{IGNORE_FILE, is_layer_or_shader};
use crate::shaders::is_shader_file;
use crate::{Config, Error, Finding, Fix, Project, Report, WorkingDirectory};

/// A file, and all the layers and shaders that use it in any number of steps.
type Roots = Arc<BTreeSet<Asset>>;

/// A project that remembers who uses which file and what was found there, until a change reaches that.
pub struct LiveProject {
    project: Project,
    disk: Arc<WatchedDisk>,
    /// What findings name their files from.
    folder: WorkingDirectory,
    /// Whether the folder is searched for users. If not, only the unsaved files count.
    is_searched: bool,
    /// All layers and shaders. `None` until they are needed, and after one has come or gone.
    files: Option<Inputs>,
    roots: HashMap<Asset, Roots>,
    /// What the check of each root has found since the last edit, in whichever file.
    by_root: HashMap<Asset, Vec<Finding>>,
    by_file: HashMap<Asset, FileFindings>,
}

/// All findings in one file, as they were when it was last checked.
struct FileFindings {
    findings: Vec<Finding>,
    roots: Roots,
    edited_since: HashSet<Asset>,
}

/// A text file before and after a fix.
pub struct FixedText {
    pub file: PathBuf,
    pub before: String,
    pub after: String,
}

impl LiveProject {
    /// The project's files are sought in the folder of its `usdlook.toml`, or else in `fallback`.
    pub fn new(config: Config, disk: Arc<WatchedDisk>, fallback: Option<&Path>) -> Self {
        let searched = config.root().or(fallback).map(WorkingDirectory::new);
        Self {
            is_searched: searched.is_some(),
            folder: searched.unwrap_or_else(WorkingDirectory::current),
            project: Project::over(config, disk.clone()),
            disk,
            files: None,
            roots: HashMap::new(),
            by_root: HashMap::new(),
            by_file: HashMap::new(),
        }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The folder that findings name their files from.
    pub fn folder(&self) -> &WorkingDirectory {
        &self.folder
    }

    /// As [`Project::set_unsaved`].
    pub fn set_unsaved(&mut self, file: &Path, text: &str) -> Result<(), Error> {
        let asset = Asset::from_path(file);
        let is_known = |files: &Inputs| files.layers.contains(&asset) || files.shaders.contains(&asset);
        let was_known =
            self.files.as_ref().is_some_and(is_known) || self.project.unsaved_files().any(|unsaved| unsaved == file);
        let before = self.named_paths(&asset);
        self.project.set_unsaved(file, text)?;
        if !was_known {
            self.files = None;
        }
        // An edit changes what a file uses, but not who uses it. And a shader uses no layer.
        if !was_known {
            self.roots.clear();
        } else if is_shader_file(file) {
            self.roots.retain(|used, _| *used == asset || !is_shader_file(&used.to_path()));
        } else if before != self.named_paths(&asset) {
            self.roots.retain(|used, _| *used == asset);
        }
        self.by_root.clear();
        for known in self.by_file.values_mut() {
            known.edited_since.insert(asset.clone());
        }
        Ok(())
    }

    /// As [`Project::clear_unsaved`].
    pub fn clear_unsaved(&mut self, file: &Path) -> Result<(), Error> {
        self.files = None;
        self.forget_findings();
        self.project.clear_unsaved(file)
    }

    /// As [`Project::reload`].
    pub fn reload(&mut self, changed: &[PathBuf]) -> Result<(), Error> {
        let may_change_the_list = |path: &PathBuf| {
            is_layer_or_shader(path) || !path.is_file() || path.ends_with(IGNORE_FILE) || path.ends_with(".gitignore")
        };
        if changed.iter().any(may_change_the_list) {
            self.files = None;
        }
        self.forget_findings();
        self.project.reload(changed)
    }

    fn forget_findings(&mut self) {
        self.roots.clear();
        self.by_root.clear();
        self.by_file.clear();
    }

    /// The asset paths in a layer. `None` for any other file.
    fn named_paths(&self, asset: &Asset) -> Option<BTreeSet<Text>> {
        if is_shader_file(&asset.to_path()) {
            return None;
        }
        let layer = self.project.cache.load(asset).ok()?;
        let used = layer.uses().iter().map(|used| used.asset.clone());
        Some(used.chain(layer.named_assets()).collect())
    }

    fn find_files(&self) -> Result<Inputs, Error> {
        let (project, config) = (&self.project, &self.project.config);
        let mut files = Inputs::default();
        if self.is_searched && self.folder.path().is_dir() {
            files = Inputs::find(&[self.folder.path()], &self.folder, project)?;
            for folder in std::mem::take(&mut files.walked) {
                self.disk.watch_folder(&folder);
                // The walk reads these by itself.
                for name in [IGNORE_FILE, ".gitignore"] {
                    self.disk.watch_file(&folder.join(name));
                }
            }
        }
        for file in project.unsaved_files() {
            files.add(Asset::from_path(file));
            if let Some(folder) = file.parent().filter(|folder| !self.is_searched && folder.is_dir()) {
                files.allow_fixes_in(folder.to_owned());
            }
        }
        // A file below another `usdlook.toml` is not to be judged by this one.
        let mut is_own_folder: HashMap<PathBuf, bool> = HashMap::new();
        let mut is_own = |asset: &Asset| {
            let Some(folder) = asset.file().and_then(Path::parent) else { return false };
            let has_own_settings = || config.settings.file_for(&**project.files(), folder) == config.file;
            *is_own_folder.entry(folder.to_owned()).or_insert_with(has_own_settings)
        };
        files.layers.retain(&mut is_own);
        files.shaders.retain(&mut is_own);
        Ok(files)
    }

    /// The file, and all the layers and shaders that use it.
    pub fn roots(&mut self, asset: &Asset) -> Result<Roots, Error> {
        if let Some(known) = self.roots.get(asset) {
            return Ok(known.clone());
        }
        let files = match self.files.take() {
            Some(files) => files,
            None => self.find_files()?,
        };
        let mut roots = affected(&self.project, &files, &BTreeSet::from([asset.clone()]));
        roots.insert(asset.clone());
        self.files = Some(files);
        let roots = Arc::new(roots);
        self.roots.insert(asset.clone(), roots.clone());
        Ok(roots)
    }

    /// The findings in a file, if no edit has reached it since [`Self::findings`] gave them.
    pub fn known_findings(&mut self, file: &Path) -> Result<Option<Vec<Finding>>, Error> {
        let asset = Asset::from_path(file);
        let Some(mut known) = self.by_file.remove(&asset) else { return Ok(None) };
        if known.edited_since.contains(&asset) || self.roots(&asset)? != known.roots {
            return Ok(None);
        }
        for edited in known.edited_since.drain() {
            if !self.roots(&edited)?.is_disjoint(&known.roots) {
                return Ok(None);
            }
        }
        let findings = known.findings.clone();
        self.by_file.insert(asset, known);
        Ok(Some(findings))
    }

    /// The findings that the file's own stage or shader has in it. That is quick, and usually they are all.
    pub fn own_findings(&mut self, file: &Path) -> Result<Vec<Finding>, Error> {
        let asset = Asset::from_path(file);
        // A shader is judged alike whoever uses it.
        let users = if is_shader_file(file) { Arc::new(BTreeSet::from([asset.clone()])) } else { self.roots(&asset)? };
        self.check_roots(&[&asset], &users, &|| false)?;
        self.gather(file, &[&asset])
    }

    /// All findings in the file, with those that only the stages of its users show. `None` if `is_cancelled` said so
    /// between two of these; the next call goes on from there.
    pub fn findings(
        &mut self,
        file: &Path,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Option<Vec<Finding>>, Error> {
        if let Some(known) = self.known_findings(file)? {
            return Ok(Some(known));
        }
        let asset = Asset::from_path(file);
        let roots = self.roots(&asset)?;
        let wanted: Vec<&Asset> = roots.iter().collect();
        // The shaders go first. A stage would compile all of its own in one piece, which cannot be cancelled.
        let (shaders, layers): (Vec<_>, Vec<_>) = wanted.iter().partition(|root| is_shader_file(&root.to_path()));
        self.check_roots(&shaders, &roots, is_cancelled)?;
        self.check_roots(&layers, &roots, is_cancelled)?;
        if !wanted.iter().all(|root| self.by_root.contains_key(root)) {
            return Ok(None);
        }
        let findings = self.gather(file, &wanted)?;
        self.by_file.insert(asset, FileFindings { findings: findings.clone(), roots, edited_since: HashSet::new() });
        Ok(Some(findings))
    }

    /// `users` are all that use the `wanted` roots, since they decide which of these are fragments.
    fn check_roots(
        &mut self,
        wanted: &[&Asset],
        users: &BTreeSet<Asset>,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), Error> {
        let unchecked: Vec<&Asset> = wanted.iter().copied().filter(|root| !self.by_root.contains_key(root)).collect();
        if unchecked.is_empty() || is_cancelled() {
            return Ok(());
        }
        let mut inputs = self.files.as_ref().map(Inputs::without_files).unwrap_or_default();
        for user in users {
            inputs.add(user.clone());
        }
        let (project, options) = (&self.project, &CheckOptions::default());
        let pass = Pass { project, inputs: &inputs, options, folder: &self.folder, progress: &|_, _| {} };
        let checker = pass.checker(&project.cache)?;
        let check = |root: &Asset| (!is_cancelled()).then(|| (root.clone(), checker.check_file(root)));
        let checked: Vec<_> = unchecked.into_par_iter().filter_map(check).collect();
        project.cache.trim();
        for (root, findings) in checked {
            // A user that has just been deleted has no findings.
            let is_gone = || !project.resolver().exists(&root);
            let findings = if findings.is_err() && is_gone() { Vec::new() } else { findings? };
            self.by_root.insert(root, findings);
        }
        Ok(())
    }

    /// What the checks of `roots` have found in `file`: each cause once, and without the baseline's.
    fn gather(&self, file: &Path, roots: &[&Asset]) -> Result<Vec<Finding>, Error> {
        let found = roots.iter().filter_map(|root| self.by_root.get(root)).flatten();
        let in_file = found.filter(|finding| finding.absolute_file() == Some(file)).cloned().collect();
        let mut report = Report::new(Finding::all_named_from(in_file, &self.folder), 1);
        if let Some(baseline) = &self.project.config.check.baseline {
            report = Baseline::read(&**self.project.files(), baseline, &self.folder)?.filter(report);
        }
        Ok(report.diagnostics)
    }

    /// The files as a fix would leave them, proved as by `--fix`. `None` if it is refused, or would change a file that
    /// is not text.
    pub fn fixed_texts(&self, fix: &Fix) -> Option<Vec<FixedText>> {
        let draft = Draft::new(&self.project.cache).apply_proved(Path::new(""), &fix.ops).ok()?;
        let text = |bytes: Option<usdlook_asset::Bytes>| {
            let text = String::from_utf8(bytes?.read().ok()?.into_owned()).ok()?;
            (!text.contains('\0')).then_some(text)
        };
        let mut fixed = Vec::new();
        for write in draft.writes() {
            fixed.push(FixedText { file: write.path.into(), before: text(write.before)?, after: text(write.after)? });
        }
        Some(fixed)
    }
}
