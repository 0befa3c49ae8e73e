//! One input that a node takes, and which values it can use.

use usdlook_diagnostic::Location;
use usdlook_mtlx::Type;
use usdlook_sdf::{Components, Role, Scalar, Shape, Text, Token, TypedValue, ValueType};
use usdlook_shader::{Bounds, Field, FieldType, ParamValue, Presentation, TextureSlot};

/// An input of a [`Definition`](crate::Definition).
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Without `inputs:`.
    pub name: Token,
    pub kind: ParameterKind,
    /// The type that a new input gets.
    pub ty: ValueType,
    /// The type that earlier versions of the specification gave it.
    pub legacy_type: Option<ValueType>,
    /// `None` for a texture of a WESL shader.
    pub default: Option<TypedValue>,
    /// A value outside these bounds is a finding.
    pub range: Option<Bounds>,
    /// The allowed tokens; empty when any text will do.
    pub tokens: Vec<Token>,
    /// What the values of an integer stand for; empty when it is just a number.
    pub choices: Vec<(Token, i64)>,
    /// The property of the geometry that a MaterialX input reads unless a node feeds it, such as `UV0`.
    pub default_geomprop: Option<Token>,
    pub label: Option<String>,
    /// The heading that its control stands under.
    pub group: Option<String>,
    pub presentation: Presentation,
    /// The ends of its slider, which need not be a range.
    pub control_bounds: Option<Bounds>,
    /// The runtime fills it, so it cannot be authored.
    pub is_engine: bool,
    /// Where a shader declares it.
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// An input of a node that a specification defines. It takes exactly its type.
    Specified,
    MaterialX(Type),
    /// A parameter of an MDL material or function.
    Mdl,
    /// One whose MDL type, such as a struct, has no set spelling in USD.
    OpaqueMdl,
    /// A field of a WESL shader's block.
    Field(FieldType),
    /// A texture variable of a WESL shader.
    Texture,
}

/// How an authored type suits a parameter, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeFit {
    Fits,
    /// An older spelling that readers accept.
    Legacy,
    /// Only the role differs, as `float3` does from `color3f`.
    OtherRole,
    /// Against the specification, but the value can be converted, as a `double` can to a `float`.
    Convertible,
    /// The value is dropped.
    Wrong,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ValueFault {
    #[error("is not a finite `f32`")]
    NonFinite,
    #[error("is negative, and the field is a `u32`")]
    Negative,
    #[error("is not one of {}", .allowed.iter().map(|token| format!("`{token}`")).collect::<Vec<_>>().join(", "))]
    InvalidToken { given: Text, allowed: Vec<Token> },
    #[error("is outside {}..{}", .0.min, if .0.max.is_finite() { .0.max.to_string() } else { String::new() })]
    OutOfRange(Bounds),
}

impl ValueFault {
    /// Whether the value is drawn all the same.
    pub fn is_usable(&self) -> bool {
        matches!(self, Self::OutOfRange(_))
    }
}

/// Whether two types hold the same number of the same kind of thing: reals, integers or text.
pub fn have_same_form(a: ValueType, b: ValueType) -> bool {
    let is_text = |scalar| matches!(scalar, Scalar::String | Scalar::Token);
    let same_kind = a.scalar == b.scalar
        || a.scalar.is_real() && b.scalar.is_real()
        || a.scalar.is_integer() && b.scalar.is_integer()
        || is_text(a.scalar) && is_text(b.scalar);
    same_kind && a.shape.components() == b.shape.components() && a.array == b.array
}

fn is_convertible(from: ValueType, to: ValueType) -> bool {
    let is_number = |scalar: Scalar| scalar.is_real() || scalar.is_integer() || scalar == Scalar::Bool;
    let is_text = |scalar| matches!(scalar, Scalar::String | Scalar::Token | Scalar::Asset);
    let same_kind = is_number(from.scalar) && is_number(to.scalar) || is_text(from.scalar) && is_text(to.scalar);
    same_kind && from.shape.components() == to.shape.components() && from.array == to.array
}

impl Parameter {
    pub(crate) fn new(name: &str, kind: ParameterKind, ty: ValueType) -> Self {
        let presentation = match (ty.role, ty.scalar) {
            (Role::Color, _) => Presentation::Color,
            (_, Scalar::Int | Scalar::Bool) => Presentation::Integer,
            _ => Presentation::Free,
        };
        Self {
            name: Token::new(name),
            kind,
            ty,
            legacy_type: None,
            default: None,
            range: None,
            tokens: Vec::new(),
            choices: Vec::new(),
            default_geomprop: None,
            label: None,
            group: None,
            presentation,
            control_bounds: None,
            is_engine: false,
            location: None,
        }
    }

    pub fn of_field(field: &Field) -> Self {
        let ty = match (field.ty, field.ty.components() as u8) {
            (FieldType::I32, _) => ValueType::single(Scalar::Int),
            (FieldType::U32, _) => ValueType::single(Scalar::UInt),
            (_, 1) => ValueType::single(Scalar::Float),
            (_, width @ 3..) if field.presentation == Presentation::Color => {
                ValueType::vector(Scalar::Float, width, Role::Color)
            }
            (_, width) => ValueType::vector(Scalar::Float, width, Role::None),
        };
        let components = match field.fallback() {
            ParamValue::I32(value) => Components::Int([i64::from(value)].into_iter().collect()),
            ParamValue::U32(value) => Components::Int([i64::from(value)].into_iter().collect()),
            value => Components::Float(value.floats().into()),
        };
        Self {
            default: Some(TypedValue { ty, components }),
            range: field.range,
            label: field.label.clone(),
            presentation: field.presentation,
            control_bounds: field.control_bounds(),
            is_engine: field.engine,
            location: Some(field.location.clone()),
            ..Self::new(&field.name, ParameterKind::Field(field.ty), ty)
        }
    }

    pub(crate) fn of_texture(slot: &TextureSlot) -> Self {
        Self {
            label: slot.label.clone(),
            location: Some(slot.location.clone()),
            ..Self::new(&slot.name, ParameterKind::Texture, ValueType::single(Scalar::Asset))
        }
    }

    /// Gives a single number a slider.
    pub(crate) fn set_control_bounds(&mut self, bounds: Bounds) {
        self.control_bounds = Some(bounds);
        if self.ty == ValueType::single(Scalar::Float) {
            self.presentation = Presentation::Slider;
        }
    }

    /// `None` also where the geometry takes the place of any value.
    pub fn usable_default(&self) -> Option<&TypedValue> {
        if self.default_geomprop.is_some() { None } else { self.default.as_ref() }
    }

    pub fn materialx_type(&self) -> Option<Type> {
        if let ParameterKind::MaterialX(ty) = self.kind { Some(ty) } else { None }
    }

    /// The name of the attribute that authors it.
    pub fn attribute_name(&self) -> Token {
        Token::new(&format!("inputs:{}", self.name))
    }

    /// Whether a node can feed it. None can feed a WESL parameter, or text in a UsdPreviewSurface network.
    pub fn can_vary(&self) -> bool {
        match self.kind {
            ParameterKind::Specified => self.ty.scalar.is_real() || self.ty.scalar.is_integer(),
            ParameterKind::MaterialX(_) | ParameterKind::Mdl | ParameterKind::OpaqueMdl => true,
            ParameterKind::Field(_) | ParameterKind::Texture => false,
        }
    }

    /// Whether a connection from a port of this type gives it something that it can use.
    pub fn can_read(&self, given: ValueType) -> bool {
        let is_as_good =
            matches!(self.kind, ParameterKind::MaterialX(_) | ParameterKind::Mdl | ParameterKind::OpaqueMdl)
                && self.fit(given) == TypeFit::Fits;
        is_as_good || have_same_form(given, self.ty)
    }

    /// The MaterialX types of the parameter and of `port`, where they differ. In USD they may have one shape all the
    /// same.
    pub fn materialx_mismatch(&self, port: crate::OutputPort) -> Option<(Type, Type)> {
        let (wanted, given) = (self.materialx_type()?, port.materialx_type?);
        (wanted != given).then_some((wanted, given))
    }

    /// The types that it takes, in words.
    pub fn expected(&self) -> String {
        match self.kind {
            ParameterKind::Field(ty) => format!("`{}` (`{ty}` in the shader)", self.ty),
            _ => format!("`{}`", self.ty),
        }
    }

    pub fn fit(&self, ty: ValueType) -> TypeFit {
        if ty == self.ty {
            return TypeFit::Fits;
        }
        match self.kind {
            ParameterKind::Specified if self.legacy_type == Some(ty) => TypeFit::Legacy,
            ParameterKind::Specified if ty.without_role() == self.ty.without_role() => TypeFit::OtherRole,
            ParameterKind::Specified if is_convertible(ty, self.ty) => TypeFit::Convertible,
            ParameterKind::OpaqueMdl => TypeFit::Fits,
            // Houdini and Omniverse write a boolean as an `int`.
            ParameterKind::MaterialX(_) | ParameterKind::Mdl
                if self.ty.scalar == Scalar::Bool && ty == ValueType::single(Scalar::Int) =>
            {
                TypeFit::Fits
            }
            ParameterKind::MaterialX(own) => materialx_fit(own, ty),
            ParameterKind::Mdl if ty.without_role() == self.ty.without_role() => TypeFit::Fits,
            ParameterKind::Mdl if is_convertible(ty, self.ty) => TypeFit::Convertible,
            ParameterKind::Field(FieldType::U32) if ty == ValueType::single(Scalar::Int) => TypeFit::Fits,
            ParameterKind::Field(field)
                if !field.is_integer() && ty.scalar.is_real() && ty.shape == self.ty.shape && !ty.array =>
            {
                TypeFit::Fits
            }
            _ => TypeFit::Wrong,
        }
    }

    /// What is wrong with a value whose type is not [`TypeFit::Wrong`].
    pub fn fault(&self, value: &TypedValue) -> Option<ValueFault> {
        if let Some(given) = value.as_text() {
            // To MaterialX an empty string is no value.
            let is_unset = given.is_empty() && self.materialx_type().is_some();
            if is_unset || self.tokens.is_empty() || self.tokens.iter().any(|token| *token == given.as_str()) {
                return None;
            }
            return Some(ValueFault::InvalidToken { given, allowed: self.tokens.clone() });
        }
        if value.floats().iter().any(|float| !float.is_finite()) {
            return Some(ValueFault::NonFinite);
        }
        if self.kind == ParameterKind::Field(FieldType::U32) && value.ints().iter().any(|&int| int < 0) {
            return Some(ValueFault::Negative);
        }
        match self.range {
            Some(range) if !is_within(value, range) => Some(ValueFault::OutOfRange(range)),
            _ => None,
        }
    }
}

/// For a type other than the very one that USD has for `wanted`.
fn materialx_fit(wanted: Type, given: ValueType) -> TypeFit {
    let own = wanted.usd();
    let is_text = matches!(given.scalar, Scalar::String | Scalar::Token) && !given.array;
    if !wanted.has_value() {
        // What a closure or a shader is declared as differs between exporters, and nothing reads it.
        return if is_text || given.scalar == Scalar::Opaque { TypeFit::Fits } else { TypeFit::Wrong };
    }
    if given.without_role() == own.without_role() {
        // MaterialX has one kind of vector, so a point, a normal and texture coordinates are all the same to it.
        return if wanted.is_color() || given.role == Role::Color { TypeFit::OtherRole } else { TypeFit::Fits };
    }
    if wanted == Type::String && is_text {
        return TypeFit::OtherRole;
    }
    if is_convertible(given, own) { TypeFit::Convertible } else { TypeFit::Wrong }
}

/// Compares as the GPU will see the numbers, so that an authored 0.1 lies within bounds that end at 0.1.
fn is_within(value: &TypedValue, range: Bounds) -> bool {
    if matches!(value.ty.shape, Shape::Matrix(_)) {
        return true;
    }
    if value.ty.scalar.is_integer() {
        return value.doubles().iter().all(|int| (range.min..=range.max).contains(int));
    }
    value.floats().iter().all(|&float| {
        let rounding = if value.ty.scalar == Scalar::Half { float.abs() / 2048.0 } else { 0.0 };
        (range.min as f32 - rounding..=range.max as f32 + rounding).contains(&float)
    })
}
