//! The files that a texture input names, and how a UsdUVTexture samples them.

use usdlook_stage::{Asset, Property, Resolver, Time};
use usdlook_texture::{ColorSpace, Texture, TextureSource, Wrap};

use crate::{Breakage, BrokenMaterial, Library, Node};

/// The texture that an `asset` attribute names; `None` for an empty path.
pub fn texture_of(attribute: Property, time: Time) -> Result<Option<Texture>, BrokenMaterial> {
    let Some(asset) = attribute.asset(time) else { return Ok(None) };
    let asset = asset.map_err(|error| Breakage::MissingFile.of_file(attribute, format!("cannot be found: {error}")))?;
    match texture_at(attribute.prim.stage().resolver(), &asset) {
        Some(texture) => Ok(Some(texture)),
        None => Err(Breakage::MissingFile.of_file(attribute, "does not exist")),
    }
}

/// The texture of a file or of a UDIM set; `None` where there is none.
pub fn texture_at(resolver: &Resolver, asset: &Asset) -> Option<Texture> {
    match resolver.udim_tiles(asset) {
        None if resolver.exists(asset) => Some(Texture::file(asset.to_path())),
        Some(tiles) if !tiles.is_empty() => Some(Texture::new(TextureSource::udim(&tiles))),
        _ => None,
    }
}

/// How a UsdUVTexture reads its image.
pub struct Sampling {
    pub texture: Texture,
    /// For u and v, whether the texture is black outside 0..1.
    pub black_border: [bool; 2],
    /// The columns and rows of UDIM tiles that the texture spans.
    pub tiles: Option<[u32; 2]>,
}

impl Node<'_> {
    /// The colour space that a UsdUVTexture asks for. As in Storm, `colorSpace` metadata on its file has no say.
    pub fn color_space(&self, time: Time) -> ColorSpace {
        match self.text("sourceColorSpace", time).as_str() {
            "raw" => ColorSpace::Raw,
            "sRGB" => ColorSpace::Srgb,
            _ => ColorSpace::Auto,
        }
    }

    /// The wrap modes of a UsdUVTexture for u and v; `None` where it leaves the choice to its file.
    pub fn wrap(&self, time: Time) -> [Option<Wrap>; 2] {
        ["wrapS", "wrapT"].map(|name| match self.text(name, time).as_str() {
            "repeat" => Some(Wrap::Repeat),
            "mirror" => Some(Wrap::Mirror),
            "clamp" => Some(Wrap::Clamp),
            "black" => Some(Wrap::Black),
            _ => None,
        })
    }

    /// For a UsdUVTexture; `None` when it names no file, and so gives its fallback.
    pub fn sampling(&self, library: &Library, time: Time) -> Result<Option<Sampling>, BrokenMaterial> {
        let Some(file) = self.holder("file") else { return Ok(None) };
        let Some(mut texture) = texture_of(file, time)? else { return Ok(None) };
        texture.color_space = Some(self.color_space(time));
        let tiles = texture.source.grid();
        let wrap = match &texture.source {
            TextureSource::Tiles { .. } => [Wrap::Black; 2],
            TextureSource::File(path) => {
                // A file without a header is reported when it is decoded.
                let stored = |axis: usize| Some(library.image_header(&Asset::from_path(path)).ok()?.wrap?[axis]);
                let own = self.wrap(time);
                [0, 1].map(|axis| own[axis].or_else(|| stored(axis)).unwrap_or(Wrap::Black))
            }
        };
        // The shader makes the border, so that textures which differ in nothing else share a slot.
        texture.wrap = wrap.map(|mode| if mode == Wrap::Black { Wrap::Clamp } else { mode });
        Ok(Some(Sampling { texture, black_border: wrap.map(|mode| mode == Wrap::Black), tiles }))
    }
}
