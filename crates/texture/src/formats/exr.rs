//! OpenEXR. The image is the data window of the first part, at its largest level.

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::compression::Compression;
use exr::math::Vec2;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header as Part;
use exr::meta::{BlockDescription, MetaData};
use half::f16;
use image::{DynamicImage, Rgba32FImage};

use crate::file::ImageFile;
use crate::{Format, Header, ImageError, MAX_BYTES, Samples, Wrap};

const DAMAGED: ImageError = ImageError::Damaged(Format::Exr);

fn error_from(error: exr::error::Error) -> ImageError {
    match error {
        exr::error::Error::NotSupported(_) => ImageError::Unsupported("EXR files with this feature"),
        _ => DAMAGED,
    }
}

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    let meta = MetaData::read_from_buffered(&mut *file, false).map_err(error_from)?;
    let part = meta.headers.first().ok_or(DAMAGED)?;
    if part.deep {
        return Err(ImageError::Unsupported("deep EXR images"));
    }
    if matches!(part.compression, Compression::HTJ2K32 | Compression::HTJ2K256) {
        return Err(ImageError::Unsupported("EXR images with HTJ2K compression"));
    }
    if part.channels.list.iter().any(|channel| channel.sampling != Vec2(1, 1)) {
        return Err(ImageError::Unsupported("EXR images with subsampled channels"));
    }
    if part.channels.list.is_empty() {
        return Err(DAMAGED);
    }
    let [red, green, blue, alpha] = sources(part);
    let channels = if red == green && green == blue { 1 } else { 3 } + u8::from(alpha.is_some());
    let size = [part.layer_size.width(), part.layer_size.height()].map(|side| side as u32);
    let mut header = Header::new(Format::Exr, size, channels, Samples::Float)?;
    if chunk_bytes(part) > MAX_BYTES {
        return Err(ImageError::TooManyPixels { width: header.width, height: header.height });
    }
    // Storm takes the first mode for both axes, and clamps where there is none.
    let stored = part.own_attributes.wrap_mode_name.as_ref().and_then(|name| Wrap::stored_as(name.as_slice()));
    header.wrap = Some([stored.unwrap_or(Wrap::Clamp); 2]);

    // A writer fills the table in last, so an offset of 0 is a chunk that it never got to.
    let offsets = chunk_offsets(file, part)?;
    let last = offsets.iter().copied().max().ok_or(DAMAGED)?;
    if offsets.contains(&0) {
        return Err(ImageError::CutShort);
    }
    file.require(last)?;
    let part_number_bytes = if meta.requirements.is_multilayer() { 4 } else { 0 };
    let position_bytes = if part.blocks.has_tiles() { 16 } else { 4 };
    let length_field = last + part_number_bytes + position_bytes;
    let length = u32::from_le_bytes(file.array_at(length_field)?);
    file.require(length_field + 4 + u64::from(length))?;
    Ok(header)
}

/// The table of the first part, which follows the headers that have just been read.
fn chunk_offsets(file: &mut ImageFile, first: &Part) -> Result<Vec<u64>, ImageError> {
    let table = file.bytes_at(file.position(), (first.chunk_count as u64).saturating_mul(8))?;
    Ok(table.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
}

/// Splits `diffuse.R` into its layer and its own name.
fn split_layer(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

/// Which channels are named for red, green, blue and alpha, in one layer or in any. The last of a name wins.
fn named_channels(names: &[String], only_layer: Option<&str>) -> [Option<usize>; 4] {
    let [mut red, mut green, mut blue, mut alpha] = [None; 4];
    for (index, name) in names.iter().enumerate() {
        let (layer, own_name) = split_layer(name);
        if only_layer.is_some_and(|only| only != layer) {
            continue;
        }
        match own_name.to_ascii_lowercase().as_str() {
            "r" | "red" => red = Some(index),
            "y" if red.is_none() => red = Some(index),
            "g" | "green" => green = Some(index),
            "b" | "blue" => blue = Some(index),
            "a" | "alpha" => alpha = Some(index),
            _ => {}
        }
    }
    [red, green, blue, alpha]
}

/// The unnamed layer if it has a colour, else the first that has.
fn main_layer(names: &[String]) -> &str {
    let mut first = None;
    for name in names {
        let [red, green, blue, _] = named_channels(std::slice::from_ref(name), None);
        let (layer, _) = split_layer(name);
        if red.or(green).or(blue).is_some() && (first.is_none() || layer.is_empty()) {
            first = Some(layer);
        }
    }
    first.unwrap_or_default()
}

/// The channel that each of red, green, blue and alpha is read from. Without one a colour is 0, and alpha is 1.
fn sources(part: &Part) -> [Option<usize>; 4] {
    let names: Vec<String> = part.channels.list.iter().map(|channel| channel.name.to_string()).collect();
    // Storm ignores layers, and reads no file of more than four channels. Of such a file we take one layer.
    let only_layer = if names.len() > 4 { Some(main_layer(&names)) } else { None };
    let [red, green, blue, alpha] = named_channels(&names, only_layer);
    if names.len() == 1 {
        let grey = red.or(green).or(blue).or(alpha);
        return [grey, grey, grey, None];
    }
    // Red and green alone are two-dimensional data, as in a flow map.
    if red.is_some() && green.is_some() && names.len() == 2 + usize::from(alpha.is_some()) {
        return [red, green, None, alpha];
    }
    [red, green.or(red), blue.or(green).or(red), alpha]
}

pub(super) fn decode(file: &mut ImageFile) -> Result<DynamicImage, ImageError> {
    let meta = MetaData::read_from_buffered(&mut *file, false).map_err(error_from)?;
    let part = meta.headers.first().ok_or(DAMAGED)?;
    let Vec2(width, height) = part.layer_size;
    let mut offsets = chunk_offsets(file, part)?;
    // The table starts with the largest level.
    if let BlockDescription::Tiles(tiles) = part.blocks {
        offsets.truncate(width.div_ceil(tiles.tile_size.width()) * height.div_ceil(tiles.tile_size.height()));
    }
    let (sources, bytes) = (sources(part), file.all()?);
    let mut pixels = vec![[0.0, 0.0, 0.0, 1.0]; width * height];
    for offset in offsets {
        let chunk = Chunk::read(&mut bytes.get(offset as usize..).ok_or(DAMAGED)?, &meta).map_err(error_from)?;
        check_dwa_sizes(&chunk, part)?;
        let block = UncompressedBlock::decompress_chunk(chunk, &meta, false).map_err(error_from)?;
        if block.index.layer != 0 || block.index.level != Vec2(0, 0) {
            return Err(DAMAGED);
        }
        for line in block.lines(&part.channels) {
            let (channel, Vec2(x, y)) = (line.location.channel, line.location.position);
            for (component, &source) in sources.iter().enumerate() {
                if source == Some(channel) {
                    let row = pixels.get_mut(y * width + x..).ok_or(DAMAGED)?;
                    copy_samples(line.value, part.channels.list[channel].sample_type, row, component);
                }
            }
        }
    }
    let image = Rgba32FImage::from_raw(width as u32, height as u32, pixels.into_flattened());
    image.map(DynamicImage::from).ok_or(DAMAGED)
}

/// What a full chunk unpacks to, in all of its channels.
fn chunk_bytes(part: &Part) -> u64 {
    let Vec2(width, height) = part.max_block_pixel_size();
    let pixels = width.min(part.layer_size.width()) as u64 * height.min(part.layer_size.height()) as u64;
    pixels.saturating_mul(part.channels.bytes_per_pixel as u64)
}

/// A DWA chunk starts with a version and nine sizes, which the decoder would allocate however large they are.
fn check_dwa_sizes(chunk: &Chunk, part: &Part) -> Result<(), ImageError> {
    let (Compression::DWAA(_) | Compression::DWAB(_)) = part.compression else { return Ok(()) };
    let data = match &chunk.compressed_block {
        CompressedBlock::ScanLine(lines) => &lines.compressed_pixels_le,
        CompressedBlock::Tile(tile) => &tile.compressed_pixels_le,
        _ => return Err(DAMAGED),
    };
    let place = part.get_block_data_indices(&chunk.compressed_block).map_err(error_from)?;
    let size = part.get_absolute_block_pixel_coordinates(place).map_err(error_from)?.size;
    // A chunk that compression would not shrink is stored as it is.
    if data.len() == size.area() * part.channels.bytes_per_pixel {
        return Ok(());
    }
    // DWA works in blocks of 8×8 pixels, and its runs at worst double the bytes.
    let padded = size.width().next_multiple_of(8) * size.height().next_multiple_of(8);
    let limit = (2 * padded * part.channels.bytes_per_pixel).max(data.len()) as u64;
    let mut sizes = data.as_chunks().0.iter().skip(1).take(9).copied().map(u64::from_le_bytes);
    if sizes.any(|size| size > limit) { Err(DAMAGED) } else { Ok(()) }
}

fn copy_samples(line: &[u8], sample_type: SampleType, row: &mut [[f32; 4]], component: usize) {
    let targets = row.iter_mut().map(|pixel| &mut pixel[component]);
    match sample_type {
        SampleType::F16 => {
            for (target, &bytes) in targets.zip(line.as_chunks().0) {
                *target = f16::from_ne_bytes(bytes).to_f32();
            }
        }
        SampleType::F32 => {
            for (target, &bytes) in targets.zip(line.as_chunks().0) {
                *target = f32::from_ne_bytes(bytes);
            }
        }
        SampleType::U32 => {
            for (target, &bytes) in targets.zip(line.as_chunks().0) {
                *target = u32::from_ne_bytes(bytes) as f32;
            }
        }
    }
}
