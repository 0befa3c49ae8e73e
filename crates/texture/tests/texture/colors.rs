//! The wanted values are those that Storm draws.

use image::{DynamicImage, RgbImage};
use png::{BitDepth, ColorType, ScaledFloat};
use usdlook_texture::ColorSpace::{Auto, Raw, Srgb};

use crate::{assert_pixel, decode, encode};

/// One pixel, each of whose channels is half of the full value.
fn grey_png(color: ColorType, depth: BitDepth, gamma: Option<f32>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if let Some(gamma) = gamma {
        encoder.set_source_gamma(ScaledFloat::new(gamma));
    }
    if color == ColorType::Indexed {
        encoder.set_palette(vec![128; 3 * 256]);
    }
    encoder.write_header().unwrap().write_image_data(&vec![128; color.samples() * depth as usize / 8]).unwrap();
    file
}

#[test]
fn a_png_is_srgb_by_its_channels_and_its_gamma() {
    use BitDepth::{Eight, Sixteen};
    use ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
    for (color, depth, gamma, asked, value, alpha) in [
        (Rgb, Eight, None, Auto, 0.216, 1.0),
        (Rgb, Eight, None, Raw, 0.5, 1.0),
        (Rgba, Sixteen, None, Auto, 0.216, 0.5),
        (Indexed, Eight, None, Auto, 0.216, 1.0),
        (Grayscale, Sixteen, None, Auto, 0.5, 1.0),
        (GrayscaleAlpha, Eight, None, Auto, 0.5, 0.5),
        (GrayscaleAlpha, Eight, None, Srgb, 0.216, 0.5),
        (Rgb, Eight, Some(1.0), Auto, 0.5, 1.0),
        (Rgb, Eight, Some(1.0), Srgb, 0.216, 1.0),
        (Rgb, Eight, Some(0.7), Auto, 0.216, 1.0),
        (Grayscale, Eight, Some(0.45455), Auto, 0.216, 1.0),
    ] {
        let image = decode("a.png", &grey_png(color, depth, gamma), asked).unwrap();
        assert_pixel(&image, [0, 0], [value, value, value, alpha], &format!("{color:?} {depth:?} {gamma:?} {asked:?}"));
    }
}

#[test]
fn every_format_is_known_by_its_bytes_and_read_from_the_top() {
    let image = RgbImage::from_fn(16, 32, |_, y| [if y < 16 { 128 } else { 0 }; 3].into());
    for (name, value) in
        [("a.jpg", 0.216), ("a.bmp", 0.216), ("a.tif", 0.216), ("a.webp", 0.216), ("a.exr", 0.5), ("a.hdr", 0.5)]
    {
        let file = if value == 0.5 {
            encode(name, DynamicImage::from(image.clone()).to_rgb32f())
        } else {
            encode(name, image.clone())
        };
        let decoded = decode("misnamed.png", &file, Srgb).unwrap();
        assert_pixel(&decoded, [0, 0], [value, value, value, 1.0], name);
        assert_pixel(&decoded, [0, 31], [0.0, 0.0, 0.0, 1.0], name);
    }
}

#[test]
fn a_radiance_file_has_either_signature_and_its_exposure_is_ignored() {
    for signature in ["#?RADIANCE", "#?RGBE"] {
        let text = format!("{signature}\nEXPOSURE=4\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n");
        let image = decode("a.hdr", &[text.as_bytes(), &[128, 64, 192, 130]].concat(), Auto).unwrap();
        assert_pixel(&image, [0, 0], [2.0, 1.0, 3.0, 1.0], signature);
    }
}
