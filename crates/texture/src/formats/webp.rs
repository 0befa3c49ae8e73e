//! WebP.

use image::codecs::webp::WebPDecoder;

use crate::file::ImageFile;
use crate::{Format, Header, ImageError};

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    // A RIFF file states how much follows its first eight bytes.
    let length = u32::from_le_bytes(file.array_at(4)?);
    file.require(8 + u64::from(length))?;
    Format::WebP.header_from(WebPDecoder::new(file))
}
