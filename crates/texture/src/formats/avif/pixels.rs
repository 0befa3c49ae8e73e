//! Decodes the AV1 pictures of an AVIF file, and turns their planes into RGBA.

use image::{DynamicImage, ImageBuffer, Rgba};
use rayon::prelude::*;
use re_rav1d::dav1d::pixel::YUVRange;
use re_rav1d::dav1d::{self, Decoder, Picture, PixelLayout, PlanarImageComponent, Settings};

use super::container::Container;
use super::{ColorCodes, DAMAGED, Layer, Matrix, alpha_item};
use crate::ImageError;
use crate::file::ImageFile;

pub(in crate::formats) fn decode(file: &mut ImageFile) -> Result<DynamicImage, ImageError> {
    let container = Container::read(file)?;
    let primary = container.item(container.primary)?;
    let layer = Layer::of(&container, file, primary)?;
    let [width, height] = layer.size;
    let mut image = Canvas { width: width as usize, height: height as usize, pixels: Vec::new() };

    let stated = ColorCodes::of(&container, primary)?;
    for_each_cell(&container, file, &layer, &mut image, |picture, rows| {
        let codes = stated.unwrap_or_else(|| codes_in(picture));
        let (planes, matrix) = (Planes::of(picture, codes.is_full_range), codes.matrix()?);
        rows.into_par_iter().enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                pixel[..3].copy_from_slice(&planes.rgb(matrix, x, y).map(to_word));
            }
        });
        Ok(())
    })?;

    if let Some(item) = alpha_item(&container) {
        let is_premultiplied = primary.references.iter().any(|(kind, _)| kind == b"prem");
        let layer = Layer::of(&container, file, item)?;
        for_each_cell(&container, file, &layer, &mut image, |picture, rows| {
            let planes = Planes::of(picture, picture.color_range() == YUVRange::Full);
            for (y, row) in rows.into_iter().enumerate() {
                for (x, pixel) in row.iter_mut().enumerate() {
                    pixel[3] = to_word(planes.luma(x, y));
                    if is_premultiplied && pixel[3] > 0 {
                        for channel in 0..3 {
                            pixel[channel] = to_word(f32::from(pixel[channel]) / f32::from(pixel[3]));
                        }
                    }
                }
            }
            Ok(())
        })?;
    }
    let image = ImageBuffer::<Rgba<u16>, _>::from_raw(width, height, image.pixels.into_flattened());
    Ok(image.ok_or(DAMAGED)?.into())
}

/// The image that the pictures are painted into.
struct Canvas {
    width: usize,
    height: usize,
    /// Empty until a picture has borne out the size, which a tiny file can state to be gigabytes.
    pixels: Vec<[u16; 4]>,
}

fn to_word(value: f32) -> u16 {
    (value * f32::from(u16::MAX) + 0.5) as u16
}

/// Gives `paint` each picture of the layer, and the rows of the image that it covers.
fn for_each_cell(
    container: &Container,
    file: &mut ImageFile,
    layer: &Layer,
    image: &mut Canvas,
    paint: impl Fn(&Picture, Vec<&mut [[u16; 4]]>) -> Result<(), ImageError>,
) -> Result<(), ImageError> {
    let (width, height) = (image.width, image.height);
    let (columns, rows) = (layer.columns, layer.cells.len() / layer.columns);
    // The cells of a grid may overhang the image, and none is smaller than 64 pixels a side.
    let max_pixels = (2 * width.div_ceil(columns)).max(64) * (2 * height.div_ceil(rows)).max(64);
    for (index, cell) in layer.cells.iter().enumerate() {
        let picture = decode_picture(container.data(file, cell)?, max_pixels).ok_or(DAMAGED)?;
        let (cell_width, cell_height) = (picture.width() as usize, picture.height() as usize);
        let (left, top) = (index % columns * cell_width, index / columns * cell_height);
        if cell_width * columns < width || cell_height * rows < height || left >= width || top >= height {
            return Err(DAMAGED);
        }
        image.pixels.resize(width * height, [u16::MAX; 4]);
        let lines = image.pixels.chunks_exact_mut(width).skip(top).take(cell_height);
        paint(&picture, lines.map(|line| &mut line[left..width.min(left + cell_width)]).collect())?;
    }
    Ok(())
}

fn decode_picture(data: Vec<u8>, max_pixels: usize) -> Option<Picture> {
    if data.is_empty() {
        return None;
    }
    let mut settings = Settings::new();
    settings.set_n_threads(1);
    settings.set_max_frame_delay(1);
    settings.set_all_layers(false);
    settings.set_frame_size_limit(max_pixels.try_into().unwrap_or(u32::MAX));
    let mut decoder = Decoder::with_settings(&settings).ok()?;
    match decoder.send_data(data, None, None, None) {
        Ok(()) | Err(dav1d::Error::Again) => decoder.get_picture().ok(),
        Err(_) => None,
    }
}

/// What the AV1 stream says of its colours, for a file that says nothing.
fn codes_in(picture: &Picture) -> ColorCodes {
    let (matrix, is_full_range) = (picture.matrix_coefficients() as u16, picture.color_range() == YUVRange::Full);
    ColorCodes { primaries: 1, transfer: 13, matrix, is_full_range }
}

struct Plane {
    bytes: dav1d::Plane,
    stride: usize,
    has_words: bool,
    /// For x and y, whether it has one sample for two pixels.
    is_halved: [bool; 2],
    /// In samples.
    size: [usize; 2],
}

impl Plane {
    fn of(picture: &Picture, component: PlanarImageComponent) -> Self {
        let is_halved = match (component, picture.pixel_layout()) {
            (PlanarImageComponent::Y, _) | (_, PixelLayout::I444 | PixelLayout::I400) => [false; 2],
            (_, PixelLayout::I422) => [true, false],
            (_, PixelLayout::I420) => [true; 2],
        };
        let pixels = [picture.width(), picture.height()];
        Self {
            bytes: picture.plane(component),
            stride: picture.stride(component) as usize,
            has_words: picture.bit_depth() > 8,
            is_halved,
            size: [0, 1].map(|axis| pixels[axis].div_ceil(1 + u32::from(is_halved[axis])) as usize),
        }
    }

    fn sample(&self, x: usize, y: usize) -> f32 {
        let row = &self.bytes[y * self.stride..];
        if self.has_words { u16::from_ne_bytes([row[2 * x], row[2 * x + 1]]).into() } else { row[x].into() }
    }

    /// The value at a pixel. Along a halved axis that is three parts of the nearest sample and one of the next.
    fn at_pixel(&self, x: usize, y: usize) -> f32 {
        if self.is_halved == [false; 2] {
            return self.sample(x, y);
        }
        let neighbours = |pixel: usize, axis: usize| {
            if !self.is_halved[axis] {
                (pixel, pixel)
            } else if pixel.is_multiple_of(2) {
                (pixel / 2, (pixel / 2).saturating_sub(1))
            } else {
                (pixel / 2, (pixel / 2 + 1).min(self.size[axis] - 1))
            }
        };
        let ((near_x, far_x), (near_y, far_y)) = (neighbours(x, 0), neighbours(y, 1));
        let row = |y| 0.75 * self.sample(near_x, y) + 0.25 * self.sample(far_x, y);
        0.75 * row(near_y) + 0.25 * row(far_y)
    }
}

/// The planes of a picture, and the ranges of their samples.
struct Planes {
    luma: Plane,
    /// `None` for grey.
    chroma: Option<[Plane; 2]>,
    black: f32,
    luma_range: f32,
    neutral: f32,
    chroma_range: f32,
}

impl Planes {
    fn of(picture: &Picture, is_full_range: bool) -> Self {
        let step = (1 << (picture.bit_depth() - 8)) as f32;
        let full = 256.0 * step - 1.0;
        let (black, luma_range, chroma_range) =
            if is_full_range { (0.0, full, full) } else { (16.0 * step, 219.0 * step, 224.0 * step) };
        let chroma = match picture.pixel_layout() {
            PixelLayout::I400 => None,
            _ => Some([PlanarImageComponent::U, PlanarImageComponent::V].map(|plane| Plane::of(picture, plane))),
        };
        let luma = Plane::of(picture, PlanarImageComponent::Y);
        Self { luma, chroma, black, luma_range, neutral: 128.0 * step, chroma_range }
    }

    fn luma(&self, x: usize, y: usize) -> f32 {
        (self.luma.sample(x, y) - self.black) / self.luma_range
    }

    fn rgb(&self, matrix: Matrix, x: usize, y: usize) -> [f32; 3] {
        let luma = self.luma(x, y);
        let Some(chroma) = &self.chroma else { return [luma; 3] };
        let samples = chroma.each_ref().map(|plane| plane.at_pixel(x, y));
        let [u, v] = samples.map(|sample| (sample - self.neutral) / self.chroma_range);
        match matrix {
            Matrix::Identity => {
                let [blue, red] = samples.map(|sample| (sample - self.black) / self.luma_range);
                [red, luma, blue]
            }
            Matrix::YCgCo => [luma - u + v, luma + u, luma - u - v],
            Matrix::YCbCr { red, blue } => {
                let (r, b) = (luma + 2.0 * (1.0 - red) * v, luma + 2.0 * (1.0 - blue) * u);
                [r, (luma - red * r - blue * b) / (1.0 - red - blue), b]
            }
        }
    }
}
