//! Random text, from a fixed seed. `PROPTEST_CASES` makes a fuzzer of it.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use usdlook_diagnostic::apply_edits;
use usdlook_usda::{outline, write_layer};

use crate::{EVERYTHING, messages, read};

const PIECES: &[&str] = &[
    "",
    " ",
    "\n",
    "\r",
    ";",
    ",",
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    "<",
    ">",
    "@",
    "@@@",
    "\"",
    "'''",
    "\\",
    "#",
    "/*",
    "*/",
    "=",
    ".",
    ":",
    "-",
    "1e",
    "é",
    "\0",
    "def \"X\" { int y }",
    "None",
    "edit ",
    "prepend ",
    "rel ",
    "variantSet ",
    "dictionary ",
    "::",
    "%_",
    "../",
    "pathExpression e = \"/A//{isa:X} - ~(b c*)\"\n",
    "\n<<<<<<< ours\n",
    "\n=======\n",
];

fn damaged_layer() -> impl Strategy<Value = String> {
    prop::collection::vec((any::<Index>(), 0..6_usize, select(PIECES)), 1..6).prop_map(|changes| {
        let mut text = EVERYTHING.to_owned();
        for (place, length, piece) in changes {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), piece);
        }
        text
    })
}

fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..40).prop_map(|pieces| format!("#usda 1.0\ndef \"A\" {}", pieces.concat()))
}

fn outline_all(text: &str, outline: &outline::Outline) {
    outline.metadata.iter().for_each(|parentheses| drop(outline::entries(text, parentheses.clone())));
    for statement in &outline.statements {
        if let outline::StatementKind::Child(..) = statement.kind {
            outline_all(&text[statement.range.clone()], &outline::child(&text[statement.range.clone()]));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_layer_whose_values_decode(text in prop_oneof![6 => damaged_layer(), 2 => soup(), 1 => any::<String>()]) {
        let parsed = read(&text);
        let written = write_layer(&parsed.data).unwrap();
        outline_all(&text, &outline::layer(&text));
        for error in &parsed.errors {
            prop_assert!(text.get(error.diagnostic.location.span.unwrap().range()).is_some());
        }
        let fixes: Vec<_> = parsed.errors.iter().filter_map(|error| error.fix.clone()).collect();
        let fixed = apply_edits(&text, &fixes).unwrap();
        if fixes.len() == parsed.errors.len() {
            for same in [read(&fixed), read(&written)] {
                prop_assert_eq!(messages(&same), [""; 0]);
                prop_assert_eq!(&write_layer(&same.data).unwrap(), &written);
            }
        }
    }
}
