//! Lays the tiles of a UDIM set out as one image. Finding their files is the resolver's job.

use std::path::PathBuf;

use rayon::prelude::*;
use usdlook_asset::{Asset, Resolver, UDIM_TILES};

use crate::texture::decode_file;
use crate::{ColorSpace, Header, Image, Pixels, TextureError, TextureSource};

const COLUMNS: u32 = 10;
/// Tiles are scaled down until they fit side by side within this, which every device takes.
const MAX_ATLAS_SIDE: u32 = 8192;

/// The column and row of a UDIM tile. Tile 1001 is at the bottom left.
pub fn udim_cell(number: u32) -> [u32; 2] {
    let index = number - UDIM_TILES.start();
    [index % COLUMNS, index / COLUMNS]
}

/// The number of the UDIM tile in this column and row; `None` outside the tiles that are read.
pub fn udim_number([column, row]: [u32; 2]) -> Option<u32> {
    let number = row.checked_mul(COLUMNS)?.checked_add(column)?.checked_add(*UDIM_TILES.start())?;
    (column < COLUMNS && UDIM_TILES.contains(&number)).then_some(number)
}

impl TextureSource {
    /// The smallest grid that holds the tiles, which are given with their numbers.
    pub fn udim(numbered: &[(u32, Asset)]) -> Self {
        let extent = |axis: usize| numbered.iter().map(|&(number, _)| udim_cell(number)[axis] + 1).max().unwrap_or(1);
        let (columns, rows) = (extent(0), extent(1));
        let mut tiles = vec![None; (columns * rows) as usize];
        for (number, tile) in numbered {
            let [column, row] = udim_cell(*number);
            tiles[(row * columns + column) as usize] = Some(tile.to_path());
        }
        Self::Tiles { columns, tiles }
    }
}

/// Where the tiles lie in an atlas.
struct Grid {
    columns: u32,
    rows: u32,
    tile_width: u32,
    tile_height: u32,
}

impl Grid {
    fn paste<T: Copy>(&self, atlas: &mut Vec<T>, blank: T, index: usize, tile: &[T]) {
        let [columns, rows, height] = [self.columns, self.rows, self.tile_height].map(|count| count as usize);
        let length = 4 * self.tile_width as usize;
        atlas.resize(columns * length * rows * height, blank);
        let top = (rows - 1 - index / columns) * height;
        for (y, line) in tile.chunks_exact(length).enumerate() {
            atlas[((top + y) * columns + index % columns) * length..][..length].copy_from_slice(line);
        }
    }
}

/// As in Storm, the first tile decides on the colour space of all.
pub(crate) fn atlas(
    resolver: &Resolver,
    columns: u32,
    tiles: &[Option<PathBuf>],
    color_space: ColorSpace,
) -> Result<Image, TextureError> {
    let mut present = Vec::new();
    for (index, path) in tiles.iter().enumerate() {
        let Some(path) = path else { continue };
        let header = Header::read(resolver, &Asset::from_path(path));
        present.push((index, path, header.map_err(|error| TextureError { path: path.clone(), error })?));
    }
    let Some((_, _, first)) = present.first() else {
        return Ok(Image { width: 1, height: 1, pixels: Pixels::Floats(vec![0.0; 4]) });
    };
    let is_srgb = first.is_srgb(color_space);
    let color_space = match color_space {
        ColorSpace::Named(_) => color_space,
        _ if is_srgb => ColorSpace::Srgb,
        _ => ColorSpace::Raw,
    };
    let are_bytes =
        present.iter().all(|(_, _, header)| header.decodes_to_bytes() && header.is_srgb(color_space) == is_srgb);

    let columns = columns.max(1);
    let rows = (tiles.len() as u32).div_ceil(columns);
    let mut grid = Grid { columns, rows, tile_width: 1, tile_height: 1 };
    for (_, _, header) in &present {
        grid.tile_width = grid.tile_width.max(header.width.min(MAX_ATLAS_SIDE / columns));
        grid.tile_height = grid.tile_height.max(header.height.min(MAX_ATLAS_SIDE / rows));
    }
    let decoded = present.par_iter().map(|&(index, path, _)| {
        Ok((index, decode_file(resolver, path, color_space)?.resized(grid.tile_width, grid.tile_height).pixels))
    });
    let (mut bytes, mut floats) = (Vec::new(), Vec::new());
    for (index, tile) in decoded.collect::<Result<Vec<_>, TextureError>>()? {
        match tile {
            Pixels::Bytes { rgba, .. } if are_bytes => grid.paste(&mut bytes, 0, index, &rgba),
            other => grid.paste(&mut floats, 0.0, index, &other.into_linear()),
        }
    }
    let pixels = if floats.is_empty() { Pixels::Bytes { rgba: bytes, is_srgb } } else { Pixels::Floats(floats) };
    Ok(Image { width: columns * grid.tile_width, height: rows * grid.tile_height, pixels })
}
