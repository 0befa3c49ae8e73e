//! Which layers and shaders a set of changed files can affect.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use usdlook_asset::ChangedFiles;
use usdlook_shader::MANIFEST_FILE;
use usdlook_stage::{Asset, LAYER_EXTENSIONS, UDIM_MARK, reach};

use super::inputs::Inputs;
use super::patterns::{is_match, patterns};
use super::walk::{IGNORE_FILE, Skip, is_layer_or_shader};
use crate::config::CONFIG_FILE;
use crate::git::work_tree;
use crate::shaders::SHADER_EXTENSIONS;
use crate::{Error, Project, WorkingDirectory};

/// The changed files, deleted ones too. A folder, a link or a submodule stands for all that is in it.
struct Changes<'a> {
    files: ChangedFiles,
    /// The same in order, to find the tiles of a UDIM set.
    paths: BTreeSet<&'a Path>,
    names: HashSet<&'a OsStr>,
    /// The folders whose settings have changed.
    reconfigured: HashSet<&'a Path>,
    has_deleted_shader: bool,
    /// No shader reads a layer, so none need be compiled to tell that it is not affected.
    are_only_layers: bool,
}

/// What one layer or shader reads.
#[derive(Default)]
struct Uses {
    is_affected_itself: bool,
    /// The layers and shaders that it names.
    others: Vec<Asset>,
}

/// The changed files that are not excluded, and every layer and shader of the project that uses one of them.
pub(super) fn inputs_with_dependents(
    changed: &[PathBuf],
    folder: &WorkingDirectory,
    project: &Project,
) -> Result<Inputs, Error> {
    let (folders, files): (Vec<_>, Vec<_>) = changed.iter().partition(|path| folder.resolve(path).is_dir());
    let config = &project.config;
    let root = match config.root() {
        Some(root) => root.to_owned(),
        None => work_tree(folder.path()).unwrap_or_else(|| folder.path().to_owned()),
    };
    let mut all = Inputs::find(&[&root], folder, project)?;
    let mut inputs = Inputs::find(&folders, folder, project)?;
    let excluded = patterns(config, &config.exclude)?;
    let mut changed: BTreeSet<Asset> = inputs.layers.iter().chain(&inputs.shaders).cloned().collect();
    for file in files.into_iter().map(|file| folder.resolve(file)) {
        changed.insert(Asset::from_path(&file));
        if project.files().size(&file).is_some() && !is_match(&excluded, &file) {
            inputs.add(Asset::from_path(&file));
        }
    }
    all.layers.extend(inputs.layers.iter().cloned());
    for asset in affected(project, &all, &changed) {
        inputs.add(asset);
    }
    // A user of the changed files may lie there.
    all.skipped.retain(|_, skip| matches!(skip, Skip::Unreadable(std::io::ErrorKind::PermissionDenied)));
    inputs.skipped.append(&mut all.skipped);
    inputs.bystanders = &all.layers - &inputs.layers;
    inputs.allow_fixes_in(root);
    Ok(inputs)
}

/// The layers and shaders among `all` that have changed, whose settings have, or that use a changed file by however
/// many steps.
pub(super) fn affected(project: &Project, all: &Inputs, changed: &BTreeSet<Asset>) -> BTreeSet<Asset> {
    let candidates = || all.layers.iter().chain(&all.shaders);
    let changes = Changes::new(project, changed);
    let config = &project.config;
    // Any layer may have a node of the studio's.
    let is_in_library = |file: &Path| project.cache.studio_library().paths().iter().any(|path| file.starts_with(path));
    let is_library_changed = changed
        .iter()
        .any(|asset| asset.extension() == usdlook_mtlx::EXTENSION && asset.file().is_some_and(is_in_library));
    if is_library_changed
        || config.file.iter().chain(&config.check.baseline).chain(&config.schemas).any(|file| changes.covers(file))
    {
        return candidates().cloned().collect();
    }

    // The way to a changed file may lead through files that are not checked, such as excluded ones.
    let mut uses: HashMap<Asset, Uses> = HashMap::new();
    let mut pending: BTreeSet<Asset> = candidates().cloned().collect();
    while !pending.is_empty() {
        let found: Vec<Uses> = pending.par_iter().map(|asset| changes.uses_of(project, asset)).collect();
        let named: Vec<Asset> = found.iter().flat_map(|uses| uses.others.iter().cloned()).collect();
        uses.extend(pending.into_iter().zip(found));
        pending = named.into_iter().filter(|asset| !uses.contains_key(asset)).collect();
    }
    let mut users: HashMap<&Asset, Vec<&Asset>> = HashMap::new();
    for (user, uses) in &uses {
        for used in &uses.others {
            users.entry(used).or_default().push(user);
        }
    }
    let starts = || uses.iter().filter(|(_, uses)| uses.is_affected_itself).map(|(asset, _)| asset);
    let mut reached = reach(starts(), &users);
    reached.extend(starts());
    let is_reconfigured = |asset: &Asset| {
        asset.file().is_some_and(|file| file.ancestors().any(|folder| changes.reconfigured.contains(folder)))
    };
    candidates().filter(|asset| reached.contains(asset) || is_reconfigured(asset)).cloned().collect()
}

impl<'a> Changes<'a> {
    fn new(project: &Project, changed: &'a BTreeSet<Asset>) -> Self {
        let paths: BTreeSet<&Path> = changed.iter().filter_map(Asset::file).collect();
        let settings = paths.iter().filter(|path| path.ends_with(CONFIG_FILE) || path.ends_with(IGNORE_FILE));
        let is_deleted_shader = |asset: &Asset| {
            SHADER_EXTENSIONS.contains(&asset.extension().as_str()) && !project.cache.resolver().exists(asset)
        };
        // A package may hold shaders.
        let is_plain_layer = |asset: &Asset| {
            let extension = asset.extension();
            extension != "usdz" && LAYER_EXTENSIONS.contains(&extension.as_str()) && project.resolver().exists(asset)
        };
        Self {
            are_only_layers: changed.iter().all(is_plain_layer),
            files: paths.iter().collect(),
            names: paths.iter().filter_map(|path| path.file_name()).collect(),
            reconfigured: settings.filter_map(|path| path.parent()).collect(),
            has_deleted_shader: changed.iter().any(is_deleted_shader),
            paths,
        }
    }

    fn covers(&self, file: &Path) -> bool {
        self.files.covers(file)
    }

    /// Whether a file has changed whose path starts like the tiles' of a UDIM set.
    fn covers_a_tile(&self, set: &Path) -> bool {
        let text = set.to_string_lossy();
        let Some((start, _)) = text.split_once(UDIM_MARK) else { return false };
        let first_possible = PathBuf::from(format!("{start}0"));
        let next = self.paths.range::<&Path, _>(first_possible.as_path()..).next();
        next.is_some_and(|path| path.to_string_lossy().starts_with(start))
    }

    fn uses_of(&self, project: &Project, asset: &Asset) -> Uses {
        let is_layer = LAYER_EXTENSIONS.contains(&asset.extension().as_str());
        let mut uses = if is_layer { self.uses_of_layer(project, asset) } else { self.uses_of_shader(project, asset) };
        uses.is_affected_itself |= asset.file().is_some_and(|file| self.covers(file));
        uses
    }

    fn uses_of_layer(&self, project: &Project, asset: &Asset) -> Uses {
        let cache = &project.cache;
        let mut uses = Uses::default();
        let Ok(layer) = cache.load(asset) else { return uses };
        let mut paths = layer.named_assets();
        paths.extend(layer.uses().iter().map(|used| used.asset.clone()));
        // A variable can be set by any layer above, so such a path may lead to any file.
        uses.is_affected_itself = paths.iter().any(|path| path.starts_with('`'));
        let locate = layer.locator(cache.resolver());
        for used in paths.iter().filter_map(|path| locate(path)) {
            let Some(file) = used.file() else { continue };
            // A path that leads nowhere from here may be, or have been, found on a search path.
            let may_be_elsewhere =
                || file.file_name().is_some_and(|name| self.names.contains(name)) && !cache.resolver().exists(&used);
            uses.is_affected_itself |= self.covers(file) || self.covers_a_tile(file) || may_be_elsewhere();
            if is_layer_or_shader(file) {
                uses.others.push(used);
            }
        }
        cache.trim();
        uses
    }

    fn uses_of_shader(&self, project: &Project, asset: &Asset) -> Uses {
        if self.are_only_layers || !SHADER_EXTENSIONS.contains(&asset.extension().as_str()) {
            return Uses::default();
        }
        // A manifest that is new or gone is not among the files that the shader has read.
        if self.names.contains(OsStr::new(MANIFEST_FILE)) {
            return Uses { is_affected_itself: true, others: Vec::new() };
        }
        let shaders = project.library.shaders();
        let shader = shaders.load(asset.to_path());
        let may_miss_a_module = self.has_deleted_shader && !shader.problems.is_empty();
        let is_affected_itself = may_miss_a_module || shaders.is_affected(&shader, &self.files);
        Uses { is_affected_itself, others: Vec::new() }
    }
}
