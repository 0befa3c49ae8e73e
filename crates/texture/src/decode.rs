//! From a file to pixels.

use glam::Vec3;
use image::DynamicImage;
use image::buffer::ConvertBuffer;
use rayon::prelude::*;
use usdlook_asset::{Asset, Resolver};

use crate::color::Primaries;
use crate::file::ImageFile;
use crate::pixels::make_linear;
use crate::{ColorSpace, Format, Image, ImageError, Pixels};

/// The pixels of an image file as RGBA. Grey fills all three colours, and a missing alpha is 1.
pub fn decode(resolver: &Resolver, asset: &Asset, color_space: ColorSpace) -> Result<Image, ImageError> {
    let mut file = ImageFile::open(resolver, asset)?;
    file.all()?;
    let header = Format::of(&mut file)?.header(&mut file)?;
    let stored = header.format.decode(&mut file)?;
    drop(file);
    let (width, height, is_srgb) = (stored.width(), stored.height(), header.is_srgb(color_space));
    if let ColorSpace::Named(space) = color_space {
        let (mut rgba, to_linear) = (stored.into_rgba32f().into_raw(), space.to_linear());
        rgba.par_chunks_exact_mut(4).for_each(|pixel| {
            let linear = to_linear([pixel[0], pixel[1], pixel[2]]);
            pixel[..3].copy_from_slice(&linear);
        });
        return Ok(Image { width, height, pixels: Pixels::Floats(rgba) });
    }
    if header.decodes_to_bytes() {
        let rgba = match stored {
            // The general conversion takes grey through floats, which is many times slower.
            DynamicImage::ImageLuma8(grey) => grey.convert(),
            other => other.into_rgba8(),
        };
        return Ok(Image { width, height, pixels: Pixels::Bytes { rgba: rgba.into_raw(), is_srgb } });
    }
    let mut rgba = stored.into_rgba32f().into_raw();
    if is_srgb {
        make_linear(&mut rgba);
    }
    // Storm does this to raw images too.
    if header.primaries != Primaries::REC_709 {
        let matrix = header.primaries.to_rec_709();
        rgba.par_chunks_exact_mut(4).for_each(|pixel| (matrix * Vec3::from_slice(pixel)).write_to_slice(pixel));
    }
    Ok(Image { width, height, pixels: Pixels::Floats(rgba) })
}
