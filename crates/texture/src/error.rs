//! Why an image cannot be used.

use usdlook_asset::ReadError;

use crate::{Format, MAX_BYTES, MAX_SIDE};

/// Why an image cannot be used. Its text follows the name of the file.
///
/// The file may be any file on the disk, so no message repeats a decoder's, which could spell out bytes of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("cannot be read: {0}")]
    Read(#[from] ReadError),
    #[error("is empty")]
    Empty,
    #[error("is a Git LFS pointer, not an image")]
    LfsPointer,
    #[error("is a web page, not an image")]
    WebPage,
    #[error("has no image header")]
    NotAnImage,
    #[error("is cut short")]
    CutShort,
    #[error("is a damaged {0} file")]
    Damaged(Format),
    #[error("is in a format that usdlook does not decode")]
    ForeignFormat,
    /// A valid kind of a known format, in the plural: "deep EXR images".
    #[error("is of a kind that usdlook does not decode: {0}")]
    Unsupported(&'static str),
    #[error("is larger than the limit of {} GiB for an image file", MAX_BYTES >> 30)]
    FileTooLarge,
    #[error("is {width}×{height}, past the limit of {MAX_SIDE} pixels a side or {} GiB decoded", MAX_BYTES >> 30)]
    TooManyPixels { width: u32, height: u32 },
}

impl ImageError {
    /// Whether nothing is known to be wrong with the file, so that another renderer may well read it.
    pub fn is_our_limit(&self) -> bool {
        matches!(self, Self::ForeignFormat | Self::Unsupported(_) | Self::FileTooLarge | Self::TooManyPixels { .. })
    }
}
