//! The files that a texture input names, and how a UsdUVTexture samples them.

use usdlook_shader::{ColorSpace, Texture, TextureSource, Wrap};
use usdlook_stage::{Asset, Property, Resolver, Time};

use crate::{Breakage, BrokenMaterial, Node};

pub const UDIM_MARK: &str = "<UDIM>";

/// The tiles that exist, by their number from 1001; `None` unless the file's name holds `<UDIM>`.
pub fn udim_tiles(resolver: &Resolver, pattern: &Asset) -> Option<Vec<(u32, Asset)>> {
    let name = match pattern {
        Asset::File(path) => path.to_str()?,
        Asset::Packaged { entry, .. } => entry,
        Asset::BuiltIn(_) => return None,
    };
    let (before, after) = name.split_once(UDIM_MARK)?;
    let tile = |number: u32| match pattern {
        Asset::Packaged { package, .. } => package.as_ref().clone().entry(&format!("{before}{number}{after}")),
        _ => Asset::File(format!("{before}{number}{after}").into()),
    };
    Some((1001..=1100).map(|number| (number, tile(number))).filter(|(_, tile)| resolver.exists(tile)).collect())
}

/// The column and row of a UDIM tile. Tile 1001 is at the bottom left, and a row has ten.
pub fn udim_cell(number: u32) -> [u32; 2] {
    [(number - 1001) % 10, (number - 1001) / 10]
}

fn laid_out(tiles: &[(u32, Asset)]) -> TextureSource {
    let extent = |axis: usize| tiles.iter().map(|&(number, _)| udim_cell(number)[axis] + 1).max().unwrap_or(1);
    let (columns, rows) = (extent(0), extent(1));
    let mut grid = vec![None; (columns * rows) as usize];
    for (number, tile) in tiles {
        let [column, row] = udim_cell(*number);
        grid[(row * columns + column) as usize] = Some(tile.to_path());
    }
    TextureSource::Tiles { columns, tiles: grid }
}

/// The texture that an `asset` attribute names; `None` for an empty path.
pub(crate) fn texture_of(attribute: Property, time: Time) -> Result<Option<Texture>, BrokenMaterial> {
    let Some(asset) = attribute.asset(time) else { return Ok(None) };
    let asset = asset.map_err(|error| Breakage::MissingFile.of_file(attribute, format!("cannot be found: {error}")))?;
    let resolver = attribute.prim.stage().resolver();
    match udim_tiles(resolver, &asset) {
        None if resolver.exists(&asset) => Ok(Some(Texture::file(asset.to_path()))),
        Some(tiles) if !tiles.is_empty() => Ok(Some(Texture { source: laid_out(&tiles), ..Texture::file("") })),
        _ => Err(Breakage::MissingFile.of_file(attribute, "does not exist")),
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
    /// For a UsdUVTexture; `None` when it names no file, and so gives its fallback.
    pub fn sampling(&self, time: Time) -> Result<Option<Sampling>, BrokenMaterial> {
        let Some(file) = self.holder("file") else { return Ok(None) };
        let Some(mut texture) = texture_of(file, time)? else { return Ok(None) };
        texture.color_space = Some(match self.text("sourceColorSpace", time).as_str() {
            "raw" => ColorSpace::Raw,
            "sRGB" => ColorSpace::Srgb,
            _ => ColorSpace::Auto,
        });
        if let TextureSource::Tiles { columns, tiles } = &texture.source {
            let tiles = Some([*columns, (tiles.len() as u32).div_ceil(*columns)]);
            texture.wrap = [Wrap::Clamp; 2];
            return Ok(Some(Sampling { texture, black_border: [true; 2], tiles }));
        }
        let mut black_border = [false; 2];
        for (axis, name) in ["wrapS", "wrapT"].into_iter().enumerate() {
            texture.wrap[axis] = match self.text(name, time).as_str() {
                "repeat" => Wrap::Repeat,
                "mirror" => Wrap::Mirror,
                "clamp" => Wrap::Clamp,
                _ => {
                    black_border[axis] = true;
                    Wrap::Clamp
                }
            };
        }
        Ok(Some(Sampling { texture, black_border, tiles: None }))
    }
}
