//! The ports of a kind of node, alike for the standard nodes, those of MaterialX and MDL, and a reflected WESL shader.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::nearest;
use usdlook_mtlx::Type;
use usdlook_mtlx::is_slip;
use usdlook_sdf::{Token, ValueType};
use usdlook_shader::{MeshInputs, Problem, Schema, Shader, pairing_problem, to_snake_case};

use crate::{MaterialXNode, OmniSurface, Parameter, ParameterKind};

pub struct Definition {
    /// The node's id, or the shader's file name.
    pub name: String,
    pub kind: NodeKind,
    pub parameters: Vec<Parameter>,
    /// Empty for a WESL or MDL shader, whose prim may name its output as it likes.
    pub outputs: Vec<OutputPort>,
    /// The index of each parameter, by its name and by its aliases.
    by_name: FxHashMap<String, usize>,
}

/// What a node computes.
pub enum NodeKind {
    PreviewSurface,
    UvTexture,
    Transform2d,
    PrimvarReader,
    MaterialX(Box<MaterialXNode>),
    /// A material or a function of an MDL module, with the surface that it is drawn as, if any.
    Mdl(Option<OmniSurface>),
    Wesl {
        fragment: Arc<Shader>,
        vertex: Option<Arc<Shader>>,
        mesh_inputs: MeshInputs,
        /// Why the two stages cannot be drawn together.
        pairing_problem: Option<Box<Problem>>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct OutputPort {
    /// Without `outputs:`.
    pub name: Token,
    pub ty: ValueType,
    pub materialx_type: Option<Type>,
    /// The specification no longer has it, but it is still drawn.
    pub is_withdrawn: bool,
}

impl Definition {
    pub(crate) fn new(name: String, kind: NodeKind, parameters: Vec<Parameter>, outputs: Vec<OutputPort>) -> Self {
        let mut by_name = FxHashMap::default();
        for (index, parameter) in parameters.iter().enumerate() {
            by_name.entry(parameter.name.to_string()).or_insert(index);
        }
        Self { name, kind, parameters, outputs, by_name }
    }

    /// `schema` is the fragment stage's. `texture_aliases` leads from an input's name to a texture variable's.
    pub(crate) fn of_wesl(
        schema: &Schema,
        fragment: &Arc<Shader>,
        vertex: Option<&Arc<Shader>>,
        texture_aliases: &BTreeMap<String, String>,
    ) -> Self {
        let mut parameters: Vec<Parameter> = schema.fields.iter().map(Parameter::of_field).collect();
        parameters.extend(schema.textures.iter().map(Parameter::of_texture));
        if let Some(vertex_schema) = vertex.and_then(|vertex| vertex.schema.as_ref()) {
            let only_there = vertex_schema.textures.iter().filter(|slot| schema.texture(&slot.name).is_none());
            parameters.extend(only_there.map(Parameter::of_texture));
        }
        let mesh_inputs = MeshInputs::of(fragment, vertex.map(Arc::as_ref));
        let pairing_problem = pairing_problem(fragment, vertex.map(Arc::as_ref)).map(Box::new);
        let kind = NodeKind::Wesl { fragment: fragment.clone(), vertex: vertex.cloned(), mesh_inputs, pairing_problem };
        let mut definition = Self::new(fragment.name(), kind, parameters, Vec::new());
        for (alias, texture) in texture_aliases {
            if let Some(&index) = definition.by_name.get(texture)
                && definition.parameters[index].kind == ParameterKind::Texture
                && !definition.by_name.contains_key(&*to_snake_case(alias))
            {
                definition.by_name.entry(alias.clone()).or_insert(index);
            }
        }
        definition
    }

    pub fn is_wesl(&self) -> bool {
        matches!(self.kind, NodeKind::Wesl { .. })
    }

    pub fn materialx(&self) -> Option<&MaterialXNode> {
        if let NodeKind::MaterialX(node) = &self.kind { Some(node) } else { None }
    }

    /// Whether it can be the surface of a Material.
    pub fn is_surface(&self) -> bool {
        match &self.kind {
            NodeKind::PreviewSurface | NodeKind::Wesl { .. } | NodeKind::Mdl(_) => true,
            NodeKind::MaterialX(node) => node.gives(Type::SurfaceShader) || node.gives(Type::Material),
            NodeKind::UvTexture | NodeKind::Transform2d | NodeKind::PrimvarReader => false,
        }
    }

    /// Whether it is one of the UsdPreviewSurface specification's.
    pub fn is_preview_node(&self) -> bool {
        !matches!(self.kind, NodeKind::MaterialX(_) | NodeKind::Mdl(_) | NodeKind::Wesl { .. })
    }

    /// Whether an input that it lacks may be one that some renderer adds, or that another version of it has.
    pub fn may_take_elsewhere(&self, name: &str) -> bool {
        match self.kind {
            NodeKind::MaterialX(_) => name.starts_with("karma") || name.contains(':'),
            NodeKind::Mdl(Some(_)) => !self.parameters.iter().any(|known| is_slip(name, &known.name)),
            NodeKind::Mdl(None) => name == crate::mdl::ADDED_BY_OMNIVERSE,
            _ => false,
        }
    }

    /// What the input called `inputs:<name>` feeds. A WESL shader also takes its names in camel case.
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        let mut index = self.by_name.get(name);
        if index.is_none() && self.is_wesl() {
            index = self.by_name.get(&*to_snake_case(name));
        }
        Some(&self.parameters[*index?])
    }

    /// Whether exporters are known to write this input, which no renderer reads.
    pub fn is_exporter_leftover(&self, name: &str) -> bool {
        match self.kind {
            NodeKind::PreviewSurface => name == "specular",
            NodeKind::UvTexture => name == "isSRGB",
            _ => false,
        }
    }

    /// The parameters that a material may set.
    pub fn authorable(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.is_engine)
    }

    /// The authorable parameter that `name` most likely misspells.
    pub fn nearest(&self, name: &str) -> Option<Token> {
        nearest(name, self.authorable().map(|parameter| parameter.name))
    }

    /// The output called `outputs:<name>`.
    pub fn output(&self, name: &str) -> Option<OutputPort> {
        let named = self.outputs.iter().find(|output| output.name == name).copied();
        // Readers and exporters name the output of a MaterialX shader for the terminal that it feeds.
        let is_terminal = matches!(name, "out" | "surface" | "displacement" | "volume" | "light" | "shader");
        match self.only_output() {
            Some(only) if is_terminal && only.materialx_type.is_some_and(|ty| !ty.has_value()) => Some(only),
            _ => named,
        }
    }

    /// The output of a MaterialX node that has just one. Renderers read that whatever a connection calls it.
    pub fn only_output(&self) -> Option<OutputPort> {
        match self.outputs[..] {
            [only] if only.materialx_type.is_some() => Some(only),
            _ => None,
        }
    }
}
