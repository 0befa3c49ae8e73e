//! Radiance HDR.

use image::codecs::hdr::HdrDecoder;

use crate::file::{END_BYTES, ImageFile};
use crate::{Format, Header, ImageError};

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    // A strict decoder would refuse the signature `#?RGBE`.
    let header = Format::Hdr.header_from(HdrDecoder::new_nonstrict(&mut *file))?;
    let pixels = file.position();
    let [.., high, low] = header.width.to_be_bytes();
    let line_mark = [2, 2, high, low];
    let is_evidently_whole = if file.array_at(pixels)? == line_mark {
        // At worst each byte of a line has a count before it.
        let tail = file.tail(pixels, END_BYTES.max(4 + 8 * u64::from(header.width)))?;
        memchr::memmem::rfind_iter(tail, &line_mark).any(|start| is_one_line(&tail[start + 4..], header.width))
    } else {
        pixels + 4 * header.pixel_count() <= file.size
    };
    // It may still have bytes behind its last line, or the old kind of compression.
    if !is_evidently_whole {
        Format::Hdr.decode(file)?;
    }
    Ok(header)
}

/// Whether the bytes are the runs of one line's four channels, no more and no less.
fn is_one_line(mut bytes: &[u8], width: u32) -> bool {
    let mut samples = 0;
    while let Some(&count) = bytes.first() {
        let (count, length) = if count > 128 { (count - 128, 2) } else { (count, 1 + usize::from(count)) };
        let Some(rest) = bytes.get(length..) else { return false };
        bytes = rest;
        samples += u32::from(count);
    }
    samples == 4 * width
}
