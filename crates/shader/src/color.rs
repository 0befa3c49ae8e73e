//! People and images give colours in sRGB, and shaders take them linear.

use usdlook_texture::linear_from_srgb;

/// Reads `RRGGBB`.
pub fn linear_from_hex(digits: &str) -> Option<[f32; 3]> {
    let color = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6 && !digits.starts_with('+'))?;
    let [_, red, green, blue] = color.to_be_bytes();
    Some([red, green, blue].map(|byte| linear_from_srgb(f32::from(byte) / 255.0)))
}
