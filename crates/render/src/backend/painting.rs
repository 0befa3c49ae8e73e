//! Draws the inputs of materials at the places on a canvas where a bake has laid their triangles.

use std::sync::Arc;

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_shader::{BAKE_ENTRY, BakeStages, LoopGuard, Resource, Stage, default_vertex_shader};

use super::conditions::Conditions;
use super::gpu::{self, Gpu};
use super::material::Material;
use super::pipelines::{
    COLOR_FORMAT, DEPTH_FORMAT, Effect, MESH_ATTRIBUTES, bounded_module, unsupported, upload, zeroed_attributes,
};
use super::primvars::PrimvarTable;
use super::textures::texture_key;
use super::uniforms::InstanceRecord;
use super::{Frame, Renderer};
use crate::bake::canvas::{Canvas, Texel};
use crate::bake::layout::Placed;
use crate::bake::unwrapped::{Corner, Run, Unwrapped};
use crate::{BakeCause, BakeError, Camera, LookError, Object, Patch, PictureFormat, RenderError, Scene, Vertex};

const TARGETS: usize = 4;
/// The largest half float.
const EXTREME: f64 = 65504.0;

/// What a texel gets where several triangles cover it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Overlap {
    First,
    /// The greatest of each input, and the count of the triangles.
    Greatest,
    Least,
}

/// The pipelines of all that has been baked, by the fingerprints of their shaders.
pub(super) type PaintPipelines = FxHashMap<((u64, Option<u64>), Overlap), wgpu::RenderPipeline>;

/// All that draws one patch.
struct Stroke {
    pipeline: wgpu::RenderPipeline,
    instance: wgpu::BindGroup,
    material: (wgpu::BindGroup, Option<u32>),
    vertices: wgpu::Buffer,
    /// The corners and the indices of each run of triangles, with the count of the indices.
    runs: Vec<(wgpu::Buffer, wgpu::Buffer, u32)>,
}

impl Renderer {
    /// Loads the textures of the patches, in the place of all others.
    pub(crate) fn start_painting(&mut self, patches: &[Patch]) -> Result<(), BakeError> {
        let (mut wanted, mut tried) = (FxHashSet::default(), FxHashSet::default());
        for (index, patch) in patches.iter().enumerate() {
            let failed = |cause| BakeError { patch: index, cause };
            let effect = self.batches.pipelines.effect(&patch.look).map_err(|error| failed(error.into()))?;
            for resource in effect.interface.resources.values() {
                if let Resource::Texture { name, kind } = resource {
                    wanted.extend(patch.look.textures.get(name).map(|texture| texture_key(texture, *kind)));
                }
            }
            if effect.interface.has_own_loops() && !patch.is_generated && tried.insert(patch.look.shader.id) {
                self.try_loops(patch).map_err(|error| failed(error.into()))?;
            }
        }
        self.batches.textures.keep_only(wanted);
        Ok(())
    }

    /// A small picture finds a loop that never ends, in either stage, sooner than a canvas would.
    fn try_loops(&mut self, patch: &Patch) -> Result<(), RenderError> {
        let object = Object { double_sided: true, ..Object::new(patch.mesh.clone(), Some(0), vec![patch.instance]) };
        let scene = Scene { looks: vec![(*patch.look).clone()], objects: vec![object], ..Scene::default() };
        self.set_scene(&scene)?;
        self.picture(&Frame::new(Camera::framing(scene.bounds(), scene.up, 1.0)), [16, 16], PictureFormat::Png)?;
        Ok(())
    }

    /// Draws patches that [`Self::start_painting`] was given onto one canvas.
    pub(crate) fn paint(
        &mut self,
        patches: &[(&Patch, &Placed)],
        side: u32,
        overlap: Overlap,
    ) -> Result<Canvas, BakeCause> {
        let gpu = self.gpu.clone();
        let targets: Vec<_> = (0..TARGETS).map(|_| gpu.target([side; 2], COLOR_FORMAT)).collect::<Result<_, _>>()?;
        gpu.guarded(|| self.submit_strokes(patches, &targets, overlap))??;
        self.check_loops_of(patches.iter().map(|(patch, _)| &*patch.look))?;
        let mut texels = vec![Texel::default(); (side * side) as usize];
        for (index, target) in targets.iter().enumerate() {
            let bytes = gpu.read_texture(target)?;
            let quarters: &mut [[[u8; 8]; TARGETS]] = bytemuck::cast_slice_mut(&mut texels);
            for (texel, quarter) in quarters.iter_mut().zip(bytes.as_chunks().0) {
                texel[index] = *quarter;
            }
        }
        Ok(Canvas { side: side as usize, texels })
    }

    fn submit_strokes(
        &mut self,
        patches: &[(&Patch, &Placed)],
        targets: &[wgpu::Texture],
        overlap: Overlap,
    ) -> Result<(), LookError> {
        let side = targets[0].width();
        self.engine.seconds = patches.first().map_or(0.0, |(patch, _)| patch.seconds);
        let mut strokes = Vec::new();
        for (patch, placed) in patches {
            strokes.push(self.stroke(patch, placed, side, overlap)?);
        }
        let camera = Camera::framing(Default::default(), Vec3::Y, 1.0);
        let view_group =
            self.lighting.prepare(&camera, [side; 2], &self.engine, self.engine.seconds, 1).layers.remove(0);
        let depth = gpu::texture_descriptor([side, side, 1], DEPTH_FORMAT, wgpu::TextureUsages::RENDER_ATTACHMENT);
        let depth = self.gpu.device.create_texture(&depth).create_view(&Default::default());
        let views: Vec<_> = targets.iter().map(|target| target.create_view(&Default::default())).collect();
        let blank = match overlap {
            Overlap::First => 0.0,
            Overlap::Greatest => -EXTREME,
            Overlap::Least => EXTREME,
        };
        let mut colors = Vec::new();
        for (index, view) in views.iter().enumerate() {
            // The last alpha is the count.
            let clear = wgpu::Color { r: blank, g: blank, b: blank, a: if index + 1 == TARGETS { 0.0 } else { blank } };
            let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(clear), store: wgpu::StoreOp::Store };
            colors.push(Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }));
        }

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.clear_loop_report(&mut encoder);
        let mut pass = self.begin(&mut encoder, &colors, Some((&depth, wgpu::StoreOp::Discard)), &view_group);
        for stroke in &strokes {
            pass.set_pipeline(&stroke.pipeline);
            pass.set_bind_group(1, &stroke.instance, &[]);
            pass.set_bind_group(2, &stroke.material.0, stroke.material.1.as_slice());
            pass.set_vertex_buffer(0, stroke.vertices.slice(..));
            for (corners, indices, count) in &stroke.runs {
                pass.set_vertex_buffer(2, corners.slice(..));
                pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..*count, 0, 0..1);
            }
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    fn stroke(&mut self, patch: &Patch, placed: &Placed, side: u32, overlap: Overlap) -> Result<Stroke, LookError> {
        let (gpu, look, mesh) = (self.gpu.clone(), &*patch.look, &*patch.mesh);
        let too_large = || unsupported(&look.shader, RenderError::OutOfMemory);
        let effect = self.batches.pipelines.effect(look)?;
        let pipeline = self.paint_pipeline(&effect, overlap)?;
        let mut material = Material::new(look, effect, &mut self.batches.textures)?;
        // A bake's vertex stage hands nothing on.
        material.has_per_prim_inputs = false;
        self.engine.up = patch.up;
        let block = material.block_for(&patch.instance, patch.extent, &self.engine);
        material.allocate(&gpu);
        material.refresh(&gpu, &self.engine);
        let material = material.binding(&gpu, block).ok_or_else(too_large)?;

        let mut primvars = PrimvarTable::new(&gpu, &patch.primvars);
        let corner_rows = primvars.add_mesh(0, mesh.corner_values()).ok_or_else(too_large)?;
        let record = InstanceRecord::new(&patch.instance, false, corner_rows);
        let record = gpu.buffer_with(wgpu::BufferUsages::STORAGE, bytemuck::bytes_of(&record));
        let instance = self.batches.instance_group(&record, &primvars.upload(&gpu));

        let Unwrapped { vertices, runs } = Unwrapped::new(patch, placed, side);
        let buffer = |usage, bytes: &[u8]| gpu.buffer_with(usage, bytes);
        let upload = |run: &Run| {
            let corners = buffer(wgpu::BufferUsages::VERTEX, bytemuck::cast_slice(&run.corners));
            (corners, buffer(wgpu::BufferUsages::INDEX, bytemuck::cast_slice(&run.indices)), run.indices.len() as u32)
        };
        let runs = runs.iter().map(upload).collect();
        let vertices = buffer(wgpu::BufferUsages::VERTEX, bytemuck::cast_slice(&vertices));
        Ok(Stroke { pipeline, instance, material, vertices, runs })
    }

    fn paint_pipeline(&mut self, effect: &Arc<Effect>, overlap: Overlap) -> Result<wgpu::RenderPipeline, LookError> {
        let interface = &effect.interface;
        let shader = &interface.fragment.shader;
        let key = ((shader.fingerprint, interface.vertex.as_ref().map(|stage| stage.shader.fingerprint)), overlap);
        if let Some(pipeline) = self.paint_pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let reason = "a bake needs three free vertex locations, and the names that start with `usdlook_`";
        let stages =
            interface.for_baking().ok_or(LookError::Unsupported { shader: shader.name(), reason: reason.into() })?;
        let vertex = interface.vertex.clone().map_or_else(|| Stage::vertex(default_vertex_shader()), Ok)?;
        let layout = self.batches.pipelines.layout(Some(effect));
        let pipeline = create_pipeline(&self.gpu, &layout, &stages, [&vertex, &interface.fragment], overlap)?;
        Ok(self.paint_pipelines.entry(key).or_insert(pipeline).clone())
    }
}

/// `stages` were made from `vertex` and `fragment`.
fn create_pipeline(
    gpu: &Gpu,
    layout: &wgpu::PipelineLayout,
    stages: &BakeStages,
    [vertex, fragment]: [&Stage; 2],
    overlap: Overlap,
) -> Result<wgpu::RenderPipeline, LookError> {
    let module = |program, original: &Stage, guard| -> Result<_, LookError> {
        Ok(upload(gpu, Conditions::default().baked_into(&bounded_module(program, &original.shader, guard)?)))
    };
    let vertex_module = module(&stages.vertex, vertex, LoopGuard::Vertex)?;
    let fragment_module = module(&stages.fragment, fragment, LoopGuard::Fragment)?;
    let [place, normal, tangent] = stages.locations;
    let own = wgpu::vertex_attr_array![place => Float32x2, normal => Float32x3, tangent => Float32x4];
    let zeroed = zeroed_attributes(vertex);
    let buffers = [(size_of::<Vertex>(), &MESH_ATTRIBUTES[..]), (0, &zeroed), (size_of::<Corner>(), &own)];
    let buffers = buffers.map(|(stride, attributes)| {
        Some(wgpu::VertexBufferLayout {
            array_stride: stride as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes,
        })
    });

    let combined = |operation| wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::One,
        dst_factor: wgpu::BlendFactor::One,
        operation,
    };
    let extreme = match overlap {
        Overlap::First => None,
        Overlap::Greatest => Some(combined(wgpu::BlendOperation::Max)),
        Overlap::Least => Some(combined(wgpu::BlendOperation::Min)),
    };
    let targets: [_; TARGETS] = std::array::from_fn(|index| {
        let alpha = |color| if index + 1 == TARGETS { combined(wgpu::BlendOperation::Add) } else { color };
        let blend = extreme.map(|color| wgpu::BlendState { color, alpha: alpha(color) });
        Some(wgpu::ColorTargetState { format: COLOR_FORMAT, blend, write_mask: wgpu::ColorWrites::ALL })
    });
    let depth_compare =
        if overlap == Overlap::First { wgpu::CompareFunction::Greater } else { wgpu::CompareFunction::Always };
    let descriptor = wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: &vertex_module,
            entry_point: Some(BAKE_ENTRY),
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module: &fragment_module,
            entry_point: Some(BAKE_ENTRY),
            compilation_options: Default::default(),
            targets: &targets,
        }),
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(depth_compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    };
    gpu.guarded(|| gpu.device.create_render_pipeline(&descriptor)).map_err(|error| unsupported(&fragment.shader, error))
}
