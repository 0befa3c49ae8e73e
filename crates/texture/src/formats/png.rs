//! PNG.

use image::{DynamicImage, ImageBuffer};
use png::{BitDepth, ColorType, DecodeOptions, Decoder, Reader, Transformations};

use crate::color::Transfer;
use crate::file::{END_BYTES, ImageFile};
use crate::{Format, Header, ImageError, Samples};

const DAMAGED: ImageError = ImageError::Damaged(Format::Png);
const FIRST_CHUNK: u64 = 8;
/// An empty chunk, less its checksum.
const END_CHUNK: &[u8] = b"\0\0\0\0IEND";

struct Chunk {
    kind: [u8; 4],
    data: u64,
    end: u64,
}

impl Chunk {
    fn at(file: &mut ImageFile, start: u64) -> Result<Self, ImageError> {
        let length = u64::from(u32::from_be_bytes(file.array_at(start)?));
        Ok(Self { kind: file.array_at(start + 4)?, data: start + 8, end: start + 8 + length + 4 })
    }
}

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    let mut chunk = Chunk::at(file, FIRST_CHUNK)?;
    if &chunk.kind == b"CgBI" {
        return Err(ImageError::Unsupported("PNG files in Apple's own variant"));
    }
    if &chunk.kind != b"IHDR" {
        return Err(DAMAGED);
    }
    let size = [file.array_at(chunk.data)?, file.array_at(chunk.data + 4)?].map(u32::from_be_bytes);
    let [bits, color_type] = file.array_at(chunk.data + 8)?;

    let (mut gamma, mut has_transparency) = (None, false);
    while &chunk.kind != b"IDAT" {
        match &chunk.kind {
            // Storm stops looking at `tRNS`.
            b"gAMA" if !has_transparency => gamma = Some(u32::from_be_bytes(file.array_at(chunk.data)?) as f32 / 1e5),
            b"tRNS" => has_transparency = true,
            b"IEND" => return Err(DAMAGED),
            kind if !kind.iter().all(u8::is_ascii_alphabetic) => return Err(DAMAGED),
            _ => {}
        }
        chunk = Chunk::at(file, chunk.end)?;
    }
    let channels = match ColorType::from_u8(color_type).ok_or(DAMAGED)? {
        ColorType::Grayscale => 1 + u8::from(has_transparency),
        ColorType::GrayscaleAlpha => 2,
        ColorType::Rgb | ColorType::Indexed => 3 + u8::from(has_transparency),
        ColorType::Rgba => 4,
    };
    let mut header = Header::new(Format::Png, size, channels, Samples::Integer(bits.max(8)))?;
    // Storm knows these two, and neither the `sRGB` chunk nor a profile.
    match gamma {
        Some(gamma) if (gamma - 1.0 / 2.2).abs() < 0.1 => header.transfer = Transfer::Srgb,
        Some(gamma) if (gamma - 1.0).abs() < 0.1 => header.transfer = Transfer::Linear,
        _ => {}
    }
    let reader = open(file)?;
    if reader.info().color_type == ColorType::Indexed && reader.info().palette.is_none() {
        return Err(DAMAGED);
    }

    // Some programs leave data behind the last chunk, so one that is not in the tail is sought chunk by chunk.
    if memchr::memmem::rfind(file.tail(chunk.data, END_BYTES)?, END_CHUNK).is_none() {
        while &chunk.kind != b"IEND" {
            chunk = Chunk::at(file, chunk.end)?;
        }
    }
    Ok(header)
}

/// Like Storm, it heeds no checksum.
fn open<'f, 'a>(file: &'f mut ImageFile<'a>) -> Result<Reader<&'f mut ImageFile<'a>>, ImageError> {
    let mut options = DecodeOptions::default();
    options.set_ignore_checksums(true);
    options.set_ignore_text_chunk(true);
    options.set_ignore_iccp_chunk(true);
    let mut decoder = Decoder::new_with_options(file.rewound(), options);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.read_info().map_err(|_| DAMAGED)
}

pub(super) fn decode(file: &mut ImageFile) -> Result<DynamicImage, ImageError> {
    let mut reader = open(file)?;
    let mut bytes = vec![0; reader.output_buffer_size().ok_or(DAMAGED)?];
    let frame = reader.next_frame(&mut bytes).map_err(|_| DAMAGED)?;
    let (width, height) = (frame.width, frame.height);
    let image = if frame.bit_depth == BitDepth::Sixteen {
        let words = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
        match frame.color_type.samples() {
            1 => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageLuma16),
            2 => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageLumaA16),
            3 => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageRgb16),
            _ => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageRgba16),
        }
    } else {
        match frame.color_type.samples() {
            1 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLuma8),
            2 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLumaA8),
            3 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgb8),
            _ => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgba8),
        }
    };
    image.ok_or(DAMAGED)
}
