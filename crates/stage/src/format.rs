//! Which file format a layer is in.

use crate::Asset;

pub const LAYER_EXTENSIONS: [&str; 5] = ["usd", "usda", "usdc", "usdz", usdlook_mtlx::EXTENSION];

/// How the specs of a layer are stored. A package is no format: each layer in it has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerFormat {
    Usda,
    Usdc,
    /// A MaterialX document.
    Mtlx,
}

/// Why a file is read in no format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("this `.usda` file holds binary USD; name it `.usdc` or `.usd`")]
    BinaryNamedAsText,
    #[error("this `.usdc` file holds text; name it `.usda` or `.usd`")]
    TextNamedAsBinary,
    #[error("this is not a binary USD file: it does not start with `PXR-USDC`")]
    NotBinary,
    #[error("the first entry of a package must be a USD layer")]
    NotALayer,
}

impl LayerFormat {
    /// The format in which USD reads `file`. Its extension decides, and for `.usd` its first bytes.
    pub fn of(file: &Asset, bytes: &[u8]) -> Result<Self, FormatError> {
        let is_binary = bytes.starts_with(usdlook_usdc::MAGIC);
        match file.extension().as_str() {
            "usd" | "usdc" if is_binary => Ok(Self::Usdc),
            "usda" if is_binary => Err(FormatError::BinaryNamedAsText),
            "usd" | "usda" => Ok(Self::Usda),
            "usdc" if bytes.starts_with(b"#usda") => Err(FormatError::TextNamedAsBinary),
            "usdc" => Err(FormatError::NotBinary),
            usdlook_mtlx::EXTENSION => Ok(Self::Mtlx),
            _ => Err(FormatError::NotALayer),
        }
    }
}
