//! What the start of an image file says of it.

use std::io::Cursor;

use image::{ImageDecoder, ImageFormat, ImageReader};
use usdlook_diagnostic::LFS_POINTER;
use usdlook_material::Node;
use usdlook_stage::{Asset, ReadError, Resolver, Time};

use crate::assets::Whereabouts;
use crate::context::Context;

/// Enough for nearly every header. The rest is read only if this does not do.
const HEADER_BYTES: u64 = 16 << 10;

/// The names of the attributes that every EXR header has are longer than this.
const SHORTEST_EXR: usize = 100;

/// What a failed download leaves.
fn is_web_page(bytes: &[u8]) -> bool {
    let starts =
        |tag: &[u8]| bytes.trim_ascii_start().get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    starts(b"<!doctype html") || starts(b"<html")
}

#[derive(Clone, Debug)]
pub(crate) enum ImageHeader {
    Read {
        eight_bit: bool,
        channels: u8,
        format: ImageFormat,
    },
    /// Its header may lie at the end, so it is read only for a rule that asks about the pixels.
    UnreadTiff,
    /// Of a format that we do not decode, and nothing speaks against it.
    Foreign,
    /// Follows the file's name.
    Unreadable(String),
}

impl ImageHeader {
    fn of(resolver: &Resolver, asset: &Asset) -> Self {
        let named = ImageFormat::from_extension(asset.extension());
        let read = |bytes: Result<Vec<u8>, ReadError>| match bytes {
            Ok(bytes) => Self::parse(&bytes, named),
            Err(error) => Self::Unreadable(format!("cannot be read: {error}")),
        };
        let start = resolver.read_start(asset, HEADER_BYTES);
        let has_more =
            start.as_ref().is_ok_and(|bytes| bytes.len() as u64 == HEADER_BYTES && image::guess_format(bytes).is_ok());
        match read(start) {
            Self::Unreadable(_) if has_more => read(resolver.read(asset)),
            header => header,
        }
    }

    fn parse(bytes: &[u8], named: Option<ImageFormat>) -> Self {
        let unreadable = |cause: &str| Self::Unreadable(cause.to_owned());
        // TGA has no signature, so only its name can tell.
        let format = match (image::guess_format(bytes).ok().or(named.filter(|&named| named == ImageFormat::Tga)), named)
        {
            _ if bytes.starts_with(LFS_POINTER) => return unreadable("is a Git LFS pointer, not an image"),
            _ if bytes.is_empty() => return unreadable("is empty"),
            _ if is_web_page(bytes) => return unreadable("is a web page, not an image"),
            (Some(ImageFormat::OpenExr), _) if bytes.len() < SHORTEST_EXR => return unreadable("is cut short"),
            (Some(ImageFormat::Tiff), _) => return Self::UnreadTiff,
            (Some(format), _) if format.reading_enabled() => format,
            // BigTIFF has a signature of its own.
            (None, Some(ImageFormat::Tiff)) if bytes.starts_with(b"II") || bytes.starts_with(b"MM") => {
                return Self::UnreadTiff;
            }
            (None, Some(named)) if named.reading_enabled() || std::str::from_utf8(bytes).is_ok() => {
                return unreadable("has no image header");
            }
            _ => return Self::Foreign,
        };
        Self::decode(bytes, format)
    }

    fn decode(bytes: &[u8], format: ImageFormat) -> Self {
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.no_limits();
        match reader.into_decoder().map(|decoder| decoder.color_type()) {
            Ok(color) => Self::Read {
                eight_bit: color.bytes_per_pixel() == color.channel_count(),
                channels: color.channel_count(),
                format,
            },
            Err(image::ImageError::Unsupported(_)) => Self::Foreign,
            // Valid files of these, such as an EXR without RGB channels, are refused in the same way as broken ones.
            Err(_) if matches!(format, ImageFormat::OpenExr | ImageFormat::Tiff) => Self::Foreign,
            Err(_) => Self::Unreadable("has a damaged image header".into()),
        }
    }
}

impl Context<'_> {
    pub(crate) fn image(&self, asset: &Asset) -> ImageHeader {
        let images = &self.root.linter.images;
        let known = images.get(asset).map(|known| known.clone());
        known.unwrap_or_else(|| {
            images.entry(asset.clone()).insert(ImageHeader::of(self.stage.resolver(), asset)).clone()
        })
    }

    /// Like [`Self::image`], but reads a whole TIFF to find its header.
    pub(crate) fn pixels(&self, asset: &Asset) -> ImageHeader {
        match self.image(asset) {
            ImageHeader::UnreadTiff => {
                let bytes = self.stage.resolver().read(asset);
                let header = bytes.map_or(ImageHeader::Foreign, |bytes| ImageHeader::decode(&bytes, ImageFormat::Tiff));
                self.root.linter.images.entry(asset.clone()).insert(header).clone()
            }
            header => header,
        }
    }

    /// The header of the image that a UsdUVTexture reads.
    pub(crate) fn pixels_of(&self, texture: &Node) -> Option<ImageHeader> {
        Some(self.pixels(&self.file_of(texture.holder("file")?)?))
    }

    /// Whether the colour channels of a UsdUVTexture are decoded as sRGB. `None` if that cannot be told.
    pub(crate) fn decodes_srgb(&self, texture: &Node) -> Option<bool> {
        if texture.input("sourceColorSpace").is_some_and(|input| input.value(Time::EARLIEST).is_err()) {
            return None;
        }
        match (texture.text("sourceColorSpace", Time::EARLIEST).as_str(), self.pixels_of(texture)) {
            ("raw", _) => Some(false),
            ("sRGB", _) => Some(true),
            (_, Some(ImageHeader::Read { eight_bit, channels, .. })) => Some(eight_bit && channels >= 3),
            _ => None,
        }
    }

    /// The file, or first tile, that an attribute names.
    pub(crate) fn file_of(&self, file: usdlook_stage::Property) -> Option<Asset> {
        let (owner, text) = (file.resolve(Time::EARLIEST)?.opinion.owner, file.text(Time::EARLIEST)?);
        match &*self.whereabouts(owner.layer, &owner.variables().expand(&text).unwrap_or(text.as_str().into())) {
            Whereabouts::Found(files) => files.first().cloned(),
            _ => None,
        }
    }
}
