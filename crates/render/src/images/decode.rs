use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use image::buffer::ConvertBuffer;
use image::imageops::{self, FilterType};
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rayon::prelude::*;
use usdlook_shader::{ColorSpace, TextureSource};
use usdlook_stage::{Asset, Resolver};

use super::{Texels, half_floats, linear_from_srgb};
use crate::TextureError;

const MOST_BYTES: u64 = 2 << 30;
/// Tiles are scaled down until they fit side by side within this.
const ATLAS_SIDE: u32 = 8192;

pub(super) fn read_image(
    resolver: &Resolver,
    path: &Path,
    most_pixels_a_side: u32,
) -> Result<DynamicImage, TextureError> {
    let fail = |reason: String| TextureError { path: path.into(), reason };
    let bytes = resolver.read_whole(&Asset::from_path(path), MOST_BYTES).map_err(|error| fail(error.to_string()))?;
    if bytes.starts_with(usdlook_diagnostic::LFS_POINTER) {
        return Err(fail("it is a Git LFS pointer; run `git lfs pull`".into()));
    }
    // TGA is the one format without a signature.
    let is_tga = path.to_string_lossy().trim_end_matches(']').to_ascii_lowercase().ends_with(".tga");
    let format = if is_tga { Some(ImageFormat::Tga) } else { image::guess_format(&bytes).ok() };
    let format = format.filter(ImageFormat::reading_enabled);
    let format = format.ok_or_else(|| fail("it is not a PNG, JPEG, EXR, HDR, TGA, BMP or TIFF image".into()))?;
    let decoder = match ImageReader::with_format(Cursor::new(&bytes), format).into_decoder() {
        Ok(decoder) => decoder,
        // It may be any file, and the decoder's message would spell out bytes of it.
        Err(_) if is_tga => return Err(fail("it is not a TGA image of a kind that can be read".into())),
        Err(error) => return Err(fail(error.to_string())),
    };
    let (width, height) = decoder.dimensions();
    if width.min(height) == 0 || width.max(height) > most_pixels_a_side {
        return Err(fail(format!(
            "it is {width}×{height}, and this device takes 1 to {most_pixels_a_side} pixels a side"
        )));
    }
    if decoder.total_bytes() > MOST_BYTES {
        return Err(fail(format!("it unpacks to more than the limit of {} GiB", MOST_BYTES >> 30)));
    }
    DynamicImage::from_decoder(decoder).map_err(|error| fail(error.to_string()))
}

/// Rows are stored from the bottom up, so that a shader's uv is USD's `st`.
pub(crate) fn load_texture(
    resolver: &Resolver,
    source: &TextureSource,
    color_space: ColorSpace,
    most_pixels_a_side: u32,
) -> Result<Texels, TextureError> {
    let (mut image, stored) = match source {
        TextureSource::File(path) => {
            let image = read_image(resolver, path, most_pixels_a_side)?;
            let stored = image.color();
            (image, stored)
        }
        TextureSource::Tiles { columns, tiles } => atlas(resolver, (*columns).max(1), tiles, most_pixels_a_side)?,
    };
    image.apply_orientation(image::metadata::Orientation::FlipVertical);
    let (width, height) = (image.width(), image.height());
    let srgb = is_srgb(stored, color_space);
    if stored.bytes_per_pixel() == stored.channel_count() {
        let base = match image {
            // The general conversion takes grey through floats, which is many times slower.
            DynamicImage::ImageLuma8(grey) => ConvertBuffer::<image::RgbaImage>::convert(&grey).into_raw(),
            image => image.into_rgba8().into_raw(),
        };
        let levels =
            if srgb { mip_chain(base, width, height, mean_srgb) } else { mip_chain(base, width, height, mean_bytes) };
        let format = if srgb { wgpu::TextureFormat::Rgba8UnormSrgb } else { wgpu::TextureFormat::Rgba8Unorm };
        return Ok(Texels { width, height, format, levels });
    }
    let levels = mip_chain(linear_floats(image, srgb), width, height, |_, four| four.iter().sum::<f32>() / 4.0);
    Ok(Texels::float(width, height, levels.par_iter().map(|level| half_floats(level)).collect()))
}

/// Floating-point images are linear whatever is asked for.
pub(super) fn is_srgb(stored: ColorType, color_space: ColorSpace) -> bool {
    match color_space {
        ColorSpace::Raw => false,
        ColorSpace::Srgb => !matches!(stored, ColorType::Rgb32F | ColorType::Rgba32F),
        // The specification speaks of 8 bits only, but Storm takes 16-bit colour for sRGB too.
        ColorSpace::Auto => stored.has_color() && is_srgb(stored, ColorSpace::Srgb),
    }
}

pub(super) fn linear_floats(image: DynamicImage, srgb: bool) -> Vec<f32> {
    let mut floats = image.into_rgba32f().into_raw();
    if srgb {
        floats.par_chunks_exact_mut(4).for_each(|texel| texel[..3].iter_mut().for_each(|c| *c = linear_from_srgb(*c)));
    }
    floats
}

/// The tiles as one image, and how the first of them was stored.
fn atlas(
    resolver: &Resolver,
    columns: u32,
    tiles: &[Option<PathBuf>],
    limit: u32,
) -> Result<(DynamicImage, ColorType), TextureError> {
    let rows = (tiles.len() as u32).div_ceil(columns).max(1);
    let room = [columns, rows].map(|count| (ATLAS_SIDE.min(limit) / count).max(1));
    let shrunk = |path: &PathBuf| {
        let image = read_image(resolver, path, limit)?;
        Ok(resized(&image, image.width().min(room[0]), image.height().min(room[1])))
    };
    let images: Vec<_> =
        tiles.par_iter().map(|tile| tile.as_ref().map(shrunk).transpose()).collect::<Result<_, _>>()?;
    let (width, height) =
        images.iter().flatten().fold((1, 1), |(w, h), image| (image.width().max(w), image.height().max(h)));
    let stored = images.iter().flatten().next().map_or(ColorType::Rgba8, DynamicImage::color);
    let is_bytes = stored.bytes_per_pixel() == stored.channel_count();
    let mut atlas =
        DynamicImage::new(width * columns, height * rows, if is_bytes { ColorType::Rgba8 } else { ColorType::Rgba32F });
    for (index, image) in (0..).zip(images) {
        let Some(tile) = image.map(|image| resized(&image, width, height)) else { continue };
        let (x, y) = (i64::from(index % columns * width), i64::from((rows - 1 - index / columns) * height));
        match &mut atlas {
            DynamicImage::ImageRgba32F(floats) => imageops::replace(floats, &tile.into_rgba32f(), x, y),
            bytes => imageops::replace(bytes, &tile, x, y),
        }
    }
    Ok((atlas, stored))
}

fn resized(image: &DynamicImage, width: u32, height: u32) -> DynamicImage {
    image.resize_exact(width, height, FilterType::Triangle)
}

/// Each level of an RGBA image down to one texel. `mean` is given the channel and four values of it.
fn mip_chain<T: Copy + Default + Send + Sync>(
    base: Vec<T>,
    width: u32,
    height: u32,
    mean: impl Fn(usize, [T; 4]) -> T + Sync,
) -> Vec<Vec<T>> {
    let mut levels = vec![base];
    let (mut width, mut height) = (width as usize, height as usize);
    while width > 1 || height > 1 {
        let (next_width, next_height) = ((width / 2).max(1), (height / 2).max(1));
        let above = levels[levels.len() - 1].as_chunks::<4>().0;
        // Spreading the pairs over an odd size keeps the level centred.
        let pair = |index: usize, from: usize, to: usize| {
            let first = ((2 * index + 1) * from).saturating_sub(to) / (2 * to);
            [first, (first + 1).min(from - 1)]
        };
        let columns: Vec<_> = (0..next_width).map(|x| pair(x, width, next_width)).collect();
        let mut level = vec![T::default(); 4 * next_width * next_height];
        level.par_chunks_exact_mut(4 * next_width).with_min_len(16).enumerate().for_each(|(y, row)| {
            let [upper, lower] = pair(y, height, next_height).map(|y| &above[y * width..][..width]);
            for (texel, &[left, right]) in row.as_chunks_mut::<4>().0.iter_mut().zip(&columns) {
                *texel = std::array::from_fn(|c| {
                    mean(c, [upper[left][c], upper[right][c], lower[left][c], lower[right][c]])
                });
            }
        });
        levels.push(level);
        (width, height) = (next_width, next_height);
    }
    levels
}

fn mean_bytes(_: usize, [a, b, c, d]: [u8; 4]) -> u8 {
    ((u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d) + 2) / 4) as u8
}

/// Averages light and not its encoding, or contrast would darken with distance.
fn mean_srgb(channel: usize, bytes: [u8; 4]) -> u8 {
    const STEPS: usize = 1 << 13;
    static TABLES: LazyLock<([u16; 256], Vec<u8>)> = LazyLock::new(|| {
        let step = |byte: f32| linear_from_srgb(byte / 255.0) * (STEPS - 1) as f32;
        let boundaries: Vec<f32> = (0..255).map(|byte| step(byte as f32 + 0.5)).collect();
        let encode = (0..STEPS).map(|linear| boundaries.partition_point(|&boundary| boundary < linear as f32) as u8);
        (std::array::from_fn(|byte| step(byte as f32).round() as u16), encode.collect())
    });
    if channel == 3 {
        return mean_bytes(channel, bytes);
    }
    let (decode, encode) = &*TABLES;
    encode[(bytes.iter().map(|&byte| usize::from(decode[usize::from(byte)])).sum::<usize>() + 2) / 4]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mip_levels_average_light_and_keep_even_colours() {
        let checker = [[255; 4], [0; 4], [0; 4], [255; 4]].concat();
        assert_eq!(mip_chain(checker, 2, 2, mean_srgb)[1], [188, 188, 188, 128]);
        assert!((0..=255).all(|byte| mean_srgb(0, [byte; 4]) == byte));
        let sizes: Vec<usize> =
            mip_chain(vec![7; 4 * 5 * 3], 5, 3, mean_bytes).iter().map(|level| level.len() / 4).collect();
        assert_eq!(sizes, [15, 2, 1]);
    }
}
