//! How an input is to read an image: its channel, its encoding and its colour space.

use usdlook_material::Parameter;
use usdlook_sdf::{Role, token};
use usdlook_stage::Asset;
use usdlook_texture::{Header, Samples, has_image_extension};

use super::wiring::Wiring;
use crate::Literal;
use crate::plan::map_names::{Content, Encoding, LINEAR, Quantity, SRGB, content_named, linear_space_named};
use crate::plan::maps::quantity_of;

pub(super) const CHANNELS: [&str; 4] = ["r", "g", "b", "a"];

/// `FILE[:CHANNEL]`, as a person types it in place of a number.
#[derive(Clone, Copy)]
pub(in crate::plan) struct TypedImage<'t> {
    pub file: &'t str,
    pub channel: Option<usize>,
}

impl<'t> TypedImage<'t> {
    pub(in crate::plan) fn parse(typed: &'t Literal) -> Option<Self> {
        let Literal::Text(text) = typed else { return None };
        let text = text.trim();
        let split = text.rsplit_once(':').and_then(|(file, channel)| {
            Some(Self { file, channel: Some(CHANNELS.iter().position(|&known| known == channel)?) })
        });
        let image = split.unwrap_or(Self { file: text, channel: None });
        has_image_extension(&Asset::File(image.file.trim_matches('@').into())).then_some(image)
    }
}

/// An image, and how an input is to read it.
#[derive(Clone, PartialEq)]
pub(in crate::plan) struct Image {
    /// As a person types it.
    pub path: Literal,
    pub channel: Option<usize>,
    pub encoding: Encoding,
    /// Whether it holds colours, which are stored with the sRGB curve unless they are floats.
    pub is_color: bool,
    /// The linear colour space that the name of an image of colours states.
    pub stated_space: Option<&'static str>,
}

impl Image {
    /// Says what the image is taken for, and how.
    pub(in crate::plan) fn described(&self, input: &str, file: &str) -> String {
        let how = match self.encoding {
            Encoding::Plain => "",
            Encoding::Inverted => ", inverted",
            Encoding::OpenGl => ", as OpenGL",
            Encoding::DirectX => ", as DirectX",
            Encoding::Unnamed => ", as OpenGL; `--directx` if its green points down",
        };
        let channel = self.channel.map(|channel| format!("`{}` of ", CHANNELS[channel])).unwrap_or_default();
        format!("{input} is {channel}`{file}`{how}")
    }
}

fn is_normal(parameter: &Parameter) -> bool {
    parameter.ty.role == Role::Normal || parameter.name == "normal" || is_world_normal(parameter)
}

pub(super) fn is_world_normal(parameter: &Parameter) -> bool {
    parameter.default_geomprop == Some(token!("Nworld"))
}

/// The last name of a path as a person types it.
pub(super) fn file_name(path: &str) -> &str {
    path.trim_matches('@').rsplit(['/', '\\']).next().unwrap_or_default()
}

impl Wiring<'_> {
    /// How the parameter is to read a file whose name says `content` of it.
    pub(in crate::plan) fn image(&self, parameter: &Parameter, path: Literal, content: Option<Content>) -> Image {
        let (channel, named) = content.map_or((None, Encoding::Plain), |(_, channel, encoding)| (channel, encoding));
        let encoding = match named {
            Encoding::Plain if is_normal(parameter) && self.planner.options.directx => Encoding::DirectX,
            Encoding::Plain if is_normal(parameter) => Encoding::Unnamed,
            _ => named,
        };
        let is_color = parameter.ty.role == Role::Color && quantity_of(&parameter.name) != Some(Quantity::Opacity);
        let stated_space = match &path {
            Literal::Text(path) if is_color => linear_space_named(file_name(path)),
            _ => None,
        };
        Image { path, channel, encoding, is_color, stated_space }
    }

    /// As [`Self::image`], for a file that a person has given to this very parameter.
    pub(super) fn image_for(&self, parameter: &Parameter, typed: TypedImage) -> Image {
        let folder = match self.planner.asset_value(&self.site, &typed.file.into()) {
            Ok((_, Some(file))) => self.planner.images_beside(&file),
            _ => Vec::new(),
        };
        let quantity = if is_normal(parameter) { Some(Quantity::Normal) } else { quantity_of(&parameter.name) };
        let content = quantity.and_then(|quantity| content_named(file_name(typed.file), &folder, quantity));
        let mut image = self.image(parameter, typed.file.into(), content);
        let has_alpha = || self.header(&image).is_some_and(|header| header.channels % 2 == 0);
        if quantity == Some(Quantity::Opacity) && content.is_none() && has_alpha() {
            image.channel = Some(3);
        }
        Image { channel: typed.channel.or(image.channel), ..image }
    }

    pub(super) fn header(&self, image: &Image) -> Option<Header> {
        let file = self.planner.asset_value(&self.site, &image.path).ok()?.1?;
        let tiles = self.planner.scene.stage().resolver().udim_tiles(&file);
        let first = tiles.and_then(|tiles| tiles.into_iter().next()).map_or(file, |(_, tile)| tile);
        self.planner.scene.library().image_header(&first).ok()
    }

    /// The colour space of the image, as MaterialX calls it.
    pub(super) fn named_color_space(&self, image: &Image) -> &'static str {
        if let Some(stated) = image.stated_space {
            return stated;
        }
        let has_floats = self.header(image).is_some_and(|header| !matches!(header.samples, Samples::Integer(_)));
        if image.is_color && !has_floats { SRGB } else { LINEAR }
    }

    /// The `sourceColorSpace` of a UsdUVTexture that reads the image. Warns if that cannot express its colour space.
    pub(super) fn source_color_space(&mut self, image: &Image) -> &'static str {
        match self.named_color_space(image) {
            SRGB => "sRGB",
            LINEAR => "raw",
            other => {
                self.plan.warnings.push(format!(
                    "the image is named as `{other}`, which a UsdUVTexture cannot convert, so it is read as linear \
                     Rec. 709; a MaterialX surface converts it"
                ));
                "raw"
            }
        }
    }
}
