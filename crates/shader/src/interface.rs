//! A fragment stage with its vertex stage: whether the two fit, and all that they ask of the renderer.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use naga::{Interpolation, Sampling};
use usdlook_diagnostic::Diagnostic;

use crate::entry_point::undrawable;
use crate::{
    BUILTIN_PREFIX, EntryPoint, Field, Look, MAX_TEXTURES, Problem, ProblemKind, Program, Resource, Shader,
    ShaderLibrary, Varying,
};

/// The `//!@capability` of a shader that returns premultiplied alpha to be blended.
const ALPHA_BLEND: &str = "alpha_blend";

/// The `//!@capability` of a shader that is drawn from behind even on a prim that is not double-sided.
const BACK_FACES: &str = "back_faces";

/// One entry point of a shader that can be drawn.
#[derive(Clone)]
pub struct Stage {
    pub shader: Arc<Shader>,
    pub program: Arc<Program>,
    pub entry: EntryPoint,
}

pub struct Interface {
    pub fragment: Stage,
    /// `None` for the renderer's own.
    pub vertex: Option<Stage>,
    /// The material's group, by binding.
    pub resources: BTreeMap<u32, Resource>,
    /// The bytes that a stage may read at the block's binding.
    pub block_size: u32,
    pub blends: bool,
    pub discards: bool,
    pub keeps_back_faces: bool,
}

/// The vertex stage of a look that has none of its own.
pub fn default_vertex_shader() -> &'static Arc<Shader> {
    static SHADER: LazyLock<Arc<Shader>> = LazyLock::new(|| {
        let text = include_str!("../shaders/default_vertex.wesl");
        ShaderLibrary::default().load_text(format!("{BUILTIN_PREFIX}default_vertex.wesl"), text)
    });
    &SHADER
}

impl Stage {
    pub fn fragment(shader: &Arc<Shader>) -> Result<Self, Box<Problem>> {
        Self::new(shader, &shader.fragment_entry, "fragment")
    }

    pub fn vertex(shader: &Arc<Shader>) -> Result<Self, Box<Problem>> {
        Self::new(shader, &shader.vertex_entry, "vertex")
    }

    fn new(shader: &Arc<Shader>, entry: &Option<EntryPoint>, stage: &str) -> Result<Self, Box<Problem>> {
        if let Some(problem) = shader.blocker() {
            return Err(Box::new(problem.clone()));
        }
        let (Some(program), Some(entry)) = (&shader.program, entry) else {
            let message = format!("`{}` has no `@{stage}` function", shader.name());
            return Err(Box::new(ProblemKind::MissingEntryPoint.at(Diagnostic::new(shader.location.clone(), message))));
        };
        Ok(Self { shader: shader.clone(), program: program.clone(), entry: entry.clone() })
    }
}

impl Interface {
    pub fn of(look: &Look) -> Result<Self, Box<Problem>> {
        let fragment = Stage::fragment(&look.shader)?;
        let vertex = look.vertex.as_ref().map(Stage::vertex).transpose()?;
        if let Some(problem) = pairing_problem(&look.shader, look.vertex.as_deref()) {
            return Err(Box::new(problem));
        }
        let (mut resources, mut block_size) = (BTreeMap::new(), 0);
        // Of two samplers at one binding, the fragment stage's says how it wraps.
        for stage in vertex.iter().chain([&fragment]) {
            resources.extend(stage.entry.resources.clone());
            block_size = stage.entry.block_size.max(block_size);
        }
        let capabilities = look.shader.schema.as_ref().map_or(&[][..], |schema| &schema.capabilities);
        Ok(Self {
            resources,
            block_size,
            blends: capabilities.iter().any(|name| name == ALPHA_BLEND),
            keeps_back_faces: capabilities.iter().any(|name| name == BACK_FACES),
            discards: fragment.entry.discards,
            fragment,
            vertex,
        })
    }

    pub fn has_own_loops(&self) -> bool {
        self.vertex.iter().chain([&self.fragment]).any(|stage| stage.program.has_own_loops)
    }

    pub fn has_block(&self) -> bool {
        self.resources.get(&0) == Some(&Resource::Block)
    }

    /// Whether the shadow pass must run the look's own shaders.
    pub fn shapes_its_shadow(&self) -> bool {
        self.vertex.is_some() || self.discards
    }
}

/// Why two shaders cannot be drawn together, as far as each has compiled. Without `vertex`, the renderer's own counts.
pub fn pairing_problem(fragment: &Shader, vertex: Option<&Shader>) -> Option<Problem> {
    if let Some(problem) = vertex.and_then(|vertex| block_difference(fragment, vertex)) {
        return Some(problem);
    }
    let reader = fragment.fragment_entry.as_ref()?;
    let writer = vertex.unwrap_or_else(|| default_vertex_shader()).vertex_entry.as_ref()?;
    let writer_name = vertex.map_or("the renderer's vertex stage".to_owned(), |vertex| format!("`{}`", vertex.name()));
    let mut unmet = reader.inputs.iter().filter_map(|input| unmet_input(input, writer, &writer_name));
    unmet.next().or_else(|| resource_conflict(reader, writer))
}

fn block_difference(fragment: &Shader, vertex: &Shader) -> Option<Problem> {
    let vertex_schema = vertex.schema.as_ref()?;
    let difference = fragment.schema.as_ref()?.first_difference(vertex_schema)?;
    let location = difference.vertex.map(|field| &field.location).or(vertex_schema.block.as_ref())?;
    let shown = |field: Option<&Field>| {
        field.map_or("nothing".to_owned(), |field| format!("`{}: {}` at byte {}", field.name, field.ty, field.offset))
    };
    let message = format!(
        "field {} of `Material` is {} here, but {} in `{}`",
        difference.index + 1,
        shown(difference.vertex),
        shown(difference.fragment),
        fragment.name()
    );
    let mut diagnostic = Diagnostic::new(location.clone(), message).label("the vertex stage reads the wrong bytes");
    if let Some(field) = difference.fragment {
        diagnostic = diagnostic.related(field.location.clone(), "in the fragment stage");
    }
    Some(ProblemKind::VertexAbi.at(diagnostic))
}

/// With what WGSL takes where the sampling is not written.
fn full_interpolation(varying: &Varying) -> (Option<Interpolation>, Sampling) {
    let (interpolation, sampling) = varying.interpolation;
    let unwritten = if interpolation == Some(Interpolation::Flat) { Sampling::First } else { Sampling::Center };
    (interpolation, sampling.unwrap_or(unwritten))
}

fn unmet_input(input: &Varying, writer: &EntryPoint, writer_name: &str) -> Option<Problem> {
    let Varying { location, ty, .. } = input;
    let message = match writer.outputs.iter().find(|output| output.location == *location) {
        None => format!("the fragment stage reads location {location}, which {writer_name} does not write"),
        Some(output) if output.ty != *ty => {
            format!(
                "the fragment stage reads `{ty}` at location {location}, where {writer_name} writes `{}`",
                output.ty
            )
        }
        Some(output) if full_interpolation(output) != full_interpolation(input) => {
            format!("the fragment stage interpolates location {location} otherwise than {writer_name} does")
        }
        Some(_) => return None,
    };
    let help = "take `usdlook::vertex::VertexOutput`, or name a vertex stage that fits in `info:wesl:vertexAsset`";
    Some(ProblemKind::ShaderError.at(Diagnostic::new(input.place.clone(), message).help(help)))
}

/// Both stages share one bind group.
fn resource_conflict(fragment: &EntryPoint, vertex: &EntryPoint) -> Option<Problem> {
    let is_texture = |resource: &&Resource| matches!(resource, Resource::Texture { .. });
    let mut textures = fragment.resources.values().filter(is_texture).count();
    for (binding, resource) in &vertex.resources {
        let agrees = match (fragment.resources.get(binding), resource) {
            (None, _) => {
                textures += usize::from(is_texture(&resource));
                true
            }
            (Some(Resource::Sampler { .. }), Resource::Sampler { .. }) | (Some(Resource::Block), Resource::Block) => {
                true
            }
            (Some(Resource::Texture { name: first, .. }), Resource::Texture { name, .. }) => first == name,
            _ => false,
        };
        if !agrees {
            let message =
                format!("binding {binding} holds something else in the vertex stage than in the fragment stage");
            return Some(ProblemKind::ShaderError.at(Diagnostic::new(vertex.place.clone(), message)));
        }
    }
    let only_together = textures > MAX_TEXTURES && !vertex.resources.is_empty();
    only_together.then(|| {
        undrawable(
            vertex.place.clone(),
            &format!("the two stages use {textures} textures, with room for {MAX_TEXTURES}"),
        )
    })
}
