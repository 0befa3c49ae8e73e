//! Spells out a node that a document or a studio defines, by the graph that implements it.

use usdlook_diagnostic::Location;
use usdlook_material::{Breakage, BrokenMaterial, MaterialXNode, is_standard_node_drawn, texture_at};
use usdlook_mtlx::{GraphPort, NodeDef, NodeGraph, PortDef, PortSource, Type};
use usdlook_sdf::{Token, TypedValue};
use usdlook_stage::Asset;
use usdlook_texture::NamedSpace;

use super::read::{Reader, linear};
use super::wiring::{Inputs, Operand};

/// Definitions that each use the next many times would otherwise grow without bound.
const MAX_TERMS: usize = 50_000;

/// The longest chain of nodes, which also ends a loop.
const MAX_DEPTH: usize = 128;

/// One use of a graph.
struct Instance<'d> {
    owner: &'d MaterialXNode,
    graph: &'d NodeGraph,
    interface: Inputs,
    /// The outputs of each node of the graph that has been spelt out.
    results: Vec<Option<Vec<Operand>>>,
}

fn is_numbers(ty: Type) -> bool {
    use Type::{Boolean, Color3, Color4, Float, Integer, Vector2, Vector3, Vector4};
    matches!(ty, Boolean | Integer | Float | Vector2 | Vector3 | Vector4 | Color3 | Color4)
}

impl Reader<'_, '_> {
    pub(super) fn custom_node(&self, node: &MaterialXNode, inputs: Inputs) -> Result<Vec<Operand>, BrokenMaterial> {
        self.outputs_of(node, &node.node_def, inputs, 0)
    }

    /// `depth` counts the nodes on the way here, in all graphs.
    fn outputs_of(
        &self,
        owner: &MaterialXNode,
        node_def: &NodeDef,
        interface: Inputs,
        depth: usize,
    ) -> Result<Vec<Operand>, BrokenMaterial> {
        let Some(graph) = &node_def.graph else { return Ok(self.builder.standard_node(node_def, interface)) };
        let mut instance = Instance { owner, graph, interface, results: vec![None; graph.nodes.len()] };
        let mut outputs = Vec::new();
        for wanted in &node_def.outputs {
            let named = graph.outputs.iter().find(|output| output.name == wanted.name);
            let only = if let [only] = &graph.outputs[..] { Some(only) } else { None };
            outputs.push(self.port(&mut instance, named.or(only), wanted, depth)?);
        }
        Ok(outputs)
    }

    fn inner_node(&self, instance: &mut Instance, index: usize, depth: usize) -> Result<(), BrokenMaterial> {
        if instance.results[index].is_some() {
            return Ok(());
        }
        let node = &instance.graph.nodes[index];
        let fault = |kind: Breakage, message: String| Err(kind.at(node.location.clone(), message));
        if depth > MAX_DEPTH {
            return fault(
                Breakage::BadDefinition,
                format!("`{}` depends on itself, or on too long a chain of nodes", node.name),
            );
        }
        if self.builder.terms.borrow().len() > MAX_TERMS {
            return fault(
                Breakage::Limit,
                format!("the surface comes to more than the limit of {MAX_TERMS} operations"),
            );
        }
        let is_drawn =
            |own: &&NodeDef| if own.location.is_none() { is_standard_node_drawn(own) } else { own.graph.is_some() };
        let Some(node_def) = instance.owner.definition_of(node).filter(is_drawn) else {
            return fault(
                Breakage::NotDrawn,
                format!("usdlook does not draw `{}`", node.definition.unwrap_or(node.category)),
            );
        };
        let mut inputs = Vec::new();
        for wanted in &node_def.inputs {
            let written = node.inputs.iter().find(|input| input.name == wanted.name);
            inputs.push((wanted.name.as_str(), self.port(instance, written, wanted, depth + 1)?));
        }
        instance.results[index] = Some(self.outputs_of(instance.owner, node_def, Inputs(inputs), depth + 1)?);
        Ok(())
    }

    /// What an input of a node gets, or what an output of the graph gives.
    fn port(
        &self,
        instance: &mut Instance,
        written: Option<&GraphPort>,
        wanted: &PortDef,
        depth: usize,
    ) -> Result<Operand, BrokenMaterial> {
        let Some(port) = written else { return self.default_of(wanted) };
        let operand = match &port.source {
            PortSource::Default => return self.default_of(wanted),
            PortSource::Value { .. } if wanted.default_geomprop.is_some() => return self.default_of(wanted),
            PortSource::Value { value, color_space } => {
                Some(self.written_value(port.ty, value, *color_space, &port.location)?)
            }
            PortSource::Interface(name) => instance.interface.get(name),
            PortSource::Node { node, output } => {
                self.inner_node(instance, *node, depth)?;
                let outputs =
                    instance.owner.definition_of(&instance.graph.nodes[*node]).map_or(&[][..], |own| &own.outputs);
                let place = outputs.iter().position(|own| outputs.len() == 1 || Some(own.name) == *output);
                place.and_then(|place| instance.results[*node].as_ref()?.get(place).copied())
            }
            PortSource::Unusable => None,
        };
        match operand {
            Some(operand) if operand.ty == wanted.ty || is_numbers(operand.ty) && is_numbers(wanted.ty) => {
                Ok(self.builder.convert(operand, wanted.ty))
            }
            _ => {
                let message = format!("`{}` of `{}` gets no `{}`", port.name, instance.graph.name, wanted.ty);
                Err(Breakage::BadDefinition.at(port.location.clone(), message))
            }
        }
    }

    fn default_of(&self, port: &PortDef) -> Result<Operand, BrokenMaterial> {
        match (port.default_geomprop, &port.default) {
            (Some(geomprop), _) => Ok(self.builder.geomprop(&geomprop, port.ty)),
            (None, Some(default)) => {
                let location = port.location.clone().unwrap_or_else(|| self.network.root.location());
                self.written_value(port.ty, default, port.color_space, &location)
            }
            (None, None) => Ok(self.builder.zero(port.ty)),
        }
    }

    /// A value that a definition holds at `location`, and that no material can change.
    pub(super) fn written_value(
        &self,
        ty: Type,
        value: &TypedValue,
        color_space: Option<Token>,
        location: &Location,
    ) -> Result<Operand, BrokenMaterial> {
        let (builder, text) = (&self.builder, value.as_text().unwrap_or_default());
        let space = color_space.and_then(|name| NamedSpace::find(&name));
        Ok(match ty {
            Type::String => builder.text(&text),
            Type::Filename if !text.is_empty() => {
                let resolver = self.network.root.stage().resolver();
                let asset = resolver.resolve(&Asset::from_path(location.file.path()), &text).ok();
                let Some(texture) = asset.and_then(|asset| texture_at(resolver, &asset)) else {
                    return Err(Breakage::BadDefinition.at(location.clone(), format!("`{text}` does not exist")));
                };
                builder.file(Some(texture), space)
            }
            Type::Color3 | Type::Color4 => builder.literal(ty, &linear(value.doubles().into_owned(), space)),
            _ if is_numbers(ty) || matches!(ty, Type::Matrix33 | Type::Matrix44) => {
                builder.literal(ty, &value.doubles())
            }
            _ => builder.zero(ty),
        })
    }
}
