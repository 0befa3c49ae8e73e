//! TGA.

use image::codecs::tga::TgaDecoder;

use crate::file::ImageFile;
use crate::{Format, Header, ImageError};

const HEADER_BYTES: u64 = 18;
/// The last bytes of a file of version 2.
const FOOTER: &[u8] = b"TRUEVISION-XFILE.\0";
/// The bit of the image type that says so.
const RUN_LENGTH_ENCODED: u8 = 8;

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    // Without a signature, only these fields tell a TGA file from any other.
    let [id_length, has_palette @ (0 | 1), image_type @ (1..=3 | 9..=11)] = file.array_at(0)? else {
        return Err(ImageError::NotAnImage);
    };
    let header = Format::Tga.header_from(TgaDecoder::new(&mut *file))?;
    let palette_length = u64::from(u16::from_le_bytes(file.array_at(5)?)) * u64::from(has_palette);
    let [entry_bytes, pixel_bytes] = [file.array_at(7)?, file.array_at(16)?].map(|[bits]| u64::from(bits).div_ceil(8));
    let mut end = HEADER_BYTES + u64::from(id_length) + palette_length * entry_bytes;
    if image_type & RUN_LENGTH_ENCODED == 0 {
        end += header.pixel_count() * pixel_bytes;
    } else if file.tail(end, FOOTER.len() as u64)? != FOOTER {
        // Nothing states the length of the packets, so they are counted.
        let mut pixels = 0;
        while pixels < header.pixel_count() {
            let [packet] = file.array_at(end)?;
            let (is_run, count) = (packet >= 0x80, u64::from(packet & 0x7f) + 1);
            end += 1 + if is_run { pixel_bytes } else { count * pixel_bytes };
            pixels += count;
        }
    }
    file.require(end)?;
    Ok(header)
}
