//! Attribute values in the shapes that geometry needs.

use std::hash::{Hash, Hasher};

use glam::Vec3;
use smallvec::{SmallVec, smallvec};
use usdlook_sdf::{LayerData, Token, TypedValue, ValueRef};
use usdlook_stage::{Prim, Property, Time, ValueId, ValueSource};

use crate::GeomFault;
use crate::error::Result;
use crate::topology::worst_index;

/// A prim at a time. An attribute that is not authored, or not usable, has the fallback of its schema.
#[derive(Clone, Copy)]
pub struct PrimAt<'s> {
    pub prim: Prim<'s>,
    pub time: Time,
}

impl PrimAt<'_> {
    pub fn authored(self, name: Token) -> Option<TypedValue> {
        self.prim.attribute(name)?.value(self.time)
    }

    fn read<T>(self, name: Token, convert: impl Fn(&TypedValue) -> Option<T>) -> Option<T> {
        let authored = self.authored(name).and_then(|value| convert(&value));
        authored.or_else(|| convert(self.prim.schema_attribute(name)?.fallback.as_ref()?))
    }

    /// `N` finite numbers.
    pub fn tuple<const N: usize>(self, name: Token) -> Option<[f32; N]> {
        self.read(name, |value| {
            let tuple: [f32; N] = value.floats().as_ref().try_into().ok()?;
            tuple.iter().all(|number| number.is_finite()).then_some(tuple)
        })
    }

    /// Zero for an attribute that has no fallback either.
    pub fn number(self, name: Token) -> f32 {
        self.tuple(name).map_or(0.0, |[number]| number)
    }

    pub fn flag(self, name: Token) -> Option<bool> {
        self.read(name, TypedValue::as_bool)
    }

    /// Empty for an attribute that has no fallback either.
    pub fn token(self, name: Token) -> Token {
        self.read(name, TypedValue::as_token).unwrap_or_default()
    }
}

/// An array attribute that has a value. Two are equal when their values come from the same place.
#[derive(Clone, Copy)]
pub struct Array<'s> {
    pub attribute: Property<'s>,
    is_animated: bool,
}

impl<'s> Array<'s> {
    #[inline]
    pub fn new(attribute: Property<'s>) -> Option<Self> {
        Some(Self { attribute, is_animated: !matches!(attribute.value_id()?, ValueId::Literal(..)) })
    }

    #[inline]
    pub fn named(prim: Prim<'s>, name: Token) -> Option<Self> {
        Self::new(prim.attribute(name)?)
    }

    pub fn is_animated(self) -> bool {
        self.is_animated
    }

    /// The literal that gives its value at all times, with the layer that can read it.
    fn literal(self) -> Option<(ValueRef, &'s LayerData)> {
        let resolved = self.attribute.resolve(Time::EARLIEST)?;
        let ValueSource::Default(literal) = resolved.source else { return None };
        Some((literal, &resolved.opinion.owner.layer.data))
    }

    /// How many elements it has, if it is seen without decoding that all are finite.
    pub(crate) fn len_if_plainly_finite(self) -> Option<usize> {
        let (literal, layer) = self.literal()?;
        layer.is_plainly_finite(literal).then_some(literal.len as usize)
    }

    /// How many integers it has, and their [`worst_index`].
    pub(crate) fn summarize_indices(self, time: Time) -> Result<'s, (usize, Option<i64>)> {
        if let Some((literal, layer)) = self.literal()
            && let Some(greatest) = layer.greatest_index(literal)
        {
            return Ok((literal.len as usize, Some(greatest.into())));
        }
        let indices = self.decode(time)?;
        Ok((ints(&indices).len(), worst_index(ints(&indices))))
    }

    /// Whether all its numbers are finite, at every time.
    pub fn is_finite(self) -> bool {
        if self.len_if_plainly_finite().is_some() {
            return true;
        }
        let mut values = telling_times([Some(self)]).into_iter().filter_map(|time| self.attribute.value(time));
        values.all(|value| value.floats().iter().all(|number| number.is_finite()))
    }

    /// A value that cannot be decoded is a fault, never taken for absent.
    pub fn decode(self, time: Time) -> Result<'s, Option<TypedValue>> {
        let unreadable = |error| GeomFault::Unreadable(self.attribute.name(), error).at(self.attribute);
        self.attribute.try_value(time).map_err(unreadable)
    }
}

impl PartialEq for Array<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.attribute.value_id() == other.attribute.value_id()
    }
}

impl Eq for Array<'_> {}

impl Hash for Array<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.attribute.value_id().hash(state);
    }
}

pub(crate) fn decode<'s>(array: Option<Array<'s>>, time: Time) -> Result<'s, Option<TypedValue>> {
    array.map_or(Ok(None), |array| array.decode(time))
}

/// The integers of a decoded array; none if it is absent.
pub(crate) fn ints(value: &Option<TypedValue>) -> &[i64] {
    value.as_ref().map_or(&[], TypedValue::ints)
}

/// The elements, each cut or padded with zeros to `N` components.
pub(crate) fn tuples<const N: usize>(value: &TypedValue) -> Vec<[f32; N]> {
    let floats = value.floats();
    let elements = floats.chunks_exact(value.ty.shape.components());
    elements.map(|element| std::array::from_fn(|index| element.get(index).copied().unwrap_or_default())).collect()
}

/// The elements of an array; none if it is absent.
pub(crate) fn vectors<'s>(array: Option<Array<'s>>, time: Time) -> Result<'s, Vec<Vec3>> {
    Ok(decode(array, time)?.as_ref().map(tuples::<3>).unwrap_or_default().into_iter().map(Vec3::from).collect())
}

/// The times at which any of the arrays takes a new value, in order. There is at least one.
pub fn telling_times<'s>(arrays: impl IntoIterator<Item = Option<Array<'s>>>) -> SmallVec<[Time; 1]> {
    let mut codes = Vec::new();
    for array in arrays.into_iter().flatten().filter(|array| array.is_animated()) {
        for time in array.attribute.sample_times() {
            if let Time::At(code) = time {
                codes.push(code);
            }
        }
    }
    if codes.is_empty() {
        return smallvec![Time::EARLIEST];
    }
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    codes.into_iter().map(Time::At).collect()
}
