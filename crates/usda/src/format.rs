//! Values as USDA text.

use std::fmt::{LowerExp, Write};

use usdlook_sdf::{
    ArrayEdit, ArrayEditOp, Components, Dictionary, ListOpKind, Scalar, Shape, TypedValue, Value, is_identifier,
};

use crate::literal::rounded;

/// The value as it is written after `=`, on one line.
pub fn format_value(value: &Value) -> String {
    let mut out = String::new();
    push_value(&mut out, value, None);
    out
}

/// The shortest text that reads back as `value` in an attribute of this precision.
pub fn format_number(value: f64, scalar: Scalar) -> String {
    let mut out = String::new();
    push_number(&mut out, value, scalar);
    out
}

/// A string literal on one line, out of which no text can break.
pub fn quote(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            c if c.is_control() => out.extend(c.to_string().bytes().map(|byte| format!("\\x{byte:02x}"))),
            c => out.push(c),
        }
    }
    out + "\""
}

/// An asset path literal. USD allows no control character in one.
pub fn quote_asset(path: &str) -> String {
    if path.contains('@') { format!("@@@{}@@@", path.replace("@@@", "\\@@@")) } else { format!("@{path}@") }
}

/// With an `indent`, dictionaries take a line for each entry.
pub(crate) fn push_value(out: &mut String, value: &Value, indent: Option<usize>) {
    match value {
        Value::Block => out.push_str("None"),
        Value::AnimationBlock => out.push_str("AnimationBlock"),
        Value::Typed(value) if value.ty.array => {
            push_list(out, "[", "]", 0..value.len(), |out, index| push_element(out, value, index));
        }
        Value::Typed(value) => push_element(out, value, 0),
        Value::ArrayEdit(edit) => push_array_edit(out, edit),
        Value::Dictionary(entries) => push_dictionary(out, entries, indent),
        Value::ListOp(list) => {
            let kinds = ListOpKind::ALL.into_iter().filter(|&kind| list.of_kind(kind).next().is_some());
            for (index, kind) in kinds.enumerate() {
                out.extend([if index > 0 { "; " } else { "" }, kind.keyword(), if list.explicit { "" } else { " " }]);
                push_list(out, "[", "]", list.of_kind(kind), |out, item| push_element(out, &item.value, 0));
            }
            out.push_str(if list.items.is_empty() { "None" } else { "" });
        }
        Value::Unregistered(text) => out.push_str(text),
    }
}

pub(crate) fn push_list<T>(
    out: &mut String,
    open: &str,
    close: &str,
    items: impl IntoIterator<Item = T>,
    mut push: impl FnMut(&mut String, T),
) {
    out.push_str(open);
    for (index, item) in items.into_iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { "" });
        push(out, item);
    }
    out.push_str(close);
}

pub(crate) fn new_line(out: &mut String, indent: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n("    ", indent));
}

pub(crate) fn push_dictionary(out: &mut String, entries: &Dictionary, indent: Option<usize>) {
    out.push('{');
    for (index, (key, value)) in entries.iter().enumerate() {
        match indent {
            Some(indent) => new_line(out, indent + 1),
            None => out.push_str(if index > 0 { "; " } else { " " }),
        }
        match value {
            Value::Typed(value) => out.push_str(&value.ty.to_string()),
            Value::Dictionary(_) => out.push_str("dictionary"),
            _ => out.push_str("string"),
        }
        out.extend([" ", &if is_identifier(key) { key.to_string() } else { quote(key) }, " = "]);
        push_value(out, value, indent.map(|indent| indent + 1));
    }
    match indent {
        Some(indent) => new_line(out, indent),
        None => out.push_str(if entries.is_empty() { "" } else { " " }),
    }
    out.push('}');
}

pub(crate) fn push_element(out: &mut String, value: &TypedValue, index: usize) {
    let count = value.ty.shape.components();
    let first = index * count;
    let tuple = |out: &mut String, first: usize, width: usize| {
        push_list(out, "(", ")", first..first + width, |out, index| push_component(out, value, index));
    };
    match value.ty.shape {
        Shape::Single => push_component(out, value, first),
        Shape::Vector(_) | Shape::Quaternion => tuple(out, first, count),
        Shape::Matrix(side) => {
            let side = usize::from(side);
            push_list(out, "(", ")", 0..side, |out, row| tuple(out, first + row * side, side));
        }
    }
}

fn push_component(out: &mut String, value: &TypedValue, index: usize) {
    let scalar = value.ty.scalar;
    match &value.components {
        Components::Int(items) if scalar == Scalar::Bool => {
            out.extend(items.get(index).map(|&item| if item == 0 { "false" } else { "true" }));
        }
        Components::Int(items) => out.extend(items.get(index).map(ToString::to_string)),
        Components::UInt64(items) => out.extend(items.get(index).map(ToString::to_string)),
        Components::Float(items) => {
            if let Some(&item) = items.get(index) {
                push_number(out, item.into(), scalar);
            }
        }
        Components::Double(items) => {
            if let Some(&item) = items.get(index) {
                push_number(out, item, scalar);
            }
        }
        Components::Text(items) => out.extend(items.get(index).map(|text| match scalar {
            Scalar::Asset => quote_asset(text),
            Scalar::Opaque => text.to_string(),
            _ => quote(text),
        })),
    }
}

fn push_number(out: &mut String, value: f64, scalar: Scalar) {
    fn shortest(out: &mut String, value: impl std::fmt::Display + LowerExp, plain: bool) {
        let _ = if plain { write!(out, "{value}") } else { write!(out, "{value:e}") };
    }
    if value.is_nan() {
        return out.push_str("nan");
    }
    let plain = value == 0.0 || value.is_infinite() || (1e-6..1e15).contains(&value.abs());
    // Pixar reads a double and then narrows it, so a spelling must survive both roundings.
    let reads_back = |text: String| text.parse().ok().filter(|&read| rounded(scalar, read) == value);
    match scalar {
        Scalar::Half => {
            let short = (0..5).find_map(|digits| reads_back(format!("{value:.digits$e}")));
            shortest(out, short.unwrap_or(value), plain);
        }
        Scalar::Float if plain || reads_back(format!("{:e}", value as f32)).is_some() => {
            shortest(out, value as f32, plain);
        }
        _ => shortest(out, value, plain),
    }
}

fn push_array_edit(out: &mut String, edit: &ArrayEdit) {
    let element = |index: usize| {
        let mut text = String::new();
        push_element(&mut text, &edit.literals, index);
        text
    };
    let insert = |source: String, at: Option<i64>| match at {
        None => format!("append {source}"),
        Some(0) => format!("prepend {source}"),
        Some(at) => format!("insert {source} at [{at}]"),
    };
    let filled = |fill: Option<usize>| fill.map(|index| format!(" fill {}", element(index))).unwrap_or_default();
    let ops = edit.ops.iter().map(|op| match *op {
        ArrayEditOp::WriteLiteral { literal, to } => format!("write {} to [{to}]", element(literal)),
        ArrayEditOp::WriteCopy { from, to } => format!("write [{from}] to [{to}]"),
        ArrayEditOp::InsertLiteral { literal, at } => insert(element(literal), at),
        ArrayEditOp::InsertCopy { from, at } => insert(format!("[{from}]"), at),
        ArrayEditOp::Erase { at } => format!("erase [{at}]"),
        ArrayEditOp::MinSize { size, fill } => format!("minsize {size}{}", filled(fill)),
        ArrayEditOp::Resize { size, fill } => format!("resize {size}{}", filled(fill)),
        ArrayEditOp::MaxSize { size } => format!("maxsize {size}"),
    });
    out.extend(["edit [", &ops.collect::<Vec<_>>().join("; "), "]"]);
}
