//! Images made here, and read back as `check` and `render` read them.

#![allow(clippy::unwrap_used)]

#[cfg(feature = "avif")]
mod avif;
mod colors;
mod damage;
mod exr;
mod udim;

use std::io::Cursor;
use std::sync::Arc;

use image::{DynamicImage, ImageFormat};
use usdlook_asset::{Asset, MemoryFiles, Resolver, absolute};
use usdlook_texture::{ColorSpace, Header, Image, ImageError};

fn asset(name: &str) -> Asset {
    Asset::File(absolute(name.as_ref()))
}

fn resolver(files: &[(&str, &[u8])]) -> Resolver {
    Resolver::new(Arc::new(MemoryFiles::from_iter(files.iter().map(|&(name, bytes)| (asset(name).to_path(), bytes)))))
}

fn header(name: &str, bytes: &[u8]) -> Result<Header, ImageError> {
    Header::read(&resolver(&[(name, bytes)]), &asset(name))
}

fn decode(name: &str, bytes: &[u8], color_space: ColorSpace) -> Result<Image, ImageError> {
    usdlook_texture::decode(&resolver(&[(name, bytes)]), &asset(name), color_space)
}

/// In the format that the name's extension says.
fn encode(name: &str, image: impl Into<DynamicImage>) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, ImageFormat::from_path(name).unwrap()).unwrap();
    file.into_inner()
}

/// Compares the linear value of the pixel at `x` and `y` from the top left.
#[track_caller]
fn assert_pixel(image: &Image, [x, y]: [u32; 2], wanted: [f32; 4], case: &str) {
    let floats = image.pixels.clone().into_linear();
    let found = &floats[4 * (y * image.width + x) as usize..][..4];
    let is_near = found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.012);
    assert!(is_near, "{case}: {found:?} is not {wanted:?}");
}
