//! Paths as a code host takes them: from the root of the repository, wherever the check was run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use usdlook_stage::{absolute, split_scheme};

use usdlook_project::git::work_tree;

pub(super) struct RepositoryPaths {
    /// Where GitHub Actions has the checkout, which may lack its `.git`.
    workspace: Option<PathBuf>,
    /// The work trees around the workspace and the working directory. They win over a submodule's own.
    roots: Vec<PathBuf>,
    known: HashMap<String, String>,
}

impl RepositoryPaths {
    pub(super) fn new() -> Self {
        let workspace = std::env::var_os("GITHUB_WORKSPACE").and_then(|folder| Path::new(&folder).canonicalize().ok());
        let mut roots = Vec::new();
        if let Some(workspace) = &workspace
            && work_tree(workspace).as_ref() == Some(workspace)
        {
            roots.push(workspace.clone());
        }
        roots.extend(work_tree(Path::new(".")));
        Self { workspace, roots, known: HashMap::new() }
    }

    /// `file` is as a report has it. One that is in no repository stays so.
    pub(super) fn of(&mut self, file: &str) -> String {
        if let Some(known) = self.known.get(file) {
            return known.clone();
        }
        let name = self.find(file).unwrap_or_else(|| file.to_owned());
        self.known.insert(file.to_owned(), name.clone());
        name
    }

    fn find(&self, file: &str) -> Option<String> {
        if split_scheme(file).is_some() {
            return None;
        }
        let path = absolute(Path::new(file));
        // The host knows a file under its own name, not through a linked folder.
        let real = match (path.parent().map(Path::canonicalize), path.file_name()) {
            (Some(Ok(folder)), Some(name)) => folder.join(name),
            _ => path.clone(),
        };
        let from = |root: &PathBuf| real.strip_prefix(root).or(path.strip_prefix(root)).ok();
        let inside = (self.roots.iter().find_map(from))
            .or_else(|| from(&work_tree(&path)?))
            .or_else(|| from(self.workspace.as_ref()?))?;
        Some(inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }
}
