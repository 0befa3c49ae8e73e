//! Textures that are sets of files.

use usdlook_stage::{Asset, Resolver};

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
