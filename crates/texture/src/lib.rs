//! The one place that decides how an image file is read. This crate knows neither a stage nor a GPU.
//!
//! A [`Header`] says what a file holds, from its head and its tail. [`decode`] starts from the same header, so it
//! refuses no file that has one, unless the pixels in between are damaged. Where formats leave a choice, such as
//! which images are sRGB, the choice is that of Pixar's Storm.

mod color;
mod convert;
mod decode;
mod error;
mod file;
mod formats;
mod header;
mod metadata;
mod named_space;
mod pixels;
mod texture;
mod udim;

pub use color::{ColorSpace, linear_from_srgb, srgb_from_linear};
pub use convert::{convert, converted_extension};
pub use decode::decode;
pub use error::ImageError;
pub use formats::{EXTENSIONS, Format, has_image_extension};
pub use header::{Header, HeaderCache, MAX_BYTES, MAX_SIDE, Samples};
pub use metadata::{TextBlock, text_blocks};
pub use named_space::NamedSpace;
pub use pixels::{Image, Pixels};
pub use texture::{Texture, TextureError, TextureSource, Wrap};
pub use udim::{udim_cell, udim_number};
