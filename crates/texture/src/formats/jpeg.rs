//! JPEG.

use std::io::Cursor;

use image::codecs::jpeg::JpegDecoder;
use memchr::memmem;

use crate::file::{END_BYTES, ImageFile};
use crate::{Format, Header, ImageError};

const START_OF_SCAN: u8 = 0xda;
/// Compressed data escapes its 0xff bytes, so it never holds this.
const END_OF_IMAGE: &[u8] = &[0xff, 0xd9];

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    let pixels = start_of_pixels(file)?;
    // The decoder would read all that it is given.
    let header = Format::Jpeg.header_from(JpegDecoder::new(Cursor::new(file.bytes_at(0, pixels)?)))?;
    // Cameras append videos and depth maps, so an end that is not in the tail is sought in the rest.
    if memmem::rfind(file.tail(pixels, END_BYTES)?, END_OF_IMAGE).is_none()
        && memmem::find(file.tail(pixels, u64::MAX)?, END_OF_IMAGE).is_none()
    {
        return Err(ImageError::CutShort);
    }
    Ok(header)
}

/// Walks the segments up to the end of the first scan's header.
fn start_of_pixels(file: &mut ImageFile) -> Result<u64, ImageError> {
    let mut offset = 2;
    loop {
        let [first, marker] = file.array_at(offset)?;
        // Decoders pass over padding between segments.
        if first != 0xff || marker == 0xff || marker == 0 {
            offset += 1;
            continue;
        }
        match marker {
            0xc0..=0xc2 if file.array_at(offset + 4)? == [12] => {
                return Err(ImageError::Unsupported("12-bit JPEG images"));
            }
            0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf => {
                return Err(ImageError::Unsupported("JPEG images that are lossless, hierarchical or arithmetic"));
            }
            0xd9 => return Err(ImageError::Damaged(Format::Jpeg)),
            _ => {}
        }
        offset += 2 + u64::from(u16::from_be_bytes(file.array_at(offset + 2)?));
        if marker == START_OF_SCAN {
            return Ok(offset);
        }
    }
}
