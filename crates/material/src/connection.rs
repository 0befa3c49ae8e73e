//! Follows connections through NodeGraphs and interface inputs to what supplies a value.

use std::sync::LazyLock;

use smallvec::{SmallVec, smallvec};
use usdlook_sdf::{Path, PropertyKind, Token, token};
use usdlook_stage::{Prim, Property, Stage, Target};

use crate::{BakeStamp, is_material};

/// The render contexts whose surfaces are drawn, the preferred one first. The universal one has an empty name.
pub const DRAWN_CONTEXTS: [&str; 6] = ["wesl", "wgsl", "glslfx", "", "mtlx", "mdl"];

/// Connections followed for one input, beyond which it counts as having no source.
const MAX_STEPS: usize = 100_000;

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

/// A port's name without `inputs:` or `outputs:`.
pub fn input_name(input: Property) -> &'static str {
    Port::of(input.name()).map_or(input.name().as_str(), |(_, name)| name)
}

/// The authored `inputs:` attributes.
pub fn inputs<'s>(prim: Prim<'s>) -> impl Iterator<Item = Property<'s>> {
    prim.properties_in("inputs:").into_iter().filter(|input| input.kind() == PropertyKind::Attribute)
}

#[inline]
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
    if !target.is_property() || Port::of(target.name()).is_none() {
        return None;
    }
    prim.attribute(target.name())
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
    sources_through(attribute, &attribute.targets())
}

/// Like [`value_sources`], where the attribute's own connections are known.
pub(crate) fn sources_through<'s>(attribute: Property<'s>, connections: &[Target<'s>]) -> Sources<'s> {
    enum Step<'s> {
        Follow(Path),
        /// All connections of the attribute are followed; before them there were so many sources.
        Close(Property<'s>, usize),
    }
    let mut sources = Sources::new();
    let source_at = |path: Path| source_on(attribute.prim.prim_near(path.prim_path())?, path);
    // Most inputs have a value of their own, or read one node.
    match connections {
        [] => return if attribute.has_value() { [Source::Value(attribute)].into() } else { sources },
        [only]
            if let Some(source) = source_at(only.path)
                && is_shader(source.prim)
                && source.name().starts_with("outputs:") =>
        {
            return [Source::Output(source)].into();
        }
        _ => {}
    }
    let mut open: SmallVec<[Property; 4]> = smallvec![attribute];
    let mut steps: SmallVec<[Step; 4]> = smallvec![Step::Close(attribute, 0)];
    steps.extend(connections.iter().rev().map(|target| Step::Follow(target.path)));
    for _ in 0..MAX_STEPS {
        match steps.pop() {
            None => break,
            Some(Step::Close(closed, before)) => {
                open.pop();
                if sources.len() == before && closed.has_value() {
                    sources.push(Source::Value(closed));
                }
            }
            Some(Step::Follow(path)) => {
                let Some(source) = source_at(path) else { continue };
                if !is_container(source.prim) {
                    if source.name().starts_with("outputs:") {
                        sources.push(Source::Output(source));
                    }
                } else if !open.contains(&source) {
                    open.push(source);
                    steps.push(Step::Close(source, sources.len()));
                    steps.extend(source.targets().iter().rev().map(|target| Step::Follow(target.path)));
                }
            }
        }
    }
    sources
}

/// The interface inputs that `input` is connected to, innermost first, whether they have a value or not.
pub fn interface_chain(input: Property<'_>) -> impl Iterator<Item = Property<'_>> {
    const MAX_LENGTH: usize = 256;
    let chain = std::iter::successors(Some(input), move |from| {
        let source = connection_source(input.prim.stage(), from.targets().first()?.path)?;
        (is_container(source.prim) && source.name().starts_with("inputs:")).then_some(source)
    });
    chain.skip(1).take(MAX_LENGTH)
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

/// The surface that usdlook draws unless it is asked for another: the WESL one, else the universal one, else that of
/// MaterialX or MDL. A baked one comes last.
pub fn surface(material: Prim<'_>) -> Option<Terminal<'_>> {
    surface_in(material, None)
}

/// The surface of a render context such as `mtlx`, if the Material has one, else that of [`surface`].
pub fn surface_in(material: Prim<'_>, context: Option<Token>) -> Option<Terminal<'_>> {
    if !is_material(material) {
        return None;
    }
    if let Some(preferred) = context.and_then(|context| context_surface(material, context)) {
        return Some(preferred);
    }
    static OUTPUTS: LazyLock<[Token; DRAWN_CONTEXTS.len()]> = LazyLock::new(|| DRAWN_CONTEXTS.map(surface_output));
    let mut terminals = OUTPUTS.iter().filter_map(|&name| Terminal::of(material.attribute(name)?));
    let first = terminals.next()?;
    // Reality Composer Pro replaces a surface by making it inactive. A bake only stands in for its source.
    let is_preferred = |terminal: &Terminal| terminal.shader.is_active() && BakeStamp::on(terminal.shader).is_none();
    if is_preferred(&first) {
        return Some(first);
    }
    terminals.find(is_preferred).or(Some(first))
}

/// The name of a Material's surface output for a render context.
pub fn surface_output(context: &str) -> Token {
    if context.is_empty() { token!("outputs:surface") } else { Token::new(&format!("outputs:{context}:surface")) }
}

/// The surface of just this render context. The universal one has an empty name.
pub fn context_surface(material: Prim<'_>, context: Token) -> Option<Terminal<'_>> {
    if !is_material(material) {
        return None;
    }
    Terminal::of(material.attribute(surface_output(&context))?)
}

/// The surface outputs of every render context.
pub fn surface_outputs<'s>(material: Prim<'s>) -> impl Iterator<Item = Property<'s>> {
    material.properties_where(|name| name.starts_with("outputs:") && name.ends_with(":surface")).into_iter()
}

/// Whether an output of a Material by this name is a surface or a volume, of any render context.
pub fn is_drawn_output(name: Token) -> bool {
    name.starts_with("outputs:") && (name.ends_with(":surface") || name.ends_with(":volume"))
}
