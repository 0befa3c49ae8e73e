//! What has a header can be decoded, and the header costs little.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use image::{DynamicImage, GrayImage, RgbImage};
use usdlook_asset::{Files, Resolver};
use usdlook_texture::{ColorSpace, Format, Header, ImageError};

use crate::{asset, decode, encode, header};

/// Noise in every format, so that the files are large.
fn files(side: u32) -> Vec<(&'static str, Vec<u8>)> {
    let mut state = 1_u32;
    let noise = DynamicImage::from(RgbImage::from_fn(side, side, |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let [red, green, blue, _] = state.to_be_bytes();
        [red, green, blue].into()
    }));
    let integers =
        ["a.png", "a.jpg", "a.bmp", "a.tga", "a.tif", "a.webp"].map(|name| (name, encode(name, noise.clone())));
    let floats = ["a.exr", "a.hdr"].map(|name| (name, encode(name, noise.to_rgb32f())));
    integers.into_iter().chain(floats).collect()
}

#[test]
fn a_cut_is_found_wherever_it_falls() {
    let avif = ("a.avif", include_bytes!("../images/grid.avif").to_vec());
    for (name, bytes) in files(200).into_iter().chain([avif]) {
        assert!(header(name, &bytes).is_ok(), "{name}");
        for length in [40, bytes.len() / 3, bytes.len() / 2 + 1, bytes.len() - 30] {
            assert_eq!(header(name, &bytes[..length]), Err(ImageError::CutShort), "{name} at {length}");
        }
    }
}

#[test]
fn bytes_behind_the_image_are_no_cut() {
    for (name, mut bytes) in files(200) {
        bytes.extend([7; 40_000]);
        assert!(header(name, &bytes).is_ok() && decode(name, &bytes, ColorSpace::Auto).is_ok(), "{name}");
    }
}

#[test]
fn a_small_file_that_has_a_header_decodes_whatever_byte_is_changed() {
    for (name, sound) in files(4) {
        let mut refused = 0;
        for place in 0..sound.len() {
            let mut bytes = sound.clone();
            bytes[place] ^= 0x14;
            match header(name, &bytes) {
                Ok(header) if header.width * header.height <= 128 * 128 => {
                    assert!(decode(name, &bytes, ColorSpace::Auto).is_ok(), "{name} at {place}");
                }
                Ok(_) => {}
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 0, "{name}");
    }
}

/// One file under any name, which counts the bytes that are read of it.
struct CountedFile {
    bytes: Vec<u8>,
    read: AtomicUsize,
}

impl Files for CountedFile {
    fn size(&self, _: &Path) -> Option<u64> {
        Some(self.bytes.len() as u64)
    }

    fn read_range(&self, _: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let bytes = &self.bytes[offset as usize..self.bytes.len().min((offset + length) as usize)];
        self.read.fetch_add(bytes.len(), Ordering::Relaxed);
        Ok(bytes.to_vec())
    }

    fn list(&self, _: &Path) -> Vec<OsString> {
        Vec::new()
    }
}

#[test]
fn a_header_is_read_from_the_ends_of_a_large_file() {
    // The packets of a compressed TGA file without a footer have to be counted.
    for (name, bytes) in files(512).into_iter().filter(|(name, _)| *name != "a.tga") {
        let file = Arc::new(CountedFile { bytes, read: 0.into() });
        Header::read(&Resolver::new(file.clone()), &asset(name)).unwrap();
        let read = file.read.load(Ordering::Relaxed);
        assert!(read < 64 << 10 && read < file.bytes.len() / 2, "{name}: {read} bytes");
    }
}

#[test]
fn a_limit_of_ours_is_told_from_a_fault_of_the_file() {
    let wide = encode("a.png", GrayImage::new(65_537, 1));
    let mut garbled = encode("a.png", GrayImage::new(8, 8));
    garbled[41..45].fill(0xff);
    for (name, bytes, error, is_our_limit) in [
        ("a.dds", &b"DDS |\0\0\0\x07\x10"[..], ImageError::ForeignFormat, true),
        ("a.tex", b"\x01\x80\xfe", ImageError::ForeignFormat, true),
        ("a.png", &wide, ImageError::TooManyPixels { width: 65_537, height: 1 }, true),
        ("a.png", &garbled, ImageError::Damaged(Format::Png), false),
        ("a.dds", b"404: Not Found", ImageError::NotAnImage, false),
        ("a.tga", b"a private note", ImageError::NotAnImage, false),
        ("a.tx", b"404: Not Found", ImageError::NotAnImage, false),
        ("a.tx", b"\x01\x80\xfe", ImageError::ForeignFormat, true),
        ("a.tx", b"", ImageError::Empty, false),
    ] {
        assert_eq!(error.is_our_limit(), is_our_limit);
        assert_eq!(header(name, bytes), Err(error), "{name}");
    }
}
