//! The USDA text format. Any text gives a layer plus errors, and there are errors exactly when Pixar rejects it.
//! The text stays whole in its [`SourceFile`]; specs point into it, and values are decoded from it on demand.

mod arcs;
mod array_edit;
pub mod cursor;
mod declaration;
mod dictionary;
mod fault;
mod fields;
mod format;
mod header;
mod indices;
mod keywords;
mod line_breaks;
mod literal;
mod metadata;
mod number;
pub mod outline;
mod parser;
mod parts;
mod paths;
mod property;
mod quoted;
mod recognize;
mod recovery;
mod runs;
mod scanner;
mod skim;
mod spline;
mod style;
mod write;

use std::sync::Arc;

use usdlook_diagnostic::{Diagnostic, SourceFile, TextEdit};
use usdlook_sdf::LayerData;

pub use fields::metadata_type;
pub use format::{format_number, format_value, quote, quote_asset};
pub use literal::{LiteralError, parse_literal};
pub use recognize::is_evidently_layer;
pub use style::{Style, indentation_before};
pub use write::write_layer;

/// The largest text that spans can address.
pub const MAX_TEXT_BYTES: usize = u32::MAX as usize;

pub struct Parsed {
    /// Everything but the statements that have errors.
    pub data: LayerData,
    /// In order of position.
    pub errors: Vec<SyntaxError>,
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub diagnostic: Diagnostic,
    /// Puts in the line breaks that a line lacks.
    pub fix: Option<TextEdit>,
}

/// Text that is not evidently a layer gives one error, which quotes nothing of it.
pub fn parse(file: &Arc<SourceFile>) -> Parsed {
    if !is_evidently_layer(file.text()) {
        return recognize::refuse(file);
    }
    let parser = parser::Parser::new(file);
    match usdlook_asset::threads_for(file.text().len()) {
        1 => parser.parse(),
        threads => parser.with_parts(threads, parts::RUN_BYTES).parse(),
    }
}
