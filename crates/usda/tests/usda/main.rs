#![allow(clippy::unwrap_used)]

mod grammar;
mod limits;
mod random;
mod recovery;

use usdlook_diagnostic::SourceFile;
use usdlook_usda::{Parsed, parse, write_layer};

const EVERYTHING: &str = include_str!("../data/everything.usda");

fn read(text: &str) -> Parsed {
    parse(&SourceFile::new("test.usda", text.into()))
}

fn messages(parsed: &Parsed) -> Vec<&str> {
    parsed.errors.iter().map(|error| error.diagnostic.message.as_str()).collect()
}

/// What was understood of the text, on one line.
fn understood(text: &str) -> String {
    write_layer(&read(text).data).unwrap().split_whitespace().skip(2).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_construct_is_written_as_it_was_read() {
    for text in
        [EVERYTHING.into(), EVERYTHING.replace('\n', "\r\n"), EVERYTHING.replace("    ", "\t").trim_end().into()]
    {
        let parsed = read(&text);
        assert_eq!(messages(&parsed), [""; 0]);
        assert_eq!(write_layer(&parsed.data).unwrap(), EVERYTHING);
    }
}
