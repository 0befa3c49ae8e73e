//! USD values as JSON.

use usdlook_edit::Literal;
use usdlook_sdf::{Scalar, TypedValue, ValueType};

/// Tuples, arrays and matrix rows are lists. JSON has no `nan` or `inf`, so those are strings.
pub fn json_value(value: &TypedValue) -> serde_json::Value {
    let literal = match value.ty.scalar {
        // The shortest spelling of a `half` is too far from its value for a reader that has no such type.
        Scalar::Half => {
            Literal::from(&TypedValue { ty: ValueType { scalar: Scalar::Double, ..value.ty }, ..value.clone() })
        }
        _ => Literal::from(value),
    };
    serde_json::to_value(literal).unwrap_or_default()
}

/// Why a document that has the field `own_field` could not be read. Any other file may be private, and is not quoted.
pub fn describe_error(error: &serde_json::Error, text: &str, own_field: &str) -> String {
    if text.trim().is_empty() {
        return "the file is empty".into();
    }
    if !text.contains(&format!("\"{own_field}\"")) || !text.contains("\"version\"") {
        return format!("it lacks the field `version` or `{own_field}`");
    }
    error_with_line(error, text)
}

/// A syntax error with the line that it is in, if that is short.
pub fn error_with_line(error: &serde_json::Error, text: &str) -> String {
    const MAX_QUOTED_BYTES: usize = 80;
    match text.lines().nth(error.line().saturating_sub(1)).map(str::trim) {
        Some(line) if line.len() <= MAX_QUOTED_BYTES && !error.is_data() => format!("{error}, in `{line}`"),
        _ => error.to_string(),
    }
}
