//! TIFF, which most `.tx` files are too.

use image::ImageDecoder;
use image::codecs::tiff::TiffDecoder;
use tiff::decoder::Decoder;
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use crate::file::ImageFile;
use crate::{Format, Header, ImageError, Wrap};

/// None, CCITT group 4, LZW, JPEG, Deflate under both of its numbers, and PackBits.
const COMPRESSIONS: [u16; 7] = [1, 4, 5, 7, 8, 32946, 32773];
const SEPARATE_PLANES: u16 = 2;
const PIXAR_WRAP_MODES: u16 = 33303;

/// What the `image` crate's decoder keeps to itself.
struct Tags {
    compression: u16,
    has_planes: bool,
    /// Where the strip or tile that lies last in the file ends.
    end: u64,
    wrap: Option<[Wrap; 2]>,
}

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    let tags = read_tags(file).map_err(|error| match error {
        TiffError::UnsupportedError(_) | TiffError::LimitsExceeded => {
            ImageError::Unsupported("TIFF images with this layout of pixels")
        }
        _ => ImageError::Damaged(Format::Tiff),
    })?;
    file.require(tags.end)?;
    if !COMPRESSIONS.contains(&tags.compression) {
        return Err(ImageError::Unsupported("TIFF images with this compression"));
    }
    let decoder = TiffDecoder::new(file.rewound());
    if let Ok(decoder) = &decoder
        && tags.has_planes
        && decoder.original_color_type() != decoder.color_type().into()
    {
        return Err(ImageError::Unsupported("TIFF images with CMYK in separate planes"));
    }
    Ok(Header { wrap: tags.wrap, ..Format::Tiff.header_from(decoder)? })
}

fn read_tags(file: &mut ImageFile) -> TiffResult<Tags> {
    let mut decoder = Decoder::new(file)?;
    let mut end = 0;
    for (offsets, lengths) in [(Tag::StripOffsets, Tag::StripByteCounts), (Tag::TileOffsets, Tag::TileByteCounts)] {
        let offsets: Vec<u64> = decoder.find_tag_unsigned_vec(offsets)?.unwrap_or_default();
        let lengths: Vec<u64> = decoder.find_tag_unsigned_vec(lengths)?.unwrap_or_default();
        for (offset, length) in offsets.into_iter().zip(lengths) {
            end = offset.saturating_add(length).max(end);
        }
    }
    let wrap = decoder.get_tag_ascii_string(Tag::Unknown(PIXAR_WRAP_MODES)).ok();
    Ok(Tags {
        compression: decoder.find_tag_unsigned(Tag::Compression)?.unwrap_or(1),
        has_planes: decoder.find_tag_unsigned(Tag::PlanarConfiguration)? == Some(SEPARATE_PLANES),
        end,
        wrap: wrap.as_deref().and_then(wrap_modes),
    })
}

/// Reads `periodic,black`, or one mode for both axes.
fn wrap_modes(text: &str) -> Option<[Wrap; 2]> {
    let (u, v) = text.split_once(',').unwrap_or((text, text));
    Some([Wrap::stored_as(u.as_bytes())?, Wrap::stored_as(v.as_bytes())?])
}
