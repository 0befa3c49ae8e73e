//! Tells a layer, however broken, from any other text.
//!
//! A link can give a private file a layer's name. Findings quote what they point at, so only the content can decide.

use usdlook_diagnostic::{Diagnostic, Location, SourceFile, Span};
use usdlook_sdf::{LayerBuilder, is_identifier};

use crate::scanner::Scanner;
use crate::{Parsed, SyntaxError};

/// Whether the text has the header or a prim before anything but comments and layer metadata.
pub fn is_evidently_layer(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
    while let Some(line) = lines.next() {
        if line.starts_with("#usda") || starts_prim(line) {
            return true;
        }
        if line.starts_with('(') {
            return lines.any(starts_prim);
        }
        let is_skipped = line.is_empty() || ["#", "//", "<<<<<<< "].iter().any(|start| line.starts_with(start));
        if !is_skipped {
            return false;
        }
    }
    false
}

/// As in `def Xform "World"` and `over "Geo"`.
fn starts_prim(line: &str) -> bool {
    let Some((before_name, _)) = line.split_once('"') else { return false };
    let mut words = before_name.split_whitespace();
    matches!(words.next(), Some("def" | "over" | "class"))
        && words.next().is_none_or(is_identifier)
        && words.next().is_none()
}

/// An empty layer, with an error at the start of the file that says why the text is none.
pub(crate) fn refuse(file: &SourceFile) -> Parsed {
    let without_text = Location::new(&SourceFile::new(file.path(), String::new()), Span::default());
    let mut diagnostic = Diagnostic::new(without_text, "the file is not a USD layer");
    // Only the fault of a wrong version quotes the text, and a file that has a version is a layer.
    if let Err(fault) = Scanner::new(file.text(), 0).header() {
        (diagnostic.message, diagnostic.help) = (fault.0.message, fault.0.help);
    }
    let errors = vec![SyntaxError { diagnostic, fix: None }];
    Parsed { data: LayerBuilder::default().finish_without_values(), errors }
}
