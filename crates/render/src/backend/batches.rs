//! Turns a scene into as few draws as it allows, on materials and meshes that outlive it.

use std::sync::Arc;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_shader::{Look, LookKey, Resource};

use super::SceneFault;
use super::conditions::Conditions;
use super::draw::{Draw, Reach, split_by_place};
use super::gpu::{self, Gpu};
use super::layers::{self, MAX_LAYERED_TRIANGLES};
use super::material::{EngineState, Material};
use super::meshes::GpuMesh;
use super::pipelines::{Pass, Pipelines, internal_shader};
use super::primvars::PrimvarTable;
use super::textures::{Textures, texture_key};
use super::uniforms::InstanceRecord;
use crate::{LookError, Mesh, RenderError, Scene};

/// Opaque copies of a mesh in exactly one place hide each other, and each can cost a whole screen and shadow map. A
/// scene whose prims have not been laid out has thousands.
const MAX_STACKED: usize = 16;

/// A batch is drawn coarser from afar only if it has so many instances and triangles. Fewer do not repay the work.
const MIN_COARSENED_INSTANCES: usize = 256;
const MIN_COARSENED_TRIANGLES: usize = 500_000;

/// Sorting and uploading more instances than this, whenever the view turns, costs more than it saves.
const MAX_SORTED_AGAIN: usize = 200_000;

/// What instances must share to be drawn together, ordered so that state changes seldom.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct BatchKey {
    material: usize,
    pass: Pass,
    block: u32,
    /// The first object that has this mesh.
    mesh: usize,
    /// Blended objects stay apart, to be sorted.
    blended: Option<usize>,
}

pub(super) struct Batches {
    gpu: Gpu,
    pub pipelines: Pipelines,
    pub textures: Textures,
    instance_layout: wgpu::BindGroupLayout,
    meshes: FxHashMap<usize, Arc<GpuMesh>>,
    pub materials: Vec<Material>,
    /// For each look of the scene; `None` if it is broken or unused.
    pub material_of: Vec<Option<usize>>,
    /// Keys of materials that must not be reused, as a file of theirs has changed.
    pub outdated: FxHashSet<LookKey>,
    pub draws: Vec<Draw>,
    records: Vec<InstanceRecord>,
    pages: Vec<wgpu::Buffer>,
    /// The direction of view that the instances are in order for; `None` until they are uploaded.
    sorted_for: Option<DVec3>,
    pub materials_created: usize,
    pub groups_created: usize,
}

/// The materials of one scene while they are gathered.
struct Gathering {
    earlier: FxHashMap<LookKey, Material>,
    by_key: FxHashMap<LookKey, usize>,
}

impl Batches {
    pub(super) fn new(gpu: &Gpu, view_layout: &wgpu::BindGroupLayout, textures: Textures) -> Result<Self, LookError> {
        let instance_layout = gpu.layout(&[gpu::entry((0, gpu::STORAGE)), gpu::entry((1, gpu::STORAGE))]);
        Ok(Self {
            gpu: gpu.clone(),
            pipelines: Pipelines::new(gpu, [view_layout.clone(), instance_layout.clone()])?,
            textures,
            instance_layout,
            meshes: FxHashMap::default(),
            materials: Vec::new(),
            material_of: Vec::new(),
            outdated: FxHashSet::default(),
            draws: Vec::new(),
            records: Vec::new(),
            pages: Vec::new(),
            sorted_for: None,
            materials_created: 0,
            groups_created: 0,
        })
    }

    pub(super) fn set_scene(
        &mut self,
        scene: &Scene,
        engine: &EngineState,
        conditions: Conditions,
    ) -> Result<Vec<SceneFault>, RenderError> {
        let internal = |error: LookError| RenderError::Refused(error.to_string());
        self.draws.clear();
        self.pipelines.conditions = conditions;
        let earlier = self.materials.drain(..).map(|material| (material.look.key(), material));
        let earlier = earlier.filter(|(key, _)| !self.outdated.contains(key)).collect();
        self.outdated.clear();
        let mut gathering = Gathering { earlier, by_key: FxHashMap::default() };
        let mut faults = self.gather_materials(scene, &mut gathering);

        let mut primvars = PrimvarTable::new(&self.gpu, &scene.instance_primvars);
        let mut first_with_mesh = FxHashMap::default();
        let mut stacked: FxHashMap<_, usize> = FxHashMap::default();
        let mut batches: FxHashMap<BatchKey, Vec<InstanceRecord>> = FxHashMap::default();
        for (index, object) in
            scene.objects.iter().enumerate().filter(|(_, object)| !object.mesh.triangles().is_empty())
        {
            let limit = self.gpu.device.limits().max_buffer_size;
            if size_of_val(object.mesh.vertices()).max(size_of_val(object.mesh.triangles())) as u64 > limit {
                faults.push(SceneFault::MeshTooLarge { object: index, limit });
                continue;
            }
            let mesh = *first_with_mesh.entry(Arc::as_ptr(&object.mesh)).or_insert(index);
            let Some(corner_rows) = primvars.add_mesh(mesh, object.mesh.corner_values()) else {
                faults.push(SceneFault::MeshTooLarge { object: index, limit: primvars.byte_limit });
                continue;
            };
            let material = match object.look.and_then(|look| *self.material_of.get(look)?) {
                Some(material) => material,
                None => {
                    let look = Look::new(internal_shader("error.wesl", include_str!("../../shaders/error.wesl")));
                    self.material(&look, object.double_sided, &mut gathering).map_err(internal)?
                }
            };
            let blended = self.materials[material].effect.interface.blends.then_some(index);
            if let [only] = &object.instances[..]
                && blended.is_none()
                && !self.materials[material].effect.interface.shapes_its_shadow()
            {
                let sides = Pass::color(&self.materials[material].effect.interface, object.double_sided, false);
                let count = stacked.entry((mesh, sides, only.transform.to_cols_array().map(f64::to_bits))).or_default();
                *count += 1;
                if *count > MAX_STACKED {
                    continue;
                }
            }
            for instance in &object.instances {
                let pass = Pass::color(
                    &self.materials[material].effect.interface,
                    object.double_sided,
                    instance.is_mirrored(),
                );
                let block = self.materials[material].block_for(instance, object.extent, engine);
                batches
                    .entry(BatchKey { material, pass, block, mesh, blended })
                    .or_default()
                    .push(InstanceRecord::new(instance, object.double_sided, corner_rows));
            }
        }
        for material in &mut self.materials {
            self.groups_created += usize::from(material.allocate(&self.gpu));
        }
        let mut batches: Vec<_> = batches.into_iter().collect();
        batches.sort_unstable_by_key(|(key, _)| *key);
        self.make_draws(scene, &batches, &primvars.upload(&self.gpu)).map_err(internal)?;
        if self.layered_triangles() > MAX_LAYERED_TRIANGLES {
            faults.push(SceneFault::TooManyTranslucent { limit: MAX_LAYERED_TRIANGLES });
        }
        drop(gathering);
        self.meshes.retain(|_, mesh| Arc::strong_count(mesh) > 1);
        self.pipelines.evict_unused();
        Ok(faults)
    }

    fn gather_materials(&mut self, scene: &Scene, gathering: &mut Gathering) -> Vec<SceneFault> {
        // For each look that is used, the sidedness of one of its objects.
        let mut used = vec![None; scene.looks.len()];
        for object in &scene.objects {
            if let Some(used) = object.look.and_then(|look| used.get_mut(look)) {
                *used = Some(object.double_sided);
            }
        }
        let mut wanted = FxHashSet::default();
        let mut passes = Vec::new();
        for (look, double_sided) in scene.looks.iter().zip(&used).filter_map(|(look, used)| Some((look, (*used)?))) {
            let Ok(effect) = self.pipelines.effect(look) else { continue };
            for resource in effect.interface.resources.values() {
                if let Resource::Texture { name, kind } = resource {
                    wanted.extend(look.textures.get(name).map(|texture| texture_key(texture, *kind)));
                }
            }
            let pass = Pass::color(&effect.interface, double_sided, false);
            passes.push((effect, pass));
        }
        rayon::join(|| self.textures.keep_only(wanted), || self.pipelines.prepare(passes));
        let mut faults = Vec::new();
        self.material_of.clear();
        for (index, (look, used)) in scene.looks.iter().zip(used).enumerate() {
            let material = used.map(|double_sided| self.material(look, double_sided, gathering));
            let report = |error| faults.push(SceneFault::Look { look: index, error });
            self.material_of.push(material.and_then(|material| material.map_err(report).ok()));
        }
        faults
    }

    fn material(&mut self, look: &Look, double_sided: bool, gathering: &mut Gathering) -> Result<usize, LookError> {
        let effect = self.pipelines.effect(look)?;
        let key = look.key();
        if let Some(&index) = gathering.by_key.get(&key) {
            return Ok(index);
        }
        // Making one pipeline now finds the shaders that the device refuses, while their prims can still fall back.
        self.pipelines.pipeline(&effect, Pass::color(&effect.interface, double_sided, false))?;
        self.pipelines.loop_probe(&effect)?;
        let mut material = match gathering.earlier.remove(&key) {
            Some(material) => material,
            None => Material::new(look, effect, &mut self.textures).inspect(|_| self.materials_created += 1)?,
        };
        material.reuse(look);
        self.materials.push(material);
        Ok(*gathering.by_key.entry(key).or_insert(self.materials.len() - 1))
    }

    /// The bind group of a buffer of [`InstanceRecord`]s.
    pub(super) fn instance_group(&self, records: &wgpu::Buffer, primvars: &wgpu::Buffer) -> wgpu::BindGroup {
        self.gpu
            .bind_group(&self.instance_layout, [(0, records.as_entire_binding()), (1, primvars.as_entire_binding())])
    }

    fn make_draws(
        &mut self,
        scene: &Scene,
        batches: &[(BatchKey, Vec<InstanceRecord>)],
        primvars: &wgpu::Buffer,
    ) -> Result<(), LookError> {
        // Instances are spread over as many buffers as the device's limit on one demands.
        let page_length = self.gpu.most_storage_bytes().min(1 << 30) as usize / size_of::<InstanceRecord>();
        self.records = batches.iter().flat_map(|(_, records)| records).copied().collect();
        let allocate = |page: &[InstanceRecord]| self.gpu.buffer(wgpu::BufferUsages::STORAGE, size_of_val(page) as u64);
        (self.pages, self.sorted_for) = (self.records.chunks(page_length).map(allocate).collect(), None);
        let pages: Vec<wgpu::BindGroup> = self.pages.iter().map(|page| self.instance_group(page, primvars)).collect();
        self.groups_created += pages.len();

        let (mut start, conditions) = (0, self.pipelines.conditions);
        for (batch, (key, records)) in batches.iter().enumerate() {
            let mesh = self.mesh(&scene.objects[key.mesh].mesh);
            let material = &self.materials[key.material];
            let (effect, blends) = (&material.effect, key.blended.is_some());
            let color = self.pipelines.pipeline(effect, key.pass)?;
            let (mut shadow, mut peel) = (None, None);
            if !blends && (conditions.shadows || conditions.local_shadows) {
                shadow = self.pipelines.pipeline(effect, Pass::Shadow).ok();
            }
            if effect.is_layered {
                peel = Some(self.pipelines.pipeline(effect, key.pass.peeling())?);
            }
            let loop_probe = self.pipelines.loop_probe(effect)?;
            let has_own_vertex_stage = effect.interface.vertex.is_some();
            let may_coarsen = !blends
                && records.len() >= MIN_COARSENED_INSTANCES
                && records.len() * mesh.full.triangles >= MIN_COARSENED_TRIANGLES;
            let Some(binding) = material.binding(&self.gpu, key.block) else { continue };
            for length in split_by_place(&mut self.records[start..][..records.len()], may_coarsen) {
                let end = start + length;
                while start < end {
                    let first = start % page_length;
                    let count = (end - start).min(page_length - first);
                    self.draws.push(Draw {
                        mesh: mesh.clone(),
                        color: color.clone(),
                        shadow: shadow.clone(),
                        peel: peel.clone(),
                        has_fragment_loops: effect.interface.fragment.program.has_own_loops,
                        loop_probe: loop_probe.clone(),
                        material: binding.clone(),
                        page: pages[start / page_length].clone(),
                        batch,
                        first_record: start,
                        instances: first as u32..(first + count) as u32,
                        blends,
                        has_own_vertex_stage,
                        may_coarsen,
                        reach: Reach::of(mesh.mesh.bounds(), &self.records[start..][..count]),
                    });
                    start += count;
                }
            }
        }
        Ok(())
    }

    fn layered_triangles(&self) -> usize {
        self.draws.iter().filter(|draw| draw.peel.is_some()).map(|draw| draw.in_full().triangles()).sum()
    }

    pub(super) fn layer_count(&self) -> usize {
        layers::layer_count(self.layered_triangles())
    }

    /// Puts each draw's instances in order of depth, once the view has turned far enough to matter: opaque ones from the
    /// front, so that hidden pixels are not shaded, and blended ones from the back.
    pub(super) fn sort_instances(&mut self, forward: DVec3) {
        const ALIKE: f64 = 0.9;
        if let Some(sorted_for) = self.sorted_for {
            let needs_order = self.draws.iter().any(|draw| draw.blends && draw.instances.len() > 1);
            if sorted_for.dot(forward) > ALIKE || self.records.len() > MAX_SORTED_AGAIN && !needs_order {
                return;
            }
        }
        for draw in &self.draws {
            let along = if draw.blends { -forward } else { forward };
            let records = &mut self.records[draw.first_record..][..draw.instances.len()];
            records.sort_by_cached_key(|record| {
                // The bits of a float, turned so that they sort as it does.
                let bits = record.position().dot(along).to_bits();
                if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
            });
        }
        let mut bytes: &[u8] = bytemuck::cast_slice(&self.records);
        for page in &self.pages {
            self.gpu.queue.write_buffer(page, 0, bytes.split_off(..page.size() as usize).unwrap_or_default());
        }
        self.sorted_for = Some(forward);
    }

    fn mesh(&mut self, mesh: &Arc<Mesh>) -> Arc<GpuMesh> {
        self.meshes.entry(Arc::as_ptr(mesh) as usize).or_insert_with(|| Arc::new(GpuMesh::new(&self.gpu, mesh))).clone()
    }
}
