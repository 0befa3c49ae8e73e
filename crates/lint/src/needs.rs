//! Reads standard networks: what a material needs of the meshes that it is bound to, and how it samples textures.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use usdlook_material::{
    Implementation, Source, StandardNode, Terminal, implementation, input_name, inputs, surface_outputs, value_sources,
};
use usdlook_sdf::{Token, TypedValue, token};
use usdlook_stage::{Asset, Prim, Property, Time};

use crate::context::Context;
use crate::image_header::ImageHeader;

/// A Shader prim that is one of the standard nodes.
#[derive(Clone, Copy)]
pub(crate) struct Standard<'s> {
    pub(crate) prim: Prim<'s>,
    pub(crate) node: &'static StandardNode,
}

impl<'s> Standard<'s> {
    pub(crate) fn of(prim: Prim<'s>) -> Option<Self> {
        if let Implementation::Standard(node) = implementation(prim) { Some(Self { prim, node }) } else { None }
    }

    pub(crate) fn is_texture(self) -> bool {
        self.node.id == token!("UsdUVTexture")
    }

    pub(crate) fn source(self, input: Token) -> Option<Source<'s>> {
        value_sources(self.prim.attribute(input)?).first().copied()
    }

    /// The attribute that holds an input's value.
    pub(crate) fn holder(self, input: Token) -> Option<Property<'s>> {
        if let Source::Value(holder) = self.source(input)? { Some(holder) } else { None }
    }

    pub(crate) fn value(self, input: Token) -> Option<TypedValue> {
        self.holder(input)?.value(Time::EARLIEST)
    }

    pub(crate) fn text(self, input: Token) -> Option<Token> {
        self.value(input)?.as_text()
    }

    /// An input's numbers, authored or by default; `None` if a node drives it or it has another shape.
    pub(crate) fn numbers(self, input: Token, time: Time) -> Option<Vec<f64>> {
        let default = self.node.input(input.strip_prefix("inputs:")?)?.default_numbers();
        match self.source(input) {
            None if self.prim.attribute(input).is_none_or(|input| !input.is_damaged()) => Some(default),
            _ => Some(self.holder(input)?.value(time)?.doubles().into_owned())
                .filter(|numbers| numbers.len() == default.len()),
        }
    }

    /// The standard node that feeds an input.
    pub(crate) fn upstream(self, input: Token) -> Option<Self> {
        if let Source::Output(output) = self.source(input)? { Self::of(output.prim) } else { None }
    }

    /// Of a texture.
    pub(crate) fn file(self, context: &Context) -> Option<Asset> {
        context.file_of(self.holder(token!("inputs:file"))?)
    }

    /// Of a texture: whether its colour channels are decoded as sRGB. `None` if that cannot be told.
    pub(crate) fn decodes_srgb(self, context: &Context) -> Option<bool> {
        let of_file = self.holder(token!("inputs:file")).and_then(|file| file.text_metadata(token!("colorSpace")));
        match self.text(token!("inputs:sourceColorSpace")).map_or("auto", Token::as_str) {
            "raw" => Some(false),
            "sRGB" => Some(true),
            "auto"
                if of_file
                    .map(|space| space.to_lowercase())
                    .is_some_and(|space| matches!(space.as_str(), "raw" | "data") || space.starts_with("lin_")) =>
            {
                Some(false)
            }
            "auto" => match context.pixels(&self.file(context)?) {
                ImageHeader::Read { eight_bit, channels, .. } => Some(eight_bit && channels >= 3),
                _ => None,
            },
            _ => None,
        }
    }
}

/// A primvar that a material reads.
pub(crate) struct Read<'s> {
    /// The attribute that holds the name.
    pub(crate) varname: Property<'s>,
    pub(crate) name: Token,
    /// The name after `primvars:`.
    pub(crate) attribute_name: Token,
    pub(crate) has_fallback: bool,
    /// Whether the material is bound to several meshes and none has it.
    pub(crate) lacking_everywhere: OnceLock<bool>,
}

/// A texture that is black outside 0..1 on some axis, only because its wrap is unset.
pub(crate) struct Unwrapped<'s> {
    pub(crate) texture: Standard<'s>,
    pub(crate) axes: [bool; 2],
    pub(crate) primvar: Token,
    /// The UsdTransform2d nodes between the reader and the texture, last first.
    pub(crate) transforms: Vec<Standard<'s>>,
}

#[derive(Default)]
pub(crate) struct Needs<'s> {
    pub(crate) reads: Vec<Read<'s>>,
    pub(crate) unwrapped: Vec<Unwrapped<'s>>,
}

impl Needs<'_> {
    /// Whether every mesh that suits one material suits the other.
    pub(crate) fn ask_the_same(&self, other: &Needs) -> bool {
        let read = |read: &Read| (read.name, read.has_fallback);
        let plain = |texture: &Unwrapped| texture.transforms.is_empty().then_some((texture.axes, texture.primvar));
        self.reads.iter().map(read).eq(other.reads.iter().map(read))
            && self.unwrapped.iter().map(plain).eq(other.unwrapped.iter().map(plain))
            && self.unwrapped.iter().all(|texture| plain(texture).is_some())
    }
}

fn primvar_attribute(name: Token) -> Token {
    Token::new(&format!("primvars:{name}"))
}

impl<'s> Context<'s> {
    pub(crate) fn needs_of(&self, material: Prim<'s>) -> &Needs<'s> {
        self.materials.of(material).needs.get_or_init(|| Box::new(self.gather_needs(material)))
    }

    fn gather_needs(&self, material: Prim<'s>) -> Needs<'s> {
        let mut needs = Needs::default();
        let mut seen = FxHashSet::default();
        let mut pending: Vec<Prim> =
            surface_outputs(material).filter_map(Terminal::of).map(|terminal| terminal.shader).collect();
        while let Some(prim) = pending.pop() {
            let Some(standard) = seen.insert(prim.path()).then(|| Standard::of(prim)).flatten() else { continue };
            for input in inputs(prim)
                .filter(|&input| standard.node.input(input_name(input)).is_some() && !input.targets().is_empty())
            {
                let outputs = value_sources(input).into_iter().filter(|source| matches!(source, Source::Output(_)));
                pending.extend(outputs.map(|source| source.attribute().prim));
            }
            needs.reads.extend(standard.node.is_primvar_reader().then(|| read(standard)).flatten());
            needs.unwrapped.extend(standard.is_texture().then(|| self.unwrapped(standard)).flatten());
        }
        needs
    }

    fn unwrapped(&self, texture: Standard<'s>) -> Option<Unwrapped<'s>> {
        const MOST_TRANSFORMS: usize = 16;
        let unset = |input| {
            texture.prim.attribute(input).is_none_or(|input| !input.is_damaged())
                && texture.text(input).is_none_or(|wrap| wrap == "useMetadata")
        };
        let axes = [token!("inputs:wrapS"), token!("inputs:wrapT")].map(unset);
        if axes == [false; 2] || texture.text(token!("inputs:file"))?.contains(usdlook_material::UDIM_MARK) {
            return None;
        }
        // EXR, TIFF and formats that we do not read can hold a wrap mode of their own.
        let ImageHeader::Read { format, .. } = self.image(&texture.file(self)?) else { return None };
        if matches!(format, image::ImageFormat::OpenExr | image::ImageFormat::Tiff) {
            return None;
        }
        let mut transforms = Vec::new();
        let mut upstream = texture.upstream(token!("inputs:st"))?;
        while upstream.node.id == token!("UsdTransform2d") && transforms.len() < MOST_TRANSFORMS {
            transforms.push(upstream);
            upstream = upstream.upstream(token!("inputs:in"))?;
        }
        Some(Unwrapped {
            texture,
            axes,
            primvar: primvar_attribute(upstream.text(token!("inputs:varname"))?),
            transforms,
        })
    }
}

fn read(reader: Standard<'_>) -> Option<Read<'_>> {
    let varname = reader.holder(token!("inputs:varname"))?;
    let name = varname.text(Time::EARLIEST).filter(|name| !name.is_empty())?;
    let has_fallback = reader.source(token!("inputs:fallback")).is_some();
    Some(Read {
        varname,
        name,
        attribute_name: primvar_attribute(name),
        has_fallback,
        lacking_everywhere: OnceLock::new(),
    })
}
