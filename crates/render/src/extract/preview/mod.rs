//! Writes a UsdPreviewSurface network out as a WESL shader, to be drawn like any other.
//!
//! Values become fields of the block and only the wiring becomes text, so networks of one shape share a pipeline.

mod writer;

use std::fmt::Write;

use glam::Vec2;
use rustc_hash::FxHashMap;
use usdlook_diagnostic::Diagnostic;
use usdlook_material::{Implementation, Library, Source, StandardNode, implementation, value_sources};
use usdlook_sdf::{Path, Token, token};
use usdlook_shader::{ColorSpace, Look, TextureSource, Wrap};
use usdlook_stage::{Prim, Property, Time};

pub(super) use writer::{Channel, Reader};
use writer::{Coverage, Term, Writer, fit};

use super::Fault;

/// Nodes in a row, beyond which a network is refused.
const MOST_DEPTH: usize = 64;
/// What a prim without a material or a display colour looks like.
const UNBOUND_COLOR: [f32; 4] = [0.5, 0.5, 0.5, 1.0];

/// A value that stands in for what an attribute holds.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub attribute: Path,
    pub numbers: &'a [f64],
}

#[derive(Clone, Copy)]
struct Node<'s> {
    prim: Prim<'s>,
    definition: &'static StandardNode,
}

struct Converter<'a> {
    library: &'a Library,
    time: Time,
    trial: Option<Trial<'a>>,
    writer: Writer,
    /// The variable that holds each node's result; `None` while the node is being written.
    results: FxHashMap<Path, Option<Term>>,
    /// The coordinates of each texture node.
    coordinates: FxHashMap<Path, String>,
    dropped: &'a mut Vec<Diagnostic>,
}

type Converted<T> = Result<T, Box<Fault>>;

fn broken(attribute: Property, message: String) -> Box<Fault> {
    Fault::error("broken-material", attribute.location(), message).into()
}

/// The surface of a gprim that has no material.
pub(super) fn display_surface(library: &Library, translucent: bool) -> (Vec<Look>, Vec<Reader>) {
    let mut writer = Writer::default();
    let (color, _) = writer.reader(token!("primvars:displayColor"), 3, UNBOUND_COLOR);
    let opacity =
        if translucent { writer.reader(token!("primvars:displayOpacity"), 1, [1.0; 4]).0 } else { "1.0".into() };
    let inputs = format!("{color}, vec3f(), vec3f(), 0.0, 0.0, 0.5, 0.0, 0.01, 1.5, 1.0, normalize(in.world_normal)");
    writer.finish(
        library,
        &inputs,
        &opacity,
        "0.0",
        true,
        &[if translucent { Coverage::Blended } else { Coverage::Opaque }],
    )
}

pub(super) fn convert(
    library: &Library,
    prim: Prim,
    definition: &'static StandardNode,
    time: Time,
    trial: Option<Trial>,
    dropped: &mut Vec<Diagnostic>,
) -> Converted<(Vec<Look>, Vec<Reader>)> {
    let surface = Node { prim, definition };
    let (writer, results, coordinates) = Default::default();
    let mut converter = Converter { library, time, trial, writer, results, coordinates, dropped };
    let is_mapped = |name| matches!(surface.source(name), Some((_, Source::Output(_))));
    let mut inputs = String::new();
    let colors = ["diffuseColor", "emissiveColor", "specularColor"];
    let numbers =
        ["useSpecularWorkflow", "metallic", "roughness", "clearcoat", "clearcoatRoughness", "ior", "occlusion"];
    for name in colors.into_iter().chain(numbers) {
        // A literal lets the driver drop the code of a coat that is not there.
        let has_no_coat = name == "clearcoat" && !is_mapped(name) && converter.numbers(surface, name) == [0.0];
        let _ = write!(inputs, "{}, ", if has_no_coat { "0.0".into() } else { converter.input(surface, name)? });
    }
    inputs += &converter.normal(surface)?;

    let passes: &[Coverage] =
        if is_mapped("opacityThreshold") || converter.numbers(surface, "opacityThreshold")[0] > 0.0 {
            &[Coverage::Masked]
        } else if is_mapped("opacity") {
            &[Coverage::SolidPart, Coverage::BlendedPart]
        } else if converter.numbers(surface, "opacity")[0] < 1.0 {
            &[Coverage::Blended]
        } else {
            &[Coverage::Opaque]
        };
    let (opacity, threshold) = (converter.input(surface, "opacity")?, converter.input(surface, "opacityThreshold")?);
    let presence = converter.text(surface, "opacityMode") == "presence";
    Ok(converter.writer.finish(library, &inputs, &opacity, &threshold, presence, passes))
}

impl<'s> Node<'s> {
    fn attribute(self, name: &str) -> Option<Property<'s>> {
        self.prim.attribute(Token::new(&format!("inputs:{name}")))
    }

    /// The input and what supplies it.
    fn source(self, name: &str) -> Option<(Property<'s>, Source<'s>)> {
        let input = self.attribute(name)?;
        Some((input, *value_sources(input).first()?))
    }

    fn holder(self, name: &str) -> Option<Property<'s>> {
        self.source(name).and_then(|(_, source)| if let Source::Value(holder) = source { Some(holder) } else { None })
    }

    /// The attribute that holds the input's value, or would.
    fn supplier(self, name: &str) -> Path {
        self.holder(name)
            .map_or_else(|| self.prim.path().property(Token::new(&format!("inputs:{name}"))), Property::path)
    }

    fn default(self, name: &str) -> Vec<f64> {
        self.definition.input(name).map(|input| input.default_numbers()).unwrap_or_default()
    }
}

impl Converter<'_> {
    fn text(&self, node: Node, name: &str) -> &'static str {
        node.holder(name).and_then(|holder| holder.text(self.time)).unwrap_or_default().as_str()
    }

    /// The value of an input that no node feeds: the authored one if it fits, else the default.
    fn numbers(&mut self, node: Node, name: &str) -> Vec<f64> {
        let default = node.default(name);
        let is_tried = |trial: &Trial| trial.attribute == node.supplier(name) && trial.numbers.len() == default.len();
        if let Some(trial) = self.trial.filter(is_tried) {
            return trial.numbers.into();
        }
        let Some((holder, value)) = node.holder(name).and_then(|holder| Some((holder, holder.value(self.time)?)))
        else {
            return default;
        };
        let numbers = value.doubles();
        if numbers.len() == default.len() && numbers.iter().all(|&number| (number as f32).is_finite()) {
            return numbers.into_owned();
        }
        let message = format!("`{}` is dropped: `{name}` takes {} finite numbers", holder.name(), default.len());
        self.dropped.push(Diagnostic::new(holder.location(), message));
        default
    }

    fn input(&mut self, node: Node, name: &str) -> Converted<String> {
        if let Some((input, Source::Output(output))) = node.source(name) {
            return Ok(fit(self.output(input, output)?, node.default(name).len()));
        }
        let input = node.attribute(name);
        if let Some(target) = input
            .iter()
            .flat_map(|input| input.targets())
            .find(|t| node.prim.stage().prim(t.path.prim_path()).is_none())
        {
            let message = format!("`inputs:{name}` is connected to `{}`, which does not exist", target.path);
            return Err(Fault::error("broken-material", target.location(), message).into());
        }
        let numbers = self.numbers(node, name);
        Ok(self.writer.constant(&numbers))
    }

    fn normal(&mut self, surface: Node) -> Converted<String> {
        let Some((input, Source::Output(output))) = surface.source("normal") else {
            return Ok("normalize(in.world_normal)".into());
        };
        let normal = fit(self.output(input, output)?, 3);
        let coordinates = self.coordinates.get(&output.prim.path()).map_or("in.uv", String::as_str);
        Ok(format!("bumped(in, {coordinates}, {normal})"))
    }

    fn output(&mut self, input: Property, output: Property) -> Converted<Term> {
        let (prim, port) = (output.prim, output.name().as_str().trim_start_matches("outputs:"));
        let Implementation::Standard(definition) = implementation(prim) else {
            return Err(broken(input, format!("`{}` is not one of the UsdPreviewSurface nodes", prim.path())));
        };
        let result = match self.results.get(&prim.path()) {
            Some(Some(result)) => result.clone(),
            Some(None) => return Err(broken(input, format!("`{}` feeds itself", prim.path()))),
            None if self.results.values().filter(|result| result.is_none()).count() >= MOST_DEPTH => {
                return Err(broken(input, format!("the network is deeper than the limit of {MOST_DEPTH} nodes")));
            }
            None => {
                self.results.insert(prim.path(), None);
                let node = Node { prim, definition };
                let result = match definition.id.as_str() {
                    "UsdUVTexture" => self.texture(node)?,
                    "UsdTransform2d" => self.transform(node)?,
                    _ if definition.is_primvar_reader() && (1..=4).contains(&node.default("fallback").len()) => {
                        self.reader(node)
                    }
                    id => return Err(broken(input, format!("`{id}` gives nothing that `{}` can use", input.name()))),
                };
                self.results.insert(prim.path(), Some(result.clone()));
                result
            }
        };
        match (definition.id.as_str(), port) {
            ("UsdUVTexture", "r" | "g" | "b" | "a" | "rgb" | "rgba") => {
                Ok((format!("{}.{port}", result.0), port.len()))
            }
            _ if definition.output(port).is_some() => Ok(result),
            (id, _) => Err(broken(output, format!("`{id}` has no output `{port}`"))),
        }
    }

    fn reader(&mut self, node: Node) -> Term {
        let fallback = self.numbers(node, "fallback");
        let primvar = Token::new(&format!("primvars:{}", self.text(node, "varname")));
        self.writer.reader(
            primvar,
            fallback.len(),
            std::array::from_fn(|index| fallback.get(index).map_or(0.0, |&n| n as f32)),
        )
    }

    fn transform(&mut self, node: Node) -> Converted<Term> {
        let [source, scale, translation] = ["in", "scale", "translation"].map(|name| self.input(node, name));
        let turn = Vec2::from_angle((self.numbers(node, "rotation")[0] as f32).to_radians());
        let turn = self.writer.constant(&[turn.x.into(), turn.y.into()]);
        let moved =
            format!("mat2x2f({turn}, vec2f(-{turn}.y, {turn}.x)) * ({} * {}) + {}", source?, scale?, translation?);
        Ok((self.writer.bind(&moved), 2))
    }

    fn texture(&mut self, node: Node) -> Converted<Term> {
        let file = node.holder("file").map(|file| self.library.texture(file, self.time)).transpose()?.flatten();
        let Some(mut texture) = file else { return Ok((self.input(node, "fallback")?, 4)) };
        let mut uv = self.input(node, "st")?;
        self.coordinates.insert(node.prim.path(), uv.clone());
        let mut wraps = ["wrapS", "wrapT"].map(|name| self.text(node, name));
        if let TextureSource::Tiles { columns, tiles } = &texture.source {
            let rows = (tiles.len() as u32).div_ceil(*columns);
            uv = format!("({uv} / {})", self.writer.constant(&[(*columns).into(), rows.into()]));
            wraps = ["black"; 2];
        }
        let wrap = |name| match name {
            "repeat" => Some(Wrap::Repeat),
            "mirror" => Some(Wrap::Mirror),
            "clamp" => Some(Wrap::Clamp),
            // None of the formats that we read has wrap metadata, so `useMetadata` is black too.
            _ => None,
        };
        texture.wrap = wraps.map(|name| wrap(name).unwrap_or(Wrap::Clamp));
        texture.color_space = Some(match self.text(node, "sourceColorSpace") {
            "raw" => ColorSpace::Raw,
            "sRGB" => ColorSpace::Srgb,
            _ => ColorSpace::Auto,
        });
        let black = self.writer.constant(&wraps.map(|name| f64::from(wrap(name).is_none())));
        let (scale, bias) = (self.input(node, "scale")?, self.input(node, "bias")?);

        let name = self.writer.texture(texture);
        let texel =
            format!("textureSample({name}, {name}_sampler, {uv}) * inside({name}, {uv}, {black}) * {scale} + {bias}");
        Ok((self.writer.bind(&texel), 4))
    }
}
