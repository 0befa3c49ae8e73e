//! Parses each layer once for all stages and threads.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::{Asset, Files, Layer, LoadError, Resolver, SharedMap};

/// Bytes of layers that stay in memory while no stage uses them.
const MAX_IDLE_BYTES: usize = 2 << 30;

type Slot = Arc<OnceLock<Result<Arc<Layer>, LoadError>>>;

pub struct LayerCache {
    resolver: Arc<Resolver>,
    layers: SharedMap<Asset, Slot>,
    loaded_bytes: AtomicUsize,
}

impl LayerCache {
    pub fn new(resolver: Resolver) -> Arc<Self> {
        Arc::new(Self { resolver: Arc::new(resolver), layers: SharedMap::default(), loaded_bytes: 0.into() })
    }

    pub fn resolver(&self) -> &Arc<Resolver> {
        &self.resolver
    }

    pub fn load(&self, asset: &Asset) -> Result<Arc<Layer>, LoadError> {
        let known = self.layers.get(asset).map(|slot| slot.clone());
        let slot = known.unwrap_or_else(|| self.layers.entry(asset.clone()).or_default().clone());
        // Other threads wait here, so reading a layer must never hand work to the thread pool.
        let load = || {
            let layer = Layer::load(&self.resolver, asset)?;
            self.loaded_bytes.fetch_add(layer.bytes, Ordering::Relaxed);
            Ok(Arc::new(layer))
        };
        slot.get_or_init(load).clone()
    }

    /// Every layer that has been loaded, in the order of their names.
    pub fn loaded(&self) -> Vec<Arc<Layer>> {
        let mut layers: Vec<_> = self.layers.iter().filter_map(|slot| slot.get()?.clone().ok()).collect();
        layers.sort_by(|a, b| a.asset.cmp(&b.asset));
        layers
    }

    /// A cache that shares all layers with this one, except that it holds `layers` in place of their files.
    pub fn with_layers(&self, layers: impl IntoIterator<Item = Arc<Layer>>) -> Arc<Self> {
        let copy = Self { resolver: self.resolver.clone(), layers: self.layers.clone(), loaded_bytes: 0.into() };
        for layer in layers {
            copy.layers.insert(layer.asset.clone(), Arc::new(OnceLock::from(Ok(layer))));
        }
        Arc::new(copy)
    }

    /// A cache over `files`, which differ from this one's only where `is_changed`. It shares all other layers.
    pub fn reloaded(&self, files: Arc<dyn Files>, is_changed: &dyn Fn(&Path) -> bool) -> Arc<Self> {
        let layers = self.layers.clone();
        let mut loaded_bytes = 0;
        layers.retain(|asset, slot| {
            let Some(Ok(layer)) = slot.get() else { return false };
            if asset.file().is_some_and(is_changed) {
                return false;
            }
            loaded_bytes += layer.bytes;
            true
        });
        let resolver = Arc::new(self.resolver.reloaded(files, is_changed));
        Arc::new(Self { resolver, layers, loaded_bytes: loaded_bytes.into() })
    }

    /// Once many bytes have been read, forgets the layers that no stage uses.
    pub fn trim(&self) {
        if self.loaded_bytes.load(Ordering::Relaxed) > MAX_IDLE_BYTES {
            self.loaded_bytes.store(0, Ordering::Relaxed);
            self.layers.retain(|_, slot| !matches!(slot.get(), Some(Ok(layer)) if Arc::strong_count(layer) == 1));
            self.resolver.close_packages();
        }
    }
}
