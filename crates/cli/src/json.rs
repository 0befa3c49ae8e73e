//! USD values as JSON.

use serde_json::Value;
use usdlook_sdf::{Components, Scalar, Shape, TypedValue};

/// Tuples, arrays and matrix rows are lists. JSON has no `nan` or `inf`, so those are strings.
pub(crate) fn json_value(value: &TypedValue) -> Value {
    let real = |number: f64| match number {
        _ if number.is_nan() => "nan".into(),
        _ if number.is_infinite() => number.to_string().into(),
        _ => Value::from(number),
    };
    let mut items: Vec<Value> = match &value.components {
        Components::Int(items) if value.ty.scalar == Scalar::Bool => {
            items.iter().map(|&item| (item != 0).into()).collect()
        }
        Components::Int(items) => items.iter().map(|&item| item.into()).collect(),
        Components::UInt64(items) => items.iter().map(|&item| item.into()).collect(),
        Components::Float(items) if value.ty.scalar == Scalar::Half => {
            items.iter().map(|&item| real(item.into())).collect()
        }
        // By way of its shortest decimal, so that 0.1 is not 0.10000000149.
        Components::Float(items) => {
            items.iter().map(|item| real(item.to_string().parse().unwrap_or(f64::NAN))).collect()
        }
        Components::Double(items) => items.iter().map(|&item| real(item)).collect(),
        Components::Text(items) => items.iter().map(|item| item.as_str().into()).collect(),
    };
    let widths = match value.ty.shape {
        Shape::Single => vec![],
        Shape::Matrix(side) => vec![side.into(); 2],
        shape => vec![shape.components()],
    };
    for width in widths {
        items = items.chunks(width).map(Value::from).collect();
    }
    if value.ty.array { items.into() } else { items.pop().unwrap_or_default() }
}
