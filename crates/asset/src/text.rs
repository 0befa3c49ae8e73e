//! Text files that people and shells write: settings, scripts, ops, reports.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The input as UTF-8 without a byte-order mark. A mark for UTF-16, as PowerShell's `>` writes, is obeyed.
pub fn decode_text(input: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// A whole file, through [`decode_text`].
pub fn read_text(file: &Path) -> io::Result<String> {
    io::read_to_string(decode_text(File::open(file)?))
}
