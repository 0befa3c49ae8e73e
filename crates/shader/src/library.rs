use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use usdlook_asset::Resolver;

use crate::Shader;
use crate::compile::compile;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShaderOptions {
    /// The folder of each package that shaders may import by name.
    pub packages: BTreeMap<String, PathBuf>,
    /// Flags for `@if` and `#ifdef`.
    pub features: BTreeMap<String, bool>,
}

/// A path, with the text that stands for the file where one was given.
type Key = (PathBuf, Option<String>);

/// Loads each shader once, for any number of threads. An empty library costs nothing.
pub struct ShaderLibrary {
    options: ShaderOptions,
    resolver: Arc<Resolver>,
    loaded: Mutex<FxHashMap<Key, Arc<OnceLock<Arc<Shader>>>>>,
}

impl Default for ShaderLibrary {
    fn default() -> Self {
        Self::new(ShaderOptions::default())
    }
}

impl ShaderLibrary {
    pub fn new(options: ShaderOptions) -> Self {
        Self::with_resolver(options, Arc::default())
    }

    pub fn with_resolver(options: ShaderOptions, resolver: Arc<Resolver>) -> Self {
        Self { options, resolver, loaded: Mutex::default() }
    }

    pub fn options(&self) -> &ShaderOptions {
        &self.options
    }

    pub fn resolver(&self) -> &Arc<Resolver> {
        &self.resolver
    }

    /// Loads a file, or a built-in shader such as `usdlook://pbr_layered.wesl`. Give absolute paths: `wesl.toml` is
    /// sought in the folders that the path names.
    pub fn load(&self, path: impl AsRef<Path>) -> Arc<Shader> {
        self.cached(path.as_ref(), None)
    }

    /// Loads `text` as if it were the file at `path`.
    pub fn load_text(&self, path: impl AsRef<Path>, text: &str) -> Arc<Shader> {
        self.cached(path.as_ref(), Some(text))
    }

    /// Takes over the shaders of `earlier` that the changed files cannot have affected.
    pub fn keep_unaffected(&self, earlier: &Self, changed: &[PathBuf]) {
        // A new manifest changes where imports lead, and a shader that failed may have been waiting for a new file.
        if changed.iter().any(|file| file.extension().is_some_and(|extension| extension == "toml")) {
            return;
        }
        let is_changed = |file: &PathBuf| changed.iter().any(|changed| file.starts_with(changed));
        let is_unaffected =
            |shader: &Arc<Shader>| shader.program.is_some() && !shader.dependencies.iter().any(is_changed);
        let mut kept = earlier.loaded.lock().clone();
        kept.retain(|(path, _), slot| !is_changed(path) && slot.get().is_some_and(is_unaffected));
        self.loaded.lock().extend(kept);
    }

    fn cached(&self, path: &Path, text: Option<&str>) -> Arc<Shader> {
        let slot = self.loaded.lock().entry((path.into(), text.map(Into::into))).or_default().clone();
        slot.get_or_init(|| Arc::new(compile(&self.options, &self.resolver, path, text))).clone()
    }
}
