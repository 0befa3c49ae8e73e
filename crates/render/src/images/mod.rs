//! Pixels on the CPU: textures on their way in, and pictures on their way out.

mod environment;
mod mipmaps;
mod picture;
mod reflectance;

pub(crate) use environment::load_environment;
use half::f16;
pub(crate) use mipmaps::mipmapped;
pub use picture::{Picture, PictureFormat};
pub(crate) use reflectance::reflectance_table;

/// A texture and its mip levels, ready to upload.
pub(crate) struct Texels {
    pub width: u32,
    pub height: u32,
    pub format: wgpu::TextureFormat,
    pub levels: Vec<Vec<u8>>,
}

impl Texels {
    pub(crate) fn constant(color: [f32; 4]) -> Self {
        Self::float(1, 1, vec![half_floats(&color)])
    }

    fn float(width: u32, height: u32, levels: Vec<Vec<u8>>) -> Self {
        Self { width, height, format: wgpu::TextureFormat::Rgba16Float, levels }
    }
}

/// Infinity and NaN would spread over the picture, so they are held to what a half float can count.
fn half_floats(numbers: &[f32]) -> Vec<u8> {
    let limit = f16::MAX.to_f32();
    let half = |&number: &f32| f16::from_f32(if number.is_nan() { 0.0 } else { number.clamp(-limit, limit) });
    numbers.iter().map(half).flat_map(f16::to_le_bytes).collect()
}

/// The `index`th of `count` evenly spread half vectors, distributed as GGX microfacets about +Z.
fn ggx_half_vector(index: u32, count: u32, alpha: f32) -> glam::Vec3 {
    let height = (index as f32 + 0.5) / count as f32;
    let turn = std::f32::consts::TAU * index.reverse_bits() as f32 / 2_f32.powi(32);
    let cos2 = (1.0 - height) / (1.0 + (alpha * alpha - 1.0) * height);
    (glam::Vec2::from_angle(turn) * (1.0 - cos2).max(0.0).sqrt()).extend(cos2.sqrt())
}
