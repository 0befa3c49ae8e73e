//! From a prim and a name to the input that is meant.

use usdlook_diagnostic::nearest;
use usdlook_material::{
    Bindings, Network, Node, Parameter, Purpose, Terminal, interface_chain, is_material, is_shader, surface,
    surface_outputs,
};
use usdlook_sdf::{Token, is_property_name};
use usdlook_stage::{Prim, Property};

use super::Planner;
use crate::RefusalKind;
use crate::refusal::Result;

/// An input that is authored or could be.
pub(super) struct Input<'s> {
    /// A Shader, or the Material or NodeGraph of an interface input.
    pub owner: Prim<'s>,
    pub name: Token,
    pub authored: Option<Property<'s>>,
    /// The parameters that it feeds, as far as they are known.
    pub parameters: Vec<&'s Parameter>,
}

/// The Material that `prim` is, is inside of, or is drawn with.
pub(super) fn material_of(prim: Prim) -> Result<Prim> {
    if let Some(material) = prim.ancestors().find(|&ancestor| is_material(ancestor)) {
        return Ok(material);
    }
    let bindings = Bindings::at(prim);
    let bound = [Purpose::PREVIEW, Purpose::FULL].into_iter().find_map(|purpose| bindings.resolve(prim, purpose));
    let refusal = |message: String| RefusalKind::NotFound.because(message);
    let Some(bound) = bound else {
        let below = prim.descendants().skip(1).take(10_000).find(|&inner| inner.is_gprim() || is_material(inner));
        return Err(refusal(format!("`{}` has no material", prim.path())).help(match below {
            Some(below) => format!("name a gprim or a Material, such as `{}`", below.path()),
            None => "give it one with `usdlook bind`, or with `shader=PATH`".into(),
        }));
    };
    bound.binding.material().ok_or_else(|| {
        let target = bound.binding.material;
        refusal(format!("`{}` is bound to `{}`, which is not a Material", prim.path(), target.path))
            .at(target.location())
    })
}

/// The Shader that `prim` is, or the surface of its material.
pub(crate) fn surface_of(prim: Prim) -> Result<Prim> {
    if is_shader(prim) {
        return Ok(prim);
    }
    let material = material_of(prim)?;
    let terminal = surface(material).or_else(|| surface_outputs(material).find_map(Terminal::of));
    terminal.map(|terminal| terminal.shader).ok_or_else(|| {
        let refusal = RefusalKind::NotFound.because(format!("`{}` has no surface shader", material.path()));
        refusal.help("give it one with `shader=PATH`")
    })
}

impl<'s> Planner<'s> {
    /// With `known_only`, an input that the shader's definition lacks is refused even when it is authored.
    pub(super) fn input(&self, prim: Prim<'s>, name: &str, known_only: bool) -> Result<Input<'s>> {
        let name = name.strip_prefix("inputs:").unwrap_or(name);
        if !is_property_name(name) {
            return Err(RefusalKind::UnknownName.because(format!("`{name}` is not a valid name for an input")));
        }
        let attribute = Token::new(&format!("inputs:{name}"));
        if prim.is_a(usdlook_sdf::token!("NodeGraph"))
            && let Some(interface) = prim.attribute(attribute)
        {
            let interface = self.interface_input(interface);
            if !interface.parameters.is_empty() || !known_only {
                return Ok(interface);
            }
        }
        let refusal = match self.shader_input(prim, name, known_only) {
            Ok(input) => return Ok(input),
            Err(refusal) => refusal,
        };
        match material_of(prim).ok().and_then(|material| material.attribute(attribute)) {
            Some(interface) if !is_shader(prim) => Ok(self.interface_input(interface)),
            _ => Err(refusal),
        }
    }

    fn interface_input(&self, interface: Property<'s>) -> Input<'s> {
        let network = Network::with_unused_nodes(interface.prim, self.scene.library());
        let mut parameters = Vec::new();
        for input in network.nodes().iter().flat_map(|node| &node.inputs) {
            if interface_chain(input.attribute).any(|source| source == interface) {
                parameters.extend(input.parameter);
            }
        }
        Input { owner: interface.prim, name: interface.name(), authored: Some(interface), parameters }
    }

    /// The surface that is drawn, unless only that of another render context has such an input.
    fn surface_that_takes(&self, prim: Prim<'s>, name: &str) -> Result<Prim<'s>> {
        let drawn = surface_of(prim)?;
        let takes = |shader: Prim<'s>| self.scene.library().definition(shader).map(|own| own.parameter(name).is_some());
        if is_shader(prim) || takes(drawn) != Some(false) {
            return Ok(drawn);
        }
        let mut others = surface_outputs(material_of(prim)?).filter_map(Terminal::of).map(|terminal| terminal.shader);
        Ok(others.find(|&other| takes(other) == Some(true)).unwrap_or(drawn))
    }

    fn shader_input(&self, prim: Prim<'s>, name: &str, known_only: bool) -> Result<Input<'s>> {
        let owner = self.surface_that_takes(prim, name)?;
        let node = Node::of(owner, self.scene.library());
        if let Some(parameter) = node.definition.and_then(|definition| definition.parameter(name)) {
            let authored = node.input(&parameter.name).map(|input| input.attribute);
            let name = authored.map_or_else(|| parameter.attribute_name(), Property::name);
            return Ok(Input { owner, name, authored, parameters: vec![parameter] });
        }
        if let Some(input) = node.inputs.iter().find(|input| input.name() == name)
            && (node.definition.is_none() || !known_only)
        {
            let (name, authored) = (input.attribute.name(), Some(input.attribute));
            return Ok(Input { owner, name, authored, parameters: Vec::new() });
        }
        let Some(definition) = node.definition else {
            let message =
                format!("`{}` does not author `{name}`, and its shader is unknown or cannot be read", owner.path());
            return Err(RefusalKind::UnknownName
                .because(message)
                .help("`usdlook check` says what is wrong with a shader; a scheme may need `--map`")
                .suggest(nearest(name, node.inputs.iter().map(|input| input.name()))));
        };
        let names: Vec<&str> = definition.authorable().map(|parameter| parameter.name.as_str()).collect();
        Err(RefusalKind::UnknownName
            .because(format!("`{}` has no parameter `{name}`", definition.name))
            .help(format!("it has {}", if names.is_empty() { "none".into() } else { names.join(", ") }))
            .suggest(definition.nearest(name)))
    }
}
