//! Paths that stand for a set of numbered tiles.

use std::ops::RangeInclusive;

use crate::{Asset, Resolver};

/// What a path has in place of a tile's number.
pub const UDIM_MARK: &str = "<UDIM>";
/// The numbers that OpenUSD tries.
pub const UDIM_TILES: RangeInclusive<u32> = 1001..=1100;

impl Resolver {
    /// The tiles that exist, with their numbers; `None` unless the path holds [`UDIM_MARK`].
    pub fn udim_tiles(&self, pattern: &Asset) -> Option<Vec<(u32, Asset)>> {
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
        Some(UDIM_TILES.map(|number| (number, tile(number))).filter(|(_, tile)| self.exists(tile)).collect())
    }

    /// Whether the file exists, or a tile of the UDIM set.
    pub fn has_file_or_tile(&self, asset: &Asset) -> bool {
        match self.udim_tiles(asset) {
            Some(tiles) => !tiles.is_empty(),
            None => self.exists(asset),
        }
    }
}
