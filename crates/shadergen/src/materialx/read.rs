//! From a resolved network to its wiring.

use rustc_hash::FxHashMap;
use usdlook_material::{
    Breakage, BrokenMaterial, ColorSpaceName, DISPLACEMENT_INPUT, Displacement, Network, Node, NodeId, NodeKind,
    NodeOutput, Parameter, is_material, texture_of,
};
use usdlook_mtlx::{NodeDef, Type, standard_node_def};
use usdlook_sdf::{Role, Scalar, Shape, ValueType};
use usdlook_stage::Time;
use usdlook_texture::{NamedSpace, Texture, Wrap};

use super::wiring::{Builder, Inputs, MAX_VALUES, Operand, Wiring};
use crate::obstacle::check_texture_count;
use crate::values::{self, Trial};

/// The inputs of the standard surfaces that switch on a layer which most materials lack. A zero there becomes a part of
/// the code, which then leaves the layer out, and is several times quicker to compile and to run.
const OPTIONAL_LAYERS: [&str; 12] = [
    "clearcoat",
    "coat",
    "coat_weight",
    "fuzz_weight",
    "iridescence",
    "sheen",
    "subsurface",
    "subsurface_weight",
    "thin_film_thickness",
    "thin_film_weight",
    "transmission",
    "transmission_weight",
];

pub(super) struct Reader<'a, 's> {
    pub network: &'a Network<'s>,
    pub time: Time,
    trial: Option<Trial<'a>>,
    pub builder: Builder,
    /// In the order of the outputs of each node's definition.
    results: FxHashMap<NodeId, Vec<Operand>>,
}

impl Wiring {
    pub(crate) fn of(
        network: &Network,
        displacement: Option<Displacement>,
        time: Time,
        trial: Option<Trial>,
    ) -> Result<Self, BrokenMaterial> {
        let frame = if let Time::At(code) = time { code.max(f32::MIN.into()) } else { 0.0 };
        let builder = Builder { frame, ..Builder::default() };
        // So that `st` is the first primvar.
        builder.uv_set(0);
        let mut reader = Reader { network, time, trial, builder, results: FxHashMap::default() };
        let mut surface = None;
        for id in network.drawn_nodes()? {
            let results = reader.results_of(id)?;
            // The colour of a UsdUVTexture says more than its first output, which is red.
            surface = results.iter().copied().find(|result| result.ty == Type::Color3).or(results.first().copied());
        }
        if let Some(displacement) = displacement {
            reader.displace(displacement)?;
        }
        if !is_material(network.root)
            && let Some(output) = network.first_output()
        {
            surface = reader.output(output);
        }
        let builder = reader.builder;
        let surface = builder.shown(surface.unwrap_or_else(|| builder.zero(Type::SurfaceShader)));
        Ok(builder.finish(surface))
    }
}

/// A colour in linear Rec. 709.
pub(super) fn linear(mut color: Vec<f64>, space: Option<NamedSpace>) -> Vec<f64> {
    if let (Some(space), [red, green, blue, ..]) = (space, &mut color[..]) {
        [*red, *green, *blue] = space.to_linear()([*red, *green, *blue].map(|own| own as f32)).map(f64::from);
    }
    color
}

/// The MaterialX type that holds a value of a parameter from another language.
fn materialx_type(ty: ValueType) -> Type {
    match (ty.scalar, ty.shape, ty.role) {
        (Scalar::Asset, ..) => Type::Filename,
        (Scalar::String | Scalar::Token, ..) => Type::String,
        (Scalar::Bool, ..) => Type::Boolean,
        (Scalar::Int, ..) => Type::Integer,
        (_, Shape::Vector(2), _) => Type::Vector2,
        (_, Shape::Vector(3), Role::Color) => Type::Color3,
        (_, Shape::Vector(3), _) => Type::Vector3,
        (_, Shape::Vector(_), _) => Type::Vector4,
        (_, Shape::Matrix(_), _) => Type::Matrix44,
        _ => Type::Float,
    }
}

impl Reader<'_, '_> {
    /// Adds a node, after those that feed it, unless it has been added before.
    fn results_of(&mut self, id: NodeId) -> Result<&[Operand], BrokenMaterial> {
        if !self.results.contains_key(&id) {
            let node = &self.network[id];
            let results = self.node(node)?;
            check_texture_count(self.builder.textures.borrow().len(), node)?;
            if self.builder.values.borrow().len() > MAX_VALUES {
                let message = format!("the surface depends on more than the limit of {MAX_VALUES} values");
                return Err(Breakage::Limit.at(node.prim.location(), message));
            }
            self.results.insert(id, results);
        }
        Ok(&self.results[&id])
    }

    fn displace(&mut self, displacement: Displacement) -> Result<(), BrokenMaterial> {
        let mut result = None;
        for id in self.network.displacing_nodes(displacement)? {
            result = self.results_of(id)?.first().copied();
        }
        let node = &self.network[displacement.node];
        if node.is_preview_surface() {
            let mut parameters = node.definition.iter().flat_map(|definition| &definition.parameters);
            let Some(distance) = parameters.find(|own| own.name == DISPLACEMENT_INPUT) else { return Ok(()) };
            result = Some(self.builder.preview_displacement(self.input(node, distance)?));
        }
        if let Some(result) = result {
            self.builder.displace(result);
        }
        Ok(())
    }

    fn node(&self, node: &Node) -> Result<Vec<Operand>, BrokenMaterial> {
        let misplaced = || Breakage::MisplacedNode.at(node.prim.location(), "this node cannot be a part of a graph");
        let builder = &self.builder;
        match node.kind().ok_or_else(misplaced)? {
            NodeKind::MaterialX(materialx) if !materialx.is_standard() => {
                self.custom_node(materialx, self.inputs(node)?)
            }
            NodeKind::MaterialX(materialx) => Ok(builder.standard_node(&materialx.node_def, self.inputs(node)?)),
            NodeKind::PreviewSurface => {
                self.twin(node, standard_node_def("ND_UsdPreviewSurface_surfaceshader").ok_or_else(misplaced)?)
            }
            NodeKind::Transform2d => self.twin(node, standard_node_def("ND_UsdTransform2d").ok_or_else(misplaced)?),
            NodeKind::PrimvarReader => {
                let fallback = self.inputs(node)?["fallback"];
                let is_numbers = !matches!(fallback.ty, Type::String | Type::Matrix44);
                Ok(vec![if is_numbers {
                    builder.primvar(node.text("varname", self.time).to_token(), fallback)
                } else {
                    fallback
                }])
            }
            NodeKind::UvTexture => self.uv_texture(node),
            NodeKind::Mdl(Some(surface)) => Ok(vec![self.omni_surface(*surface, node)?]),
            NodeKind::Mdl(None) | NodeKind::Wesl { .. } => Err(misplaced()),
        }
    }

    pub(super) fn inputs(&self, node: &Node) -> Result<Inputs, BrokenMaterial> {
        let mut inputs = Vec::new();
        for parameter in node.definition.iter().flat_map(|definition| &definition.parameters) {
            inputs.push((parameter.name.as_str(), self.input(node, parameter)?));
        }
        Ok(Inputs(inputs))
    }

    fn input(&self, node: &Node, parameter: &Parameter) -> Result<Operand, BrokenMaterial> {
        let (builder, name) = (&self.builder, parameter.name.as_str());
        let ty = parameter.materialx_type().unwrap_or_else(|| materialx_type(parameter.ty));
        if let Some(operand) = node.upstream(name).and_then(|output| self.output(output)) {
            return Ok(builder.convert(operand, ty));
        }
        // As in MaterialX, only a node takes the place of the geometry, never a value.
        if let Some(geomprop) = parameter.default_geomprop {
            return Ok(builder.geomprop(&geomprop, ty));
        }
        let holder = node.holder(name);
        let space = || holder.and_then(ColorSpaceName::of).and_then(|named| named.space());
        Ok(match (ty, holder) {
            (Type::String, _) => builder.text(&node.text(name, self.time)),
            (Type::Filename, Some(holder)) => builder.file(texture_of(holder, self.time)?, space()),
            (Type::Filename, None) => match (&parameter.default, &parameter.location) {
                (Some(default), Some(location)) => self.written_value(ty, default, None, location)?,
                _ => builder.zero(ty),
            },
            (Type::Other(_), _) => builder.zero(ty),
            _ if !ty.has_value() => builder.zero(ty),
            _ => {
                let numbers = values::numbers(node, name, self.time, self.trial);
                if numbers == [0.0] && OPTIONAL_LAYERS.contains(&name) {
                    return Ok(builder.literal(ty, &numbers));
                }
                builder.value(ty, &if ty.is_color() { linear(numbers, space()) } else { numbers })
            }
        })
    }

    fn output(&self, output: NodeOutput) -> Option<Operand> {
        let definition = self.network[output.node].definition?;
        let port = definition.output(output.name()).or(definition.only_output())?;
        let index = definition.outputs.iter().position(|own| own.name == port.name)?;
        self.results.get(&output.node)?.get(index).copied()
    }

    /// A node of UsdPreviewSurface's specification, as the node that MaterialX has for it.
    fn twin(&self, node: &Node, twin: &NodeDef) -> Result<Vec<Operand>, BrokenMaterial> {
        let mut inputs = self.inputs(node)?;
        let is_presence = node.text("opacityMode", self.time) == "presence";
        inputs.replace("opacityMode", |_| self.builder.splat(Type::Integer, is_presence.into()));
        Ok(self.builder.standard_node(twin, inputs))
    }

    fn uv_texture(&self, node: &Node) -> Result<Vec<Operand>, BrokenMaterial> {
        let (builder, inputs) = (&self.builder, self.inputs(node)?);
        let texel = match node.sampling(self.network.library(), self.time)? {
            None => inputs["fallback"],
            Some(sampling) => {
                let wrap = [0, 1]
                    .map(|axis| if sampling.black_border[axis] { Wrap::Black } else { sampling.texture.wrap[axis] });
                builder.sample(Texture { wrap, ..sampling.texture }, Type::Vector4, inputs["st"])
            }
        };
        let rgba = builder.add(builder.multiply(texel, inputs["scale"]), inputs["bias"]);
        let mut outputs = builder.components(rgba);
        outputs.extend([builder.convert(rgba, Type::Color3), rgba]);
        Ok(outputs)
    }
}
