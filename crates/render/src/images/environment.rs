//! Blurs an environment once for each of a few roughnesses, so that a shader needs one look-up for a whole lobe.

use std::f32::consts::{PI, TAU};

use glam::{Mat3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use usdlook_stage::Resolver;
use usdlook_texture::{ColorSpace, Image, TextureSource};

use super::{Texels, ggx_half_vector, half_floats};
use crate::{EnvironmentMap, TextureError};

/// Level `n` is for a roughness of `(n / LAST_LEVEL)²`, as `environment_radiance` in the shader package expects.
const LAST_LEVEL: usize = 4;
const MAX_WIDTH: usize = 512;
const MIN_WIDTH: usize = 256;
/// Levels this small are summed over every texel, which no small bright sun can slip through.
const SUMMED_WIDTH: usize = 64;
const SAMPLES: u32 = 32;

/// Latitude down and longitude across, as OpenEXR and UsdLux lay it out.
struct LatLong {
    width: usize,
    height: usize,
    texels: Vec<Vec4>,
}

pub(crate) struct EnvironmentTexels {
    pub blurred: Texels,
    /// What the camera sees behind the scene.
    pub backdrop: Texels,
}

pub(crate) fn load_environment(
    resolver: &Resolver,
    map: &EnvironmentMap,
    max_side: u32,
) -> Result<EnvironmentTexels, TextureError> {
    let mut source = match map {
        EnvironmentMap::White => {
            return Ok(EnvironmentTexels { blurred: Texels::constant([1.0; 4]), backdrop: Texels::constant([1.0; 4]) });
        }
        EnvironmentMap::Sky => LatLong::from_fn(MIN_WIDTH, |direction| sky(direction.y).extend(1.0)),
        EnvironmentMap::File(path) => {
            LatLong::of(TextureSource::File(path.clone()).decode(resolver, ColorSpace::Auto)?)
        }
    };
    if source.width.max(source.height) > max_side as usize {
        source = source.resized(source.width.clamp(MIN_WIDTH, max_side as usize));
    }
    let mut level = source.resized(source.width.next_power_of_two().clamp(MIN_WIDTH, MAX_WIDTH));
    let mut sharp = Vec::new();
    while level.width > 8 {
        let next = level.resized(level.width / 2);
        sharp.push(std::mem::replace(&mut level, next));
    }
    sharp.push(level);
    let levels = (0..=LAST_LEVEL).into_par_iter().map(|level| match level {
        0 => sharp[0].bytes(),
        _ => blurred(&sharp, level).bytes(),
    });
    Ok(EnvironmentTexels {
        blurred: Texels::float(sharp[0].width as u32, sharp[0].height as u32, levels.collect()),
        backdrop: Texels::float(source.width as u32, source.height as u32, vec![source.bytes()]),
    })
}

fn sky(height: f32) -> Vec3 {
    let (zenith, horizon, ground) =
        (Vec3::new(0.3, 0.4, 0.58), Vec3::new(0.62, 0.64, 0.67), Vec3::new(0.17, 0.165, 0.16));
    if height >= 0.0 { horizon.lerp(zenith, height.sqrt()) } else { ground.lerp(horizon, (height * 9.0).exp()) }
}

fn blurred(sharp: &[LatLong], level: usize) -> LatLong {
    let alpha = (level as f32 / LAST_LEVEL as f32).powi(4);
    let distribution = |cos2: f32| alpha * alpha / (PI * (cos2 * (alpha * alpha - 1.0) + 1.0).powi(2));
    let width = sharp[level].width;
    if width <= SUMMED_WIDTH && level + 1 >= LAST_LEVEL {
        let source = &sharp[level];
        let patches: Vec<(Vec3, Vec4)> = (source.texels.iter().enumerate())
            .map(|(index, texel)| {
                let direction = direction(source.uv(index));
                (direction, texel.with_w(1.0) * (1.0 - direction.y * direction.y).sqrt())
            })
            .collect();
        return LatLong::from_fn(width, |normal| {
            let weight = |cosine: f32| cosine.max(0.0) * distribution(0.5 + 0.5 * cosine);
            let sum: Vec4 = patches.iter().map(|&(direction, light)| light * weight(direction.dot(normal))).sum();
            sum / sum.w
        });
    }
    // Each sample reads the level whose texels are as large as the patch of sky that it stands for.
    let texel_angle = 4.0 * PI / (sharp[0].width * sharp[0].height) as f32;
    let samples: Vec<(Vec3, &LatLong)> = (0..SAMPLES)
        .map(|index| {
            let half = ggx_half_vector(index, SAMPLES, alpha);
            let patch_angle = 4.0 / (SAMPLES as f32 * distribution(half.z * half.z));
            let source = ((0.5 * (patch_angle / texel_angle).log2() + 1.0) as usize).clamp(level, sharp.len() - 1);
            (2.0 * half.z * half - Vec3::Z, &sharp[source])
        })
        .filter(|(light, _)| light.z > 0.0)
        .collect();
    LatLong::from_fn(width, |normal| {
        let (u, v) = normal.any_orthonormal_pair();
        let frame = Mat3::from_cols(u, v, normal);
        let sum: Vec4 =
            samples.iter().map(|&(light, source)| source.sample(uv(frame * light)).with_w(1.0) * light.z).sum();
        sum / sum.w
    })
}

fn direction(uv: Vec2) -> Vec3 {
    let (longitude, polar) = (Vec2::from_angle((0.5 - uv.x) * TAU), Vec2::from_angle(uv.y * PI));
    Vec3::new(longitude.y * polar.y, polar.x, longitude.x * polar.y)
}

fn uv(direction: Vec3) -> Vec2 {
    Vec2::new(0.5 - direction.x.atan2(direction.z) / TAU, direction.y.clamp(-1.0, 1.0).acos() / PI)
}

impl LatLong {
    /// A texel that is negative or not finite gives no light.
    fn of(image: Image) -> Self {
        let radiance = |texel: Vec4| if texel.is_finite() { texel.max(Vec4::ZERO) } else { Vec4::ZERO };
        let texels = image.pixels.into_linear().chunks_exact(4).map(Vec4::from_slice).map(radiance).collect();
        Self { width: image.width as usize, height: image.height as usize, texels }
    }

    fn from_fn(width: usize, radiance: impl Fn(Vec3) -> Vec4 + Sync) -> Self {
        Self::from_uv(width, |uv| radiance(direction(uv)))
    }

    fn from_uv(width: usize, radiance: impl Fn(Vec2) -> Vec4 + Sync) -> Self {
        let empty = Self { width, height: width / 2, texels: Vec::new() };
        Self {
            texels: (0..width * empty.height).into_par_iter().map(|index| radiance(empty.uv(index))).collect(),
            ..empty
        }
    }

    fn size(&self) -> Vec2 {
        Vec2::new(self.width as f32, self.height as f32)
    }

    fn uv(&self, index: usize) -> Vec2 {
        (Vec2::new((index % self.width) as f32, (index / self.width) as f32) + 0.5) / self.size()
    }

    fn sample(&self, uv: Vec2) -> Vec4 {
        let at = uv * self.size() - 0.5;
        let (corner, blend) = (at.floor(), at - at.floor());
        let row = |y: f32| {
            let row = &self.texels[(y as usize).min(self.height - 1) * self.width..][..self.width];
            let left = (corner.x + self.width as f32) as usize;
            row[left % self.width].lerp(row[(left + 1) % self.width], blend.x)
        };
        row(corner.y).lerp(row(corner.y + 1.0), blend.y)
    }

    /// Averages all the texels that each new one covers, so that no light is lost.
    fn resized(&self, width: usize) -> Self {
        let taps = self.width.div_ceil(width).max(self.height.div_ceil(width / 2));
        let step = Vec2::new(1.0, 2.0) / (width * taps) as f32;
        let offset =
            |tap: usize| (Vec2::new((tap % taps) as f32, (tap / taps) as f32) - (taps - 1) as f32 / 2.0) * step;
        Self::from_uv(width, |uv| {
            (0..taps * taps).map(|tap| self.sample(uv + offset(tap))).sum::<Vec4>() / (taps * taps) as f32
        })
    }

    fn bytes(&self) -> Vec<u8> {
        half_floats(bytemuck::cast_slice(&self.texels))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_level_is_the_irradiance() {
        let half_lit = LatLong::from_fn(MIN_WIDTH, |direction| Vec4::splat(f32::from(direction.x > 0.0)));
        let sharp: Vec<_> = (0..=LAST_LEVEL).map(|level| half_lit.resized(MIN_WIDTH >> level)).collect();
        let irradiance = blurred(&sharp, LAST_LEVEL);
        for normal in [Vec3::X, Vec3::Z, Vec3::new(0.6, 0.8, 0.0), -Vec3::X] {
            assert!((irradiance.sample(uv(normal)).x - (1.0 + normal.x) / 2.0).abs() < 0.025, "{normal}");
        }
    }
}
