//! Finds what a commit would affect. Layers, shaders, textures and settings are all read as they are staged.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use usdlook_stage::{Asset, Files, absolute};

use super::dependents::affected;
use super::inputs::Inputs;
use super::patterns::{is_match, patterns};
use super::projects::{Groups, Part, Projects, add_users_from_other_parts};
use super::walk::{TrackedFilter, is_layer_or_shader};
use crate::config::Settings;
use crate::git::{Repository, Tree};
use crate::{Config, Error, WorkingDirectory};

fn failed(error: io::Error) -> Error {
    Error::Usage(format!("`--staged`: {error}"))
}

/// The projects of the repository around the working directory, each with its files that the staged changes affect.
/// The `named` paths count as changed too.
pub(super) fn staged_parts(
    named: &[PathBuf],
    folder: &WorkingDirectory,
    settings: &Settings,
) -> Result<Vec<Part>, Error> {
    let repository = Repository::around(folder.path()).map_err(failed)?.being_committed();
    let tree = Arc::new(Tree::staged(&repository).map_err(failed)?);
    let mut changed = BTreeSet::from_iter(repository.staged_changes().map_err(failed)?);
    for path in named {
        let file = folder.resolve(path);
        if file.is_file() && tree.size(&file).is_none() && !changed.contains(&file) {
            return Err(Error::Usage(format!("`--staged`: {} is not in git's index", path.display())));
        }
        changed.insert(file);
    }
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    changed.extend(names_through_links(&changed, &tree));

    let top = &repository.top;
    let outermost = settings.config_for(&*tree, top)?;
    let projects = Projects::new(settings, tree.clone());
    let mut groups = Groups::new(&projects);
    groups.add(&tracked_inputs(&tree, top, &outermost, &changed)?);
    let changed: BTreeSet<Asset> = changed.into_iter().map(Asset::File).collect();
    let mut found = Vec::new();
    for (file, mut inputs) in groups.inputs {
        let project = projects.open(&file)?;
        inputs.remove_excluded(&project.config, &[])?;
        let affected = affected(&project, &inputs, &changed);
        inputs.bystanders.extend(inputs.layers.extract_if(.., |layer| !affected.contains(layer)));
        inputs.shaders.retain(|shader| affected.contains(shader));
        found.push(Part { project, inputs });
    }
    add_users_from_other_parts(&mut found);
    found.retain(|part| !part.inputs.is_empty());
    Ok(found)
}

/// The layers and shaders that a search of the whole repository would find, and the changed ones that it would not.
fn tracked_inputs(tree: &Tree, top: &Path, config: &Config, changed: &BTreeSet<PathBuf>) -> Result<Inputs, Error> {
    let excluded = patterns(config, &config.exclude)?;
    let mut filter = TrackedFilter::new(top, &excluded);
    let mut inputs = Inputs::within(top);
    for path in tree.paths().filter(|path| is_layer_or_shader(path)) {
        let is_wanted = filter.admits(path) || changed.contains(path) && !is_match(&excluded, path);
        if is_wanted && tree.size(path).is_some() {
            inputs.add(Asset::File(path.to_owned()));
        }
    }
    Ok(inputs)
}

/// The other names that symbolic links give to the changed files.
fn names_through_links(changed: &BTreeSet<PathBuf>, tree: &Tree) -> Vec<PathBuf> {
    let mut links_to: HashMap<PathBuf, Vec<&Path>> = HashMap::new();
    for (link, target) in tree.links() {
        links_to.entry(target).or_default().push(link);
    }
    let mut names = Vec::new();
    for file in changed {
        for target in file.ancestors() {
            let (Some(links), Ok(rest)) = (links_to.get(target), file.strip_prefix(target)) else { continue };
            names.extend(links.iter().map(|link| absolute(&link.join(rest))));
        }
    }
    names
}
