//! From a composed stage to a [`Scene`], keeping track of which prim each part came from.

mod camera;
mod color_temperature;
mod environment;
mod feeds;
mod gprim;
mod instances;
mod light;
mod live;
mod looks;
mod patches;
mod walk;

use std::sync::Arc;

pub use camera::camera_of;
use glam::{DAffine3, Mat3, Vec2, Vec3};
use looks::{Generated, Looks};
pub use patches::Patches;
use usdlook_diagnostic::{Diagnostic, Location, Severity};
use usdlook_geom::{Complexity, GeomError};
use usdlook_material::Library;
use usdlook_sdf::{Path, Token, token};
use usdlook_shader::Look;
use usdlook_stage::{Prim, Stage, Time};

use crate::{Camera, Instance, InstanceData, LookError, Mesh, Object, Scene, SceneFault, Shape};

#[derive(Clone, Debug)]
pub struct ExtractOptions {
    /// In time codes. Without one, the stage's start.
    pub time: Option<f64>,
    /// Drawn besides `default`.
    pub purposes: Vec<Token>,
    /// The render context whose surface is drawn, where a Material has one.
    pub context: Option<Token>,
    pub complexity: Complexity,
    /// The side of the picture, if it is a thumbnail. That needs fewer triangles.
    pub thumbnail_side: Option<u32>,
}

/// Something that keeps a part of a scene from being drawn as it is meant.
#[derive(Clone, Debug)]
pub struct Fault {
    pub rule: &'static str,
    pub severity: Severity,
    pub diagnostic: Diagnostic,
    /// The gprim, Material or light that it was met on.
    pub prim: Option<Path>,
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
    pub context: Option<Token>,
    dome: Option<Source>,
    /// For each look, how it was generated; `None` for that of a WESL shader.
    generated: Vec<Option<Generated>>,
}

impl Default for ExtractOptions {
    fn default() -> Self {
        Self {
            time: None,
            purposes: vec![token!("render")],
            context: None,
            complexity: Complexity::default(),
            thumbnail_side: None,
        }
    }
}

impl Fault {
    fn error(rule: &'static str, location: Location, message: impl Into<String>) -> Self {
        Self::of(rule, Diagnostic::new(location, message))
    }

    fn of(rule: &'static str, diagnostic: Diagnostic) -> Self {
        Self { rule, severity: Severity::Error, diagnostic, prim: None }
    }

    fn on(self, prim: Path) -> Self {
        Self { prim: Some(prim), ..self }
    }

    fn dropped(diagnostic: Diagnostic) -> Self {
        Self { severity: Severity::Warning, ..Self::of("dropped-input", diagnostic) }
    }

    fn not_drawn(location: Location, message: String) -> Self {
        Self { severity: Severity::Info, ..Self::error("not-drawn", location, message) }
    }

    fn warning(rule: &'static str, location: Location, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, location, message) }
    }
}

impl From<GeomError<'_>> for Fault {
    fn from(error: GeomError) -> Self {
        Self::error(error.fault.rule(), error.location(), error.fault.to_string()).on(error.prim.path())
    }
}

impl From<Box<GeomError<'_>>> for Box<Fault> {
    fn from(error: Box<GeomError>) -> Self {
        Box::new(Fault::from(*error))
    }
}

impl Source {
    fn of(prim: Prim) -> Self {
        Self { prim: prim.path(), location: prim.location() }
    }
}

fn up_axis(stage: &Stage) -> Vec3 {
    if stage.root_layer().text_field(token!("upAxis")) == Some(token!("Z")) { Vec3::Z } else { Vec3::Y }
}

const BALL_SPACING: f32 = 2.5;

fn ball_columns(count: usize) -> usize {
    (count as f32).sqrt().ceil() as usize
}

/// The poles go up and down, and the seam to the back.
fn ball() -> Arc<Mesh> {
    Arc::new(Shape::Sphere { radius: 1.0 }.mesh_along(Mat3::from_cols(Vec3::Z, Vec3::X, Vec3::Y)))
}

impl Extraction {
    fn start(stage: &Stage, options: &ExtractOptions) -> Self {
        let root = stage.root_layer();
        let time = options.time.or(root.number_field(token!("startTimeCode"))).unwrap_or(0.0);
        Self {
            time,
            seconds: (time / root.time_codes_per_second()) as f32,
            context: options.context,
            ..Self::default()
        }
    }

    pub fn of_stage(stage: &Stage, library: &Library, options: &ExtractOptions) -> Self {
        let mut extraction = Self::start(stage, options);
        extraction.scene.up = up_axis(stage);
        let time = Time::At(extraction.time);
        let mut looks = Looks::new(library, time, options.context);
        let gprims = walk::walk(stage, walk::Reach::Visible(&options.purposes), &mut looks, &mut extraction);
        gprim::build(&gprims, options, time, &mut extraction);
        looks.finish(&mut extraction);
        extraction
    }

    /// Each Material, NodeGraph or Shader on a preview ball, in rows from the origin.
    pub fn of_materials(stage: &Stage, materials: &[Prim], library: &Library, options: &ExtractOptions) -> Self {
        let mut extraction = Self::start(stage, options);
        let mut looks = Looks::new(library, Time::At(extraction.time), options.context);
        let (ball, columns) = (ball(), ball_columns(materials.len()));
        for (index, &material) in materials.iter().enumerate() {
            let place = Vec3::new((index % columns) as f32, -((index / columns) as f32), 0.0) * BALL_SPACING;
            for look in looks.on_ball(material) {
                extraction.add_ball(&ball, place, look, Source::of(material));
            }
        }
        looks.finish(&mut extraction);
        extraction
    }

    /// A look on the preview ball.
    pub fn of_look(look: Look) -> Self {
        let source = Source { prim: Path::root(), location: look.shader.location.clone() };
        let mut extraction = Self { looks: vec![source.clone()], ..Self::default() };
        extraction.scene.looks.push(look);
        extraction.add_ball(&ball(), Vec3::ZERO, Some(0), source);
        extraction
    }

    fn add_ball(&mut self, ball: &Arc<Mesh>, place: Vec3, look: Option<usize>, source: Source) {
        let instances = vec![Instance { transform: DAffine3::from_translation(place.into()), ..Instance::default() }];
        self.scene.objects.push(Object::new(ball.clone(), look, instances));
        self.objects.push(source);
    }

    /// The camera of [`Self::of_materials`] and [`Self::of_look`], which so many balls nearly fill.
    pub fn ball_camera(count: usize) -> Camera {
        let camera = Camera::framing(Default::default(), Vec3::Y, 1.0);
        if count > 1 {
            let columns = ball_columns(count);
            let [width, height] = [columns, count.div_ceil(columns)].map(|balls| balls as f32 * BALL_SPACING);
            let centre = Vec3::new(width - BALL_SPACING, BALL_SPACING - height, 0.0) / 2.0;
            // From far off, so that the balls at the rim stay round.
            let distance = 4.0 * width;
            return Camera {
                transform: DAffine3::from_translation((centre + Vec3::Z * distance).into()),
                half_size: Vec2::new(width, height) / (2.0 * distance),
                near: distance / 2.0,
                far: distance * 2.0,
                ..camera
            };
        }
        let translation = camera.transform.matrix3.z_axis * 4.0;
        Camera { transform: DAffine3 { translation, ..camera.transform }, ..camera }
    }

    /// A camera that holds all that is drawn at or below `prim`; `None` if nothing is.
    pub fn frame(&self, prim: Path, aspect: f32) -> Option<Camera> {
        let bounds = self.bounds_below(prim);
        (!bounds.is_empty()).then(|| Camera::framing(bounds, self.scene.up, aspect))
    }

    /// The box around all that is drawn at or below `prim`.
    pub fn bounds_below(&self, prim: Path) -> crate::Aabb {
        self.objects_below(prim).map(|object| self.scene.objects[object].bounds()).collect()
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

    /// What the renderer found wrong with this scene, at the place to fix it.
    pub fn explain(&self, fault: &SceneFault) -> Option<Fault> {
        Some(match fault {
            SceneFault::Look { look, error: LookError::Shader(problem) } => {
                Fault::of(problem.kind.rule(), problem.diagnostic.clone()).on(self.looks.get(*look)?.prim)
            }
            SceneFault::Look { look, error } => {
                let rule = match error {
                    LookError::Texture(_) | LookError::Upload { .. } => "unreadable-texture",
                    LookError::Shader(_) | LookError::Unsupported { .. } => "undrawable-shader",
                };
                let Source { prim, location } = self.looks.get(*look)?;
                Fault::error(rule, location.clone(), error.to_string()).on(*prim)
            }
            SceneFault::MeshTooLarge { object, limit } => {
                let Source { prim, location } = self.objects.get(*object)?;
                let message = format!("`{prim}` needs a buffer larger than this device's limit of {} MiB", limit >> 20);
                Fault::error("invalid-geometry", location.clone(), message).on(*prim)
            }
            SceneFault::Environment(error) => {
                let Source { prim, location } = self.dome.clone()?;
                Fault::error("unreadable-texture", location, error.to_string()).on(prim)
            }
            SceneFault::TooManyLights { limit } => {
                let message =
                    format!("only the {limit} brightest of the scene's {} lights shine", self.scene.lights.len());
                Fault::warning("not-drawn", self.whole_file()?, message)
            }
            SceneFault::MissingShadows { count } => {
                Fault::not_drawn(self.whole_file()?, format!("not drawn: shadows of lights past the limit ({count})"))
            }
            SceneFault::TooManyTranslucent { limit } => {
                let message = format!("with more than {limit} translucent triangles, fewer layers are put in order");
                Fault::not_drawn(self.whole_file()?, message)
            }
        })
    }

    /// The place for what concerns no prim in particular.
    fn whole_file(&self) -> Option<Location> {
        Some(Location::whole(&self.objects.first()?.location.file))
    }
}
