//! The encodings of a document, which an edit has to keep.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// What the byte-order mark says; UTF-8 without one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self::UTF_8
    }
}

impl Encoding {
    pub const UTF_8: Self = Self(UTF_8);
    pub const UTF_16LE: Self = Self(UTF_16LE);
    pub const UTF_16BE: Self = Self(UTF_16BE);

    /// The mark stays in the text. MaterialX reads past bytes that are not valid, so they only become U+FFFD.
    pub fn decode(bytes: &[u8]) -> (Self, String) {
        let encoding = encoding_rs::Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
        (Self(encoding), encoding.decode_without_bom_handling(bytes).0.into())
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        if self == Self::UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self == Self::UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }
}
