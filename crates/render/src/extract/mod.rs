//! From a composed stage to a [`Scene`], keeping track of which prim each part came from.

mod camera;
mod gprim;
mod instancer;
mod light;
mod looks;
mod preview;
mod primvars;
mod transform;
mod values;
mod walk;

use std::sync::Arc;

pub use camera::camera_of;
use glam::{Affine3A, Mat3, Vec3};
use looks::Looks;
use usdlook_diagnostic::{Diagnostic, Location, Severity};
use usdlook_material::Library;
use usdlook_sdf::{Path, Token, token};
use usdlook_shader::{Field, Look, ParamValue};
use usdlook_stage::{Prim, Stage, Time};

use crate::{Camera, Instance, InstanceData, LookError, Object, RenderError, Renderer, Scene, SceneFault, Shape};

#[derive(Clone, Debug)]
pub struct ExtractOptions {
    /// In time codes. Without one, the stage's start.
    pub time: Option<f64>,
    /// Drawn besides `default`.
    pub purposes: Vec<Token>,
}

/// Something that keeps a part of a scene from being drawn as it is meant.
#[derive(Clone, Debug)]
pub struct Fault {
    pub rule: &'static str,
    pub severity: Severity,
    pub diagnostic: Diagnostic,
}

/// Where an object or a look came from.
#[derive(Clone, Debug)]
pub struct Source {
    /// An object's gprim or subset; a look's Material.
    pub prim: Path,
    pub location: Location,
}

#[derive(Clone, Debug, Default)]
pub struct Extraction {
    pub scene: Scene,
    /// One for each of the scene's objects.
    pub objects: Vec<Source>,
    /// One for each of the scene's looks.
    pub looks: Vec<Source>,
    /// In the order of the stage.
    pub cameras: Vec<Path>,
    pub faults: Vec<Fault>,
    /// The time that was extracted, in time codes and in seconds.
    pub time: f64,
    pub seconds: f32,
    dome: Option<Location>,
}

impl Default for ExtractOptions {
    fn default() -> Self {
        Self { time: None, purposes: vec![token!("render")] }
    }
}

impl Fault {
    fn error(rule: &'static str, location: Location, message: impl Into<String>) -> Self {
        Self { rule, severity: Severity::Error, diagnostic: Diagnostic::new(location, message) }
    }

    fn warning(rule: &'static str, location: Location, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, location, message) }
    }
}

impl Source {
    fn of(prim: Prim) -> Self {
        Self { prim: prim.path(), location: values::location(prim) }
    }
}

impl Extraction {
    fn start(stage: &Stage, options: &ExtractOptions) -> Self {
        let root = stage.root_layer();
        let time = options.time.or(root.number_field(token!("startTimeCode"))).unwrap_or(0.0);
        Self { time, seconds: (time / root.time_codes_per_second()) as f32, ..Self::default() }
    }

    pub fn of_stage(stage: &Stage, library: &Library, options: &ExtractOptions) -> Self {
        let mut extraction = Self::start(stage, options);
        if stage.root_layer().text_field(token!("upAxis")) == Some(token!("Z")) {
            extraction.scene.up = Vec3::Z;
        }
        let time = Time::At(extraction.time);
        let mut looks = Looks::new(library, time);
        let gprims = walk::walk(stage, &options.purposes, &mut looks, &mut extraction);
        gprim::build(gprims, time, &mut extraction);
        looks.finish(&mut extraction);
        extraction
    }

    /// A Material on the preview ball.
    pub fn of_material(material: Prim, library: &Library, options: &ExtractOptions) -> Self {
        let mut extraction = Self::start(material.stage(), options);
        let mut looks = Looks::new(library, Time::At(extraction.time));
        for look in looks.on_ball(material) {
            extraction.add_ball(look, Source::of(material));
        }
        looks.finish(&mut extraction);
        extraction
    }

    /// A look on the preview ball.
    pub fn of_look(look: Look) -> Self {
        let source = Source { prim: Path::root(), location: Location::whole(&look.shader.source) };
        let mut extraction = Self { looks: vec![source.clone()], ..Self::default() };
        extraction.scene.looks.push(look);
        extraction.add_ball(Some(0), source);
        extraction
    }

    fn add_ball(&mut self, look: Option<usize>, source: Source) {
        // The poles go up and down, and the seam to the back.
        let mesh = Arc::new(Shape::Sphere { radius: 1.0 }.mesh_along(Mat3::from_cols(Vec3::Z, Vec3::X, Vec3::Y)));
        self.scene.objects.push(Object { mesh, look, double_sided: false, instances: vec![Instance::default()] });
        self.objects.push(source);
    }

    /// The camera of [`Self::of_material`] and [`Self::of_look`], which the ball nearly fills.
    pub fn ball_camera() -> Camera {
        let camera = Camera::framing(Default::default(), Vec3::Y, 1.0);
        let translation = camera.transform.matrix3.z_axis * 4.0;
        Camera { transform: Affine3A { translation, ..camera.transform }, ..camera }
    }

    /// A camera that holds all that is drawn at or below `prim`; `None` if nothing is.
    pub fn frame(&self, prim: Path, aspect: f32) -> Option<Camera> {
        let bounds: crate::Aabb = self.objects_below(prim).map(|object| self.scene.objects[object].bounds()).collect();
        (!bounds.is_empty()).then(|| Camera::framing(bounds, self.scene.up, aspect))
    }

    /// The objects that come from `prim` or from its descendants.
    pub fn objects_below(&self, prim: Path) -> impl Iterator<Item = usize> {
        (0..self.objects.len()).filter(move |&object| self.objects[object].prim.starts_with(prim))
    }

    /// Gives `prim` and its descendants instance data, over what they have.
    pub fn set_instance_data(&mut self, prim: Path, data: InstanceData) {
        for object in self.objects_below(prim).collect::<Vec<_>>() {
            self.scene.objects[object].instances.iter_mut().for_each(|instance| instance.data = data);
        }
    }

    /// Gives a parameter a value on `prim` and its descendants alone, wherever their shader has it.
    pub fn set_value(&mut self, prim: Path, name: &str, value: ParamValue) {
        for object in self.objects_below(prim).collect::<Vec<_>>() {
            let Some(shared) = self.scene.objects[object].look else { continue };
            self.scene.objects[object].look = Some(self.scene.looks.len());
            self.scene.looks.push(self.scene.looks[shared].clone().with_value(name, value));
            self.looks.push(self.looks[shared].clone());
        }
    }

    /// An authorable field of the WESL shader that a Material is drawn with.
    pub fn field(&self, material: Path, name: &str) -> Option<&Field> {
        let (look, _) = self.scene.looks.iter().zip(&self.looks).find(|(_, source)| source.prim == material)?;
        look.fields().iter().find(|field| field.name == name && !field.engine)
    }

    /// Changes a parameter for all who have the Material, on the renderer that holds this scene. The first call makes
    /// the parameter live, and later ones write it in place.
    pub fn set_live(
        &mut self,
        renderer: &mut Renderer,
        material: Path,
        name: &str,
        value: ParamValue,
    ) -> Result<(), RenderError> {
        let mut in_place = true;
        for (index, (look, source)) in self.scene.looks.iter_mut().zip(&self.looks).enumerate() {
            if source.prim == material {
                look.values.insert(name.into(), value);
                in_place &= !look.live.insert(name.into()) && renderer.set_live(index, name, value);
            } else {
                // Two live Materials that differ in nothing else would become one.
                look.live.clear();
            }
        }
        if in_place { Ok(()) } else { renderer.set_scene(&self.scene).map(drop) }
    }

    /// What the renderer found wrong with this scene, at the place to mend it.
    pub fn explain(&self, fault: &SceneFault) -> Option<Fault> {
        Some(match fault {
            SceneFault::Look { error: LookError::Shader(problem), .. } => {
                Fault { rule: problem.kind.rule(), severity: Severity::Error, diagnostic: problem.diagnostic.clone() }
            }
            SceneFault::Look { look, error } => {
                let rule = match error {
                    LookError::NoEntryPoint { .. } => "missing-entry-point",
                    LookError::VertexAbi { .. } => "vertex-abi",
                    LookError::Texture(_) => "unreadable-texture",
                    LookError::Shader(_) | LookError::Unsupported { .. } => "shader-error",
                };
                Fault::error(rule, self.looks.get(*look)?.location.clone(), error.to_string())
            }
            SceneFault::MeshTooLarge { object, limit } => {
                let Source { prim, location } = self.objects.get(*object)?;
                let message = format!("`{prim}` needs a buffer larger than this device's limit of {} MiB", limit >> 20);
                Fault::error("invalid-geometry", location.clone(), message)
            }
            SceneFault::Environment(error) => Fault::error("unreadable-texture", self.dome.clone()?, error.to_string()),
            SceneFault::TooManyLights { limit } => {
                let message = format!("only {limit} of the scene's {} lights shine", self.scene.lights.len());
                Fault::warning("not-drawn", Location::whole(&self.objects.first()?.location.file), message)
            }
        })
    }
}
