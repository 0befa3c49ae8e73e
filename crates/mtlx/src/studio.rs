//! The node definitions that a studio keeps in files of their own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use usdlook_asset::{Asset, Resolver};
use usdlook_diagnostic::{Diagnostic, Location, SourceFile};

use crate::definitions::Implementations;
use crate::load::Loader;
use crate::tree::Arena;
use crate::{EXTENSION, Fault, FaultKind, NodeDefs};

/// The environment variable from which OpenUSD takes the folders of such files.
pub const SEARCH_PATHS_VARIABLE: &str = "PXR_MTLX_PLUGIN_SEARCH_PATHS";

/// Its files are read once, when a node that is not a standard one is first met.
pub struct StudioLibrary {
    resolver: Arc<Resolver>,
    paths: Vec<PathBuf>,
    loaded: OnceLock<Arc<Loaded>>,
}

struct Loaded {
    node_defs: NodeDefs,
    faults: Vec<Fault>,
    listed: Vec<PathBuf>,
    included: Vec<Asset>,
}

impl StudioLibrary {
    /// `paths` are documents, and folders with documents at any depth. Of two definitions with one name, the first
    /// counts.
    pub fn new(resolver: Arc<Resolver>, paths: Vec<PathBuf>) -> Self {
        Self { resolver, paths, loaded: OnceLock::new() }
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub fn node_defs(&self) -> &NodeDefs {
        &self.loaded.get_or_init(|| Arc::new(self.load())).node_defs
    }

    /// Why some of its files could not be read. Empty until they have been needed.
    pub fn faults(&self) -> &[Fault] {
        self.loaded.get().map_or(&[], |loaded| &loaded.faults)
    }

    /// The library over the files of `resolver`, and whether what has been read of it is out of date.
    pub fn reloaded(&self, resolver: Arc<Resolver>, is_changed: &dyn Fn(&Path) -> bool) -> (Self, bool) {
        let fresh = Self::new(resolver, self.paths.clone());
        let Some(loaded) = self.loaded.get() else { return (fresh, false) };
        let mut read = loaded.listed.iter().map(PathBuf::as_path).chain(loaded.included.iter().filter_map(Asset::file));
        if read.any(is_changed) || fresh.list(&mut Vec::new()) != loaded.listed {
            return (fresh, true);
        }
        (Self { loaded: OnceLock::from(loaded.clone()), ..fresh }, false)
    }

    fn load(&self) -> Loaded {
        let mut faults = Vec::new();
        let listed = self.list(&mut faults);
        let arena = Arena::default();
        let mut loader = Loader::new(&arena, &self.resolver);
        let mut roots = Vec::new();
        for file in &listed {
            match loader.load_file(&Asset::File(usdlook_asset::normalize(file))) {
                Ok(root) => roots.extend(root),
                Err(fault) => faults.push(*fault),
            }
        }
        let root = loader.merge(roots);
        let node_defs = NodeDefs::read(&loader.tree, root, &Implementations::of(&loader.tree, root), None);
        let included = loader.includes.into_iter().map(|include| include.asset).collect();
        Loaded { node_defs, faults, listed, included }
    }

    /// The documents, in the order of the paths and then of their names.
    fn list(&self, faults: &mut Vec<Fault>) -> Vec<PathBuf> {
        let files = self.resolver.files();
        let mut documents = Vec::new();
        for path in &self.paths {
            let count_before = documents.len();
            // Links may lead in a circle.
            let mut visited = FxHashSet::default();
            let mut pending = vec![path.clone()];
            while let Some(path) = pending.pop() {
                if files.size(&path).is_some() {
                    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION)) {
                        documents.push(path);
                    }
                } else if visited.insert(files.real_path(&path).unwrap_or_else(|_| path.clone())) {
                    let mut names = files.list(&path);
                    names.sort();
                    pending.extend(names.iter().rev().map(|name| path.join(name)));
                }
            }
            if documents.len() == count_before {
                let location = Location::whole(&SourceFile::binary(path));
                let diagnostic = Diagnostic::new(location, "this MaterialX library holds no `.mtlx` file");
                faults.push(FaultKind::MissingInclude.warning(diagnostic));
            }
        }
        documents
    }
}
