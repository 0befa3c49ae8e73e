//! Group 0: the view, the lights, the environment, the shadow maps and the translucent layers.

use bytemuck::{Zeroable, bytes_of};
use glam::{DVec3, Mat4, Vec3};
use usdlook_shader::ComputedField;
use usdlook_stage::Resolver;
use usdlook_texture::Wrap;
use wgpu::BindingResource::{Sampler, TextureView};

use super::conditions::Conditions;
use super::gpu::{self, Gpu};
use super::layers::Layers;
use super::material::EngineState;
use super::pipelines::DEPTH_FORMAT;
use super::shadows::{self, MAP_SIZE, ShadowView};
use super::textures::trilinear_sampler;
use super::uniforms::{LightUniform, LightsUniform, MAX_LIGHTS, MAX_LOCAL_SHADOWS, ViewUniform};
use super::{SceneFault, local_shadows};
use crate::images::{Texels, load_environment, reflectance_table};
use crate::{Aabb, Camera, Environment, EnvironmentMap, Light, LightShape, Scene, TextureError};

pub(super) struct Lighting {
    gpu: Gpu,
    pub layout: wgpu::BindGroupLayout,
    view: wgpu::Buffer,
    /// The buffer and the group of each view that a shadow map is drawn from.
    shadow_views: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
    globals: wgpu::Buffer,
    uniform: wgpu::Buffer,
    reflectance: wgpu::TextureView,
    samplers: [wgpu::Sampler; 2],
    /// Bound where the real maps are being drawn or do not exist.
    no_shadows: wgpu::Texture,
    shadow_maps: Option<wgpu::Texture>,
    /// The map that `blurred` and `backdrop` were made from.
    loaded: Option<EnvironmentMap>,
    blurred: wgpu::TextureView,
    pub backdrop: wgpu::TextureView,
    pub layers: Layers,
    /// The picture's, one for each translucent layer; empty when something in them has changed.
    groups: Vec<wgpu::BindGroup>,
    pub groups_created: usize,

    /// The distant ones first, and of each kind the brightest first.
    lights: Vec<Light>,
    pub environment: Option<Environment>,
    bounds: Aabb,
    up: Vec3,
}

/// What one frame draws into and with.
pub(super) struct Views {
    pub shadows: Vec<ShadowPass>,
    /// The picture's group for each translucent layer, the nearest first. Any will do for what is opaque.
    pub layers: Vec<wgpu::BindGroup>,
    pub shadow_distance: f32,
}

pub(super) struct ShadowPass {
    pub map: wgpu::TextureView,
    pub views: Vec<(ShadowView, wgpu::BindGroup)>,
}

fn shadow_maps(gpu: &Gpu, size: u32, layers: usize) -> wgpu::Texture {
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
    // OpenGL takes a texture of one layer not to be an array.
    gpu.device.create_texture(&gpu::texture_descriptor([size, size, layers.max(2) as u32], DEPTH_FORMAT, usage))
}

impl Lighting {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let depth_array = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let (uniform, comparison) =
            (gpu::uniform(false), wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison));
        let types = [uniform, uniform, uniform, gpu::TEXTURE, gpu::TEXTURE, depth_array, gpu::SAMPLER, comparison];
        let mut entries: Vec<_> = (0..).zip(types).map(gpu::entry).collect();
        for binding in 8..11 {
            let visibility = wgpu::ShaderStages::FRAGMENT;
            entries.push(wgpu::BindGroupLayoutEntry { visibility, ..gpu::entry((binding, gpu::STORAGE)) });
        }
        let buffer = |size: usize| gpu.buffer(wgpu::BufferUsages::UNIFORM, size as u64);
        let shadow_sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        let white = gpu.texture(&Texels::constant([1.0; 4]));
        Self {
            gpu: gpu.clone(),
            layout: gpu.layout(&entries),
            view: buffer(size_of::<ViewUniform>()),
            shadow_views: Vec::new(),
            globals: buffer(16),
            uniform: buffer(size_of::<LightsUniform>()),
            reflectance: gpu.texture(&reflectance_table()),
            samplers: [trilinear_sampler(gpu, [Wrap::Repeat, Wrap::Clamp]), shadow_sampler],
            no_shadows: shadow_maps(gpu, 1, 1),
            shadow_maps: None,
            loaded: Some(EnvironmentMap::White),
            blurred: white.clone(),
            backdrop: white,
            layers: Layers::new(gpu),
            groups: Vec::new(),
            groups_created: 0,
            lights: Vec::new(),
            environment: None,
            bounds: Aabb::default(),
            up: Vec3::Y,
        }
    }

    /// Takes the scene's lights. A dome whose image cannot be read shines in its plain colour.
    pub(super) fn set_scene(&mut self, scene: &Scene, resolver: &Resolver) -> Result<(), TextureError> {
        (self.environment, self.bounds, self.up) = (scene.environment.clone(), scene.bounds(), scene.up);
        self.lights.clone_from(&scene.lights);
        let rank = |light: &Light| match light.shape {
            LightShape::Distant { .. } => (true, light.color.element_sum()),
            _ => (false, light.color.element_sum() * light.radius().powi(2)),
        };
        self.lights.sort_by(|a, b| rank(b).0.cmp(&rank(a).0).then(rank(b).1.total_cmp(&rank(a).1)));
        self.lights.truncate(MAX_LIGHTS);

        let map = scene.environment.as_ref().map_or(EnvironmentMap::White, |environment| environment.map.clone());
        if self.loaded.as_ref() == Some(&map) {
            return Ok(());
        }
        let loaded = load_environment(resolver, &map, self.gpu.most_pixels_a_side());
        let white = Texels::constant([1.0; 4]);
        let (blurred, backdrop) =
            loaded.as_ref().map_or((&white, &white), |texels| (&texels.blurred, &texels.backdrop));
        (self.blurred, self.backdrop) = (self.gpu.texture(blurred), self.gpu.texture(backdrop));
        self.loaded = loaded.is_ok().then_some(map);
        self.groups.clear();
        self.shadow_views.clear();
        loaded.map(drop)
    }

    pub(super) fn forget(&mut self, path: &std::path::Path) {
        self.loaded.take_if(|map| *map == EnvironmentMap::File(path.into()));
    }

    /// Lets go of targets that may have failed to allocate.
    pub(super) fn forget_targets(&mut self) {
        self.shadow_maps = None;
        self.layers = Layers::new(&self.gpu);
        self.groups.clear();
        self.shadow_views.clear();
    }

    /// The direction to the brightest distant light, and the tangent of its angular radius.
    pub(super) fn sun(&self) -> Option<(Vec3, f32)> {
        let sun = self.lights.first().filter(|light| light.is_distant())?;
        Some((sun.back(), sun.radius()))
    }

    /// The brightest distant light that has shadows on, by its place in the list.
    fn sun_caster(&self) -> Option<usize> {
        self.lights.iter().position(|light| light.shadows && light.is_distant())
    }

    /// The other lights that get shadows, by their places in the list.
    fn local_casters(&self) -> Vec<usize> {
        let casts = |&index: &usize| self.lights[index].shadows && !self.lights[index].is_distant();
        (0..self.lights.len()).filter(casts).take(MAX_LOCAL_SHADOWS).collect()
    }

    pub(super) fn conditions(&self, is_thumbnail: bool) -> Conditions {
        // A thumbnail is of the whole scene, or of a good part of it.
        let is_near_origin = is_thumbnail && self.bounds.min.length() <= 16.0 * self.bounds.radius();
        Conditions {
            dome: self.environment.is_some(),
            shadows: self.sun_caster().is_some(),
            local: self.lights.iter().any(|light| !light.is_distant()),
            local_shadows: !self.local_casters().is_empty(),
            is_near_origin,
            // Multisampling makes a software driver slower to compile, and several times slower on small triangles.
            is_supersampled: is_thumbnail && self.gpu.is_software(),
        }
    }

    /// What the lights of `scene` lose to the limits.
    pub(super) fn shortfalls(&self, scene: &Scene) -> Vec<SceneFault> {
        let mut faults = Vec::new();
        if scene.lights.len() > MAX_LIGHTS {
            faults.push(SceneFault::TooManyLights { limit: MAX_LIGHTS });
        }
        let casters = usize::from(self.sun_caster().is_some()) + self.local_casters().len();
        let count = self.lights.iter().filter(|light| light.shadows).count() - casters;
        if count > 0 {
            faults.push(SceneFault::MissingShadows { count });
        }
        faults
    }

    /// Writes the uniforms of a frame with so many translucent layers.
    pub(super) fn prepare(
        &mut self,
        camera: &Camera,
        size: [u32; 2],
        engine: &EngineState,
        seconds: f32,
        layers: usize,
    ) -> Views {
        let camera = &camera.narrowed_to(self.bounds);
        let eye = camera.transform.translation;
        let mut uniform = self.unshadowed(eye, engine);
        let (mut maps, mut shadow_distance) = (Vec::new(), 0.0);
        if let Some(index) = self.sun_caster() {
            let sun = &self.lights[index];
            uniform.list[index].shadowed = 1.0;
            (uniform.sun_direction, uniform.softness) = (sun.back(), (1.0 + 100.0 * sun.radius()).min(4.0));
            for cascade in shadows::fit(camera, size[0] as f32 / size[1] as f32, self.bounds, sun.back()) {
                let view = ViewUniform::new(&cascade.camera, [MAP_SIZE; 2], eye, self.up);
                uniform.cascades[maps.len()] = cascade.uniform(view.clip_from_offset);
                maps.push(vec![ShadowView::whole(cascade.camera)]);
                shadow_distance = cascade.far;
            }
            uniform.cascade_count = maps.len() as u32;
        }
        for (place, index) in self.local_casters().into_iter().enumerate() {
            let shadow = local_shadows::fit(&self.lights[index], self.bounds);
            uniform.list[index].local_shadow = place as i32;
            uniform.local_shadows[place] = shadow.uniform(maps.len());
            maps.push(shadow.views);
        }
        self.gpu.queue.write_buffer(&self.view, 0, bytes_of(&ViewUniform::new(camera, size, eye, self.up)));
        self.gpu.queue.write_buffer(&self.globals, 0, bytes_of(&seconds));
        self.gpu.queue.write_buffer(&self.uniform, 0, bytes_of(&uniform));

        if self.layers.resize(layers, size) {
            self.groups.clear();
            self.shadow_views.clear();
        }
        let shadows = self.shadow_passes(maps, eye);
        if self.groups.is_empty() {
            let maps = self.shadow_maps.as_ref().unwrap_or(&self.no_shadows);
            self.groups = (0..self.layers.count()).map(|layer| self.group(&self.view, maps, layer)).collect();
            self.groups_created += self.groups.len();
        }
        Views { shadows, layers: self.groups.clone(), shadow_distance }
    }

    fn unshadowed(&self, eye: DVec3, engine: &EngineState) -> LightsUniform {
        let mut uniform = LightsUniform { environment_from_world: Mat4::IDENTITY, ..Zeroable::zeroed() };
        if let Some(environment) = &self.environment {
            uniform.environment_from_world = Mat4::from_mat3(environment.orientation.inverse());
            uniform.environment_diffuse = environment.color * environment.diffuse;
            uniform.environment_specular = environment.color * environment.specular;
        }
        if !engine.is_supplied(ComputedField::SunDir) {
            uniform.engine_sun = engine.sun_direction;
        }
        uniform.engine_has_color = f32::from(!engine.is_supplied(ComputedField::DisplayColor));
        uniform.count = self.lights.len() as u32;
        for (index, light) in self.lights.iter().enumerate() {
            uniform.list[index] = LightUniform::new(light, eye);
        }
        uniform
    }

    /// Makes room for these maps, and writes the uniforms of their views.
    fn shadow_passes(&mut self, maps: Vec<Vec<ShadowView>>, eye: DVec3) -> Vec<ShadowPass> {
        if maps.len() as u32 > self.shadow_maps.as_ref().map_or(0, wgpu::Texture::depth_or_array_layers) {
            self.shadow_maps = Some(shadow_maps(&self.gpu, MAP_SIZE, maps.len()));
            self.groups.clear();
        }
        while self.shadow_views.len() < maps.iter().map(Vec::len).sum() {
            let buffer = self.gpu.buffer(wgpu::BufferUsages::UNIFORM, size_of::<ViewUniform>() as u64);
            let group = self.group(&buffer, &self.no_shadows, 0);
            self.shadow_views.push((buffer, group));
            self.groups_created += 1;
        }
        let Some(texture) = &self.shadow_maps else { return Vec::new() };
        let (mut passes, mut slots) = (Vec::new(), self.shadow_views.iter());
        for (base_array_layer, own_views) in (0..).zip(maps) {
            let map = texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            });
            let mut views = Vec::new();
            for (view, (buffer, group)) in own_views.into_iter().zip(&mut slots) {
                let uniform = ViewUniform::new(&view.camera, [view.side; 2], eye, self.up);
                self.gpu.queue.write_buffer(buffer, 0, bytes_of(&uniform));
                views.push((view, group.clone()));
            }
            passes.push(ShadowPass { map, views });
        }
        passes
    }

    fn group(&self, view: &wgpu::Buffer, shadow_maps: &wgpu::Texture, layer: usize) -> wgpu::BindGroup {
        let maps = shadow_maps.create_view(&Default::default());
        let mut resources = Vec::from([view, &self.globals, &self.uniform].map(wgpu::Buffer::as_entire_binding));
        resources.extend([&self.blurred, &self.reflectance, &maps].map(TextureView));
        resources.extend(self.samplers.iter().map(Sampler));
        resources.extend(self.layers.around(layer).map(wgpu::Buffer::as_entire_binding));
        self.gpu.bind_group(&self.layout, (0..).zip(resources))
    }
}
