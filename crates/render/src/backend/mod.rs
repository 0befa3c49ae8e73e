//! Everything that touches wgpu.

mod batches;
mod conditions;
mod draw;
mod gpu;
mod layers;
mod lighting;
mod local_shadows;
mod loop_report;
mod material;
mod meshes;
mod painting;
mod passes;
mod pipelines;
mod present;
mod primvars;
mod readback;
mod shadows;
mod sight;
mod textures;
mod uniforms;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use batches::Batches;
pub use gpu::Gpu;
use lighting::Lighting;
use material::EngineState;
pub(crate) use painting::Overlap;
use passes::{Effort, ShadowState};
use present::Presenter;
use textures::Textures;
use usdlook_shader::ParamValue;
use usdlook_stage::Resolver;

use crate::{Camera, LookError, RenderError, Scene, TextureError};

/// How to show the scene in one picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub camera: Camera,
    pub tone_map: ToneMap,
    pub background: Background,
    /// In stops.
    pub exposure: f32,
    /// The `time` engine field.
    pub seconds: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMap {
    /// Khronos PBR Neutral.
    #[default]
    Neutral,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Background {
    /// The dome light, or dark grey without one.
    #[default]
    Environment,
    Transparent,
    /// Linear RGB.
    Color([f32; 3]),
}

/// A part of a scene that cannot be drawn as it should. The rest is drawn all the same.
#[derive(Clone, Debug)]
pub enum SceneFault {
    Look {
        look: usize,
        error: LookError,
    },
    MeshTooLarge {
        object: usize,
        limit: u64,
    },
    Environment(TextureError),
    /// More lights than are drawn.
    TooManyLights {
        limit: usize,
    },
    /// So many of the lights that should cast shadows do not.
    MissingShadows {
        count: usize,
    },
    /// More translucent triangles than are put in order in full.
    TooManyTranslucent {
        limit: usize,
    },
}

/// What the renderer holds, what the last frame took, and what has been created since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    pub materials: usize,
    pub textures: usize,
    pub pipelines: usize,
    pub instances: usize,
    pub triangles: usize,
    /// In the last frame, which left out what was not in view and coarsened what was far.
    pub triangles_drawn: usize,
    /// In the colour pass, if all is in view.
    pub draws: usize,
    /// The shadow maps that the last frame drew. It kept those that were still right.
    pub shadow_passes: usize,
    /// Over all shadow passes.
    pub shadow_draws: usize,
    pub materials_created: usize,
    pub bind_groups_created: usize,
    pub pipelines_created: usize,
}

/// Holds one scene on the GPU at a time. Materials, textures, meshes and pipelines carry over to the next scene if it
/// uses them, and are evicted if it does not.
pub struct Renderer {
    gpu: Gpu,
    lighting: Lighting,
    batches: Batches,
    presenter: Presenter,
    /// Feeds the vertex locations that no mesh has.
    zeros: wgpu::Buffer,
    engine: EngineState,
    /// `None` while the shadow maps are out of date.
    shadows_drawn: Option<ShadowState>,
    effort: Effort,
    paint_pipelines: painting::PaintPipelines,
}

impl Frame {
    pub fn new(camera: Camera) -> Self {
        Self { camera, tone_map: ToneMap::default(), background: Background::default(), exposure: 0.0, seconds: 0.0 }
    }
}

impl Renderer {
    /// Textures are read through `resolver`.
    pub fn new(gpu: Gpu, resolver: Arc<Resolver>) -> Result<Self, RenderError> {
        let made = gpu.guarded(|| {
            let lighting = Lighting::new(&gpu);
            Ok::<_, LookError>(Self {
                batches: Batches::new(&gpu, &lighting.layout, Textures::new(&gpu, resolver))?,
                presenter: Presenter::new(&gpu, &lighting.layout)?,
                zeros: gpu.buffer(wgpu::BufferUsages::VERTEX, 16),
                engine: EngineState::default(),
                shadows_drawn: None,
                effort: Effort::default(),
                paint_pipelines: Default::default(),
                gpu: gpu.clone(),
                lighting,
            })
        });
        made?.map_err(|error| RenderError::Refused(error.to_string()))
    }

    /// Reads textures through another resolver from now on. Those that are loaded stay until they are forgotten.
    pub fn set_resolver(&mut self, resolver: Arc<Resolver>) {
        self.batches.textures.resolver = resolver;
    }

    /// Prepares for small pictures of many scenes, none longer than `side`. Textures are scaled down to what such a
    /// picture can show, and some that a scene does not use are kept for a later one, as pipelines are.
    pub fn expect_thumbnails(&mut self, side: u32) {
        self.batches.textures.thumbnail_side = Some(side);
        self.batches.pipelines.kept_effects = 128;
    }

    /// Lets the textures of the next scenes be no larger than pictures with this longer side need. With `None` they
    /// keep their size.
    pub fn expect_pictures(&mut self, side: Option<u32>) {
        let kept_side = side.map_or(u32::MAX, textures::side_for_picture);
        if kept_side > self.batches.textures.kept_side {
            self.batches.textures.forget_all();
            self.batches.outdated.extend(self.batches.materials.iter().map(|material| material.look.key()));
        }
        self.batches.textures.kept_side = kept_side;
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn set_scene(&mut self, scene: &Scene) -> Result<Vec<SceneFault>, RenderError> {
        self.gpu.clone().guarded(|| {
            let unlit = self.lighting.set_scene(scene, &self.batches.textures.resolver).err();
            (self.engine.sun_direction, self.engine.sun_tan_radius) = self.lighting.sun().unwrap_or_default();
            (self.engine.up, self.shadows_drawn) = (scene.up, None);
            let conditions = self.lighting.conditions(self.batches.textures.thumbnail_side.is_some());
            let mut faults = self.batches.set_scene(scene, &self.engine, conditions)?;
            faults.extend(unlit.map(SceneFault::Environment));
            faults.extend(self.lighting.shortfalls(scene));
            Ok(faults)
        })?
    }

    /// Writes a parameter in place, for all who share the look. Returns false unless the look lists it as live.
    pub fn set_live(&mut self, look: usize, name: &str, value: ParamValue) -> bool {
        let material = self
            .batches
            .material_of
            .get(look)
            .copied()
            .flatten()
            .and_then(|index| self.batches.materials.get_mut(index));
        let Some(material) = material.filter(|material| material.look.live.contains(name)) else { return false };
        material.look.values.insert(name.into(), value);
        material.stale = true;
        true
    }

    /// Supplies an `//!@engine` field, in every shader that declares it with that many components.
    pub fn set_engine_value(&mut self, name: &str, numbers: &[f64]) {
        self.engine.supplied.insert(name.into(), numbers.into());
        self.engine_changed();
    }

    /// Takes back all that [`Self::set_engine_value`] has supplied.
    pub fn clear_engine_values(&mut self) {
        self.engine.supplied.clear();
        self.engine_changed();
    }

    /// Has the next scene read this texture file again.
    pub fn forget_texture(&mut self, path: &Path) {
        self.batches.textures.forget(path);
        self.lighting.forget(path);
        let looks = self.batches.materials.iter().map(|material| &material.look);
        let affected =
            looks.filter(|look| look.textures.values().any(|texture| texture.source.paths().contains(&path)));
        self.batches.outdated.extend(affected.map(|look| look.key()));
    }

    /// Submits one frame into a texture that has `RENDER_ATTACHMENT` usage and one sample, without waiting for it.
    /// [`Self::check_loops`] then tells whether a shader was cut short.
    pub fn draw(&mut self, frame: &Frame, target: &wgpu::Texture) -> Result<(), RenderError> {
        self.gpu.clone().guarded(|| self.submit(frame, target)).inspect_err(|_| {
            self.presenter.forget_targets();
            self.lighting.forget_targets();
            self.shadows_drawn = None;
        })
    }

    pub fn stats(&self) -> Stats {
        let Batches { draws, materials, textures, pipelines, materials_created, groups_created, .. } = &self.batches;
        Stats {
            materials: materials.len(),
            textures: textures.count(),
            pipelines: pipelines.count() + self.presenter.pipeline_count(),
            instances: draws.iter().map(|draw| draw.instances.len()).sum(),
            triangles: draws.iter().map(|draw| draw.in_full().triangles()).sum(),
            triangles_drawn: self.effort.triangles,
            draws: draws.len(),
            shadow_passes: self.effort.shadow_passes,
            shadow_draws: self.effort.shadow_draws,
            materials_created: *materials_created,
            bind_groups_created: groups_created + self.lighting.groups_created + self.presenter.groups_created,
            pipelines_created: pipelines.created.load(Ordering::Relaxed) + self.presenter.pipeline_count(),
        }
    }

    fn engine_changed(&mut self) {
        self.batches.materials.iter_mut().filter(|material| material.has_engine_fields()).for_each(|m| m.stale = true);
    }
}
