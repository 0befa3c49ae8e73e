//! Rewrites an image as PNG or EXR, which every USD viewer reads, with the same pixels.

use std::io::Cursor;

use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage};
use image::DynamicImage;
use usdlook_asset::{Asset, Resolver};

use crate::color::{Primaries, Transfer};
use crate::file::ImageFile;
use crate::{Format, Header, ImageError, Samples};

const OTHER_PRIMARIES: ImageError = ImageError::Unsupported("conversions of images whose primaries are not Rec. 709");
const NOT_ENCODED: ImageError = ImageError::Unsupported("conversions of images with this layout of pixels");

/// The extension of what [`convert`] gives for an image with this header.
pub fn converted_extension(header: &Header) -> &'static str {
    if header.samples == Samples::Float { "exr" } else { "png" }
}

/// The bytes of a file that is read as the same colours: an EXR for floats, and otherwise a PNG of 8 or 16 bits.
pub fn convert(resolver: &Resolver, asset: &Asset) -> Result<Vec<u8>, ImageError> {
    let mut file = ImageFile::open(resolver, asset)?;
    let header = Format::of(&mut file)?.header(&mut file)?;
    if header.primaries != Primaries::REC_709 {
        return Err(OTHER_PRIMARIES);
    }
    let stored = header.format.decode(&mut file)?;
    drop(file);
    match header.samples {
        Samples::Float => encode_exr(stored, &header).map_err(|_| NOT_ENCODED),
        Samples::Integer(bits) => encode_png(stored, &header, bits > 8).map_err(|_| NOT_ENCODED),
    }
}

fn encode_exr(stored: DynamicImage, header: &Header) -> exr::error::Result<Vec<u8>> {
    let pixels = stored.into_rgba32f();
    let size = (pixels.width() as usize, pixels.height() as usize);
    let at = |Vec2(x, y): Vec2<usize>| pixels.get_pixel(x as u32, y as u32).0;
    let mut out = Cursor::new(Vec::new());
    // Blocks that are compressed in parallel are stored in any order.
    if matches!(header.channels, 2 | 4) {
        let channels = SpecificChannels::rgba(|place| <(f32, f32, f32, f32)>::from(at(place)));
        let image = Image::from_encoded_channels(size, Encoding::SMALL_LOSSLESS, channels);
        image.write().non_parallel().to_buffered(&mut out)?;
    } else {
        let channels = SpecificChannels::rgb(|place| {
            let [red, green, blue, _] = at(place);
            (red, green, blue)
        });
        let image = Image::from_encoded_channels(size, Encoding::SMALL_LOSSLESS, channels);
        image.write().non_parallel().to_buffered(&mut out)?;
    }
    Ok(out.into_inner())
}

fn encode_png(stored: DynamicImage, header: &Header, is_deep: bool) -> Result<Vec<u8>, png::EncodingError> {
    let (width, height) = (stored.width(), stored.height());
    let big_endian = |samples: Vec<u16>| samples.into_iter().flat_map(u16::to_be_bytes).collect();
    let (color, data): (_, Vec<u8>) = match (header.channels, is_deep) {
        (1, false) => (png::ColorType::Grayscale, stored.into_luma8().into_raw()),
        (2, false) => (png::ColorType::GrayscaleAlpha, stored.into_luma_alpha8().into_raw()),
        (3, false) => (png::ColorType::Rgb, stored.into_rgb8().into_raw()),
        (_, false) => (png::ColorType::Rgba, stored.into_rgba8().into_raw()),
        (1, true) => (png::ColorType::Grayscale, big_endian(stored.into_luma16().into_raw())),
        (2, true) => (png::ColorType::GrayscaleAlpha, big_endian(stored.into_luma_alpha16().into_raw())),
        (3, true) => (png::ColorType::Rgb, big_endian(stored.into_rgb16().into_raw())),
        (_, true) => (png::ColorType::Rgba, big_endian(stored.into_rgba16().into_raw())),
    };
    let mut out = Vec::new();
    let mut encoder = png::Encoder::new(&mut out, width, height);
    encoder.set_color(color);
    encoder.set_depth(if is_deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
    // A PNG without a gamma is taken for sRGB exactly if it has colours.
    let is_srgb = header.transfer == Transfer::Srgb;
    if is_srgb != (header.channels >= 3) {
        encoder.set_source_gamma(png::ScaledFloat::new(if is_srgb { 1.0 / 2.2 } else { 1.0 }));
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&data)?;
    writer.finish()?;
    Ok(out)
}
