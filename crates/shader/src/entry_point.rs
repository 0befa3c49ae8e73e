//! What one entry point reads, returns and binds, and whether the renderer can supply that.

use std::collections::BTreeMap;

use naga::{
    AddressSpace, Binding, Expression, GlobalVariable, Handle, ImageClass, ImageDimension, Interpolation, Module,
    Sampling, ScalarKind, ShaderStage, Statement, Type, TypeInner,
};
use usdlook_diagnostic::{Diagnostic, Location};

use crate::reflect::Reflector;
use crate::{BLOCK_SIZE, MATERIAL_GROUP, Problem, ProblemKind, Program, Schema, TextureKind, is_builtin};

/// The vertex locations below this are the mesh's.
pub const MESH_LOCATIONS: u32 = 6;

/// WebGPU guarantees 16 of each to a stage, and the renderer takes two samplers.
pub(crate) const MAX_LOCATIONS: u32 = 16;
const MAX_SAMPLERS: usize = 14;
const MAX_BINDINGS: u32 = 1000;

/// What a binding of the material's group holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    Block,
    Texture {
        name: String,
        kind: TextureKind,
    },
    /// With the texture that it is named after.
    Sampler {
        texture: Option<String>,
    },
}

/// An input or output at a location.
#[derive(Clone, Debug)]
pub struct Varying {
    pub location: u32,
    pub kind: ScalarKind,
    /// As WGSL spells it.
    pub(crate) ty: String,
    pub(crate) interpolation: (Option<Interpolation>, Option<Sampling>),
    pub(crate) place: Location,
}

/// The first entry point of a stage in a shader.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// As the linked module calls it.
    pub name: String,
    pub inputs: Vec<Varying>,
    pub(crate) outputs: Vec<Varying>,
    /// What it uses of the material's group, by binding.
    pub(crate) resources: BTreeMap<u32, Resource>,
    /// The bytes that it may read at the block's binding.
    pub(crate) block_size: u32,
    pub(crate) discards: bool,
    pub(crate) place: Location,
}

/// Reads the entry points of one valid program.
pub(crate) struct EntryReader<'a> {
    pub program: &'a Program,
    pub schema: &'a Schema,
    pub reflector: &'a Reflector<'a>,
    pub problems: &'a mut Vec<Problem>,
}

impl EntryReader<'_> {
    pub(crate) fn read(&mut self, stage: ShaderStage) -> Option<EntryPoint> {
        let module = &self.program.module;
        let index = module.entry_points.iter().position(|entry| entry.stage == stage)?;
        let (name, function) = (&module.entry_points[index].name, &module.entry_points[index].function);
        let place = self.reflector.locate(name, None);
        let mut entry = EntryPoint {
            name: name.clone(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            resources: BTreeMap::new(),
            block_size: BLOCK_SIZE as u32,
            discards: kills(&function.body) || module.functions.iter().any(|(_, helper)| kills(&helper.body)),
            place: place.clone(),
        };
        for argument in &function.arguments {
            entry.inputs.extend(self.varyings(argument.ty, &argument.binding, &place));
        }
        if let Some(result) = &function.result {
            entry.outputs = self.varyings(result.ty, &result.binding, &place);
        }
        let uses = self.program.info.get_entry_point(index);
        for (handle, variable) in module.global_variables.iter() {
            if !uses[handle].is_empty() {
                self.add_resource(variable, &mut entry);
            }
        }
        match stage {
            ShaderStage::Vertex => self.check_vertex(&entry),
            _ => self.check_fragment(&entry),
        }
        let samplers = entry.resources.values().filter(|resource| matches!(resource, Resource::Sampler { .. })).count();
        if samplers > MAX_SAMPLERS {
            self.undrawable(place, format!("it uses {samplers} samplers, and a stage has room for {MAX_SAMPLERS}"));
        }
        Some(entry)
    }

    /// An argument or result, or else the members of its struct. One that the renderer's own package declares has the
    /// place of the entry point.
    fn varyings(&self, ty: Handle<Type>, binding: &Option<Binding>, entry_place: &Location) -> Vec<Varying> {
        let module = &self.program.module;
        let (TypeInner::Struct { members, .. }, Some(name)) = (&module.types[ty].inner, &module.types[ty].name) else {
            return varying(module, ty, binding, entry_place.clone()).into_iter().collect();
        };
        let mut varyings = Vec::new();
        for member in members {
            let own = self.reflector.locate(name, member.name.as_deref());
            let place = if is_builtin(own.file.path()) { entry_place.clone() } else { own };
            varyings.extend(varying(module, member.ty, &member.binding, place));
        }
        varyings
    }

    fn error(&mut self, place: &Location, message: String, help: &str) {
        self.problems.push(ProblemKind::ShaderError.at(Diagnostic::new(place.clone(), message).help(help)));
    }

    fn undrawable(&mut self, place: Location, reason: String) {
        self.problems.push(undrawable(place, &reason));
    }

    fn check_fragment(&mut self, entry: &EntryPoint) {
        let help = "return the linear colour and its alpha as `@location(0) vec4f`";
        match entry.outputs.iter().find(|output| output.location == 0) {
            None => self.error(&entry.place, "the fragment stage returns no colour at location 0".into(), help),
            Some(color) if !["vec4<f32>", "vec4<f16>"].contains(&color.ty.as_str()) => {
                self.error(&color.place, format!("the fragment stage returns `{}` at location 0", color.ty), help);
            }
            Some(_) => {}
        }
    }

    fn check_vertex(&mut self, entry: &EntryPoint) {
        for Varying { location, kind, ty, place, .. } in &entry.inputs {
            if *location >= MAX_LOCATIONS {
                self.undrawable(place.clone(), format!("a vertex has no location {location}"));
            } else if *location >= MESH_LOCATIONS {
                let diagnostic =
                    Diagnostic::new(place.clone(), format!("no mesh supplies the vertex location {location}"));
                self.problems.push(ProblemKind::UnsuppliedInput.at(diagnostic.label("reads zero")));
            } else if *kind != ScalarKind::Float {
                let message = format!("the vertex location {location} holds floats, but is read as `{ty}`");
                self.error(place, message, "`usdlook::vertex::Vertex` has the locations and their types");
            }
        }
        if let Some(output) = entry.outputs.iter().find(|output| output.location >= MAX_LOCATIONS) {
            let reason = format!("only the locations below {MAX_LOCATIONS} lead from one stage to the next");
            self.undrawable(output.place.clone(), reason);
        }
    }

    fn add_resource(&mut self, variable: &GlobalVariable, entry: &mut EntryPoint) {
        let (Some(binding), Some(linked)) = (&variable.binding, &variable.name) else { return };
        let (name, place) = (self.reflector.modules.unmangle(linked), self.reflector.locate(linked, None));
        if binding.group != MATERIAL_GROUP {
            // The groups below the material's are reached only through the renderer's own package.
            if !is_builtin(place.file.path()) {
                let group = binding.group;
                self.undrawable(place, format!("`{name}` is in group {group}, and a material has only group 2"));
            }
            return;
        }
        if binding.binding >= MAX_BINDINGS {
            return self.undrawable(place, format!("`{name}` has a binding past the limit of {}", MAX_BINDINGS - 1));
        }
        let module = &self.program.module;
        let slot = self.schema.textures.iter().find(|slot| slot.binding == binding.binding);
        let ty = &module.types[variable.ty].inner;
        let resource = match (variable.space, ty, slot) {
            (AddressSpace::Uniform, ..) if binding.binding == 0 && self.schema.block.is_some() => {
                entry.block_size = entry.block_size.max(ty.size(module.to_ctx()));
                Resource::Block
            }
            (AddressSpace::Uniform, ..) => {
                return self.undrawable(place, format!("nothing fills `{name}`, a uniform other than `Material`"));
            }
            (_, TypeInner::Sampler { comparison: false }, _) => {
                Resource::Sampler { texture: name.strip_suffix("_sampler").map(Into::into) }
            }
            (_, _, Some(slot)) if is_plain_texture(ty) => {
                Resource::Texture { name: slot.name.clone(), kind: slot.kind }
            }
            _ => {
                return self
                    .undrawable(place, format!("`{name}` is not the block, a `texture_2d<f32>` or a `sampler`"));
            }
        };
        entry.resources.insert(binding.binding, resource);
    }

    /// Nothing gives an `override` a value, so each that is used needs a default.
    pub(crate) fn check_overrides(&mut self) {
        let module = &self.program.module;
        let functions = module.functions.iter().map(|(_, function)| function);
        let functions = functions.chain(module.entry_points.iter().map(|entry| &entry.function));
        let arenas: Vec<_> =
            functions.map(|function| &function.expressions).chain([&module.global_expressions]).collect();
        for (handle, declared) in module.overrides.iter().filter(|(_, declared)| declared.init.is_none()) {
            let reads_it = |(_, expression): (_, &Expression)| *expression == Expression::Override(handle);
            if let Some(linked) = &declared.name
                && arenas.iter().any(|arena| arena.iter().any(reads_it))
            {
                let name = self.reflector.modules.unmangle(linked);
                self.undrawable(self.reflector.locate(linked, None), format!("the override `{name}` has no default"));
            }
        }
    }
}

pub(crate) fn undrawable(place: Location, reason: &str) -> Problem {
    ProblemKind::Undrawable.at(Diagnostic::new(place, format!("usdlook cannot draw this shader: {reason}")))
}

fn varying(module: &Module, ty: Handle<Type>, binding: &Option<Binding>, place: Location) -> Option<Varying> {
    use naga::common::wgsl::TypeContext;
    let &Some(Binding::Location { location, interpolation, sampling, .. }) = binding else { return None };
    Some(Varying {
        location,
        kind: module.types[ty].inner.scalar_kind()?,
        // Not by its handle, which would give the name of an alias.
        ty: module
            .to_ctx()
            .type_resolution_to_string(&naga::proc::TypeResolution::Value(module.types[ty].inner.clone())),
        interpolation: (interpolation, sampling),
        place,
    })
}

fn is_plain_texture(ty: &TypeInner) -> bool {
    let class = ImageClass::Sampled { kind: ScalarKind::Float, multi: false };
    *ty == TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class }
}

fn kills(block: &naga::Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Kill => true,
        Statement::Block(inner) => kills(inner),
        Statement::If { accept, reject, .. } => kills(accept) || kills(reject),
        Statement::Loop { body, continuing, .. } => kills(body) || kills(continuing),
        Statement::Switch { cases, .. } => cases.iter().any(|case| kills(&case.body)),
        _ => false,
    })
}
