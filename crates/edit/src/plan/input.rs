//! From a prim and a name to the input that is meant.

use usdlook_diagnostic::nearest;
use usdlook_material::{
    Bindings, Definition, Parameter, Purpose, Terminal, connection_source, input_name, inputs, is_container,
    is_material, is_shader, surface, surface_outputs,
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
    /// What it feeds: each definition, with the name that the input has there.
    feeds: Vec<(Definition, String)>,
}

impl Input<'_> {
    pub(super) fn parameters(&self) -> impl Iterator<Item = Parameter<'_>> {
        self.feeds.iter().filter_map(|(definition, name)| definition.parameter(name))
    }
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

/// The interface inputs that `input` is connected to, innermost first.
pub(super) fn interface_chain(input: Property) -> impl Iterator<Item = Property> {
    const LONGEST: usize = 256;
    let next = |input: &Property<'_>| input.targets().first().map(|target| target.path);
    let chain = std::iter::successors(Some(input), move |from| {
        let source = connection_source(input.prim.stage(), next(from)?)?;
        (is_container(source.prim) && source.name().starts_with("inputs:")).then_some(source)
    });
    chain.skip(1).take(LONGEST)
}

impl<'s> Planner<'s> {
    /// With `known_only`, an input that the shader's definition lacks is refused even when it is authored.
    pub(super) fn input(&self, prim: Prim<'s>, name: &str, known_only: bool) -> Result<Input<'s>> {
        let name = name.strip_prefix("inputs:").unwrap_or(name);
        if !is_property_name(name) {
            return Err(RefusalKind::UnknownName.because(format!("`{name}` is not a valid name for an input")));
        }
        let attribute = Token::new(&format!("inputs:{name}"));
        if let Some(interface) = prim.attribute(attribute).filter(|_| prim.is_a(usdlook_sdf::token!("NodeGraph"))) {
            let interface = self.interface_input(interface);
            if !interface.feeds.is_empty() || !known_only {
                return Ok(interface);
            }
        }
        self.shader_input(prim, name, known_only).or_else(|refusal| {
            let interface =
                material_of(prim).ok().filter(|_| !is_shader(prim)).and_then(|material| material.attribute(attribute));
            interface.map(|interface| self.interface_input(interface)).ok_or(refusal)
        })
    }

    fn interface_input(&self, interface: Property<'s>) -> Input<'s> {
        let shaders = interface.prim.descendants().filter(|&node| is_shader(node));
        let fed = shaders.flat_map(inputs).filter(|&input| interface_chain(input).any(|source| source == interface));
        let feeds =
            fed.filter_map(|input| Some((self.scene.library().definition(input.prim)?, input_name(input).into())));
        Input { owner: interface.prim, name: interface.name(), authored: Some(interface), feeds: feeds.collect() }
    }

    fn shader_input(&self, prim: Prim<'s>, name: &str, known_only: bool) -> Result<Input<'s>> {
        let owner = surface_of(prim)?;
        let definition = self.scene.library().definition(owner);
        let Some((definition, parameter)) =
            definition.as_ref().and_then(|definition| Some((definition, definition.parameter(name)?.name())))
        else {
            let authored = inputs(owner).find(|&input| input_name(input) == name);
            return match (authored, &definition) {
                (Some(input), _) if definition.is_none() || !known_only => {
                    Ok(Input { owner, name: input.name(), authored, feeds: Vec::new() })
                }
                (_, Some(definition)) => {
                    let authorable = definition.parameters().into_iter().filter(|parameter| !parameter.is_engine());
                    let names: Vec<&str> = authorable.map(Parameter::name).collect();
                    Err(RefusalKind::UnknownName
                        .because(format!("`{}` has no parameter `{name}`", definition.name()))
                        .help(format!("it has {}", if names.is_empty() { "none".into() } else { names.join(", ") }))
                        .suggest(definition.nearest(name)))
                }
                (_, None) => Err(RefusalKind::UnknownName
                    .because(format!(
                        "`{}` does not author `{name}`, and its shader is unknown or cannot be read",
                        owner.path()
                    ))
                    .help("`usdlook check` says what is wrong with a shader; a scheme may need `--map`")
                    .suggest(nearest(name, inputs(owner).map(input_name)))),
            };
        };
        // Of two spellings, the parameter's own is the one that is drawn.
        let feeds_it =
            |input: &Property| definition.parameter(input_name(*input)).is_some_and(|fed| fed.name() == parameter);
        let authored = inputs(owner).filter(feeds_it).max_by_key(|&input| input_name(input) == parameter);
        let name = authored.map_or_else(|| Token::new(&format!("inputs:{parameter}")), Property::name);
        Ok(Input { owner, name, authored, feeds: vec![(definition.clone(), parameter.to_owned())] })
    }
}
