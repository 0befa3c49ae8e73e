//! The inputs that a shader takes, alike for a standard node and a reflected WESL schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use usdlook_diagnostic::{Location, nearest};
use usdlook_sdf::{Role, Scalar, Shape, Token, TypedValue, ValueType};
use usdlook_shader::{Bounds, Field, FieldType, Presentation, Shader, TextureSlot, to_snake_case};

use crate::{StandardInput, StandardNode};

#[derive(Clone)]
pub enum Definition {
    Standard(&'static StandardNode),
    /// The fragment stage has a schema. Textures may also be the vertex stage's.
    Wesl {
        fragment: Arc<Shader>,
        vertex: Option<Arc<Shader>>,
        texture_aliases: Arc<BTreeMap<String, String>>,
    },
}

/// What an input feeds.
#[derive(Clone, Copy)]
pub enum Parameter<'d> {
    Standard(&'static StandardInput),
    Field(&'d Field),
    Texture(&'d TextureSlot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeFit {
    Fits,
    /// An older spelling that readers accept.
    Legacy,
    Wrong,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ValueFault {
    #[error("is not a finite `f32`")]
    NonFinite,
    #[error("is negative, and the field is a `u32`")]
    Negative,
    #[error("is not one of {}", .0.iter().map(|token| format!("`{token}`")).collect::<Vec<_>>().join(", "))]
    InvalidToken(&'static [&'static str], Token),
    #[error("is outside {}..{}", .0.min, if .0.max.is_finite() { .0.max.to_string() } else { String::new() })]
    OutOfRange(Bounds),
}

impl Definition {
    /// The node's id or the shader's file name.
    pub fn name(&self) -> String {
        match self {
            Self::Standard(node) => node.id.to_string(),
            Self::Wesl { fragment, .. } => fragment.name(),
        }
    }

    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        match self {
            Self::Standard(node) => node.inputs.iter().map(Parameter::Standard).collect(),
            Self::Wesl { fragment, vertex, .. } => {
                let own = || fragment.schema.iter();
                let only_vertex = vertex.iter().flat_map(|vertex| &vertex.schema).flat_map(|schema| &schema.textures);
                let only_vertex = only_vertex.filter(|slot| own().all(|schema| schema.texture(&slot.name).is_none()));
                let textures = own().flat_map(|schema| &schema.textures).chain(only_vertex);
                own()
                    .flat_map(|schema| &schema.fields)
                    .map(Parameter::Field)
                    .chain(textures.map(Parameter::Texture))
                    .collect()
            }
        }
    }

    /// What the input called `inputs:<name>` feeds.
    pub fn parameter(&self, name: &str) -> Option<Parameter<'_>> {
        let (fragment, vertex, aliases) = match self {
            Self::Standard(node) => return node.input(name).map(Parameter::Standard),
            Self::Wesl { fragment, vertex, texture_aliases } => (fragment, vertex, texture_aliases),
        };
        let texture =
            |key: &str| [fragment].into_iter().chain(vertex).find_map(|stage| stage.schema.as_ref()?.texture(key));
        let named = |key: &str| {
            fragment.schema.as_ref()?.field(key).map(Parameter::Field).or(texture(key).map(Parameter::Texture))
        };
        let snake = to_snake_case(name);
        // A field that is itself not in snake case can only be meant by its exact name.
        named(&snake)
            .or_else(|| named(name))
            .or_else(|| texture(aliases.get(name).or(aliases.get(&*snake))?).map(Parameter::Texture))
    }

    /// The authorable parameter that `name` most likely misspells.
    pub fn nearest(&self, name: &str) -> Option<&str> {
        nearest(name, self.parameters().into_iter().filter(|parameter| !parameter.is_engine()).map(Parameter::name))
    }
}

impl<'d> Parameter<'d> {
    pub fn name(self) -> &'d str {
        match self {
            Self::Standard(input) => input.name,
            Self::Field(field) => &field.name,
            Self::Texture(slot) => &slot.name,
        }
    }

    pub fn is_engine(self) -> bool {
        matches!(self, Self::Field(field) if field.engine)
    }

    /// Where a shader declares it.
    pub fn location(self) -> Option<&'d Location> {
        match self {
            Self::Standard(_) => None,
            Self::Field(field) => Some(&field.location),
            Self::Texture(slot) => Some(&slot.location),
        }
    }

    pub fn range(self) -> Option<Bounds> {
        match self {
            Self::Standard(input) => input.range,
            Self::Field(field) => field.range,
            Self::Texture(_) => None,
        }
    }

    /// The type that a new input gets.
    pub fn usd_type(self) -> ValueType {
        match self {
            Self::Standard(input) => input.ty,
            Self::Texture(_) => ValueType::single(Scalar::Asset),
            Self::Field(field) => match (field.ty, field.ty.components() as u8) {
                (FieldType::I32, _) => ValueType::single(Scalar::Int),
                (FieldType::U32, _) => ValueType::single(Scalar::UInt),
                (_, 1) => ValueType::single(Scalar::Float),
                (_, width @ 3..) if field.presentation == Presentation::Color => {
                    ValueType::vector(Scalar::Float, width, Role::Color)
                }
                (_, width) => ValueType::vector(Scalar::Float, width, Role::None),
            },
        }
    }

    /// The types that it takes, in words.
    pub fn expected(self) -> String {
        match self {
            Self::Field(field) => format!("`{}` (`{}` in the shader)", self.usd_type(), field.ty),
            _ => format!("`{}`", self.usd_type()),
        }
    }

    pub fn fit(self, ty: ValueType) -> TypeFit {
        let wanted = self.usd_type();
        let fits = match self {
            Self::Standard(input) if input.legacy == Some(ty) => return TypeFit::Legacy,
            Self::Field(field) if field.ty == FieldType::U32 => ty == wanted || ty == ValueType::single(Scalar::Int),
            Self::Field(field) if !field.ty.is_integer() => {
                ty.scalar.is_real() && ty.shape == wanted.shape && !ty.array
            }
            _ => ty == wanted,
        };
        if fits { TypeFit::Fits } else { TypeFit::Wrong }
    }

    /// What is wrong with a value of a fitting type. Only [`ValueFault::OutOfRange`] leaves it usable.
    pub fn fault(self, value: &TypedValue) -> Option<ValueFault> {
        if let (Self::Standard(StandardInput { tokens: tokens @ [_, ..], .. }), Some(text)) = (self, value.as_text()) {
            return (!tokens.contains(&text.as_str())).then_some(ValueFault::InvalidToken(tokens, text));
        }
        let floats = value.floats();
        if floats.iter().any(|float| !float.is_finite()) {
            return Some(ValueFault::NonFinite);
        }
        if matches!(self, Self::Field(field) if field.ty == FieldType::U32) && value.ints().iter().any(|&int| int < 0) {
            return Some(ValueFault::Negative);
        }
        let range = self.range().filter(|_| !matches!(value.ty.shape, Shape::Matrix(_)))?;
        // Compared as the GPU will see them, so that an authored 0.1 lies within bounds that end at 0.1.
        let within = match value.ty.scalar {
            Scalar::Half => floats.iter().all(|&float| {
                let slack = float.abs() / 2048.0;
                (range.min as f32 - slack..=range.max as f32 + slack).contains(&float)
            }),
            scalar if scalar.is_integer() => value.doubles().iter().all(|int| (range.min..=range.max).contains(int)),
            _ => floats.iter().all(|float| (range.min as f32..=range.max as f32).contains(float)),
        };
        (!within).then_some(ValueFault::OutOfRange(range))
    }
}
