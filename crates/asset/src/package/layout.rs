//! What the USDZ specification asks of a package, beyond being a zip archive.

use super::{ALIGNMENT, PackageIndex};

/// Layers, images and audio.
const EXTENSIONS: [&str; 12] =
    ["usd", "usda", "usdc", "usdz", "png", "jpg", "jpeg", "exr", "avif", "m4a", "mp3", "wav"];

pub enum LayoutFault<'p> {
    /// These entries are compressed or encrypted.
    NotStored(Vec<&'p str>),
    /// The data of these entries does not start at a multiple of 64 bytes.
    Unaligned(Vec<&'p str>),
    /// USD finds no entry after this one, for the reason that is given.
    EndsEarly { after: &'p str, cause: String },
}

/// Whether a package may hold an entry of this name. OpenUSD's validator takes extensions in lower case only.
pub fn is_allowed_in_package(entry: &str) -> bool {
    entry.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

impl PackageIndex {
    pub fn layout_faults(&self) -> Vec<LayoutFault<'_>> {
        let (mut not_stored, mut unaligned) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            if !entry.is_stored {
                not_stored.push(entry.name.as_str());
            } else if !entry.data.start.is_multiple_of(ALIGNMENT) {
                unaligned.push(entry.name.as_str());
            }
        }
        let mut faults = Vec::new();
        if let (Some(obstacle), Some(last)) = (self.obstacle, self.entries.last()) {
            faults.push(LayoutFault::EndsEarly { after: &last.name, cause: obstacle.to_string() });
        }
        if !not_stored.is_empty() {
            faults.push(LayoutFault::NotStored(not_stored));
        }
        if !unaligned.is_empty() {
            faults.push(LayoutFault::Unaligned(unaligned));
        }
        faults
    }
}
