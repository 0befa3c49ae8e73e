//! Attribute values in the shapes that drawing needs.

use usdlook_diagnostic::Location;
use usdlook_sdf::{Token, TypedValue};
use usdlook_stage::{Prim, Property, Time};

use super::Fault;

pub(super) fn location(prim: Prim) -> Location {
    let whole = || Location::whole(&prim.stage().root_layer().source);
    prim.opinions().next().map_or_else(whole, |opinion| opinion.location())
}

/// The attribute's value. One that cannot be decoded is a fault, never taken for absent.
pub(super) fn decoded(attribute: Option<Property>, time: Time) -> Result<Option<TypedValue>, Box<Fault>> {
    let Some(attribute) = attribute else { return Ok(None) };
    attribute.try_value(time).map_err(|error| invalid(attribute.location(), format!("`{}`: {error}", attribute.name())))
}

pub(super) fn invalid(location: Location, message: impl Into<String>) -> Box<Fault> {
    Box::new(Fault::error("invalid-geometry", location, message))
}

/// The elements, each cut or padded with zeros to `N` components.
pub(super) fn tuples<const N: usize>(value: &TypedValue) -> Vec<[f32; N]> {
    let floats = value.floats();
    let elements = floats.chunks_exact(value.ty.shape.components());
    elements.map(|element| std::array::from_fn(|index| element.get(index).copied().unwrap_or_default())).collect()
}

pub(super) fn integers(value: &TypedValue) -> Vec<i32> {
    value.ints().iter().map(|&integer| i32::try_from(integer).unwrap_or(-1)).collect()
}

/// A prim at a time.
#[derive(Clone, Copy)]
pub(super) struct At<'s> {
    pub prim: Prim<'s>,
    pub time: Time,
}

impl At<'_> {
    pub(super) fn value(self, name: Token) -> Option<TypedValue> {
        self.prim.attribute(name)?.value(self.time)
    }

    pub(super) fn tuple<const N: usize>(self, name: Token) -> Option<[f32; N]> {
        self.value(name)?
            .floats()
            .as_ref()
            .try_into()
            .ok()
            .filter(|tuple: &[f32; N]| tuple.iter().all(|n| n.is_finite()))
    }

    pub(super) fn number(self, name: Token, fallback: f32) -> f32 {
        self.tuple(name).map_or(fallback, |[number]| number)
    }

    pub(super) fn flag(self, name: Token, fallback: bool) -> bool {
        self.value(name).and_then(|value| value.as_bool()).unwrap_or(fallback)
    }

    /// Empty when there is none.
    pub(super) fn text(self, name: Token) -> &'static str {
        self.value(name).and_then(|value| value.as_text()).unwrap_or_default().as_str()
    }
}
