//! `everything.usdc` is `everything.usda` of the text crate's tests, as `usdcat` 26.11 writes it.
#![allow(clippy::unwrap_used)]

use usdlook_usdc::{Editor, Error, read};

const BINARY: &[u8] = include_bytes!("data/everything.usdc");
const TEXT: &str = include_str!("../../usda/tests/data/everything.usda");

/// The order of fields and properties is not kept by the format.
fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    lines
}

fn text_of(bytes: &[u8]) -> Result<String, String> {
    let layer = read(bytes.to_vec()).map_err(|error| error.to_string())?;
    usdlook_usda::write_layer(&layer).map_err(|error| error.to_string())
}

#[test]
fn every_construct_reads_as_its_text_does() {
    assert_eq!(sorted_lines(&text_of(BINARY).unwrap()), sorted_lines(TEXT));
}

#[test]
fn tables_that_are_written_anew_say_the_same() {
    let rewritten = Editor::open(BINARY.to_vec()).unwrap().finish().unwrap();
    assert_eq!(text_of(&rewritten), text_of(BINARY));
}

#[test]
fn a_truncated_file_is_an_error() {
    for length in 0..BINARY.len() {
        assert!(read(BINARY[..length].to_vec()).is_err(), "{length}");
    }
}

#[test]
fn any_damaged_byte_gives_an_error_or_a_layer() {
    let mut refused = 0;
    for at in 0..BINARY.len() {
        for flipped in [1, 0xff] {
            let mut bytes = BINARY.to_vec();
            bytes[at] ^= flipped;
            refused += usize::from(text_of(&bytes).is_err());
        }
    }
    assert!(refused > BINARY.len() / 2, "{refused}");
}

#[test]
fn a_newer_version_is_named() {
    let mut bytes = BINARY.to_vec();
    bytes[9] = 99;
    assert!(matches!(read(bytes), Err(error @ Error::Version(_)) if error.to_string().contains("0.99.0")));
}

#[test]
fn a_dictionary_that_holds_itself_is_an_error_on_a_small_stack() {
    // The nested dictionary's rep is made to point at the outer one, which is the first value in the file.
    const DICTIONARY: [u8; 2] = [31, 0];
    let mut bytes = BINARY.to_vec();
    let rep =
        (88..bytes.len()).find(|&at| bytes[at + 2..at + 6] == [0; 4] && bytes[at + 6..at + 8] == DICTIONARY).unwrap();
    bytes[rep..rep + 2].copy_from_slice(&[88, 0]);
    let reader = std::thread::Builder::new().stack_size(2 << 20).spawn(move || text_of(&bytes));
    assert!(reader.unwrap().join().unwrap().unwrap_err().contains("contains itself"));
}
