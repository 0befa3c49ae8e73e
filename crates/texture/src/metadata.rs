//! Finds the text that tools leave in PNG, JPEG and EXR files, such as the name of the scene that was rendered.

use std::ops::Range;

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use usdlook_asset::{Asset, Resolver};

use crate::file::ImageFile;
use crate::{Format, ImageError};

/// Only so much of one block is read.
const MAX_TEXT_BYTES: u64 = 16 << 20;
/// The longest name or type of an attribute in an EXR file.
const MAX_EXR_NAME: u64 = 256;

/// A part of a file that holds text, and that the pixels do not depend on.
pub struct TextBlock {
    pub range: Range<u64>,
    /// Whether other parts are found by their offsets, so that the block can be blanked but not cut out.
    pub has_fixed_length: bool,
}

/// The blocks whose text is `wanted`, in order. Of a damaged file, those before the damage; of any other format, none.
pub fn text_blocks(resolver: &Resolver, asset: &Asset, wanted: &dyn Fn(&str) -> bool) -> Vec<TextBlock> {
    let Ok(mut file) = ImageFile::open(resolver, asset) else { return Vec::new() };
    let format = Format::of(&mut file);
    let mut blocks = Vec::new();
    let mut found = |range: Range<u64>, text: &[u8]| {
        if wanted(&String::from_utf8_lossy(text)) {
            blocks.push(TextBlock { range, has_fixed_length: matches!(format, Ok(Format::Exr)) });
        }
    };
    let _ = match format {
        Ok(Format::Png) => png(&mut file, &mut found),
        Ok(Format::Jpeg) => jpeg(&mut file, &mut found),
        Ok(Format::Exr) => exr(&mut file, &mut found),
        _ => Ok(()),
    };
    blocks
}

type Found<'a> = &'a mut dyn FnMut(Range<u64>, &[u8]);

fn png(file: &mut ImageFile, found: Found) -> Result<(), ImageError> {
    let mut start = 8;
    while start < file.size {
        let length = u64::from(u32::from_be_bytes(file.array_at(start)?));
        let (kind, end) = (file.array_at::<4>(start + 4)?, start + length + 12);
        file.require(end)?;
        if matches!(&kind, b"tEXt" | b"zTXt" | b"iTXt" | b"eXIf") {
            let data = file.bytes_at(start + 8, length.min(MAX_TEXT_BYTES))?;
            found(start..end, inflated(&kind, data).as_deref().unwrap_or(data));
        }
        start = end;
    }
    Ok(())
}

/// The text of a chunk that is compressed.
fn inflated(kind: &[u8; 4], data: &[u8]) -> Option<Vec<u8>> {
    let after_keyword = data.splitn(2, |&byte| byte == 0).nth(1)?;
    let compressed = match (kind, after_keyword) {
        (b"zTXt", [_method, rest @ ..]) => rest,
        // A language and a translated keyword come first.
        (b"iTXt", [1, _method, rest @ ..]) => rest.splitn(3, |&byte| byte == 0).nth(2)?,
        _ => return None,
    };
    Some(decompress_to_vec_zlib_with_limit(compressed, MAX_TEXT_BYTES as usize).unwrap_or_else(|error| error.output))
}

fn jpeg(file: &mut ImageFile, found: Found) -> Result<(), ImageError> {
    const EXIF_OR_XMP: u8 = 0xe1;
    const PHOTOSHOP: u8 = 0xed;
    const COMMENT: u8 = 0xfe;
    const START_OF_SCAN: u8 = 0xda;
    let mut start = 2;
    loop {
        let [lead, marker, high, low] = file.array_at(start)?;
        if lead != 0xff || marker == START_OF_SCAN {
            return Ok(());
        }
        if marker == 0xff {
            start += 1;
            continue;
        }
        let length = u64::from(u16::from_be_bytes([high, low])).max(2);
        if matches!(marker, EXIF_OR_XMP | PHOTOSHOP | COMMENT) {
            found(start..start + 2 + length, file.bytes_at(start + 4, length - 2)?);
        }
        start += 2 + length;
    }
}

fn exr(file: &mut ImageFile, found: Found) -> Result<(), ImageError> {
    const MULTIPART: u8 = 0x10;
    let [_, flags, ..] = file.array_at::<4>(4)?;
    let (mut start, mut is_between_headers) = (8, false);
    loop {
        let name = exr_name(file, &mut start)?;
        // An empty name ends a header, and a second one the headers of several parts.
        if name.is_empty() && (flags & MULTIPART == 0 || is_between_headers) {
            return Ok(());
        }
        is_between_headers = name.is_empty();
        if is_between_headers {
            continue;
        }
        let kind = exr_name(file, &mut start)?;
        let length = u64::from(u32::from_le_bytes(file.array_at(start)?));
        let value = start + 4..start + 4 + length;
        file.require(value.end)?;
        if kind == b"string" {
            found(value.clone(), file.bytes_at(value.start, length.min(MAX_TEXT_BYTES))?);
        }
        start = value.end;
    }
}

/// Reads up to a NUL, and moves `start` past that.
fn exr_name(file: &mut ImageFile, start: &mut u64) -> Result<Vec<u8>, ImageError> {
    let bytes = file.bytes_at(*start, MAX_EXR_NAME.min(file.size.saturating_sub(*start)))?;
    let length = memchr::memchr(0, bytes).ok_or(ImageError::Damaged(Format::Exr))?;
    *start += length as u64 + 1;
    Ok(bytes[..length].to_vec())
}
