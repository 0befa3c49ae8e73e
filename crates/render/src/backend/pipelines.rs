//! Compiled shaders, shared by all the looks that differ only in values and textures.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use naga::ScalarKind;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use usdlook_shader::{
    BUILTIN_PREFIX, Interface, LAYERS_WGSL, LOOP_REPORT_ENTRY, Look, LoopGuard, MESH_LOCATIONS, Program, Resource,
    Shader, ShaderLibrary, Stage, Varying, default_vertex_shader, per_prim_vertex_shader,
};

use super::conditions::Conditions;
use super::gpu::{self, Gpu};
use super::layers::PEEL_FORMAT;
use super::loop_report::{LoopReport, shader_id};
use crate::{LookError, RenderError, Vertex};

pub(super) const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
pub(super) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// The members of a [`Vertex`].
pub(super) const MESH_ATTRIBUTES: [wgpu::VertexAttribute; MESH_LOCATIONS as usize] = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x2, 4 => Float32x4, 5 => Float32x4];

/// One of the renderer's own shaders.
pub(super) fn internal_shader(name: &str, text: &str) -> Arc<Shader> {
    static LIBRARY: LazyLock<ShaderLibrary> = LazyLock::new(ShaderLibrary::default);
    LIBRARY.load_text(format!("{BUILTIN_PREFIX}render/{name}"), text)
}

pub(super) fn shader_module(gpu: &Gpu, stage: &Stage) -> wgpu::ShaderModule {
    upload(gpu, stage.program.module.clone())
}

pub(super) fn upload(gpu: &Gpu, module: naga::Module) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
    gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
}

/// A stage's code, held to the limit on loop iterations if it has loops of its own.
pub(super) fn bounded_module(program: &Program, shader: &Shader, guard: LoopGuard) -> Result<naga::Module, LookError> {
    if !program.has_own_loops {
        return Ok(program.module.clone());
    }
    program.with_loop_limit(guard, shader_id(shader)).ok_or_else(|| LookError::Unsupported {
        shader: shader.name(),
        reason: "its loops cannot be counted; names that start with `usdlook_` are the renderer's".into(),
    })
}

pub(super) fn pipeline_layout(gpu: &Gpu, groups: &[Option<&wgpu::BindGroupLayout>]) -> wgpu::PipelineLayout {
    let descriptor = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: groups, immediate_size: 0 };
    gpu.device.create_pipeline_layout(&descriptor)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Pass {
    Color {
        double_sided: bool,
        mirrored: bool,
    },
    /// Finds the depth of the next translucent layer.
    Peel {
        double_sided: bool,
        mirrored: bool,
    },
    Shadow,
    /// Draws each vertex whose loops do not end as a point, which reports it.
    LoopProbe,
}

impl Pass {
    pub(super) fn color(interface: &Interface, double_sided: bool, mirrored: bool) -> Self {
        Self::Color { double_sided: double_sided || interface.keeps_back_faces, mirrored }
    }

    /// The pass that finds the layers of what a colour pass draws.
    pub(super) fn peeling(self) -> Self {
        match self {
            Self::Color { double_sided, mirrored } => Self::Peel { double_sided, mirrored },
            other => other,
        }
    }
}

/// The shaders of a look on the GPU.
pub(super) struct Effect {
    pub interface: Interface,
    pub layout: wgpu::BindGroupLayout,
    fragment: naga::Module,
    fragment_entry: String,
    /// Whether its vertex stage hands on `sun_dir` and `display_color`, so that they need no block for each value.
    pub has_per_prim_inputs: bool,
    /// Whether it is translucent, and drawn a layer at a time.
    pub is_layered: bool,
    vertex: Option<naga::Module>,
    /// For a vertex stage that has loops of its own.
    loop_probe: Option<naga::Module>,
    pipelines: Mutex<FxHashMap<(Pass, Conditions), wgpu::RenderPipeline>>,
}

pub(super) struct Pipelines {
    gpu: Gpu,
    /// Of the view and of the instances.
    shared_layouts: [wgpu::BindGroupLayout; 2],
    default_vertex: (Stage, wgpu::ShaderModule),
    /// The pipelines that run no shader of a look.
    plain: Mutex<FxHashMap<(Pass, Conditions), wgpu::RenderPipeline>>,
    /// What the pipelines of the current scene are made for.
    pub conditions: Conditions,
    effects: FxHashMap<(u64, Option<u64>), Arc<Effect>>,
    /// Nothing is evicted while there are fewer effects than this.
    pub kept_effects: usize,
    /// Held while an effect has loops of its own.
    loop_report: Option<LoopReport>,
    pub created: AtomicUsize,
}

fn vertex_stage(gpu: &Gpu, shader: &Arc<Shader>) -> Result<(Stage, wgpu::ShaderModule), LookError> {
    let stage = Stage::vertex(shader)?;
    let module = shader_module(gpu, &stage);
    Ok((stage, module))
}

pub(super) fn unsupported(shader: &Shader, error: RenderError) -> LookError {
    let reason = if let RenderError::Refused(reason) = error { reason } else { error.to_string() };
    LookError::Unsupported { shader: shader.name(), reason }
}

impl Pipelines {
    pub(super) fn new(gpu: &Gpu, shared_layouts: [wgpu::BindGroupLayout; 2]) -> Result<Self, LookError> {
        let default_vertex = vertex_stage(gpu, default_vertex_shader())?;
        let effects = FxHashMap::default();
        Ok(Self {
            gpu: gpu.clone(),
            shared_layouts,
            default_vertex,
            plain: Mutex::default(),
            conditions: Conditions::default(),
            effects,
            kept_effects: 0,
            loop_report: None,
            created: AtomicUsize::new(0),
        })
    }

    pub(super) fn effect(&mut self, look: &Look) -> Result<Arc<Effect>, LookError> {
        let key = (look.shader.fingerprint, look.vertex.as_ref().map(|vertex| vertex.fingerprint));
        if let Some(effect) = self.effects.get(&key).filter(|_| look.shaders().all(|shader| shader.program.is_some())) {
            return Ok(effect.clone());
        }
        let interface = Interface::of(look)?;
        let entries = interface.resources.iter().map(|(&binding, resource)| {
            let ty = match resource {
                Resource::Block => gpu::uniform(true),
                Resource::Texture { .. } => gpu::TEXTURE,
                Resource::Sampler { .. } => gpu::SAMPLER,
            };
            gpu::entry((binding, ty))
        });
        let entries: Vec<_> = entries.collect();
        let drawn = interface.for_drawing();
        let fragment = bounded_module(&drawn.program, &look.shader, LoopGuard::Fragment)?;
        let (mut vertex, mut loop_probe) = (None, None);
        if let Some(stage) = &interface.vertex {
            vertex = Some(bounded_module(&stage.program, &stage.shader, LoopGuard::Vertex)?);
            if stage.program.has_own_loops {
                loop_probe = Some(bounded_module(&stage.program, &stage.shader, LoopGuard::VertexProbe)?);
            }
        }
        if interface.has_own_loops() && self.loop_report.is_none() {
            let report = self.gpu.guarded(|| LoopReport::new(&self.gpu));
            self.loop_report = Some(report.map_err(|error| unsupported(&look.shader, error))?);
        }
        let effect = self.gpu.guarded(|| Effect {
            layout: self.gpu.layout(&entries),
            fragment,
            fragment_entry: drawn.entry,
            has_per_prim_inputs: drawn.has_per_prim_inputs,
            is_layered: drawn.is_layered,
            vertex,
            loop_probe,
            pipelines: Mutex::default(),
            interface,
        });
        let effect = Arc::new(effect.map_err(|error| unsupported(&look.shader, error))?);
        self.effects.insert(key, effect.clone());
        Ok(effect)
    }

    pub(super) fn pipeline(&self, effect: &Effect, pass: Pass) -> Result<wgpu::RenderPipeline, LookError> {
        let is_plain = match pass {
            Pass::Shadow => !effect.interface.shapes_its_shadow(),
            Pass::Peel { .. } => effect.interface.vertex.is_none(),
            Pass::Color { .. } | Pass::LoopProbe => false,
        };
        let mut made = if is_plain { self.plain.lock() } else { effect.pipelines.lock() };
        let key = (pass, if is_plain { Conditions::default() } else { self.conditions });
        if let Some(pipeline) = made.get(&key) {
            return Ok(pipeline.clone());
        }
        let created = self.gpu.guarded(|| self.create((!is_plain).then_some(effect), pass));
        let pipeline = created
            .and_then(|created| created)
            .map_err(|error| unsupported(&effect.interface.fragment.shader, error))?;
        self.created.fetch_add(1, Ordering::Relaxed);
        Ok(made.entry(key).or_insert(pipeline).clone())
    }

    /// `None` unless the effect's vertex stage has loops of its own.
    pub(super) fn loop_probe(&self, effect: &Effect) -> Result<Option<wgpu::RenderPipeline>, LookError> {
        if effect.loop_probe.is_none() {
            return Ok(None);
        }
        self.pipeline(effect, Pass::LoopProbe).map(Some)
    }

    /// `None` unless a shader of the scene has loops of its own.
    pub(super) fn loop_report(&self) -> Option<&LoopReport> {
        self.loop_report.as_ref()
    }

    /// Compiles on all threads. What fails is reported when it is asked for again.
    pub(super) fn prepare(&self, mut wanted: Vec<(Arc<Effect>, Pass)>) {
        // OpenGL has one context, and wgpu takes a long wait for it to be a deadlock.
        if self.gpu.device.adapter_info().backend == wgpu::Backend::Gl {
            return;
        }
        wanted.sort_by_key(|(effect, pass)| (Arc::as_ptr(effect), *pass));
        wanted.dedup_by_key(|(effect, pass)| (Arc::as_ptr(effect), *pass));
        wanted.par_iter().for_each(|(effect, pass)| drop(self.pipeline(effect, *pass)));
    }

    pub(super) fn evict_unused(&mut self) {
        if self.effects.len() < self.kept_effects {
            return;
        }
        self.effects
            .values()
            .for_each(|effect| effect.pipelines.lock().retain(|(_, conditions), _| *conditions == self.conditions));
        self.effects.retain(|_, effect| Arc::strong_count(effect) > 1);
        if !self.effects.values().any(|effect| effect.interface.has_own_loops()) {
            self.loop_report = None;
        }
    }

    pub(super) fn count(&self) -> usize {
        self.effects.values().map(|effect| effect.pipelines.lock().len()).sum::<usize>() + self.plain.lock().len()
    }

    pub(super) fn layout(&self, effect: Option<&Effect>) -> wgpu::PipelineLayout {
        let [view, instances] = self.shared_layouts.each_ref().map(Some);
        let mut groups = vec![view, instances, effect.map(|effect| &effect.layout)];
        if effect.is_some_and(|effect| effect.interface.has_own_loops()) {
            groups.push(self.loop_report.as_ref().map(|report| &report.layout));
        }
        pipeline_layout(&self.gpu, &groups)
    }

    fn vertex_for(&self, effect: Option<&Effect>, pass: Pass) -> Result<(Stage, wgpu::ShaderModule), LookError> {
        let Some(effect) = effect else {
            return vertex_stage(&self.gpu, &internal_shader("depth.wesl", include_str!("../../shaders/depth.wesl")));
        };
        let own = if pass == Pass::LoopProbe { &effect.loop_probe } else { &effect.vertex };
        if let (Some(stage), Some(module)) = (&effect.interface.vertex, own) {
            return Ok((stage.clone(), upload(&self.gpu, self.conditions.baked_into(module))));
        }
        if effect.has_per_prim_inputs {
            return vertex_stage(&self.gpu, per_prim_vertex_shader());
        }
        Ok(self.default_vertex.clone())
    }

    /// With the name of its entry point; `None` where the pass writes only depth.
    fn fragment_for<'e>(
        &self,
        effect: Option<&'e Effect>,
        pass: Pass,
        vertex: &wgpu::ShaderModule,
    ) -> Option<(wgpu::ShaderModule, &'e str)> {
        match pass {
            Pass::LoopProbe => Some((vertex.clone(), LOOP_REPORT_ENTRY)),
            Pass::Peel { .. } => {
                let source =
                    wgpu::ShaderSource::Wgsl([LAYERS_WGSL, include_str!("../../shaders/peel.wgsl")].concat().into());
                Some((
                    self.gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                    "fragment",
                ))
            }
            Pass::Shadow if !effect?.interface.discards => None,
            Pass::Shadow | Pass::Color { .. } => {
                let effect = effect?;
                Some((upload(&self.gpu, self.conditions.baked_into(&effect.fragment)), &effect.fragment_entry))
            }
        }
    }

    fn create(&self, effect: Option<&Effect>, pass: Pass) -> Result<wgpu::RenderPipeline, RenderError> {
        let (stage, module) =
            &self.vertex_for(effect, pass).map_err(|error| RenderError::Refused(error.to_string()))?;
        let zeroed = zeroed_attributes(stage);
        let buffers =
            [(size_of::<Vertex>() as u64, &MESH_ATTRIBUTES[..]), (0, &zeroed)].map(|(array_stride, attributes)| {
                let layout =
                    wgpu::VertexBufferLayout { array_stride, step_mode: wgpu::VertexStepMode::Vertex, attributes };
                (!attributes.is_empty()).then_some(layout)
            });

        let blends = matches!(pass, Pass::Color { .. }) && effect.is_some_and(|effect| effect.interface.blends);
        let (targets, samples) = match pass {
            Pass::Color { .. } => {
                let color = wgpu::ColorTargetState { blend: Some(blend(blends)), ..COLOR_FORMAT.into() };
                (vec![Some(color)], self.conditions.samples())
            }
            Pass::Peel { .. } => (vec![Some(PEEL_FORMAT.into())], 1),
            Pass::Shadow | Pass::LoopProbe => (Vec::new(), 1),
        };
        let primitive = match pass {
            Pass::Color { double_sided, mirrored } | Pass::Peel { double_sided, mirrored } => wgpu::PrimitiveState {
                cull_mode: if double_sided { None } else { Some(wgpu::Face::Back) },
                front_face: if mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                ..Default::default()
            },
            Pass::Shadow => Default::default(),
            Pass::LoopProbe => {
                wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::PointList, ..Default::default() }
            }
        };
        let fragment = self.fragment_for(effect, pass, module);
        let fragment = fragment.as_ref().map(|(module, entry)| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets: &targets,
        });

        Ok(self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.layout(effect)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(&stage.entry.name),
                compilation_options: Default::default(),
                buffers: &buffers[..1 + usize::from(!zeroed.is_empty())],
            },
            fragment,
            primitive,
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(!blends),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        }))
    }
}

pub(super) fn zeroed_attributes(stage: &Stage) -> Vec<wgpu::VertexAttribute> {
    let beyond_mesh = stage.entry.inputs.iter().filter(|input| input.location >= MESH_LOCATIONS);
    let attribute = |&Varying { location: shader_location, kind, .. }: &Varying| {
        let format = match kind {
            ScalarKind::Sint => wgpu::VertexFormat::Sint32x4,
            ScalarKind::Uint => wgpu::VertexFormat::Uint32x4,
            _ => wgpu::VertexFormat::Float32x4,
        };
        wgpu::VertexAttribute { format, offset: 0, shader_location }
    };
    beyond_mesh.map(attribute).collect()
}

/// Alpha holds how much of the background shows, so an opaque look can set it to 0 whatever its shader returns.
fn blend(blends: bool) -> wgpu::BlendState {
    use wgpu::BlendFactor::{One, OneMinusSrcAlpha, Zero};
    let dst_factor = if blends { OneMinusSrcAlpha } else { Zero };
    let component = |src_factor| wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
    wgpu::BlendState { color: component(One), alpha: component(Zero) }
}
