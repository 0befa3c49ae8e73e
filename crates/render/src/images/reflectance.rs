use glam::{Vec2, Vec3};

use super::{Texels, ggx_half_vector, half_floats};

const SIZE: u32 = 32;
const SAMPLES: u32 = 128;

/// The whole reflectance of the specular lobe as `f0 * r + g`, for view cosines across and roughnesses down, both
/// from 0 to 1 inclusive.
pub(crate) fn reflectance_table() -> Texels {
    let fraction = |index: u32| index as f32 / (SIZE - 1) as f32;
    let mut texels = Vec::new();
    for alpha in (0..SIZE).map(|row| fraction(row).powi(2)) {
        let half_vectors: Vec<Vec3> = (0..SAMPLES).map(|index| ggx_half_vector(index, SAMPLES, alpha)).collect();
        for n_v in (0..SIZE).map(|column| fraction(column).max(0.01)) {
            let terms = half_vectors.iter().map(|&half| sample(n_v, alpha, half)).sum::<Vec2>() / SAMPLES as f32;
            // Sampling error must not make a surface give back more than it gets.
            let terms = terms / terms.element_sum().max(1.0);
            texels.extend([terms.x, terms.y, 0.0, 1.0]);
        }
    }
    Texels::float(SIZE, SIZE, vec![half_floats(&texels)])
}

fn sample(n_v: f32, alpha: f32, half: Vec3) -> Vec2 {
    let v_h = Vec3::new((1.0 - n_v * n_v).sqrt(), 0.0, n_v).dot(half);
    let n_l = 2.0 * v_h * half.z - n_v;
    if n_l <= 0.0 {
        return Vec2::ZERO;
    }
    let stretch = |cosine: f32| (cosine * cosine * (1.0 - alpha * alpha) + alpha * alpha).sqrt();
    let weight = 2.0 * n_l * v_h / (half.z * (n_l * stretch(n_v) + n_v * stretch(n_l)));
    let fresnel = (1.0 - v_h).powi(5);
    Vec2::new(1.0 - fresnel, fresnel) * weight
}
