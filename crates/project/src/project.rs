//! Settings, with the layers and shaders that have been read under them.

use std::path::Path;
use std::sync::Arc;

use usdlook_material::Library;
use usdlook_shader::ShaderOptions;
use usdlook_stage::{Asset, Disk, Files, LayerCache, Resolver, Selection, Stage, StageOptions};

use crate::composition::not_opened;
use crate::config::EngineValue;
use crate::{Config, Error};

/// Bytes of layers that stay in memory while no stage uses them.
pub(crate) const CACHED_BYTES: usize = 2 << 30;

/// Reads each layer and shader once. Make a new one to see changes on disk.
#[derive(Clone)]
pub struct Project {
    pub(crate) config: Config,
    pub(crate) cache: Arc<LayerCache>,
    pub(crate) library: Arc<Library>,
}

impl Project {
    pub fn new(config: Config) -> Self {
        // What a killed edit left half written must not be read.
        usdlook_asset::recover();
        Self::over(config, Arc::new(Disk))
    }

    /// A project whose files are not those on disk, such as a git revision's.
    #[doc(hidden)]
    pub fn over(config: Config, files: Arc<dyn Files>) -> Self {
        let mut resolver = Resolver::new(files);
        for (scheme, folder) in &config.map {
            resolver.map_scheme(scheme, folder.clone());
        }
        for folder in &config.search_paths {
            resolver.add_search_path(folder.clone());
        }
        let cache = LayerCache::new(resolver);
        let options =
            ShaderOptions { packages: config.shaders.packages.clone(), features: config.shaders.features.clone() };
        let library = Arc::new(Library::new(cache.resolver(), options, config.shaders.texture_aliases.clone()));
        Self { config, cache, library }
    }

    #[doc(hidden)]
    pub fn resolver(&self) -> &Resolver {
        self.cache.resolver()
    }

    #[doc(hidden)]
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Supplies an `//!@engine` field, over what the settings say.
    #[doc(hidden)]
    pub fn set_engine_value(&mut self, name: &str, numbers: &[f64]) {
        self.config.engine.insert(name.to_owned(), EngineValue::Vector(numbers.to_vec()));
    }

    pub(crate) fn files(&self) -> &Arc<dyn Files> {
        self.cache.resolver().files()
    }

    pub(crate) fn stage_options(&self) -> StageOptions {
        let selections = self.config.variants.iter().filter_map(|text| text.parse::<Selection>().ok()).collect();
        StageOptions { selections, ..StageOptions::default() }
    }

    /// The scene as other USD tools see it, with prims composed as they are asked for.
    pub(crate) fn open_lazy(&self, scene: &Path) -> Result<Stage, Error> {
        Stage::open_lazy(&self.cache, &Asset::from_path(scene), self.stage_options())
            .map_err(|error| not_opened(scene, error))
    }

    /// The scene as other USD tools see it, with every prim composed.
    #[doc(hidden)]
    pub fn open(&self, scene: &Path) -> Result<Stage, Error> {
        Stage::open(&self.cache, &Asset::from_path(scene), self.stage_options())
            .map_err(|error| not_opened(scene, error))
    }
}
