//! An image together with the way that a material reads it.

use std::path::{Path, PathBuf};

use usdlook_asset::{Asset, Resolver};

use crate::{ColorSpace, Image, ImageError, decode, udim};

/// What a shader's texture variable is given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    pub source: TextureSource,
    /// Overrides what the shader's `//!@texture` says.
    pub color_space: Option<ColorSpace>,
    /// For u and v, on the sampler named `<texture>_sampler`.
    pub wrap: [Wrap; 2],
    /// Whether that sampler gives the nearest texel, and does not blend those around.
    pub is_unfiltered: bool,
}

/// The files of a texture, as [`Asset::to_path`] spells them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TextureSource {
    File(PathBuf),
    /// Tiles laid side by side into one image, row by row from the bottom left. A gap is transparent black.
    Tiles {
        columns: u32,
        tiles: Vec<Option<PathBuf>>,
    },
}

/// What a texture holds outside 0..1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
    /// WebGPU has no such sampler, so the sampler clamps and the shader has to blacken.
    Black,
}

/// An [`ImageError`] and the file that has it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the texture `{}` {error}", path.file_name().unwrap_or_default().display())]
pub struct TextureError {
    pub path: PathBuf,
    pub error: ImageError,
}

impl Texture {
    pub fn new(source: TextureSource) -> Self {
        Self { source, color_space: None, wrap: Default::default(), is_unfiltered: false }
    }

    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(TextureSource::File(path.into()))
    }
}

impl TextureSource {
    /// The columns and rows of UDIM tiles that it spans.
    pub fn grid(&self) -> Option<[u32; 2]> {
        match self {
            Self::File(_) => None,
            Self::Tiles { columns, tiles } => Some([*columns, (tiles.len() as u32).div_ceil(*columns)]),
        }
    }

    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::File(path) => vec![path],
            Self::Tiles { tiles, .. } => tiles.iter().flatten().map(PathBuf::as_path).collect(),
        }
    }

    pub fn decode(&self, resolver: &Resolver, color_space: ColorSpace) -> Result<Image, TextureError> {
        match self {
            Self::File(path) => decode_file(resolver, path, color_space),
            Self::Tiles { columns, tiles } => udim::atlas(resolver, *columns, tiles, color_space),
        }
    }
}

pub(crate) fn decode_file(resolver: &Resolver, path: &Path, color_space: ColorSpace) -> Result<Image, TextureError> {
    decode(resolver, &Asset::from_path(path), color_space).map_err(|error| TextureError { path: path.into(), error })
}

impl Wrap {
    /// Reads the start of a `wrapmodes` attribute, as `maketx` and `txmake` write it into EXR and TIFF files.
    pub(crate) fn stored_as(text: &[u8]) -> Option<Self> {
        let modes =
            [("black", Self::Black), ("clamp", Self::Clamp), ("periodic", Self::Repeat), ("mirror", Self::Mirror)];
        modes.into_iter().find(|(name, _)| text.starts_with(name.as_bytes())).map(|(_, mode)| mode)
    }
}
