//! Tells the formats apart. Each has a module that reads its header and finds out whether the file is whole.

mod avif;
mod bmp;
mod exr;
mod hdr;
mod jpeg;
mod png;
mod tga;
mod tiff;
mod webp;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use image::codecs::{
    bmp::BmpDecoder, hdr::HdrDecoder, jpeg::JpegDecoder, tga::TgaDecoder, tiff::TiffDecoder, webp::WebPDecoder,
};
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageResult};
use usdlook_asset::Asset;
use usdlook_diagnostic::LFS_POINTER;

use crate::file::ImageFile;
use crate::{Header, ImageError, Samples};

/// The extensions of the formats that are decoded.
pub const EXTENSIONS: [&str; 12] =
    ["png", "jpg", "jpeg", "exr", "hdr", "tga", "bmp", "tif", "tiff", "tx", "webp", "avif"];

/// A file format that is decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Jpeg,
    Exr,
    Hdr,
    Tga,
    Bmp,
    Tiff,
    WebP,
    Avif,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Exr => "EXR",
            Self::Hdr => "HDR",
            Self::Tga => "TGA",
            Self::Bmp => "BMP",
            Self::Tiff => "TIFF",
            Self::WebP => "WebP",
            Self::Avif => "AVIF",
        })
    }
}

/// Whether the name is that of an image, in a format that is decoded or in another.
pub fn has_image_extension(asset: &Asset) -> bool {
    let extension = asset.extension();
    EXTENSIONS.contains(&extension.as_str()) || ImageFormat::from_extension(extension).is_some()
}

/// What a failed download leaves.
fn is_web_page(head: &[u8]) -> bool {
    let text = head.trim_ascii_start();
    let starts_with = |tag: &[u8]| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    starts_with(b"<!doctype html") || starts_with(b"<html")
}

impl Format {
    /// Goes by the file's first bytes, whatever its name. Only TGA has no signature.
    pub(crate) fn of(file: &mut ImageFile) -> Result<Self, ImageError> {
        let asset = file.asset;
        let head = file.head()?;
        if let Some(format) = Self::by_signature(head) {
            return Ok(format);
        }
        let extension = asset.extension();
        Err(if head.is_empty() {
            ImageError::Empty
        } else if head.starts_with(LFS_POINTER) {
            ImageError::LfsPointer
        } else if is_web_page(head) {
            ImageError::WebPage
        } else if extension == "tga" {
            return Ok(Self::Tga);
        } else if image::guess_format(head).is_ok() {
            ImageError::ForeignFormat
        } else if extension == "tx" && str::from_utf8(head).is_err() {
            // Some renderers keep formats of their own under this name.
            ImageError::ForeignFormat
        } else if EXTENSIONS.contains(&extension.as_str()) || has_image_extension(asset) && str::from_utf8(head).is_ok()
        {
            ImageError::NotAnImage
        } else {
            ImageError::ForeignFormat
        })
    }

    fn by_signature(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            [0x76, 0x2f, 0x31, 0x01, ..] => Self::Exr,
            [b'B', b'M', ..] => Self::Bmp,
            // 43 marks BigTIFF.
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            _ if head.starts_with(b"#?RADIANCE") || head.starts_with(b"#?RGBE") => Self::Hdr,
            _ if avif::has_signature(head) => Self::Avif,
            _ => return None,
        })
    }

    pub(crate) fn header(self, file: &mut ImageFile) -> Result<Header, ImageError> {
        self.guarded(file, |file| match self {
            Self::Png => png::header(file),
            Self::Jpeg => jpeg::header(file),
            Self::Exr => exr::header(file),
            Self::Hdr => hdr::header(file),
            Self::Tga => tga::header(file),
            Self::Bmp => bmp::header(file),
            Self::Tiff => tiff::header(file),
            Self::WebP => webp::header(file),
            Self::Avif => avif::header(file),
        })
    }

    /// The pixels as they are stored. [`Self::header`] must have accepted the file, which bounds their number.
    pub(crate) fn decode(self, file: &mut ImageFile) -> Result<DynamicImage, ImageError> {
        self.guarded(file, |file| match self {
            Self::Png => png::decode(file),
            Self::Jpeg => self.decode_with(JpegDecoder::new(std::io::Cursor::new(file.all()?))),
            Self::Exr => exr::decode(file),
            Self::Hdr => self.decode_with(HdrDecoder::new_nonstrict(file)),
            Self::Tga => self.decode_with(TgaDecoder::new(file)),
            Self::Bmp => self.decode_with(BmpDecoder::new(file)),
            Self::Tiff => self.decode_with(TiffDecoder::new(file)),
            Self::WebP => self.decode_with(WebPDecoder::new(file)),
            Self::Avif => avif::decode(file),
        })
    }

    /// Runs a decoder from the start of the file. Its panic counts as damage, and its running out of bytes as a cut.
    fn guarded<T>(
        self,
        file: &mut ImageFile,
        read: impl FnOnce(&mut ImageFile) -> Result<T, ImageError>,
    ) -> Result<T, ImageError> {
        file.shortfall = None;
        let result = catch_unwind(AssertUnwindSafe(|| read(file.rewound())));
        match result.unwrap_or(Err(ImageError::Damaged(self))) {
            Ok(found) => Ok(found),
            Err(error) => Err(file.shortfall.take().unwrap_or(error)),
        }
    }

    /// The header as one of the `image` crate's decoders has read it.
    fn header_from(self, decoder: ImageResult<impl ImageDecoder>) -> Result<Header, ImageError> {
        let decoder = decoder.map_err(|error| self.error_from(&error))?;
        let color = decoder.color_type();
        let samples = match color {
            ColorType::Rgb32F | ColorType::Rgba32F => Samples::Float,
            _ => Samples::Integer(8 * (color.bytes_per_pixel() / color.channel_count())),
        };
        Header::new(self, decoder.dimensions().into(), color.channel_count(), samples)
    }

    fn decode_with(self, decoder: ImageResult<impl ImageDecoder>) -> Result<DynamicImage, ImageError> {
        let decode = |mut decoder: Box<dyn ImageDecoder + '_>| {
            // The TIFF decoder's own limit is lower than ours.
            decoder.set_limits(image::Limits::no_limits())?;
            DynamicImage::from_decoder(decoder)
        };
        decoder.and_then(|decoder| decode(Box::new(decoder))).map_err(|error| self.error_from(&error))
    }

    fn error_from(self, error: &image::ImageError) -> ImageError {
        match error {
            image::ImageError::Unsupported(_) | image::ImageError::Limits(_) => {
                ImageError::Unsupported("images with this layout of pixels")
            }
            _ => ImageError::Damaged(self),
        }
    }
}
