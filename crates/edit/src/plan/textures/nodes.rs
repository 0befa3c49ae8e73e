//! The nodes that read an image, for UsdPreviewSurface and for MaterialX.

use usdlook_asset::UDIM_MARK;
use usdlook_material::{NodeKind, Parameter, is_shader, uv_set_name};
use usdlook_mtlx::Type;
use usdlook_sdf::{Path, token};
use usdlook_stage::Time;

use super::image::{CHANNELS, Image, is_world_normal};
use super::wiring::{Given, NewNode, Wiring};
use crate::plan::map_names::Encoding;
use crate::refusal::Result;
use crate::{Literal, RefusalKind, UsdOp};

pub(super) const NORMAL_MAP: &str = "ND_normalmap_float";
pub(super) const INVERT: &str = "ND_invert_float";
pub(super) const REMAP: &str = "ND_remap_vector3";
/// The start of the ids of the nodes that take one channel.
pub(super) const EXTRACT: &str = "ND_extract_";
/// The start of the ids of the nodes that put one number into every channel.
pub(super) const SPREAD: &str = "ND_convert_float_";

/// The wrap modes of a UsdUVTexture that reads this file.
pub(super) fn wrap_modes(file: &str) -> &'static [(&'static str, &'static str)] {
    if file.contains(UDIM_MARK) { &[] } else { &[("wrapS", "repeat"), ("wrapT", "repeat")] }
}

fn numbers<const N: usize>(numbers: [f64; N]) -> Literal {
    numbers.into_iter().collect()
}

impl<'s> Wiring<'s> {
    /// Adds a MaterialX node that takes `source` as its `in`, and gives its output.
    fn chain(&mut self, label: &str, id: &str, source: Path, mut inputs: Vec<(&str, Given)>) -> Result<Path> {
        inputs.insert(0, ("in", Given::Output(source)));
        let node = self.add(label, id, inputs)?;
        Ok(self.output(node, "out"))
    }

    /// The node that reads another channel of the same file in the same way.
    fn packed_reader(&self, image: &Image) -> Option<NewNode<'s>> {
        let is_alike =
            |other: &Image| other.channel.is_some() && Image { channel: image.channel, ..other.clone() } == *image;
        self.readers.iter().find(|(other, _)| image.channel.is_some() && is_alike(other)).map(|&(_, node)| node)
    }

    fn file(&mut self, image: &Image) -> Result<String> {
        let file = self.planner.read_asset_path(&self.site, &image.path, &mut self.plan)?;
        if let Some(header) = self.header(image)
            && image.channel == Some(3)
            && header.channels % 2 == 1
        {
            self.plan.warnings.push(format!("`{file}` has no alpha, so that reads as 1"));
        }
        Ok(file)
    }

    pub(super) fn preview_nodes(&mut self, parameter: &Parameter, label: &str, image: &Image) -> Result<Path> {
        let output = match (parameter.ty.shape.components(), image.channel) {
            (1, channel) => CHANNELS[channel.unwrap_or(0)],
            (3, None) => "rgb",
            _ => {
                let given =
                    if image.channel.is_some() { "one channel is a `float`" } else { "a texture gives no such output" };
                let message = format!("`{}` takes `{}`, and {given}", parameter.name, parameter.ty);
                return Err(RefusalKind::ConnectionType.because(message));
            }
        };
        if let Some(node) = self.packed_reader(image) {
            return Ok(self.output(node, output));
        }
        let file = self.file(image)?;
        let value = |text: &str| Given::Value(text.into());
        let mut inputs = vec![
            ("file", value(&file)),
            ("st", Given::Output(self.preview_coordinates()?)),
            ("sourceColorSpace", value(self.source_color_space(image))),
        ];
        inputs.extend(wrap_modes(&file).iter().map(|&(name, mode)| (name, value(mode))));
        let remap = match image.encoding {
            Encoding::Plain => None,
            Encoding::Inverted => Some(([-1.0; 4], [1.0; 4])),
            Encoding::OpenGl | Encoding::Unnamed => Some(([2.0, 2.0, 2.0, 1.0], [-1.0, -1.0, -1.0, 0.0])),
            Encoding::DirectX => Some(([2.0, -2.0, 2.0, 1.0], [-1.0, 1.0, -1.0, 0.0])),
        };
        if let Some((scale, bias)) = remap {
            inputs.extend([("scale", Given::Value(numbers(scale))), ("bias", Given::Value(numbers(bias)))]);
        }
        let node = self.add(&format!("{label}Texture"), "UsdUVTexture", inputs)?;
        self.readers.push((image.clone(), node));
        Ok(self.output(node, output))
    }

    /// The output of a reader of the texture coordinates: one that the Material has, or else a new one.
    fn preview_coordinates(&mut self) -> Result<Path> {
        const READER: &str = "UsdPrimvarReader_float2";
        if let Some(known) = self.coordinates {
            return Ok(known);
        }
        let library = self.planner.scene.library();
        let present = self.container.children().filter(|&child| is_shader(child)).find_map(|child| {
            let node = usdlook_material::Node::of(child, library);
            let is_reader =
                node.definition.is_some_and(|own| matches!(own.kind, NodeKind::PrimvarReader) && own.name == READER);
            let reads_them = is_reader && node.text("varname", Time::EARLIEST) == self.uv_name.as_str();
            // One that only some choices have is of no use to the others.
            let is_always_there = child
                .opinions()
                .any(|opinion| opinion.selections().iter().all(|made| self.planner.choices.contains(made)));
            if reads_them && is_always_there { child.attribute(token!("outputs:result")) } else { None }
        });
        let path = match present {
            Some(output) => output.path(),
            None => {
                let node = self.add("UVs", READER, vec![("varname", Given::Value(self.uv_name.as_str().into()))])?;
                self.output(node, "result")
            }
        };
        Ok(*self.coordinates.insert(path))
    }

    pub(super) fn materialx_nodes(
        &mut self,
        parameter: &Parameter,
        ty: Type,
        label: &str,
        image: &Image,
    ) -> Result<Path> {
        let texel = match image.channel {
            Some(3) => Type::Vector4,
            Some(_) => Type::Vector3,
            None if ty.is_color() && !image.is_color => Type::Float,
            None => ty,
        };
        let node = match self.packed_reader(image).filter(|node| node.definition.name.ends_with(texel.name())) {
            Some(node) => node,
            None => self.materialx_image(&format!("{label}Texture"), texel, image)?,
        };
        let mut source = self.output(node, "out");
        if let Some(channel) = image.channel {
            let index = vec![("index", Given::Value(Literal::Number(channel.into())))];
            source = self.chain(&format!("{label}Channel"), &format!("{EXTRACT}{texel}"), source, index)?;
        }
        if image.encoding == Encoding::Inverted {
            source = self.chain(&format!("{label}Inverse"), INVERT, source, Vec::new())?;
        }
        if ty != Type::Float && (image.channel.is_some() || texel == Type::Float) {
            return self.chain(&format!("{label}Spread"), &format!("{SPREAD}{ty}"), source, Vec::new());
        }
        // `normalmap` decodes for itself, and UsdPreviewSurface takes -1 to 1.
        let range = match (image.encoding, is_world_normal(parameter)) {
            (Encoding::DirectX, true) => Some(([0.0, 1.0, 0.0], [1.0, 0.0, 1.0])),
            (Encoding::DirectX, false) => Some(([-1.0, 1.0, -1.0], [1.0, -1.0, 1.0])),
            (Encoding::OpenGl | Encoding::Unnamed, false) => Some(([-1.0; 3], [1.0; 3])),
            _ => None,
        };
        if let Some((low, high)) = range {
            let range = vec![("outlow", Given::Value(numbers(low))), ("outhigh", Given::Value(numbers(high)))];
            source = self.chain(&format!("{label}Range"), REMAP, source, range)?;
        }
        if is_world_normal(parameter) {
            source = self.chain(&format!("{label}Map"), NORMAL_MAP, source, Vec::new())?;
        }
        Ok(source)
    }

    fn materialx_image(&mut self, label: &str, texel: Type, image: &Image) -> Result<NewNode<'s>> {
        let mut inputs = vec![("file", Given::Value(Literal::Text(self.file(image)?)))];
        // An image reads the first set by itself.
        if self.uv_name != uv_set_name(0) {
            let coordinates = match self.coordinates {
                Some(known) => known,
                None => {
                    let name = vec![("geomprop", Given::Value(self.uv_name.as_str().into()))];
                    let node = self.add("UVs", "ND_geompropvalue_vector2", name)?;
                    self.output(node, "out")
                }
            };
            inputs.push(("texcoord", Given::Output(*self.coordinates.insert(coordinates))));
        }
        let node = self.add(label, &format!("ND_image_{texel}"), inputs)?;
        if texel.is_color() {
            let space = self.named_color_space(image);
            let (layer, path) = (self.site.name.clone(), self.site.child(node.name).property(token!("inputs:file")));
            self.plan.ops.push(UsdOp::SetMetadata {
                layer,
                path,
                key: token!("colorSpace"),
                value: Some(space.into()),
            });
        }
        self.readers.push((image.clone(), node));
        Ok(node)
    }
}
