//! What a file holds, as far as that can be told without decoding it.

use std::sync::Arc;

use usdlook_asset::{Asset, ChangedFiles, Resolver, SharedMap};

use crate::color::{Primaries, Transfer};
use crate::file::{END_BYTES, ImageFile};
use crate::{ColorSpace, Format, ImageError, Wrap};

/// The limit on an image file, and on its pixels once decoded.
pub const MAX_BYTES: u64 = 2 << 30;
pub const MAX_SIDE: u32 = 1 << 16;

/// An image of no more pixels, whose file has been read whole anyway, is decoded to find damage in its middle too.
const MAX_TRIAL_PIXELS: u64 = 128 * 128;

/// How one channel of one pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Samples {
    /// An integer of this many bits, which stands for 0 to 1.
    Integer(u8),
    Float,
}

/// The description of an image file that can be decoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub format: Format,
    pub width: u32,
    pub height: u32,
    /// 1 for grey, 2 for grey with alpha, 3 for colour and 4 for colour with alpha.
    pub channels: u8,
    pub samples: Samples,
    /// For u and v, where the file has a say in it.
    pub wrap: Option<[Wrap; 2]>,
    pub(crate) transfer: Transfer,
    pub(crate) primaries: Primaries,
}

impl Header {
    /// Reads the head of the file, and as much of its tail as shows that it is not cut short.
    pub fn read(resolver: &Resolver, asset: &Asset) -> Result<Self, ImageError> {
        let mut file = ImageFile::open(resolver, asset)?;
        let header = Format::of(&mut file)?.header(&mut file)?;
        // Not every build can decode AVIF, and all must give the same answer.
        if file.size <= END_BYTES && header.pixel_count() <= MAX_TRIAL_PIXELS && header.format != Format::Avif {
            header.format.decode(&mut file)?;
        }
        Ok(header)
    }

    /// The header of a file that says nothing of its colours or its wrap.
    pub(crate) fn new(format: Format, size: [u32; 2], channels: u8, samples: Samples) -> Result<Self, ImageError> {
        let transfer = match samples {
            Samples::Float => Transfer::AlwaysLinear,
            // The specification of UsdUVTexture speaks of 8 bits only, but Storm treats 16 bits alike.
            Samples::Integer(_) if channels >= 3 => Transfer::Srgb,
            Samples::Integer(_) => Transfer::Linear,
        };
        let [width, height] = size;
        let header =
            Self { format, width, height, channels, samples, wrap: None, transfer, primaries: Primaries::REC_709 };
        if header.pixel_count() == 0 {
            return Err(ImageError::Damaged(format));
        }
        header.within_limits()
    }

    pub(crate) fn within_limits(self) -> Result<Self, ImageError> {
        let pixel_bytes = match self.format {
            _ if !self.decodes_to_bytes() => 16,
            // Its planes are turned into 16-bit RGBA first, whatever their depth.
            Format::Avif => 8,
            _ => 4,
        };
        if self.width.max(self.height) > MAX_SIDE || self.pixel_count() * pixel_bytes > MAX_BYTES {
            return Err(ImageError::TooManyPixels { width: self.width, height: self.height });
        }
        Ok(self)
    }

    /// Whether the colour channels go through the sRGB curve. Alpha never does.
    pub fn is_srgb(&self, asked: ColorSpace) -> bool {
        match asked {
            ColorSpace::Raw | ColorSpace::Named(_) => false,
            ColorSpace::Srgb => self.transfer != Transfer::AlwaysLinear,
            ColorSpace::Auto => self.transfer == Transfer::Srgb,
        }
    }

    pub(crate) fn pixel_count(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Whether a byte a channel holds all that the image has.
    pub(crate) fn decodes_to_bytes(&self) -> bool {
        matches!(self.samples, Samples::Integer(..=8)) && self.primaries == Primaries::REC_709
    }
}

/// Reads each header once. Like its resolver, it does not notice that a file has changed.
pub struct HeaderCache {
    resolver: Arc<Resolver>,
    known: SharedMap<Asset, Result<Header, ImageError>>,
}

impl HeaderCache {
    pub fn new(resolver: Arc<Resolver>) -> Self {
        Self { resolver, known: SharedMap::default() }
    }

    /// A cache over `resolver` that keeps the headers of all but the `changed` files and folders.
    pub fn reloaded(&self, resolver: Arc<Resolver>, changed: &ChangedFiles) -> Self {
        let known = self.known.clone();
        known.retain(|asset, header| header.is_ok() && !asset.file().is_some_and(|file| changed.covers(file)));
        Self { resolver, known }
    }

    pub fn get(&self, asset: &Asset) -> Result<Header, ImageError> {
        if let Some(known) = self.known.get(asset) {
            return known.clone();
        }
        let header = Header::read(&self.resolver, asset);
        self.known.insert(asset.clone(), header.clone());
        header
    }
}
