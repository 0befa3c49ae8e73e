//! From the numbers in a file to linear Rec. 709.

use glam::{Mat3, Vec3};

use crate::NamedSpace;

/// How the user of an image asks for it to be read. [`Header::is_srgb`](crate::Header::is_srgb) has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorSpace {
    Srgb,
    Raw,
    /// As the file suggests.
    Auto,
    /// With another curve than that of sRGB, or other primaries.
    Named(NamedSpace),
}

/// What a file says, or suggests, of the curve that its colours are encoded with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    Srgb,
    Linear,
    /// Linear even for a user who asks for sRGB.
    AlwaysLinear,
}

#[inline]
pub fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

pub fn srgb_from_linear(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// The chromaticities of red, green, blue and white.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Primaries(pub(crate) [[f32; 2]; 4]);

pub(crate) const D65: [f32; 2] = [0.3127, 0.329];
const ILLUMINANT_C: [f32; 2] = [0.31, 0.316];

impl Primaries {
    pub(crate) const REC_709: Self = Self([[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], D65]);
    pub(crate) const REC_2020: Self = Self([[0.708, 0.292], [0.17, 0.797], [0.131, 0.046], D65]);
    pub(crate) const DISPLAY_P3: Self = Self([[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], D65]);

    /// By their number in ITU-T H.273. Those that are unspecified or unknown count as Rec. 709.
    pub(crate) fn numbered(number: u16) -> Self {
        match number {
            4 => Self([[0.67, 0.33], [0.21, 0.71], [0.14, 0.08], ILLUMINANT_C]),
            5 => Self([[0.64, 0.33], [0.29, 0.6], [0.15, 0.06], D65]),
            6 | 7 => Self([[0.63, 0.34], [0.31, 0.595], [0.155, 0.07], D65]),
            8 => Self([[0.681, 0.319], [0.243, 0.692], [0.145, 0.049], ILLUMINANT_C]),
            9 => Self::REC_2020,
            10 => Self([[1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0 / 3.0; 2]]),
            11 => Self([[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], [0.314, 0.351]]),
            12 => Self::DISPLAY_P3,
            22 => Self([[0.63, 0.34], [0.295, 0.605], [0.155, 0.077], D65]),
            _ => Self::REC_709,
        }
    }

    pub(crate) fn to_xyz(self) -> Mat3 {
        let [red, green, blue, white] = self.0.map(|[x, y]| Vec3::new(x, y, 1.0 - x - y));
        let directions = Mat3::from_cols(red, green, blue);
        directions * Mat3::from_diagonal(directions.inverse() * (white / white.y))
    }

    pub(crate) fn to_rec_709(self) -> Mat3 {
        Self::REC_709.to_xyz().inverse() * self.to_xyz()
    }
}
