//! `../images/README.md` tells what the files hold.

use usdlook_texture::ColorSpace::{self, Auto, Raw, Srgb};
use usdlook_texture::{Format, ImageError};

use crate::{assert_pixel, decode};

const PLAIN: &[u8] = include_bytes!("../images/plain.avif");
const LOSSLESS: &[u8] = include_bytes!("../images/lossless.avif");
const STORED: [f32; 4] = [0.502, 0.251, 0.753, 1.0];
const LINEAR: [f32; 4] = [0.216, 0.051, 0.527, 1.0];

#[test]
fn depth_range_subsampling_alpha_and_grids_are_decoded() {
    for (name, bytes, alpha) in [
        ("plain", PLAIN, 1.0),
        ("lossless", LOSSLESS, 1.0),
        ("deep", include_bytes!("../images/deep.avif"), 0.6),
        ("grid", include_bytes!("../images/grid.avif"), 1.0),
    ] {
        let image = decode("a.avif", bytes, Auto).unwrap();
        assert_eq!((image.width, image.height), (128, 64));
        assert_pixel(&image, [10, 10], [LINEAR[0], LINEAR[1], LINEAR[2], alpha], name);
        assert_pixel(&image, [120, 10], [0.051, 0.216, 0.051, 1.0], name);
        assert_pixel(&image, [120, 60], [0.0, 0.0, 0.0, 1.0], name);
    }
}

#[test]
fn the_curve_and_the_primaries_are_those_that_storm_applies() {
    let cases: [(u8, u8, ColorSpace, [f32; 4]); 7] = [
        (1, 13, Raw, STORED),
        (1, 1, Auto, LINEAR),
        (2, 2, Auto, LINEAR),
        (1, 8, Srgb, STORED),
        (12, 13, Auto, [0.25, 0.05, 0.57, 1.0]),
        (12, 13, Raw, [0.55, 0.24, 0.8, 1.0]),
        (9, 16, Auto, [0.62, 0.22, 0.81, 1.0]),
    ];
    for (primaries, transfer, asked, wanted) in cases {
        let mut bytes = LOSSLESS.to_vec();
        let codes = memchr::memmem::find(&bytes, b"nclx").unwrap() + 4;
        bytes[codes..codes + 4].copy_from_slice(&[0, primaries, 0, transfer]);
        assert_pixel(&decode("a.avif", &bytes, asked).unwrap(), [10, 10], wanted, &format!("{primaries} {transfer}"));
    }
}

#[test]
fn a_stated_size_is_held_against_the_limit_and_the_picture() {
    for (side, error) in [
        (23_000, ImageError::TooManyPixels { width: 23_000, height: 23_000 }),
        (16_384, ImageError::Damaged(Format::Avif)),
    ] {
        let mut bytes = PLAIN.to_vec();
        let size = memchr::memmem::find(&bytes, b"ispe").unwrap() + 8;
        bytes[size..size + 8].copy_from_slice([u32::to_be_bytes(side); 2].as_flattened());
        assert_eq!(decode("a.avif", &bytes, Auto).err(), Some(error));
    }
}

/// The AV1 decoder is called through C functions, where a panic would end the process.
#[test]
fn a_changed_byte_gives_a_picture_or_an_error() {
    let mut refused = 0;
    for place in 0..PLAIN.len() {
        for mask in [0x01, 0x28, 0xff] {
            let mut bytes = PLAIN.to_vec();
            bytes[place] ^= mask;
            refused += usize::from(decode("a.avif", &bytes, Auto).is_err());
        }
    }
    assert!(refused > 100, "{refused}");
}
