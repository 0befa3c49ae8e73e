use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_shader::{ColorSpace, Texture, TextureKind, TextureSource, Wrap};
use usdlook_stage::Resolver;

use super::gpu::Gpu;
use crate::TextureError;
use crate::images::{Texels, load_texture};

pub(super) type TextureKey = (TextureSource, ColorSpace);

pub(super) fn texture_key(texture: &Texture, kind: TextureKind) -> TextureKey {
    let declared = if kind == TextureKind::Color { ColorSpace::Srgb } else { ColorSpace::Raw };
    (texture.source.clone(), texture.color_space.unwrap_or(declared))
}

pub(super) fn paths(source: &TextureSource) -> Vec<&Path> {
    match source {
        TextureSource::File(path) => vec![path],
        TextureSource::Tiles { tiles, .. } => tiles.iter().flatten().map(AsRef::as_ref).collect(),
    }
}

/// The textures and samplers of all materials.
pub(super) struct Textures {
    gpu: Gpu,
    pub resolver: Arc<Resolver>,
    loaded: FxHashMap<TextureKey, Result<wgpu::TextureView, TextureError>>,
    samplers: FxHashMap<[Wrap; 2], wgpu::Sampler>,
    white: wgpu::TextureView,
    flat: wgpu::TextureView,
}

impl Textures {
    pub(super) fn new(gpu: &Gpu, resolver: Arc<Resolver>) -> Self {
        let [white, flat] = [[1.0; 4], [0.5, 0.5, 1.0, 1.0]].map(|color| gpu.texture(&Texels::constant(color)));
        Self { gpu: gpu.clone(), resolver, loaded: FxHashMap::default(), samplers: FxHashMap::default(), white, flat }
    }

    /// Decodes, in parallel, those of `wanted` that are not yet on the GPU, and lets go of all others.
    pub(super) fn keep_only(&mut self, wanted: FxHashSet<TextureKey>) {
        self.loaded.retain(|key, texture| texture.is_ok() && wanted.contains(key));
        let missing: Vec<TextureKey> = wanted.into_iter().filter(|key| !self.loaded.contains_key(key)).collect();
        let limit = self.gpu.most_pixels_a_side();
        // A few at a time, so that a large scene never has all its textures decoded at once.
        for keys in missing.chunks(4 * rayon::current_num_threads()) {
            let decoded: Vec<_> =
                keys.par_iter().map(|(source, space)| load_texture(&self.resolver, source, *space, limit)).collect();
            for (key, texels) in keys.iter().zip(decoded) {
                let path = paths(&key.0).first().copied().unwrap_or("".as_ref()).to_owned();
                let upload = |texels| {
                    self.gpu
                        .guarded(|| self.gpu.texture(&texels))
                        .map_err(|error| TextureError { path, reason: error.to_string() })
                };
                self.loaded.insert(key.clone(), texels.and_then(upload));
            }
            self.gpu.queue.submit([]);
        }
    }

    pub(super) fn forget(&mut self, path: &Path) {
        self.loaded.retain(|(source, _), _| !paths(source).contains(&path));
    }

    pub(super) fn count(&self) -> usize {
        self.loaded.values().flatten().count()
    }

    /// A texture that [`Self::keep_only`] was asked for, or the stand-in for an unset one.
    pub(super) fn view(&self, texture: Option<&Texture>, kind: TextureKind) -> Result<wgpu::TextureView, TextureError> {
        let stand_in = if kind == TextureKind::Normal { &self.flat } else { &self.white };
        texture
            .and_then(|texture| self.loaded.get(&texture_key(texture, kind)))
            .cloned()
            .unwrap_or(Ok(stand_in.clone()))
    }

    pub(super) fn sampler(&mut self, wrap: [Wrap; 2]) -> wgpu::Sampler {
        self.samplers.entry(wrap).or_insert_with(|| trilinear_sampler(&self.gpu, wrap)).clone()
    }
}

pub(super) fn trilinear_sampler(gpu: &Gpu, wrap: [Wrap; 2]) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    })
}
