//! The colour of a black body, as UsdLux gives it.

use glam::Vec3;

/// Linear Rec. 709 at 1000 K, 1500 K and so on to 10,000 K.
const COLORS: [[f32; 3]; 19] = [
    [1.0, 0.02749, 0.0],
    [1.0, 0.149664, 0.0],
    [1.0, 0.256644, 0.008095],
    [1.0, 0.372033, 0.06745],
    [1.0, 0.476725, 0.153601],
    [1.0, 0.570376, 0.259196],
    [1.0, 0.65348, 0.377155],
    [1.0, 0.726878, 0.501606],
    [1.0, 0.791543, 0.62805],
    [1.0, 0.848462, 0.753228],
    [1.0, 0.898581, 0.874905],
    [1.0, 0.942771, 0.991642],
    [0.906947, 0.890456, 1.0],
    [0.828247, 0.841838, 1.0],
    [0.765791, 0.801896, 1.0],
    [0.715255, 0.768579, 1.0],
    [0.673683, 0.740423, 1.0],
    [0.638992, 0.716359, 1.0],
    [0.609681, 0.695588, 1.0],
];

/// A Catmull-Rom spline through the table, scaled to a luminance of 1. So 6500 K is not quite white.
pub(super) fn black_body(kelvin: f32) -> Vec3 {
    let last = COLORS.len() - 1;
    let place = ((kelvin - 1000.0) / 500.0).clamp(0.0, last as f32);
    let (index, along) = (place as usize, place.fract());
    let [a, b, c, d] =
        [index.saturating_sub(1), index, index + 1, index + 2].map(|at| Vec3::from(COLORS[at.min(last)]));
    let cubic = 3.0 * (b - c) + d - a;
    let quadratic = 2.0 * a - 5.0 * b + 4.0 * c - d;
    let color = b + along / 2.0 * (c - a + along * (quadratic + along * cubic));
    (color / color.dot(Vec3::new(0.2126, 0.7152, 0.0722))).max(Vec3::ZERO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_are_those_of_usd_lux() {
        for (kelvin, expected) in [
            (500.0, [4.3055, 0.11836, 0.0]),
            (1300.0, [3.55575, 0.34144, 0.0]),
            (3250.0, [1.65902, 0.87082, 0.33912]),
            (6500.0, [1.04333, 0.98362, 1.03461]),
            (20_000.0, [0.87184, 0.99469, 1.43]),
        ] {
            assert!(black_body(kelvin).abs_diff_eq(expected.into(), 1e-4), "{kelvin} K is {}", black_body(kelvin));
        }
    }
}
