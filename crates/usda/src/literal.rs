//! Values of a known type. One grammar both checks a literal, allocating nothing, and decodes it.

use std::sync::Arc;

use smallvec::smallvec;
use usdlook_diagnostic::{SourceFile, Span};
use usdlook_sdf::{
    Components, DecodeError, Scalar, Shape, TypedValue, Value, ValueDecoder, ValueForm, ValueRef, ValueType,
};

use crate::fault::{Fault, Scan, excerpt};
use crate::indices::{decode_indices, greatest_index};
use crate::keywords::is_keyword;
use crate::number::{self, NumberForm};
use crate::quoted::check_asset;
use crate::scanner::Scanner;

/// Most arrays end sooner, and a skim would cost them more than it saves.
const ELEMENTS_BEFORE_SKIMMING: u32 = 8;

/// Where components go; nowhere when a literal is only checked.
pub(crate) type Sink<'s> = Option<&'s mut Components>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LiteralError {
    pub message: String,
    pub help: Option<String>,
}

/// Reads `text`, all of it, as Pixar reads the value of an attribute of type `ty`.
pub fn parse_literal(text: &str, ty: ValueType) -> Result<Value, LiteralError> {
    let mut scanner = Scanner::new(text.trim(), 0);
    let checked = scanner.attribute_value(Some(ty)).and_then(|value| match value.form {
        ValueForm::Unregistered => Err(Fault::new(value.span(), format!("a path is not a value of type `{ty}`"))),
        _ if !scanner.at_end() => Err(scanner.expected("the end of the value")),
        _ => decode(scanner.text, value),
    });
    checked.map_err(|fault| LiteralError { message: fault.0.message, help: fault.0.help })
}

pub(crate) struct TextDecoder(pub Arc<SourceFile>);

impl ValueDecoder for TextDecoder {
    fn decode(&self, value: ValueRef) -> Result<Value, DecodeError> {
        decode(self.0.text(), value).map_err(|fault| DecodeError(fault.0.message))
    }

    fn greatest_index(&self, value: ValueRef) -> Option<u32> {
        let ValueForm::Typed(ValueType { scalar: Scalar::Int, shape: Shape::Single, array: true, .. }) = value.form
        else {
            return None;
        };
        greatest_index(self.0.text().as_bytes(), value.span().range())
    }
}

fn decode(text: &str, value: ValueRef) -> Scan<Value> {
    let Some(literal) = text.get(value.span().range()) else {
        return Err(Fault::new(Span::default(), "the value belongs to another layer"));
    };
    // Ids and other plain tokens are what is decoded most, and they have been checked.
    if let ValueForm::Typed(ty @ ValueType { scalar: Scalar::Token | Scalar::String, array: false, .. }) = value.form
        && let Some(inside) = literal.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'))
        && !inside.bytes().any(|byte| matches!(byte, b'"' | b'\\' | 0))
    {
        return Ok(Value::text(ty.scalar, inside));
    }
    if let ValueForm::Typed(ty @ ValueType { scalar: Scalar::Int, shape: Shape::Single, array: true, .. }) = value.form
    {
        let mut indices = smallvec![0; value.len as usize];
        if decode_indices(text.as_bytes(), value.span().range(), &mut indices).is_some() {
            return Ok(Value::Typed(TypedValue { ty, components: Components::Int(indices) }));
        }
    }
    let mut scanner = Scanner::new(text, value.span().start as usize);
    Ok(match value.form {
        ValueForm::Block => Value::Block,
        ValueForm::AnimationBlock => Value::AnimationBlock,
        ValueForm::Typed(ty) => {
            let mut components = Components::empty(ty.scalar);
            components.reserve(value.len as usize * ty.shape.components());
            scanner.literal(ty, Some(&mut components))?;
            Value::Typed(TypedValue { ty, components })
        }
        ValueForm::ArrayEdit(ty) => Value::ArrayEdit(Box::new(scanner.array_edit(ty)?)),
        ValueForm::Unregistered => Value::Unregistered(literal.into()),
    })
}

impl Scanner<'_> {
    /// Checks and counts a default or a time sample.
    #[inline]
    pub(crate) fn attribute_value(&mut self, ty: Option<ValueType>) -> Scan<ValueRef> {
        let start = self.at;
        self.passed_non_finite = false;
        let (form, len) = match (self.peek(), ty) {
            (b'N', _) if self.eat_word("None") => (ValueForm::Block, 1),
            (b'A', _) if self.eat_word("AnimationBlock") => (ValueForm::AnimationBlock, 1),
            (b'e', _) if self.peek_word() == "edit" => {
                let ty =
                    ty.filter(|ty| ty.array).ok_or_else(|| Fault::new(self.token(), "only an array can be edited"))?;
                self.array_edit(ty)?;
                (ValueForm::ArrayEdit(ty), 1)
            }
            (b'<', _) | (_, None) => {
                self.untyped_value()?;
                (ValueForm::Unregistered, 1)
            }
            (_, Some(ty)) => (ValueForm::Typed(ty), self.literal(ty, None)?),
        };
        let is_real = matches!(form, ValueForm::Typed(ValueType { scalar: Scalar::Float | Scalar::Double, .. }));
        Ok(ValueRef {
            is_finite: is_real && !self.passed_non_finite,
            ..ValueRef::in_text(form, len, self.since(start))
        })
    }

    pub(crate) fn typed_value(&mut self, ty: ValueType) -> Scan<TypedValue> {
        let mut components = Components::empty(ty.scalar);
        self.literal(ty, Some(&mut components))?;
        Ok(TypedValue { ty, components })
    }

    /// Gives the number of elements.
    fn literal(&mut self, ty: ValueType, mut sink: Sink) -> Scan<u32> {
        if !ty.array {
            return self.element(ty, &mut sink).map(|()| 1);
        }
        if self.peek() != b'[' {
            return Err(self.expected(&format!("a list in `[ ]` for type `{ty}`")));
        }
        if sink.is_none()
            && let Some(count) = self.short_list(ty)
        {
            return Ok(count);
        }
        if self.eat_empty_list() { Ok(0) } else { self.list(ty, &mut sink) }
    }

    /// Takes `[]`, which Pixar wants on one line.
    pub(crate) fn eat_empty_list(&mut self) -> bool {
        let mut ahead = self.clone();
        let empty = ahead.eat(b'[') && ahead.pad_to(b']');
        if empty {
            self.at = ahead.at + 1;
        }
        empty
    }

    fn open_list(&mut self) -> Scan<()> {
        let start = self.at;
        match self.first_item(b'[', b']')? {
            true => Ok(()),
            false => Err(Fault::new(self.since(start), "an empty list must be the whole value, and on one line: `[]`")),
        }
    }

    fn list(&mut self, ty: ValueType, sink: &mut Sink) -> Scan<u32> {
        self.open_list()?;
        if self.peek() == b'[' {
            return self.rows(ty, sink);
        }
        let mut count = 0;
        loop {
            self.element(ty, sink)?;
            count += 1;
            if !self.next_item(b']')? {
                return Ok(count);
            }
            let skimmed = if sink.is_none() && count >= ELEMENTS_BEFORE_SKIMMING { self.skim(ty) } else { 0 };
            count += skimmed;
            if skimmed > 0 && !self.next_item(b']')? {
                return Ok(count);
            }
        }
    }

    /// Lists of one length inside a list, which read as one array.
    #[cold]
    fn rows(&mut self, ty: ValueType, sink: &mut Sink) -> Scan<u32> {
        let (mut width, mut count) = (None, 0);
        loop {
            let start = self.at;
            let row = self.nested(|scanner| scanner.list(ty, sink))?;
            if *width.get_or_insert(row) != row {
                return Err(Fault::new(self.since(start), "the lists inside a list must have one length"));
            }
            count += row;
            if !self.next_item(b']')? {
                return Ok(count);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn element(&mut self, ty: ValueType, sink: &mut Sink) -> Scan<()> {
        match ty.shape {
            Shape::Single => self.component(ty, sink),
            Shape::Vector(width) => self.tuple(ty, width, |scanner| scanner.component(ty, sink)),
            Shape::Quaternion => self.tuple(ty, 4, |scanner| scanner.component(ty, sink)),
            Shape::Matrix(side) => self.tuple(ty, side, |row| row.tuple(ty, side, |cell| cell.component(ty, sink))),
        }
    }

    #[inline(always)]
    fn tuple(&mut self, ty: ValueType, width: u8, mut item: impl FnMut(&mut Self) -> Scan<()>) -> Scan<()> {
        let start = self.at;
        if !self.eat(b'(') {
            return Err(self.missing_tuple(ty, width));
        }
        self.blank();
        let mut count = 0_usize;
        loop {
            item(self)?;
            count += 1;
            if !self.next_item(b')')? {
                break;
            }
        }
        if count == usize::from(width) { Ok(()) } else { Err(wrong_arity(self.since(start), ty, width, count)) }
    }

    #[cold]
    fn missing_tuple(&self, ty: ValueType, width: u8) -> Fault {
        self.array_hint(ty, self.expected(&format!("{width} values in `( )` for type `{}`", ty.element())))
    }

    fn array_hint(&self, ty: ValueType, fault: Fault) -> Fault {
        if self.peek() == b'[' && !ty.array { fault.help(format!("a list needs the type `{ty}[]`")) } else { fault }
    }

    #[inline(always)]
    fn component(&mut self, ty: ValueType, sink: &mut Sink) -> Scan<()> {
        use Scalar::{Double, Float, Half, Int, Int64, UInt, UInt64};
        let start = self.at;
        let form = if matches!(self.peek(), b'"' | b'@') { None } else { self.number() };
        match (form, ty.scalar, &sink) {
            (Some(NumberForm::SmallNatural | NumberForm::Finite), Half | Float | Double, None) => Ok(()),
            (Some(NumberForm::SmallNatural), Int | UInt | Int64 | UInt64, None) => Ok(()),
            (Some(NumberForm::SmallNatural), Int | UInt | Int64 | UInt64, Some(_)) => {
                let digits = self.text.as_bytes()[start..self.at].iter();
                push_integer(sink, digits.fold(0, |value, digit| value * 10 + u32::from(digit - b'0')).into());
                Ok(())
            }
            (Some(_), ..) => self.convert_number(start, ty, sink),
            (None, ..) => self.convert_text(ty, sink),
        }
    }

    fn convert_number(&mut self, start: usize, ty: ValueType, sink: &mut Sink) -> Scan<()> {
        let number = &self.text[start..self.at];
        match ty.scalar {
            Scalar::Bool => push_integer(sink, (number::real(number) != 0.0).into()),
            scalar if scalar.is_integer() => {
                let value = number::integer(number, scalar).ok_or_else(|| {
                    let (least, most) = number::integer_range(scalar);
                    Fault::new(self.since(start), format!("`{}` does not fit type `{}`", excerpt(number), ty.element()))
                        .help(format!("it holds {least} to {most}"))
                })?;
                push_integer(sink, value);
            }
            scalar if is_fractional(scalar) => {
                let real = number::real(number);
                self.passed_non_finite |= !(real as f32).is_finite();
                push_real(sink, scalar, real);
            }
            _ => {
                self.at = start;
                return Err(self.wrong_kind(ty));
            }
        }
        Ok(())
    }

    fn convert_text(&mut self, ty: ValueType, sink: &mut Sink) -> Scan<()> {
        let start = self.at;
        let text = match (self.peek(), ty.scalar) {
            (b'"' | b'\'', _) => self.string()?,
            (b'@', Scalar::Asset) => self.asset()?,
            (_, Scalar::Bool) => self.word().into(),
            _ => return Err(self.wrong_kind(ty)),
        };
        let spelled = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(&text));
        match ty.scalar {
            Scalar::Bool if spelled(["true", "yes", "1"]) => push_integer(sink, 1),
            Scalar::Bool if spelled(["false", "no", "0"]) => push_integer(sink, 0),
            Scalar::String | Scalar::Token | Scalar::Asset | Scalar::PathExpression => {
                match ty.scalar {
                    Scalar::Asset => check_asset(&text, self.since(start))?,
                    Scalar::PathExpression => crate::paths::check_expression(&text, self.since(start))?,
                    _ => {}
                }
                if let Some(Components::Text(texts)) = sink {
                    texts.push(text.into());
                }
            }
            scalar if is_fractional(scalar) && matches!(&*text, "inf" | "-inf" | "nan") => {
                self.passed_non_finite = true;
                push_real(sink, scalar, number::real(&text));
            }
            _ => {
                self.at = start;
                return Err(self.wrong_kind(ty));
            }
        }
        Ok(())
    }

    #[cold]
    fn wrong_kind(&self, ty: ValueType) -> Fault {
        let wanted = match ty.scalar {
            Scalar::Opaque => return Fault::new(self.token(), format!("an attribute of type `{ty}` has no value")),
            Scalar::Bool => "`true` or `false`",
            Scalar::String | Scalar::Token | Scalar::PathExpression => "a quoted string",
            Scalar::Asset => "a path between `@` signs",
            scalar if scalar.is_integer() => "an integer",
            _ => "a number",
        };
        self.array_hint(ty, self.expected(&format!("{wanted} for type `{}`", ty.element())))
    }

    /// Checks a value whose type is not known.
    pub(crate) fn untyped_value(&mut self) -> Scan<()> {
        if self.peek() == b'<' {
            let start = self.at;
            let text = self.path()?;
            return crate::paths::check_syntax(text, self.since(start));
        }
        if self.eat_empty_list() { Ok(()) } else { self.untyped_item(true) }
    }

    pub(crate) fn untyped_item(&mut self, list_allowed: bool) -> Scan<()> {
        let close = match self.peek() {
            b'[' if list_allowed => self.open_list().map(|()| b']')?,
            b'(' => {
                self.at += 1;
                self.blank();
                b')'
            }
            b'"' | b'\'' => return self.string().map(drop),
            b'@' => return self.asset().map(drop),
            _ if self.number().is_some() => return Ok(()),
            _ if is_keyword(self.peek_word()) || self.word().is_empty() => return Err(self.expected("a value")),
            _ => return Ok(()),
        };
        loop {
            self.nested(|scanner| scanner.untyped_item(close == b']'))?;
            if !self.next_item(close)? {
                return Ok(());
            }
        }
    }
}

#[cold]
fn wrong_arity(span: Span, ty: ValueType, width: u8, count: usize) -> Fault {
    Fault::new(span, format!("type `{}` takes {width} values here, not {count}", ty.element()))
}

/// Whether components of this kind are floating-point numbers.
pub(crate) fn is_fractional(scalar: Scalar) -> bool {
    scalar.is_real() || scalar.is_time()
}

/// The nearest number that `scalar` can hold.
pub(crate) fn rounded(scalar: Scalar, value: f64) -> f64 {
    match scalar {
        Scalar::Half => half::f16::from_f32(value as f32).to_f64(),
        Scalar::Float => f64::from(value as f32),
        _ => value,
    }
}

fn push_real(sink: &mut Sink, scalar: Scalar, value: f64) {
    match sink {
        Some(Components::Float(items)) => items.push(rounded(scalar, value) as f32),
        Some(Components::Double(items)) => items.push(value),
        _ => {}
    }
}

fn push_integer(sink: &mut Sink, value: i128) {
    match sink {
        Some(Components::Int(items)) => items.push(value as i64),
        Some(Components::UInt64(items)) => items.push(value as u64),
        _ => {}
    }
}
