//! Follows connections through NodeGraphs and interface inputs to what supplies a value.

use smallvec::SmallVec;
use usdlook_sdf::{Path, PropertyKind, Token, token};
use usdlook_stage::{Prim, Property, Stage};

use crate::is_material;

/// Connections followed for one input, beyond which it counts as having no source.
const MOST_STEPS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    Input,
    Output,
}

impl Port {
    /// The side and the name without its prefix.
    #[inline]
    pub fn of(name: Token) -> Option<(Port, &'static str)> {
        let input = name.as_str().strip_prefix("inputs:").map(|name| (Self::Input, name));
        input.or_else(|| name.as_str().strip_prefix("outputs:").map(|name| (Self::Output, name)))
    }
}

/// An input's name without `inputs:`.
pub fn input_name(input: Property) -> &'static str {
    Port::of(input.name()).map_or(input.name().as_str(), |(_, name)| name)
}

/// The authored `inputs:` attributes.
pub fn inputs<'s>(prim: Prim<'s>) -> impl Iterator<Item = Property<'s>> {
    prim.properties_in("inputs:").into_iter().filter(|input| input.kind() == PropertyKind::Attribute)
}

pub fn is_shader(prim: Prim) -> bool {
    prim.is_a(token!("Shader"))
}

/// Whether the prim's inputs are an interface for the nodes inside it.
pub fn is_container(prim: Prim) -> bool {
    !is_shader(prim)
        && (prim.is_a(token!("NodeGraph"))
            || prim.is_light()
            || prim.is_a(token!("LightFilter"))
            || prim.has_api(token!("LightAPI")))
}

/// The attribute that a connection reads, if USD takes it as a source.
pub fn connection_source(stage: &Stage, target: Path) -> Option<Property<'_>> {
    source_on(stage.prim(target.prim_path())?, target)
}

/// Like [`connection_source`], where the prim that `target` leads to is known.
pub fn source_on(prim: Prim<'_>, target: Path) -> Option<Property<'_>> {
    prim.attribute(target.name()).filter(|source| target.is_property() && Port::of(source.name()).is_some())
}

/// What supplies an input's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source<'s> {
    /// An attribute with an authored value: the input itself, or an interface input.
    Value(Property<'s>),
    /// The output of a node.
    Output(Property<'s>),
}

impl<'s> Source<'s> {
    pub fn attribute(self) -> Property<'s> {
        let (Self::Value(attribute) | Self::Output(attribute)) = self;
        attribute
    }
}

pub type Sources<'s> = SmallVec<[Source<'s>; 1]>;

/// A connection that leads to a value or a node wins over the attribute's own value.
pub fn value_sources(attribute: Property<'_>) -> Sources<'_> {
    enum Step<'s> {
        Follow(Path),
        /// All connections of the attribute are followed; before them there were so many sources.
        Close(Property<'s>, usize),
    }
    let mut sources = Sources::new();
    let mut open: SmallVec<[Property; 4]> = SmallVec::new();
    let mut steps: SmallVec<[Step; 4]> = SmallVec::new();
    let mut next = Some(attribute);
    for _ in 0..MOST_STEPS {
        if let Some(attribute) = next.take() {
            open.push(attribute);
            steps.push(Step::Close(attribute, sources.len()));
            steps.extend(attribute.targets().iter().rev().map(|target| Step::Follow(target.path)));
        }
        match steps.pop() {
            None => break,
            Some(Step::Close(attribute, before)) => {
                open.pop();
                if sources.len() == before && attribute.has_value() {
                    sources.push(Source::Value(attribute));
                }
            }
            Some(Step::Follow(path)) => match connection_source(attribute.prim.stage(), path) {
                Some(source) if is_container(source.prim) => {
                    next = Some(source).filter(|source| !open.contains(source))
                }
                Some(source) if source.name().starts_with("outputs:") => sources.push(Source::Output(source)),
                _ => {}
            },
        }
    }
    sources
}

/// A Material's output with the node that feeds it.
#[derive(Clone, Copy)]
pub struct Terminal<'s> {
    pub output: Property<'s>,
    pub shader: Prim<'s>,
}

impl<'s> Terminal<'s> {
    pub fn of(output: Property<'s>) -> Option<Self> {
        value_sources(output).into_iter().find_map(|source| match source {
            Source::Output(feeding) => Some(Self { output, shader: feeding.prim }),
            Source::Value(_) => None,
        })
    }
}

/// The surface that usdlook draws: the WESL one, else the universal one.
pub fn surface(material: Prim<'_>) -> Option<Terminal<'_>> {
    let outputs = [token!("outputs:wesl:surface"), token!("outputs:wgsl:surface"), token!("outputs:surface")];
    outputs.into_iter().filter(|_| is_material(material)).find_map(|name| Terminal::of(material.attribute(name)?))
}

/// The surface outputs of every render context.
pub fn surface_outputs<'s>(material: Prim<'s>) -> impl Iterator<Item = Property<'s>> {
    material.properties_where(|name| name.starts_with("outputs:") && name.ends_with(":surface")).into_iter()
}
