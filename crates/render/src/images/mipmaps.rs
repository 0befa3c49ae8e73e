//! From a decoded image to the levels of a texture.

use std::sync::LazyLock;

use rayon::prelude::*;
use usdlook_texture::{Image, Pixels, linear_from_srgb};

use super::{Texels, half_floats};

/// Rows are stored from the bottom up, so that a shader's uv is USD's `st`. Levels larger than `max_side`, the limit of
/// the device, are left out.
pub(crate) fn mipmapped(image: Image, max_side: u32) -> Texels {
    let Image { width, height, pixels } = image;
    let mut texels = match pixels {
        Pixels::Bytes { rgba, is_srgb: true } => {
            let levels = mip_chain(flipped(rgba, width), width, height, mean_srgb);
            Texels { width, height, format: wgpu::TextureFormat::Rgba8UnormSrgb, levels }
        }
        Pixels::Bytes { rgba, is_srgb: false } => {
            let levels = mip_chain(flipped(rgba, width), width, height, mean_bytes);
            Texels { width, height, format: wgpu::TextureFormat::Rgba8Unorm, levels }
        }
        Pixels::Floats(rgba) => {
            let levels = mip_chain(flipped(rgba, width), width, height, |_, four| four.iter().sum::<f32>() / 4.0);
            Texels::float(width, height, levels.par_iter().map(|level| half_floats(level)).collect())
        }
    };
    while texels.width.max(texels.height) > max_side {
        texels.levels.remove(0);
        (texels.width, texels.height) = ((texels.width / 2).max(1), (texels.height / 2).max(1));
    }
    texels
}

fn flipped<T>(mut rgba: Vec<T>, width: u32) -> Vec<T> {
    let mut rows = rgba.chunks_exact_mut(4 * width as usize);
    while let (Some(upper), Some(lower)) = (rows.next(), rows.next_back()) {
        upper.swap_with_slice(lower);
    }
    rgba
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
    fn an_image_larger_than_the_device_takes_starts_at_a_smaller_level() {
        let pixels = Pixels::Bytes { rgba: vec![9; 4 * 21 * 2], is_srgb: false };
        let texels = mipmapped(Image { width: 21, height: 2, pixels }, 8);
        assert_eq!((texels.width, texels.height), (5, 1));
        assert_eq!(texels.levels, [vec![9; 4 * 5], vec![9; 4 * 2], vec![9; 4]]);
    }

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
