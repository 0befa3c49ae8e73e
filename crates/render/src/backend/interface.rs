//! What a look's shaders ask of the renderer, read off their modules.

use std::collections::BTreeMap;
use std::sync::Arc;

use naga::{AddressSpace, Binding, ImageClass, ImageDimension, ScalarKind, ShaderStage, Statement, TypeInner};
use usdlook_shader::{Look, MATERIAL_GROUP, Program, Shader, TextureKind};

use super::pipelines::Pass;
use crate::LookError;

/// The `//!@capability` of a shader that returns premultiplied alpha to be blended.
const ALPHA_BLEND: &str = "alpha_blend";

/// The `//!@capability` of a shader that is drawn from behind even on a prim that is not double-sided.
const BACK_FACES: &str = "back_faces";

/// Locations below this are the mesh's; a vertex stage reads zero from any other.
pub(super) const MESH_LOCATIONS: u32 = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Resource {
    Block,
    /// A uniform that is not the block, as Bevy's material extensions have. It reads zero.
    OtherUniform {
        size: u32,
    },
    Texture {
        name: String,
        kind: TextureKind,
    },
    /// With the texture that it is named after.
    Sampler {
        texture: Option<String>,
    },
}

#[derive(Clone)]
pub(super) struct Stage {
    pub shader: Arc<Shader>,
    entry: usize,
}

pub(super) struct Interface {
    pub fragment: Stage,
    pub vertex: Option<Stage>,
    /// The material's group, by binding.
    pub resources: BTreeMap<u32, Resource>,
    /// Bytes that a stage may read at the block's binding.
    pub block_size: u32,
    pub blends: bool,
    pub discards: bool,
    pub keeps_back_faces: bool,
}

impl Stage {
    pub(super) fn new(shader: &Arc<Shader>, stage: ShaderStage) -> Result<Self, LookError> {
        if let Some(problem) = shader.blocker() {
            return Err(LookError::Shader(Box::new(problem.clone())));
        }
        let entry =
            shader.program.iter().flat_map(|program| &program.module.entry_points).position(|e| e.stage == stage);
        let stage = if stage == ShaderStage::Vertex { "vertex" } else { "fragment" };
        Ok(Self {
            shader: shader.clone(),
            entry: entry.ok_or(LookError::NoEntryPoint { shader: shader.name(), stage })?,
        })
    }

    pub(super) fn program(&self) -> &Program {
        self.shader.program.as_ref().expect("a stage is only made of a shader with a program")
    }

    pub(super) fn entry_point(&self) -> &naga::EntryPoint {
        &self.program().module.entry_points[self.entry]
    }

    /// The locations that the stage reads, with the kind of number at each.
    pub(super) fn inputs(&self) -> Vec<(u32, ScalarKind)> {
        let types = &self.program().module.types;
        let bound = self.entry_point().function.arguments.iter().flat_map(|argument| match &types[argument.ty].inner {
            TypeInner::Struct { members, .. } => members.iter().map(|member| (&member.binding, member.ty)).collect(),
            _ => vec![(&argument.binding, argument.ty)],
        });
        let located = bound.filter_map(|(binding, ty)| match binding {
            Some(Binding::Location { location, .. }) => Some((*location, types[ty].inner.scalar_kind()?)),
            _ => None,
        });
        located.collect()
    }

    fn add_resources(&self, interface: &mut Interface) -> Result<(), String> {
        let Program { module, info, .. } = self.program();
        let schema = self.shader.schema.as_ref();
        let uses = info.get_entry_point(self.entry);
        for (_, variable) in module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty()) {
            let Some(binding) = variable.binding.as_ref().filter(|binding| binding.group >= MATERIAL_GROUP) else {
                continue;
            };
            let name = variable.name.as_deref().unwrap_or_default();
            let slot = schema.and_then(|schema| schema.textures.iter().find(|slot| slot.binding == binding.binding));
            let ty = &module.types[variable.ty].inner;
            let resource = match (ty, slot) {
                _ if binding.group > MATERIAL_GROUP => {
                    return Err(format!(
                        "`{name}` is in group {}, and a material has only group {MATERIAL_GROUP}",
                        binding.group
                    ));
                }
                (_, _) if variable.space == AddressSpace::Uniform => {
                    match (binding.binding, ty.size(module.to_ctx())) {
                        (0, size) if schema.is_some_and(|schema| schema.block.is_some()) => {
                            interface.block_size = interface.block_size.max(size);
                            Resource::Block
                        }
                        (_, size) => Resource::OtherUniform { size },
                    }
                }
                (TypeInner::Sampler { comparison: false }, _) => {
                    Resource::Sampler { texture: name.strip_suffix("_sampler").map(Into::into) }
                }
                (
                    TypeInner::Image {
                        dim: ImageDimension::D2,
                        arrayed: false,
                        class: ImageClass::Sampled { kind: ScalarKind::Float, multi: false },
                    },
                    Some(slot),
                ) => Resource::Texture { name: slot.name.clone(), kind: slot.kind },
                _ => return Err(format!("`{name}` is not a uniform, a `texture_2d<f32>` or a `sampler`")),
            };
            match (interface.resources.entry(binding.binding).or_insert(resource.clone()), &resource) {
                (Resource::Sampler { .. }, Resource::Sampler { .. }) => {}
                (Resource::Texture { name: first, .. }, Resource::Texture { name, .. }) if first == name => {}
                (known, _) if *known == resource => {}
                _ => {
                    return Err(format!(
                        "binding {} holds `{name}` here and something else in the other stage",
                        binding.binding
                    ));
                }
            }
        }
        Ok(())
    }

    fn discards(&self) -> bool {
        let helpers = self.program().module.functions.iter().map(|(_, function)| function);
        helpers.chain([&self.entry_point().function]).any(|function| kills(&function.body))
    }
}

fn kills(block: &naga::Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Kill => true,
        Statement::Block(inner) => kills(inner),
        Statement::If { accept: a, reject: b, .. } | Statement::Loop { body: a, continuing: b, .. } => {
            kills(a) || kills(b)
        }
        Statement::Switch { cases, .. } => cases.iter().any(|case| kills(&case.body)),
        _ => false,
    })
}

impl Interface {
    pub(super) fn of(look: &Look) -> Result<Self, LookError> {
        let fragment = Stage::new(&look.shader, ShaderStage::Fragment)?;
        let vertex = look.vertex.as_ref().map(|shader| Stage::new(shader, ShaderStage::Vertex)).transpose()?;
        let schema = look.shader.schema.as_ref();
        if let (Some(schema), Some(vertex)) = (schema, &look.vertex)
            && vertex.schema.as_ref().is_some_and(|other| schema.first_difference(other).is_some())
        {
            return Err(LookError::VertexAbi { fragment: look.shader.name(), vertex: vertex.name() });
        }
        let can = |capability| schema.is_some_and(|schema| schema.capabilities.iter().any(|name| name == capability));
        let mut interface = Self {
            resources: BTreeMap::new(),
            block_size: usdlook_shader::BLOCK_SIZE as u32,
            blends: can(ALPHA_BLEND),
            keeps_back_faces: can(BACK_FACES),
            discards: fragment.discards(),
            fragment: fragment.clone(),
            vertex: vertex.clone(),
        };
        for stage in [fragment].iter().chain(&vertex) {
            stage
                .add_resources(&mut interface)
                .map_err(|reason| LookError::Unsupported { shader: stage.shader.name(), reason })?;
        }
        Ok(interface)
    }

    pub(super) fn has_own_loops(&self) -> bool {
        self.vertex.iter().chain([&self.fragment]).any(|stage| stage.program().has_own_loops)
    }

    pub(super) fn has_block(&self) -> bool {
        self.resources.get(&0) == Some(&Resource::Block)
    }

    pub(super) fn color_pass(&self, double_sided: bool, mirrored: bool) -> Pass {
        Pass::Color { double_sided: double_sided || self.keeps_back_faces, mirrored }
    }

    /// Whether the shadow pass must run the look's own shaders.
    pub(super) fn shapes_its_shadow(&self) -> bool {
        self.vertex.is_some() || self.discards
    }
}
