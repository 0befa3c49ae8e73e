use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use usdlook_asset::{ChangedFiles, Resolver};
use usdlook_diagnostic::{Location, Span};

use crate::compile::compile;
use crate::flags::{UnderFlags, compile_under_flags};
use crate::{Embedding, Problem, Shader, ShaderId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShaderOptions {
    /// The folder of each package that shaders may import by name.
    pub packages: BTreeMap<String, PathBuf>,
    /// Flags for `@if` and `#ifdef`.
    pub features: BTreeMap<String, bool>,
}

/// What a shader is compiled from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    path: PathBuf,
    /// The text that stands for the file, where one was given.
    text: Option<String>,
    /// The file and the place that hold that text.
    embedded_at: Option<(PathBuf, Option<Span>)>,
}

/// Loads each shader once, for any number of threads. An empty library costs nothing.
pub struct ShaderLibrary {
    options: ShaderOptions,
    resolver: Arc<Resolver>,
    loaded: Mutex<FxHashMap<Key, Arc<OnceLock<Arc<Shader>>>>>,
    under_flags: Mutex<FxHashMap<ShaderId, Arc<OnceLock<Arc<UnderFlags>>>>>,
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
        Self { options, resolver, loaded: Mutex::default(), under_flags: Mutex::default() }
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

    /// Like [`Self::load_text`], for text that the string at `literal` holds. `offsets` gives [`Embedding::offsets`].
    pub fn load_embedded(
        &self,
        path: &Path,
        text: &str,
        literal: Location,
        offsets: impl FnOnce() -> Vec<u32>,
    ) -> Arc<Shader> {
        let embedded_at = Some((literal.file.path().to_owned(), literal.span));
        self.once(Key { path: path.into(), text: Some(text.into()), embedded_at }, || {
            let mut shader = compile(&self.options, &self.resolver, path, Some(text));
            shader.embed(Embedding { literal, offsets: offsets() });
            shader
        })
    }

    /// The errors in code that the flags leave out. They do not keep the shader from being drawn.
    pub fn problems_under_flags(&self, shader: &Shader) -> Vec<Problem> {
        self.under_flags(shader).map(|found| found.problems.clone()).unwrap_or_default()
    }

    /// Whether the change, arrival or removal of these files may alter the shader, or the code that its flags leave out.
    pub fn is_affected(&self, shader: &Shader, changed: &ChangedFiles) -> bool {
        shader.is_changed_by(changed)
            || self.under_flags(shader).is_some_and(|found| found.sought.is_changed_by(changed))
    }

    /// `None` for a shader without flags.
    fn under_flags(&self, shader: &Shader) -> Option<Arc<UnderFlags>> {
        if shader.flags.is_empty() {
            return None;
        }
        let slot = self.under_flags.lock().entry(shader.id).or_default().clone();
        Some(slot.get_or_init(|| Arc::new(compile_under_flags(&self.options, &self.resolver, shader))).clone())
    }

    /// Takes over the shaders of `earlier` that the changed files cannot have affected.
    pub fn keep_unaffected(&self, earlier: &Self, changed: &ChangedFiles) {
        // A `wesl.toml` says where imports lead, and a new one is not among the files that any shader has sought.
        if changed.has_extension("toml") {
            return;
        }
        // A shader without a program is compiled again: any new file may declare the module that it lacks.
        let is_unaffected = |shader: &Arc<Shader>| shader.program.is_some() && !shader.is_changed_by(changed);
        let mut kept = earlier.loaded.lock().clone();
        kept.retain(|key, slot| {
            let holder = key.embedded_at.as_ref().map_or(&key.path, |(layer, _)| layer);
            !changed.covers(holder) && slot.get().is_some_and(is_unaffected)
        });
        self.loaded.lock().extend(kept);
    }

    fn cached(&self, path: &Path, text: Option<&str>) -> Arc<Shader> {
        let key = Key { path: path.into(), text: text.map(Into::into), embedded_at: None };
        self.once(key, || compile(&self.options, &self.resolver, path, text))
    }

    fn once(&self, key: Key, make: impl FnOnce() -> Shader) -> Arc<Shader> {
        let slot = self.loaded.lock().entry(key).or_default().clone();
        slot.get_or_init(|| Arc::new(make())).clone()
    }
}
