//! The targets that a frame is drawn into, and the pass that turns them into the final picture.

use bytemuck::{Pod, Zeroable, bytes_of};
use glam::Vec3;
use rustc_hash::FxHashMap;
use wgpu::BindingResource::TextureView;
use wgpu::TextureUsages;

use usdlook_shader::Stage;

use super::gpu::{self, Gpu};
use super::lighting::Lighting;
use super::pipelines::{self, COLOR_FORMAT, DEPTH_FORMAT};
use super::{Background, Frame, ToneMap};
use crate::LookError;

/// What shows behind a scene that has lights but no dome.
const VOID: Vec3 = Vec3::splat(0.02);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    background: Vec3,
    background_alpha: f32,
    backdrop_tint: Vec3,
    exposure: f32,
    tone_map: u32,
    encode_srgb: u32,
    straight_alpha: u32,
    is_reduced: u32,
}

#[derive(Clone)]
pub(super) struct Targets {
    pub size: [u32; 2],
    pub color: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    /// `None` where the colour has one sample already.
    pub resolved: Option<wgpu::TextureView>,
    backdrop: wgpu::TextureView,
    group: wgpu::BindGroup,
}

pub(super) struct Presenter {
    gpu: Gpu,
    module: wgpu::ShaderModule,
    group_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    settings: wgpu::Buffer,
    pipelines: FxHashMap<wgpu::TextureFormat, wgpu::RenderPipeline>,
    targets: Option<Targets>,
    pub groups_created: usize,
}

impl Presenter {
    pub(super) fn new(gpu: &Gpu, view_layout: &wgpu::BindGroupLayout) -> Result<Self, LookError> {
        let shader = pipelines::internal_shader("present.wesl", include_str!("../../shaders/present.wesl"));
        let group_layout =
            gpu.layout(&[(0, gpu::uniform(false)), (1, gpu::TEXTURE), (2, gpu::TEXTURE)].map(gpu::entry));
        Ok(Self {
            gpu: gpu.clone(),
            module: pipelines::shader_module(gpu, &Stage::fragment(&shader)?),
            layout: pipelines::pipeline_layout(gpu, &[Some(view_layout), Some(&group_layout)]),
            group_layout,
            settings: gpu.buffer(wgpu::BufferUsages::UNIFORM, size_of::<Settings>() as u64),
            pipelines: FxHashMap::default(),
            targets: None,
            groups_created: 0,
        })
    }

    pub(super) fn targets(&mut self, size: [u32; 2], samples: u32, backdrop: &wgpu::TextureView) -> Targets {
        let [width, height] = size;
        if let Some(targets) = &self.targets
            && (targets.size, targets.color.texture().sample_count(), &targets.backdrop) == (size, samples, backdrop)
        {
            return targets.clone();
        }
        let target = |format, sample_count, usage| {
            let descriptor =
                gpu::texture_descriptor([width, height, 1], format, TextureUsages::RENDER_ATTACHMENT | usage);
            self.gpu
                .device
                .create_texture(&wgpu::TextureDescriptor { sample_count, ..descriptor })
                .create_view(&Default::default())
        };
        let resolved = target(COLOR_FORMAT, 1, TextureUsages::TEXTURE_BINDING);
        let resources = [self.settings.as_entire_binding(), TextureView(&resolved), TextureView(backdrop)];
        let group = self.gpu.bind_group(&self.group_layout, (0..).zip(resources));
        let depth = target(DEPTH_FORMAT, samples, TextureUsages::empty());
        let (color, resolved) = match samples {
            1 => (resolved, None),
            _ => (target(COLOR_FORMAT, samples, TextureUsages::empty()), Some(resolved)),
        };
        self.groups_created += 1;
        self.targets.insert(Targets { size, color, depth, resolved, backdrop: backdrop.clone(), group }).clone()
    }

    /// Lets go of targets that may have failed to allocate.
    pub(super) fn forget_targets(&mut self) {
        self.targets = None;
    }

    pub(super) fn pipeline_count(&self) -> usize {
        self.pipelines.len()
    }

    /// Float targets get premultiplied linear light; the others get sRGB with straight alpha.
    pub(super) fn present(
        &mut self,
        pass: &mut wgpu::RenderPass,
        target: &wgpu::Texture,
        frame: &Frame,
        lighting: &Lighting,
    ) {
        use wgpu::TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        let format = target.format();
        let is_reduced = self.targets.as_ref().is_some_and(|drawn| drawn.size[0] != target.width());
        let is_float = matches!(format, Rgba16Float | Rgba32Float | Rg11b10Ufloat);
        let (background, backdrop_tint) = match (frame.background, &lighting.environment) {
            (Background::Environment, Some(environment)) => (Vec3::ZERO, environment.color),
            (Background::Environment, None) => (VOID, Vec3::ZERO),
            (Background::Color(color), _) => (color.into(), Vec3::ZERO),
            (Background::Transparent, _) => (Vec3::ZERO, Vec3::ZERO),
        };
        let settings = Settings {
            background,
            background_alpha: f32::from(frame.background != Background::Transparent),
            backdrop_tint,
            exposure: frame.exposure.exp2(),
            tone_map: u32::from(frame.tone_map == ToneMap::Neutral),
            encode_srgb: u32::from(!is_float && !format.is_srgb()),
            straight_alpha: u32::from(!is_float),
            is_reduced: u32::from(is_reduced),
        };
        self.gpu.queue.write_buffer(&self.settings, 0, bytes_of(&settings));
        let pipeline = self.pipelines.entry(format).or_insert_with(|| {
            let (module, entry_point) = (&self.module, None);
            self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: Some(&self.layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point,
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point,
                    compilation_options: Default::default(),
                    targets: &[Some(format.into())],
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, self.targets.as_ref().map(|targets| &targets.group), &[]);
        pass.draw(0..3, 0..1);
    }
}
