//! AVIF. As in Storm, rotation, mirroring and cropping are not applied.

mod container;
#[cfg(feature = "avif")]
mod pixels;

use container::{Container, Fields, Item};
#[cfg(feature = "avif")]
pub(super) use pixels::decode;

use crate::color::{Primaries, Transfer};
use crate::file::ImageFile;
use crate::{Format, Header, ImageError, Samples};

const DAMAGED: ImageError = ImageError::Damaged(Format::Avif);
const ALPHA_ROLE: &[u8] = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha";

/// Whether the `ftyp` box names AVIF, as its main brand or as another.
pub(super) fn has_signature(head: &[u8]) -> bool {
    let [size, kind, fields @ ..] = head.as_chunks::<4>().0 else { return false };
    let mut brands = fields.iter().take((u32::from_be_bytes(*size) as usize / 4).saturating_sub(2));
    kind == b"ftyp" && brands.any(|brand| brand == b"avif" || brand == b"avis")
}

#[cfg(not(feature = "avif"))]
pub(super) fn decode(_: &mut ImageFile) -> Result<image::DynamicImage, ImageError> {
    Err(ImageError::Unsupported("AVIF images, in a build without the `avif` feature"))
}

pub(super) fn header(file: &mut ImageFile) -> Result<Header, ImageError> {
    let container = Container::read(file)?;
    let primary = container.item(container.primary)?;
    let color = Layer::of(&container, file, primary)?;
    let alpha = alpha_item(&container).map(|item| Layer::of(&container, file, item)).transpose()?;

    let mut configuration = container.properties(color.cells[0], b"av1C").next().ok_or(DAMAGED)?;
    let flags = configuration.bytes(3)?[2];
    let [is_deep, has_twelve_bits, is_grey] = [0x40, 0x20, 0x10].map(|bit| flags & bit != 0);
    let bits = match (is_deep, has_twelve_bits) {
        (false, _) => 8,
        (true, false) => 10,
        (true, true) => 12,
    };
    let channels = if is_grey { 1 } else { 3 } + u8::from(alpha.is_some());
    let mut header = Header::new(Format::Avif, color.size, channels, Samples::Integer(bits))?;
    header.transfer = Transfer::Srgb;
    if let Some(codes) = ColorCodes::of(&container, primary)? {
        codes.matrix()?;
        header.transfer = codes.transfer();
        header.primaries = Primaries::numbered(codes.primaries);
    }
    header.within_limits()
}

fn alpha_item(container: &Container) -> Option<&Item> {
    container.items.values().find(|item| {
        let mut roles = container.properties(item, b"auxC").filter_map(|role| role.0.get(4..));
        item.references.contains(&(*b"auxl", container.primary)) && roles.any(|role| role.starts_with(ALPHA_ROLE))
    })
}

/// The colour or the alpha of the image: one AV1 picture, or a grid of them.
struct Layer<'a> {
    size: [u32; 2],
    #[cfg_attr(not(feature = "avif"), expect(dead_code))]
    columns: usize,
    /// Row by row from the top left, and at least one.
    cells: Vec<&'a Item>,
}

impl<'a> Layer<'a> {
    fn of(container: &'a Container, file: &mut ImageFile, item: &'a Item) -> Result<Self, ImageError> {
        let mut extent = container.properties(item, b"ispe").next();
        // Early encoders gave alpha no size of its own.
        if extent.is_none() {
            extent = container.properties(container.item(container.primary)?, b"ispe").next();
        }
        let mut extent = extent.ok_or(DAMAGED)?;
        let _version_and_flags = extent.bytes(4)?;
        let size = [extent.number(4)? as u32, extent.number(4)? as u32];
        match &item.kind {
            b"av01" => Ok(Self { size, columns: 1, cells: vec![item] }),
            b"grid" => {
                let data = container.data(file, item)?;
                let &[_, _, last_row, last_column, ..] = data.as_slice() else { return Err(DAMAGED) };
                let [rows, columns] = [last_row, last_column].map(|last| usize::from(last) + 1);
                let ids = item.references.iter().filter(|(kind, _)| kind == b"dimg");
                let cells: Vec<&Item> = ids.map(|&(_, id)| container.item(id)).collect::<Result<_, _>>()?;
                if cells.len() != rows * columns {
                    return Err(DAMAGED);
                }
                Ok(Self { size, columns, cells })
            }
            _ => Err(ImageError::Unsupported("AVIF images that are derived from others")),
        }
    }
}

/// How the three planes give red, green and blue.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "avif"), expect(dead_code))]
enum Matrix {
    /// They are green, blue and red.
    Identity,
    YCgCo,
    /// Luma and two colour differences, with the weights of red and blue in luma.
    YCbCr {
        red: f32,
        blue: f32,
    },
}

/// The numbers by which ITU-T H.273 describes the colours of an image.
#[derive(Clone, Copy)]
struct ColorCodes {
    primaries: u16,
    transfer: u16,
    matrix: u16,
    #[cfg_attr(not(feature = "avif"), expect(dead_code))]
    is_full_range: bool,
}

impl ColorCodes {
    fn of(container: &Container, item: &Item) -> Result<Option<Self>, ImageError> {
        let nclx = container.properties(item, b"colr").find_map(|color| color.0.strip_prefix(b"nclx"));
        let Some(mut fields) = nclx.map(Fields) else { return Ok(None) };
        let mut code = || fields.number(2).map(|code| code as u16);
        let (primaries, transfer, matrix) = (code()?, code()?, code()?);
        Ok(Some(Self { primaries, transfer, matrix, is_full_range: fields.number(1)? >= 0x80 }))
    }

    /// Storm takes Rec. 709, gamma 2.2 and sRGB for sRGB, and applies no other curve.
    fn transfer(self) -> Transfer {
        const UNSPECIFIED: u16 = 2;
        match (self.transfer, self.primaries) {
            (1 | 4 | 13, _) | (UNSPECIFIED, 1 | UNSPECIFIED) => Transfer::Srgb,
            _ => Transfer::AlwaysLinear,
        }
    }

    fn matrix(self) -> Result<Matrix, ImageError> {
        Ok(match self.matrix {
            0 => Matrix::Identity,
            1 => Matrix::YCbCr { red: 0.2126, blue: 0.0722 },
            2 | 5 | 6 => Matrix::YCbCr { red: 0.299, blue: 0.114 },
            4 => Matrix::YCbCr { red: 0.3, blue: 0.11 },
            7 => Matrix::YCbCr { red: 0.212, blue: 0.087 },
            8 => Matrix::YCgCo,
            9 => Matrix::YCbCr { red: 0.2627, blue: 0.0593 },
            12 => {
                let weights = Primaries::numbered(self.primaries).to_xyz().row(1);
                Matrix::YCbCr { red: weights.x, blue: weights.z }
            }
            _ => return Err(ImageError::Unsupported("AVIF images with this colour matrix")),
        })
    }
}
