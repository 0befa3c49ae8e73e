//! The encodings that MaterialX reads. Text that is decoded and encoded again gives the same bytes.

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
    /// What is assumed of bytes that are not UTF-8.
    Latin1,
}

impl Encoding {
    /// A byte-order mark stays in the text.
    pub fn decode(bytes: Vec<u8>) -> (Self, String) {
        match bytes.as_slice() {
            [0xff, 0xfe, ..] | [b'<', 0, ..] => (Self::Utf16Le, UTF_16LE.decode_without_bom_handling(&bytes).0.into()),
            [0xfe, 0xff, ..] | [0, b'<', ..] => (Self::Utf16Be, UTF_16BE.decode_without_bom_handling(&bytes).0.into()),
            _ => match String::from_utf8(bytes) {
                Ok(text) => (Self::Utf8, text),
                Err(error) => (Self::Latin1, WINDOWS_1252.decode_without_bom_handling(error.as_bytes()).0.into()),
            },
        }
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            // A character that it lacks is written as a reference, such as `&#8594;`.
            Self::Latin1 => WINDOWS_1252.encode(text).0.into(),
        }
    }
}
