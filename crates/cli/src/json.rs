//! USD values as JSON.

use usdlook_edit::Literal;
use usdlook_sdf::{Scalar, TypedValue, ValueType};

/// Tuples, arrays and matrix rows are lists. JSON has no `nan` or `inf`, so those are strings.
pub(crate) fn json_value(value: &TypedValue) -> serde_json::Value {
    let literal = match value.ty.scalar {
        // The shortest spelling of a `half` is too far from its value for a reader that has no such type.
        Scalar::Half => {
            Literal::from(&TypedValue { ty: ValueType { scalar: Scalar::Double, ..value.ty }, ..value.clone() })
        }
        _ => Literal::from(value),
    };
    serde_json::to_value(literal).unwrap_or_default()
}

/// Why JSON could not be read, without the value that serde would quote: the file may be a private one.
pub(crate) fn describe_error(error: &serde_json::Error) -> String {
    if error.is_data() {
        format!("a field is missing or of the wrong type at line {} column {}", error.line(), error.column())
    } else {
        error.to_string()
    }
}
