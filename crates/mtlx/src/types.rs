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

    /// Reads the text of a `value` attribute; `None` when it is not a value of this type.
    pub fn parse(self, text: &str) -> Option<TypedValue> {
        let ty = self.usd();
        let items = || text.split([',', ' ']).filter(|item| !item.is_empty());
        let components = match ty.scalar {
            Scalar::String if ty.array => Components::Text(items().map(Text::from).collect()),
            Scalar::String | Scalar::Asset => Components::Text([Text::from(text)].into_iter().collect()),
            Scalar::Bool => Components::Int([i64::from(text.parse::<bool>().ok()?)].into_iter().collect()),
            Scalar::Int => {
                Components::Int(items().map(|item| item.parse::<i32>().ok().map(i64::from)).collect::<Option<_>>()?)
            }
            Scalar::Float => Components::Float(items().map(|item| item.parse().ok()).collect::<Option<_>>()?),
            Scalar::Double => {
                Components::Double(items().map(|item| item.parse::<f32>().ok().map(f64::from)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        if !matches!(components, Components::Text(_)) {
            let (count, width) = (items().count(), ty.shape.components());
            let is_whole = if ty.array { count % width == 0 } else { count == width };
            if !is_whole {
                return None;
            }
        }
        Some(TypedValue { ty, components })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
