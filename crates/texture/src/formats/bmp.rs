//! BMP.

use image::codecs::bmp::BmpDecoder;

use crate::file::ImageFile;
use crate::{Format, Header, ImageError};

/// The size of the oldest kind of header, which has 16-bit fields and no compression.
const CORE_HEADER_BYTES: u64 = 12;

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    let header = Format::Bmp.header_from(BmpDecoder::new(&mut *file))?;
    let mut field = |offset| file.array_at(offset).map(|bytes| u64::from(u32::from_le_bytes(bytes)));
    let pixels = field(10)?;
    let is_core = field(14)? == CORE_HEADER_BYTES;
    let is_run_length_encoded = !is_core && matches!(field(30)?, 1 | 2);
    let length = if is_run_length_encoded {
        field(34)?
    } else {
        let bits = u16::from_le_bytes(file.array_at(if is_core { 24 } else { 28 })?);
        // Rows are padded to four bytes.
        (u64::from(header.width) * u64::from(bits)).div_ceil(32) * 4 * u64::from(header.height)
    };
    file.require(pixels + length)?;
    Ok(header)
}
