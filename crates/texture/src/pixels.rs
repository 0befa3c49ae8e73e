//! Decoded images.

use glam::{Vec2, Vec4};
use image::RgbaImage;
use image::imageops::{self, FilterType};
use rayon::prelude::*;

use crate::linear_from_srgb;

/// A decoded image, row by row from the top.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub pixels: Pixels,
}

/// Red, green, blue and straight alpha for each pixel.
#[derive(Clone, Debug, PartialEq)]
pub enum Pixels {
    /// As they are stored, since a GPU decodes sRGB as it samples.
    Bytes { rgba: Vec<u8>, is_srgb: bool },
    /// Linear.
    Floats(Vec<f32>),
}

impl Pixels {
    pub fn into_linear(self) -> Vec<f32> {
        match self {
            Self::Floats(rgba) => rgba,
            Self::Bytes { rgba, is_srgb } => {
                let mut floats: Vec<f32> = rgba.into_iter().map(|byte| f32::from(byte) / 255.0).collect();
                if is_srgb {
                    make_linear(&mut floats);
                }
                floats
            }
        }
    }
}

pub(crate) fn make_linear(rgba: &mut [f32]) {
    rgba.par_chunks_exact_mut(4).for_each(|pixel| {
        for channel in &mut pixel[..3] {
            *channel = linear_from_srgb(*channel);
        }
    });
}

impl Image {
    pub(crate) fn resized(self, width: u32, height: u32) -> Self {
        if (width, height) == (self.width, self.height) {
            return self;
        }
        let pixels = match self.pixels {
            Pixels::Bytes { rgba, is_srgb } => {
                let image = RgbaImage::from_raw(self.width, self.height, rgba).unwrap_or_default();
                Pixels::Bytes {
                    rgba: imageops::resize(&image, width, height, FilterType::Triangle).into_raw(),
                    is_srgb,
                }
            }
            Pixels::Floats(rgba) => Pixels::Floats(resize_floats(&rgba, [self.width, self.height], [width, height])),
        };
        Self { width, height, pixels }
    }
}

/// Gives each new pixel the mean of those that it covers. The `image` crate would clamp them to 0..1.
fn resize_floats(rgba: &[f32], from: [u32; 2], to: [u32; 2]) -> Vec<f32> {
    let ratio = Vec2::from(from.map(|side| side as f32)) / Vec2::from(to.map(|side| side as f32));
    let covered = |index: u32, axis: usize| {
        let first = ((index as f32 * ratio[axis]) as u32).min(from[axis] - 1);
        first..(((index + 1) as f32 * ratio[axis]) as u32).clamp(first + 1, from[axis])
    };
    let mut resized = Vec::with_capacity(4 * to[0] as usize * to[1] as usize);
    for y in 0..to[1] {
        for x in 0..to[0] {
            let (columns, rows) = (covered(x, 0), covered(y, 1));
            let mut sum = Vec4::ZERO;
            for row in rows.clone() {
                for column in columns.clone() {
                    sum += Vec4::from_slice(&rgba[4 * (row as usize * from[0] as usize + column as usize)..]);
                }
            }
            resized.extend((sum / (columns.len() * rows.len()) as f32).to_array());
        }
    }
    resized
}
