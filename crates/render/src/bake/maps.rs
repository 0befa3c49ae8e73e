//! Turns canvases into the values and the images of a UsdPreviewSurface.

use half::f16;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use rayon::prelude::*;
use usdlook_material::{BakedInput, BakedMap, BakedOpacity};
use usdlook_texture::srgb_from_linear;

use super::canvas::{Canvas, Ranges, channel};
use crate::RenderError;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Number,
    Color,
    Normal,
}

/// An input of UsdPreviewSurface, and its first channel.
#[derive(Clone, Copy)]
struct Input(&'static str, usize, Kind);

const INPUTS: [Input; 10] = [
    Input("diffuseColor", channel::COLOR, Kind::Color),
    Input("emissiveColor", channel::EMISSIVE, Kind::Color),
    Input("metallic", channel::METALLIC, Kind::Number),
    Input("roughness", channel::ROUGHNESS, Kind::Number),
    Input("normal", channel::NORMAL, Kind::Normal),
    Input("occlusion", channel::OCCLUSION, Kind::Number),
    Input("opacity", channel::OPACITY, Kind::Number),
    Input("ior", channel::IOR, Kind::Number),
    Input("clearcoat", channel::CLEARCOAT, Kind::Number),
    Input("clearcoatRoughness", channel::CLEARCOAT_ROUGHNESS, Kind::Number),
];

impl Input {
    fn channels(self) -> std::ops::Range<usize> {
        let Self(_, first, kind) = self;
        match kind {
            Kind::Number => first..first + 1,
            Kind::Normal => first..first + 2,
            Kind::Color => first..first + 3,
        }
    }
}

/// The shortest decimal that a half float could have been made from.
fn tidy(number: f32) -> f64 {
    let number = if number.is_finite() { f64::from(number) } else { 0.0 };
    for decimals in 0..5 {
        let rounded = (number * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals) + 0.0;
        if (rounded - number).abs() <= (1.1e-3 * number.abs()).max(1e-4) {
            return rounded;
        }
    }
    number
}

fn normal_z(x: f32, y: f32) -> f32 {
    (1.0 - x * x - y * y).max(0.0).sqrt()
}

/// The inputs of one surface, gathered one tile at a time so that only one is held in full.
pub(crate) struct Maps {
    ranges: Ranges,
    /// For each of [`INPUTS`]; `None` for a constant.
    maps: Vec<Option<BakedMap>>,
}

impl Maps {
    /// `ranges` are those of all the tiles that will be added.
    pub(crate) fn new(ranges: Ranges) -> Self {
        let map = |input: Input| {
            if input.channels().all(|index| ranges.is_constant(index)) {
                return None;
            }
            let greatest = input.channels().map(|index| ranges.greatest[index]).fold(1.0, f32::max);
            let (scale, bias) = if input.2 == Kind::Normal { (2.0, -1.0) } else { (tidy(greatest), 0.0) };
            let (is_srgb, is_grey) = (input.2 == Kind::Color, input.2 == Kind::Number);
            Some(BakedMap { files: Vec::new(), is_srgb, is_grey, scale, bias })
        };
        Self { ranges, maps: INPUTS.into_iter().map(map).collect() }
    }

    /// Whether no face has covered a texel.
    pub(crate) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub(crate) fn has_images(&self) -> bool {
        self.maps.iter().any(Option::is_some)
    }

    /// What the opacity means, if the surface has no glass.
    pub(crate) fn opacity(&self) -> BakedOpacity {
        if tidy(self.ranges.least[channel::OPACITY]) >= 1.0 {
            BakedOpacity::Plain
        } else if self.ranges.is_partly_opaque {
            BakedOpacity::Presence
        } else {
            BakedOpacity::CutOut
        }
    }

    pub(crate) fn add(&mut self, tile: Option<u32>, mut canvas: Canvas) -> Result<(), RenderError> {
        canvas.pad();
        self.maps.par_iter_mut().zip(INPUTS).try_for_each(|(map, input)| {
            if let Some(map) = map {
                map.files.push((tile, encode(&canvas, input, map)?));
            }
            Ok(())
        })
    }

    pub(crate) fn finish(self) -> Vec<(&'static str, BakedInput)> {
        let middle = |index: usize| (self.ranges.least[index] + self.ranges.greatest[index]) / 2.0;
        let has_coat = tidy(self.ranges.greatest[channel::CLEARCOAT]) > 0.0;
        let mut inputs = Vec::new();
        for (input @ Input(name, first, kind), map) in INPUTS.into_iter().zip(self.maps) {
            if first == channel::CLEARCOAT_ROUGHNESS && !has_coat {
                continue;
            }
            let numbers = input.channels().map(|index| tidy(middle(index))).collect();
            let value = BakedInput::Value(if kind == Kind::Normal { vec![0.0, 0.0, 1.0] } else { numbers });
            inputs.push((name, map.map_or(value, BakedInput::Map)));
        }
        inputs
    }
}

fn encode(canvas: &Canvas, input: Input, map: &BakedMap) -> Result<Vec<u8>, RenderError> {
    let byte = |number: f32| {
        let unit = (number - map.bias as f32) / map.scale as f32;
        (if map.is_srgb { srgb_from_linear(unit) } else { unit } * 255.0).round() as u8
    };
    // There are fewer half floats than texels.
    let byte_of: Vec<u8> = (0..=u16::MAX).map(|bits| byte(f16::from_bits(bits).to_f32())).collect();
    let mut bytes = Vec::with_capacity(3 * canvas.texels.len());
    for texel in &canvas.texels {
        let numbers = &texel[input.channels()];
        for number in numbers {
            bytes.push(byte_of[usize::from(number.to_bits())]);
        }
        if input.2 == Kind::Normal {
            bytes.push(byte(normal_z(numbers[0].to_f32(), numbers[1].to_f32())));
        }
    }
    let (mut file, side) = (Vec::new(), canvas.side as u32);
    let color = if map.is_grey { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 };
    let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Default, FilterType::Adaptive);
    encoder.write_image(&bytes, side, side, color).map_err(|error| RenderError::Encoding(error.to_string()))?;
    Ok(file)
}
