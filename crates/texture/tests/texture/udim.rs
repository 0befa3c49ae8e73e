use image::{GrayImage, Rgb32FImage, RgbImage};
use usdlook_texture::{ColorSpace, Image, TextureSource};

use crate::{assert_pixel, asset, encode, resolver};

fn atlas(pattern: &str, files: &[(&str, &[u8])]) -> Image {
    let resolver = resolver(files);
    TextureSource::udim(&resolver.udim_tiles(&asset(pattern)).unwrap()).decode(&resolver, ColorSpace::Auto).unwrap()
}

#[test]
fn the_first_tile_decides_the_colour_space_and_a_gap_is_transparent() {
    let color = encode("a.png", RgbImage::from_pixel(2, 2, [128; 3].into()));
    let grey = encode("a.png", GrayImage::from_pixel(1, 1, [64].into()));
    let image = atlas("<UDIM>.png", &[("1001.png", &color), ("1012.png", &grey)]);
    assert_eq!((image.width, image.height), (4, 4));
    assert_pixel(&image, [0, 3], [0.216, 0.216, 0.216, 1.0], "1001");
    assert_pixel(&image, [3, 0], [0.051, 0.051, 0.051, 1.0], "1012");
    assert_pixel(&image, [3, 3], [0.0; 4], "1002");
}

#[test]
fn a_resized_tile_keeps_values_above_one() {
    let tile = |side| encode("a.exr", Rgb32FImage::from_pixel(side, side, [5.0; 3].into()));
    let image = atlas("<UDIM>.exr", &[("1001.exr", &tile(4)), ("1002.exr", &tile(2))]);
    assert_pixel(&image, [7, 3], [5.0, 5.0, 5.0, 1.0], "1002");
}
