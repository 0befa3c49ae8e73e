//! Values as JSON holds them and as people type them, checked against a USD type.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use usdlook_sdf::{Components, Role, Scalar, Shape, TypedValue, Value, ValueType};
use usdlook_usda::{format_number, format_value, parse_literal, quote, quote_asset};

use crate::refusal::Result;
use crate::{Refusal, RefusalKind::BadValue};

/// A value without its type. A tuple, a matrix row and an array are lists; `null` blocks weaker opinions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a value is a number, a list, text, `true`, `false` or `null`")]
pub enum Literal {
    Block,
    Bool(bool),
    Number(serde_json::Number),
    Text(String),
    List(Vec<Literal>),
}

impl From<f64> for Literal {
    fn from(number: f64) -> Self {
        let named = || Self::Text(format_number(number, Scalar::Double));
        serde_json::Number::from_f64(number).map_or_else(named, Self::Number)
    }
}

impl From<&str> for Literal {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Literal>> FromIterator<T> for Literal {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl From<&TypedValue> for Literal {
    fn from(value: &TypedValue) -> Self {
        let scalar = value.ty.scalar;
        // By way of the shortest spelling, so that a `float` 0.1 is not 0.10000000149.
        let real = |real: f64| Self::from(format_number(real, scalar).parse().unwrap_or(real));
        let mut items: Vec<Self> = match &value.components {
            Components::Int(items) if scalar == Scalar::Bool => {
                items.iter().map(|&item| Self::Bool(item != 0)).collect()
            }
            Components::Int(items) => items.iter().map(|&item| Self::Number(item.into())).collect(),
            Components::UInt64(items) => items.iter().map(|&item| Self::Number(item.into())).collect(),
            Components::Text(items) => items.iter().map(|item| item.as_str().into()).collect(),
            Components::Float(_) | Components::Double(_) => value.doubles().iter().map(|&item| real(item)).collect(),
        };
        for width in tuple_widths(value.ty.shape) {
            items = items.chunks(width).map(|chunk| Self::List(chunk.to_vec())).collect();
        }
        if value.ty.array { Self::List(items) } else { items.pop().unwrap_or(Self::Block) }
    }
}

/// How many items each level of parentheses holds.
fn tuple_widths(shape: Shape) -> Vec<usize> {
    match shape {
        Shape::Single => Vec::new(),
        Shape::Matrix(side) => vec![side.into(); 2],
        _ => vec![shape.components()],
    }
}

fn is_text(scalar: Scalar) -> bool {
    matches!(Components::empty(scalar), Components::Text(_))
}

impl Literal {
    /// The value of type `ty`, where text is the content of a string, token or asset path.
    pub fn to_value(&self, ty: ValueType) -> Result<Value> {
        if *self == Self::Block {
            return Ok(Value::Block);
        }
        let value = read(&self.spell(ty, ty.array, &tuple_widths(ty.shape))?, ty)?;
        match value.typed() {
            Some(typed) if is_text(ty.scalar) && Self::from(typed) != *self => {
                Err(BadValue.because(format!("this text cannot be written as a `{ty}`")))
            }
            _ => Ok(value),
        }
    }

    /// Like [`Self::to_value`], but text is what a person typed, and a number must be finite.
    pub fn to_typed_in_value(&self, ty: ValueType) -> Result<Value> {
        let value = match self {
            Self::Text(text) => typed_in(text, ty)?,
            _ => self.to_value(ty)?,
        };
        match value.typed().and_then(|value| value.doubles().iter().copied().find(|number| !number.is_finite())) {
            Some(number) if number.is_nan() => Err(BadValue.because("NaN is not a usable number")),
            Some(_) => Err(BadValue.because(format!("the number is infinite, or too large for a `{}`", ty.element()))),
            None => Ok(value),
        }
    }

    fn spell(&self, ty: ValueType, array: bool, widths: &[usize]) -> Result<String> {
        let joined = |items: &[Self], widths| -> Result<String> {
            Ok(items.iter().map(|item| item.spell(ty, false, widths)).collect::<Result<Vec<_>>>()?.join(", "))
        };
        match (self, widths) {
            (Self::List(items), _) if array => Ok(format!("[{}]", joined(items, widths)?)),
            _ if array => Err(BadValue.because(format!("a `{ty}` is a list"))),
            (Self::List(items), [width, inner @ ..]) if items.len() == *width => {
                Ok(format!("({})", joined(items, inner)?))
            }
            (Self::List(items), _) => Err(wrong_arity(ty, widths.first().copied().unwrap_or(1), items.len())),
            (_, [width, ..]) => Err(wrong_arity(ty, *width, 1)),
            (Self::Text(text), _) if ty.scalar == Scalar::Asset => Ok(quote_asset(text)),
            (Self::Text(text), _) => Ok(quote(text)),
            (Self::Number(number), _) => Ok(number.to_string()),
            (Self::Bool(flag), _) => Ok(flag.to_string()),
            (Self::Block, _) => Err(BadValue.because("`null` cannot be a part of a value")),
        }
    }
}

fn wrong_arity(ty: ValueType, wanted: usize, found: usize) -> Refusal {
    let noun = if wanted == 1 { "value" } else { "values" };
    BadValue.because(format!("a `{}` takes {wanted} {noun}, not {found}", ty.element()))
}

/// Reads a USDA literal, without the conversions that Pixar makes silently.
fn read(text: &str, ty: ValueType) -> Result<Value> {
    if ty.scalar.is_integer() || ty.scalar == Scalar::Bool {
        let exact = parse_literal(text, ValueType { scalar: Scalar::Double, ..ty }).ok();
        for &number in exact.as_ref().and_then(Value::typed).map(TypedValue::doubles).unwrap_or_default().iter() {
            let problem = match ty.scalar {
                Scalar::Bool if number != 0.0 && number != 1.0 => "is neither `true` nor `false`",
                _ if number.is_finite() && number.fract() != 0.0 => "has a fraction",
                Scalar::UChar | Scalar::UInt | Scalar::UInt64 if number < 0.0 => "is negative",
                _ => continue,
            };
            return Err(BadValue.because(format!("{number} {problem}, and the type is `{}`", ty.element())));
        }
    }
    let value =
        parse_literal(text, ty).map_err(|error| Refusal { help: error.help, ..BadValue.because(error.message) })?;
    match value {
        Value::Typed(_) | Value::Block => Ok(value),
        _ => Err(BadValue.because(format!("`{}` cannot be set; give a plain value", format_value(&value)))),
    }
}

/// `#RRGGBB` is sRGB, as a colour picker shows it, and USD's colours are linear.
fn hex_color(text: &str, ty: ValueType) -> Result<Value> {
    let color = usdlook_shader::linear_from_hex(&text[1..]);
    let color = color.ok_or_else(|| BadValue.because(format!("`{text}` is not `#RRGGBB`")))?;
    let rounded = color.into_iter().chain([1.0]).map(|number| (f64::from(number) * 1e4).round() / 1e4);
    rounded.take(ty.shape.components()).collect::<Literal>().to_value(ty)
}

/// A USDA literal, or the same without its parentheses, quotes or `@`.
fn typed_in(text: &str, ty: ValueType) -> Result<Value> {
    let trimmed = text.trim();
    if trimmed == "None" {
        return Ok(Value::Block);
    }
    if is_text(ty.scalar) {
        let delimited = trimmed.starts_with(['"', '\'']) || ty.scalar == Scalar::Asset && trimmed.starts_with('@');
        return match ty.array || delimited {
            true => read(trimmed, ty),
            false => Literal::from(if ty.scalar == Scalar::String { text } else { trimmed }).to_value(ty),
        };
    }
    if ty.role == Role::Color && !ty.array && trimmed.starts_with('#') {
        return hex_color(trimmed, ty);
    }
    let bare =
        [('(', ')'), ('[', ']')].iter().find_map(|&(open, close)| trimmed.strip_prefix(open)?.strip_suffix(close));
    let bare = bare.unwrap_or(trimmed).trim();
    if bare.contains(['(', '[']) || ty.array && trimmed.starts_with('[') {
        return read(trimmed, ty);
    }
    let groups: Vec<&str> = bare
        .split([' ', '\t', ';'])
        .map(|group| group.trim_end_matches(','))
        .filter(|group| !group.is_empty())
        .collect();
    let has_decimal_comma = |group: &&str| {
        group
            .split_once(',')
            .is_some_and(|(whole, fraction)| whole.parse::<i64>().is_ok() && fraction.parse::<u64>().is_ok())
    };
    if !ty.array && groups.len() == ty.shape.components() && groups.iter().any(has_decimal_comma) {
        let fixed: Vec<String> = groups.iter().map(|group| group.replace(',', ".")).collect();
        let refusal = BadValue.because(format!("`{trimmed}` has a decimal comma"));
        return Err(refusal.help(format!("write `{}`", fixed.join(","))));
    }
    let words: Vec<&str> = groups.iter().flat_map(|group| group.split(',')).collect();
    let words: Vec<&str> = words.iter().map(|word| word.strip_prefix('+').unwrap_or(word)).collect();
    if !ty.array && words.len() != ty.shape.components() {
        return Err(wrong_arity(ty, ty.shape.components(), words.len()));
    }
    let plain = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "+-.".contains(c));
    if let Some(word) = words.iter().find(|word| !plain(word)) {
        return Err(BadValue.because(format!("`{word}` is not a number")));
    }
    let mut items: Vec<String> = words.iter().map(|word| word.to_lowercase()).collect();
    for width in tuple_widths(ty.shape) {
        items = items.chunks(width).map(|chunk| format!("({})", chunk.join(", "))).collect();
    }
    read(&if ty.array { format!("[{}]", items.join(", ")) } else { items.concat() }, ty)
}
