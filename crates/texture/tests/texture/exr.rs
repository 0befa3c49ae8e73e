use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, Compression, Encoding, FlatSamples, Layer, LayerAttributes, WritableImage, f16,
};
use usdlook_texture::{ColorSpace, Format, ImageError, Wrap};

use crate::{assert_pixel, decode, header};

const SIDE: usize = 70;

/// The channels hold 0.2, 0.4 and so on in the order given, in turn as floats and as halves.
fn file(names: &str, wrap: Option<&str>, encoding: Encoding) -> Vec<u8> {
    let channels = names.split(' ').enumerate().map(|(index, name)| {
        let value = 0.2 * (index + 1) as f32;
        let samples = match index % 2 {
            0 => FlatSamples::F32(vec![value; SIDE * SIDE]),
            _ => FlatSamples::F16(vec![f16::from_f32(value); SIDE * SIDE]),
        };
        AnyChannel::new(name, samples)
    });
    let attributes = LayerAttributes { wrap_mode_name: wrap.map(Into::into), ..LayerAttributes::default() };
    let layer = Layer::new((SIDE, SIDE), attributes, encoding, AnyChannels::sort(channels.collect()));
    let mut file = Cursor::new(Vec::new());
    exr::image::Image::from_layer(layer).write().to_buffered(&mut file).unwrap();
    file.into_inner()
}

#[test]
fn channels_are_found_by_name_and_missing_ones_are_filled_in() {
    for (names, wanted) in [
        ("Y", [0.2, 0.2, 0.2, 1.0]),
        ("A", [0.2, 0.2, 0.2, 1.0]),
        ("Z", [0.0, 0.0, 0.0, 1.0]),
        ("Y A", [0.2, 0.2, 0.2, 0.4]),
        ("R G", [0.2, 0.4, 0.0, 1.0]),
        ("Y RY BY", [0.2, 0.2, 0.2, 1.0]),
        ("R G B A", [0.2, 0.4, 0.6, 0.8]),
        ("R G B Z", [0.2, 0.4, 0.6, 1.0]),
        ("d.red d.green d.blue", [0.2, 0.4, 0.6, 1.0]),
        ("R G B d.R", [0.8, 0.4, 0.6, 1.0]),
        ("R G B AO.R AO.G d.B", [0.2, 0.4, 0.6, 1.0]),
        ("a.R a.G a.B b.R b.G b.B", [0.2, 0.4, 0.6, 1.0]),
    ] {
        // The first is tiled and the second has scan lines.
        for encoding in [Encoding::FAST_LOSSLESS, Encoding::SMALL_LOSSLESS] {
            let image = decode("a.exr", &file(names, None, encoding), ColorSpace::Srgb).unwrap();
            assert_pixel(&image, [0, 0], wanted, names);
            assert_pixel(&image, [69, 69], wanted, names);
        }
    }
}

#[test]
fn the_first_wrap_mode_holds_for_both_axes() {
    for (stored, wanted) in [
        (None, Wrap::Clamp),
        (Some("black"), Wrap::Black),
        (Some("mirror,mirror"), Wrap::Mirror),
        (Some("periodic,black"), Wrap::Repeat),
        (Some("other"), Wrap::Clamp),
    ] {
        assert_eq!(header("a.exr", &file("Y", stored, Encoding::UNCOMPRESSED)).unwrap().wrap, Some([wanted; 2]));
    }
}

#[test]
fn a_dwa_chunk_that_claims_a_terabyte_is_refused() {
    let mut bytes = file("R G B", None, Encoding { compression: Compression::DWAB(None), ..Encoding::SMALL_LOSSLESS });
    assert_pixel(&decode("a.exr", &bytes, ColorSpace::Auto).unwrap(), [9, 9], [0.2, 0.4, 0.6, 1.0], "sound");
    // The table of offsets has one entry, which points just past itself.
    let chunk = (8..bytes.len()).find(|&end| bytes[end - 8..end] == (end as u64).to_le_bytes()).unwrap();
    let count_of_blocks = chunk + 8 + 9 * 8;
    bytes[count_of_blocks + 5] = 1;
    assert_eq!(decode("a.exr", &bytes, ColorSpace::Auto), Err(ImageError::Damaged(Format::Exr)));
}
