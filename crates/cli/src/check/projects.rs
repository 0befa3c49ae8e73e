//! Sorts the files to check into projects: each goes with the `usdlook.toml` that is nearest to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use usdlook_stage::{Disk, Files, absolute};

use super::Inputs;
use crate::config::Settings;
use crate::{Error, Project};

/// A `usdlook.toml`, or `None` for the default settings.
type ConfigFile = Option<PathBuf>;

/// What the paths of a check stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The files and folders to check.
    Named,
    /// Changed files, whose users are checked too.
    Dependents,
}

/// Inputs by their settings.
pub(super) struct Groups<'a> {
    settings: Settings<'a>,
    files: &'a dyn Files,
    config_of_folder: BTreeMap<PathBuf, ConfigFile>,
    pub(super) inputs: BTreeMap<ConfigFile, Inputs>,
}

impl<'a> Groups<'a> {
    pub(super) fn new(settings: Settings<'a>, files: &'a dyn Files) -> Self {
        Self { settings, files, config_of_folder: BTreeMap::new(), inputs: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, found: &Inputs) {
        for asset in found.layers.iter().chain(&found.shaders) {
            self.group_of(asset.file()).add(asset.clone());
        }
        for (path, skip) in &found.skipped {
            self.group_of(Some(path)).skipped.insert(path.clone(), skip.clone());
        }
        for inputs in self.inputs.values_mut() {
            inputs.share_surroundings(found);
        }
    }

    fn group_of(&mut self, file: Option<&Path>) -> &mut Inputs {
        let folder = file.and_then(Path::parent).unwrap_or(Path::new("."));
        let config = self.config_of_folder.entry(folder.to_owned());
        let config = config.or_insert_with(|| self.settings.file_for(self.files, folder));
        self.inputs.entry(config.clone()).or_default()
    }
}

pub(crate) fn find_projects(
    paths: &[PathBuf],
    scope: Scope,
    settings: Settings,
) -> Result<Vec<(Project, Inputs)>, Error> {
    let open = |file: &ConfigFile| settings.config(&Disk, file.as_deref()).map(Project::new);
    let mut groups = Groups::new(settings, &Disk);
    let mut opened = BTreeMap::new();
    for (file, paths) in paths_by_config(paths, scope, settings) {
        let project = open(&file)?;
        groups.add(&match scope {
            Scope::Named => Inputs::find(&paths, &project.config)?,
            Scope::Dependents => Inputs::with_dependents(&paths, &project)?,
        });
        opened.insert(file, project);
    }
    let mut found = Vec::new();
    for (file, mut inputs) in groups.inputs {
        let project = match opened.remove(&file) {
            Some(project) => project,
            None => open(&file)?,
        };
        inputs.remove_excluded(&project.config, paths)?;
        found.push((project, inputs));
    }
    if scope == Scope::Named && found.iter().all(|(_, inputs)| inputs.is_empty()) {
        let names: Vec<_> = paths.iter().map(|path| format!("`{}`", path.display())).collect();
        let links: String = found.iter().map(|(_, inputs)| inputs.skipped_links_note()).collect();
        return Err(Error::Usage(format!("no USD or shader file was found in {}{links}", names.join(", "))));
    }
    Ok(found)
}

fn paths_by_config(paths: &[PathBuf], scope: Scope, settings: Settings) -> BTreeMap<ConfigFile, Vec<PathBuf>> {
    let here = absolute(Path::new("."));
    let around = settings.file_for(&Disk, &here);
    let mut grouped: BTreeMap<ConfigFile, Vec<PathBuf>> = BTreeMap::new();
    for path in paths {
        let own = settings.file_for(&Disk, path);
        // The users of a changed file may be in the project around its own.
        if scope == Scope::Dependents && own != around && absolute(path).starts_with(&here) {
            grouped.entry(around.clone()).or_default().push(path.clone());
        }
        grouped.entry(own).or_default().push(path.clone());
    }
    grouped
}
