//! The data types of MaterialX, and what USD makes of them.

use std::fmt;

use usdlook_sdf::{Components, Role, Scalar, Shape, Text, Token, TypedValue, ValueType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Boolean,
    Integer,
    Float,
    Color3,
    Color4,
    Vector2,
    Vector3,
    Vector4,
    Matrix33,
    Matrix44,
    String,
    Filename,
    Bsdf,
    Edf,
    Vdf,
    SurfaceShader,
    DisplacementShader,
    VolumeShader,
    LightShader,
    Material,
    /// An array, or a type that a document defines.
    Other(Token),
}

const NAMES: [(Type, &str); 20] = [
    (Type::Boolean, "boolean"),
    (Type::Integer, "integer"),
    (Type::Float, "float"),
    (Type::Color3, "color3"),
    (Type::Color4, "color4"),
    (Type::Vector2, "vector2"),
    (Type::Vector3, "vector3"),
    (Type::Vector4, "vector4"),
    (Type::Matrix33, "matrix33"),
    (Type::Matrix44, "matrix44"),
    (Type::String, "string"),
    (Type::Filename, "filename"),
    (Type::Bsdf, "BSDF"),
    (Type::Edf, "EDF"),
    (Type::Vdf, "VDF"),
    (Type::SurfaceShader, "surfaceshader"),
    (Type::DisplacementShader, "displacementshader"),
    (Type::VolumeShader, "volumeshader"),
    (Type::LightShader, "lightshader"),
    (Type::Material, "material"),
];

impl Type {
    pub fn from_name(name: &str) -> Self {
        match NAMES.iter().find(|(_, known)| *known == name) {
            Some(&(ty, _)) => ty,
            None => Self::Other(Token::new(name)),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Other(name) => name.as_str(),
            _ => NAMES.iter().find(|(ty, _)| *ty == self).map_or("", |(_, name)| name),
        }
    }

    /// The type of an attribute that holds such a value. A closure or a shader has no value, and is a `token`.
    pub fn usd(self) -> ValueType {
        let floats = |width, role| ValueType::vector(Scalar::Float, width, role);
        let matrix = |size| ValueType { shape: Shape::Matrix(size), ..ValueType::single(Scalar::Double) };
        match self {
            Self::Boolean => ValueType::single(Scalar::Bool),
            Self::Integer => ValueType::single(Scalar::Int),
            Self::Float => ValueType::single(Scalar::Float),
            Self::Color3 => floats(3, Role::Color),
            Self::Color4 => floats(4, Role::Color),
            Self::Vector2 => floats(2, Role::None),
            Self::Vector3 => floats(3, Role::None),
            Self::Vector4 => floats(4, Role::None),
            Self::Matrix33 => matrix(3),
            Self::Matrix44 => matrix(4),
            Self::String => ValueType::single(Scalar::String),
            Self::Filename => ValueType::single(Scalar::Asset),
            Self::Other(name) => match name.as_str().strip_suffix("array").map(Self::from_name) {
                Some(element) if element.has_value() => element.usd().array_of(),
                _ if name == "geomname" => ValueType::single(Scalar::String),
                _ => ValueType::single(Scalar::Token),
            },
            _ => ValueType::single(Scalar::Token),
        }
    }

    /// Whether a port of this type can hold a value, and not only be connected.
    pub fn has_value(self) -> bool {
        self.usd().scalar != Scalar::Token
    }

    pub fn is_color(self) -> bool {
        matches!(self, Self::Color3 | Self::Color4)
    }

    /// Whether it is what a Material's output takes.
    pub fn is_shader(self) -> bool {
        matches!(self, Self::SurfaceShader | Self::DisplacementShader | Self::VolumeShader | Self::LightShader)
    }

    /// Reads the text of a `value` attribute; `None` when it is not a value of this type.
    pub fn parse(self, text: &str) -> Option<TypedValue> {
        let mut is_exact = true;
        let value = self.parse_start(text, &mut is_exact)?;
        is_exact.then_some(value)
    }

    /// Reads a value as MaterialX does, which ignores what follows a number: the float `0,5` is 0.
    pub(crate) fn parse_leniently(self, text: &str) -> Option<TypedValue> {
        self.parse_start(text, &mut true)
    }

    /// Clears `is_exact` where it ignores text that would have changed the value.
    fn parse_start(self, text: &str, is_exact: &mut bool) -> Option<TypedValue> {
        let ty = self.usd();
        let width = ty.shape.components();
        let items: Vec<&str> = match ty.scalar {
            Scalar::String if ty.array => list_items(text).collect(),
            _ if ty.array || width > 1 => text.split([',', ' ']).filter(|item| !item.is_empty()).collect(),
            _ => vec![text],
        };
        let is_whole = if ty.array { items.len().is_multiple_of(width) } else { items.len() == width };
        if !is_whole {
            return None;
        }
        let items = items.into_iter();
        let components = match ty.scalar {
            Scalar::String | Scalar::Asset => Components::Text(items.map(Text::from).collect()),
            Scalar::Bool => {
                Components::Int(items.map(|item| item.parse::<bool>().ok().map(i64::from)).collect::<Option<_>>()?)
            }
            Scalar::Int => Components::Int(items.map(|item| integer(item, is_exact)).collect::<Option<_>>()?),
            Scalar::Float => Components::Float(items.map(|item| float(item, is_exact)).collect::<Option<_>>()?),
            Scalar::Double => {
                Components::Double(items.map(|item| float(item, is_exact).map(f64::from)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        Some(TypedValue { ty, components })
    }

    /// The text of a `value` attribute. `None` for a value that MaterialX has no way to write.
    pub fn format(self, value: &TypedValue) -> Option<String> {
        let items: Vec<String> = match &value.components {
            Components::Text(texts) => texts.iter().map(Text::to_string).collect(),
            Components::Int(numbers) if self.usd().scalar == Scalar::Bool => {
                numbers.iter().map(|&number| (number != 0).to_string()).collect()
            }
            Components::Int(numbers) => numbers.iter().map(i64::to_string).collect(),
            _ => value.floats().iter().map(f32::to_string).collect(),
        };
        let text = items.join(", ");
        (!text.is_empty() && self.parse(&text).is_some()).then_some(text)
    }

    /// The type whose values an attribute of this type holds, whatever its role.
    pub fn of_usd(ty: ValueType) -> Option<Self> {
        let with_value = || NAMES.iter().map(|&(known, _)| known).filter(|known| known.has_value());
        let element = with_value()
            .find(|known| known.usd() == ty.element())
            .or_else(|| with_value().find(|known| known.usd() == ty.element().without_role()))?;
        Some(if ty.array { Self::from_name(&format!("{element}array")) } else { element })
    }
}

/// The items of a list with commas between them.
pub(crate) fn list_items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Splits `text` after the sign and the characters that `is_part` of a number.
fn split_number(text: &str, is_part: impl Fn(char) -> bool) -> (&str, &str) {
    let text = text.trim();
    let rest = text.strip_prefix(['-', '+']).unwrap_or(text).trim_start_matches(is_part);
    text.split_at(text.len() - rest.len())
}

fn integer(text: &str, is_exact: &mut bool) -> Option<i64> {
    let (number, rest) = split_number(text, |letter| letter.is_ascii_digit());
    *is_exact &= matches!(rest.trim_end_matches('0'), "" | ".");
    number.parse::<i32>().ok().map(i64::from)
}

fn float(text: &str, is_exact: &mut bool) -> Option<f32> {
    let (number, rest) = split_number(text, |letter| letter.is_ascii_digit() || ".eE+-".contains(letter));
    *is_exact &= matches!(rest, "" | "f");
    number.parse::<f32>().ok().filter(|number| number.is_finite())
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
