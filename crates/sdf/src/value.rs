use std::borrow::Cow;
use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};

use crate::{ListOp, Scalar, Text, Token, ValueType};

/// The value of an attribute, a time sample or a metadata field.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `None` in text: hides every weaker opinion.
    Block,
    /// Hides weaker time samples and splines, and lets weaker defaults through.
    AnimationBlock,
    Typed(TypedValue),
    ArrayEdit(Box<ArrayEdit>),
    Dictionary(Dictionary),
    /// List-edited metadata that is not an arc, such as `clipSets`.
    ListOp(ListOp<TypedValue>),
    /// Metadata or an attribute value of no known type, as its USDA text.
    Unregistered(String),
}

pub type Dictionary = BTreeMap<Token, Value>;

/// A scalar, tuple, matrix or an array of them, with all components in one flat list.
#[derive(Clone, Debug, PartialEq)]
pub struct TypedValue {
    pub ty: ValueType,
    pub components: Components,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Components {
    /// `bool` (0 or 1), `uchar`, `int`, `uint` and `int64`.
    Int(SmallVec<[i64; 2]>),
    UInt64(SmallVec<[u64; 2]>),
    /// `float`, and `half` already rounded to half precision.
    Float(SmallVec<[f32; 4]>),
    /// `double`, `timecode` and `duration`.
    Double(SmallVec<[f64; 2]>),
    /// `string`, `token`, `asset` (as authored) and `pathExpression`.
    Text(SmallVec<[Text; 1]>),
}

impl Components {
    /// Makes room for so many more.
    pub fn reserve(&mut self, count: usize) {
        match self {
            Self::Int(items) => items.reserve_exact(count),
            Self::UInt64(items) => items.reserve_exact(count),
            Self::Float(items) => items.reserve_exact(count),
            Self::Double(items) => items.reserve_exact(count),
            Self::Text(items) => items.reserve_exact(count),
        }
    }

    /// No components, stored as `scalar` is.
    pub fn empty(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool | Scalar::UChar | Scalar::Int | Scalar::UInt | Scalar::Int64 => Self::Int(SmallVec::new()),
            Scalar::UInt64 => Self::UInt64(SmallVec::new()),
            Scalar::Half | Scalar::Float => Self::Float(SmallVec::new()),
            Scalar::Double | Scalar::TimeCode | Scalar::Duration => Self::Double(SmallVec::new()),
            Scalar::String | Scalar::Token | Scalar::Asset | Scalar::PathExpression | Scalar::Opaque => {
                Self::Text(SmallVec::new())
            }
        }
    }
}

impl Value {
    /// One `string`, `token` or `asset`.
    pub fn text(scalar: Scalar, text: impl Into<Text>) -> Self {
        Self::Typed(TypedValue { ty: ValueType::single(scalar), components: Components::Text(smallvec![text.into()]) })
    }

    /// An array of `string`, `token` or `asset`.
    pub fn texts(scalar: Scalar, texts: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        let components = Components::Text(texts.into_iter().map(Into::into).collect());
        Self::Typed(TypedValue { ty: ValueType::single(scalar).array_of(), components })
    }

    pub fn typed(&self) -> Option<&TypedValue> {
        if let Self::Typed(value) = self { Some(value) } else { None }
    }

    pub fn dictionary(&self) -> Option<&Dictionary> {
        if let Self::Dictionary(entries) = self { Some(entries) } else { None }
    }
}

impl TypedValue {
    /// The number of elements: 1 unless this is an array.
    pub fn len(&self) -> usize {
        let components = match &self.components {
            Components::Int(items) => items.len(),
            Components::UInt64(items) => items.len(),
            Components::Float(items) => items.len(),
            Components::Double(items) => items.len(),
            Components::Text(items) => items.len(),
        };
        components / self.ty.shape.components()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every numeric component, converted where need be; empty for text.
    pub fn floats(&self) -> Cow<'_, [f32]> {
        match &self.components {
            Components::Float(items) => Cow::Borrowed(items),
            _ => self.doubles().iter().map(|&item| item as f32).collect(),
        }
    }

    /// Every numeric component, converted where need be; empty for text.
    pub fn doubles(&self) -> Cow<'_, [f64]> {
        match &self.components {
            Components::Double(items) => Cow::Borrowed(items),
            Components::Float(items) => items.iter().map(|&item| f64::from(item)).collect(),
            Components::Int(items) => items.iter().map(|&item| item as f64).collect(),
            Components::UInt64(items) => items.iter().map(|&item| item as f64).collect(),
            Components::Text(_) => Cow::Borrowed(&[]),
        }
    }

    /// Empty unless the components are [`Components::Int`].
    pub fn ints(&self) -> &[i64] {
        if let Components::Int(items) = &self.components { items } else { &[] }
    }

    /// Empty unless the components are [`Components::Text`].
    pub fn texts(&self) -> &[Text] {
        if let Components::Text(items) = &self.components { items } else { &[] }
    }

    /// The texts as names, which are interned.
    pub fn tokens(&self) -> impl Iterator<Item = Token> {
        self.texts().iter().map(Text::to_token)
    }

    pub fn as_text(&self) -> Option<Text> {
        self.only(self.texts()).cloned()
    }

    /// The one text as a name, which is interned.
    pub fn as_token(&self) -> Option<Token> {
        self.only(self.texts()).map(Text::to_token)
    }

    pub fn as_int(&self) -> Option<i64> {
        self.only(self.ints()).copied()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_int().map(|value| value != 0)
    }

    pub fn as_double(&self) -> Option<f64> {
        if self.ty.array { None } else { self.only(&self.doubles()).copied() }
    }

    fn only<'a, T>(&self, items: &'a [T]) -> Option<&'a T> {
        match items {
            [item] if !self.ty.array => Some(item),
            _ => None,
        }
    }
}

/// Changes to a weaker opinion's array. A negative index counts from the end.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayEdit {
    /// The array that `literal` indexes.
    pub literals: TypedValue,
    pub ops: Vec<ArrayEditOp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayEditOp {
    WriteLiteral {
        literal: usize,
        to: i64,
    },
    WriteCopy {
        from: i64,
        to: i64,
    },
    /// Without `at`, appends.
    InsertLiteral {
        literal: usize,
        at: Option<i64>,
    },
    InsertCopy {
        from: i64,
        at: Option<i64>,
    },
    Erase {
        at: i64,
    },
    MinSize {
        size: usize,
        fill: Option<usize>,
    },
    Resize {
        size: usize,
        fill: Option<usize>,
    },
    MaxSize {
        size: usize,
    },
}

/// An animation curve of a scalar attribute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spline {
    pub hermite: bool,
    pub before: Extrapolation,
    pub after: Extrapolation,
    /// The knot at which the part that `before` loops ends, if not the last.
    pub loop_boundary_before: Option<f64>,
    /// The knot at which the part that `after` loops starts, if not the first.
    pub loop_boundary_after: Option<f64>,
    pub inner_loop: Option<LoopParameters>,
    /// In order of time.
    pub knots: Vec<Knot>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Extrapolation {
    Block,
    #[default]
    Held,
    Linear,
    Sloped(f64),
    LoopRepeat,
    LoopReset,
    LoopOscillate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoopParameters {
    pub start: f64,
    pub end: f64,
    pub loops_before: i32,
    pub loops_after: i32,
    pub value_offset: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Knot {
    pub time: f64,
    pub value: f64,
    /// The value just before `time`, where the curve jumps.
    pub value_before: Option<f64>,
    pub tangent_before: Tangent,
    pub tangent_after: Tangent,
    /// Of the segment that starts here.
    pub interpolation: KnotInterpolation,
    pub custom_data: Dictionary,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tangent {
    pub width: f64,
    pub slope: f64,
    pub algorithm: TangentAlgorithm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TangentAlgorithm {
    #[default]
    None,
    Custom,
    AutoEase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KnotInterpolation {
    Block,
    #[default]
    Held,
    Linear,
    Curve,
}
