//! What to draw of a scene, and the words that users say it in.

use std::path::{Path, PathBuf};

use usdlook_geom::Complexity;
use usdlook_render::{Background, ExtractOptions, PictureFormat, ToneMap};
use usdlook_sdf::Token;
use usdlook_stage::{Asset, Resolver};
use usdlook_texture::Header;

use crate::Error;

/// The purposes that a prim may have.
pub const PURPOSES: [&str; 4] = ["default", "render", "proxy", "guide"];

/// What to draw of a scene, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub subject: Subject,
    /// In time codes. Without one, the stage's start.
    pub time: Option<f64>,
    /// The purposes drawn besides `default`. Without any, `render`.
    pub purposes: Vec<String>,
    /// The render context whose surface is drawn where a Material has one, such as `mtlx`, `mdl` or `universal`.
    pub context: Option<String>,
    pub complexity: Complexity,
    /// A latitude-longitude image that lights the scene, in place of its dome light.
    pub environment: Option<PathBuf>,
    pub tone_map: ToneMap,
    pub background: Background,
    /// In stops, added to the camera's.
    pub exposure: f32,
    /// The side of the picture, if it is a tile of a gallery.
    pub(crate) thumbnail_side: Option<u32>,
}

/// What the picture is of. Prims are named by their paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The view of the scene's first camera, or the whole scene if it has none. Of a file that has materials and
    /// no geometry, those on balls.
    #[default]
    Scene,
    Camera(String),
    /// The scene, with this prim filling the picture.
    Prim(String),
    /// A Material on a ball; or what a Shader or a NodeGraph gives, as an unlit colour if that is no surface.
    Material(String),
}

impl Options {
    /// As USD spells it.
    #[doc(hidden)]
    pub fn render_context(&self) -> Option<Token> {
        render_context(self.context.as_deref())
    }

    pub(crate) fn extract_options(&self) -> ExtractOptions {
        let (time, context, complexity) = (self.time, self.render_context(), self.complexity);
        let thumbnail_side = self.thumbnail_side;
        let mut extract = ExtractOptions { time, context, complexity, thumbnail_side, ..ExtractOptions::default() };
        if !self.purposes.is_empty() {
            extract.purposes = self.purposes.iter().map(|purpose| Token::new(purpose)).collect();
        }
        extract
    }

    /// Fails for what would spoil every picture in this format.
    pub(crate) fn verify(&self, resolver: &Resolver, format: PictureFormat) -> Result<(), Error> {
        if format == PictureFormat::Jpeg && self.background == Background::Transparent {
            return Err(Error::Usage("a JPEG cannot have a transparent background; write a `.png`".into()));
        }
        if let Some(file) = &self.environment
            && let Err(error) = Header::read(resolver, &Asset::from_path(file))
        {
            return Err(Error::Usage(format!("the environment {} {error}", file.display())));
        }
        Ok(())
    }
}

/// A render context as USD spells it, from the name that users know it by.
pub(crate) fn render_context(name: Option<&str>) -> Option<Token> {
    name.map(|name| Token::new(if name == "universal" { "" } else { name }))
}

pub fn picture_format(output: &Path) -> Result<PictureFormat, Error> {
    match output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => Ok(PictureFormat::Png),
        Some("jpg" | "jpeg") => Ok(PictureFormat::Jpeg),
        Some("exr") => Ok(PictureFormat::Exr),
        _ => {
            Err(Error::Usage(format!("{}: the picture's name must end in `.jpg`, `.png` or `.exr`", output.display())))
        }
    }
}

/// Only an EXR has room for all the light.
pub fn default_tone_map(format: PictureFormat) -> ToneMap {
    if format == PictureFormat::Exr { ToneMap::None } else { ToneMap::Neutral }
}

pub fn parse_background(text: &str) -> Result<Background, &'static str> {
    let hex = match text {
        "environment" => return Ok(Background::Environment),
        "transparent" => return Ok(Background::Transparent),
        "black" => "000000",
        "white" => "ffffff",
        _ => text.trim_start_matches('#'),
    };
    let color = usdlook_shader::linear_from_hex(hex);
    color.map(Background::Color).ok_or("expected `environment`, `transparent`, `black`, `white` or `#RRGGBB`")
}
