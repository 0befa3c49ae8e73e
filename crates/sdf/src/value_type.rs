use std::fmt;

/// What one component of a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    UChar,
    Int,
    UInt,
    Int64,
    UInt64,
    Half,
    Float,
    Double,
    TimeCode,
    Duration,
    String,
    Token,
    Asset,
    PathExpression,
    Opaque,
}

impl Scalar {
    /// Whether a layer offset changes such a value.
    pub fn is_time(self) -> bool {
        matches!(self, Self::TimeCode | Self::Duration)
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::UChar | Self::Int | Self::UInt | Self::Int64 | Self::UInt64)
    }
}

/// How the components of one element are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Single,
    Vector(u8),
    /// Real part first.
    Quaternion,
    /// Square, row by row.
    Matrix(u8),
}

impl Shape {
    pub fn components(self) -> usize {
        match self {
            Self::Single => 1,
            Self::Vector(width) => width.into(),
            Self::Quaternion => 4,
            Self::Matrix(side) => usize::from(side * side),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    None,
    Point,
    Normal,
    Vector,
    Color,
    TexCoord,
    Frame,
    Group,
}

/// An attribute's type, such as `color3f[]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    pub scalar: Scalar,
    pub shape: Shape,
    pub role: Role,
    pub array: bool,
}

const SINGLES: [(&str, Scalar); 16] = [
    ("float", Scalar::Float),
    ("token", Scalar::Token),
    ("int", Scalar::Int),
    ("double", Scalar::Double),
    ("bool", Scalar::Bool),
    ("asset", Scalar::Asset),
    ("string", Scalar::String),
    ("half", Scalar::Half),
    ("uchar", Scalar::UChar),
    ("uint", Scalar::UInt),
    ("int64", Scalar::Int64),
    ("uint64", Scalar::UInt64),
    ("timecode", Scalar::TimeCode),
    ("duration", Scalar::Duration),
    ("pathExpression", Scalar::PathExpression),
    ("opaque", Scalar::Opaque),
];

const ROLES: [(&str, Role); 6] = [
    ("point", Role::Point),
    ("normal", Role::Normal),
    ("vector", Role::Vector),
    ("color", Role::Color),
    ("texCoord", Role::TexCoord),
    ("frame", Role::Frame),
];

const PRECISIONS: [(&str, Scalar); 3] = [("f", Scalar::Float), ("d", Scalar::Double), ("h", Scalar::Half)];

/// The names of early USD, which Pixar still reads.
const LEGACY: [(&str, &str); 31] = [
    ("Vec2i", "int2"),
    ("Vec2h", "half2"),
    ("Vec2f", "float2"),
    ("Vec2d", "double2"),
    ("Vec3i", "int3"),
    ("Vec3h", "half3"),
    ("Vec3f", "float3"),
    ("Vec3d", "double3"),
    ("Vec4i", "int4"),
    ("Vec4h", "half4"),
    ("Vec4f", "float4"),
    ("Vec4d", "double4"),
    ("Point", "point3d"),
    ("PointFloat", "point3f"),
    ("Normal", "normal3d"),
    ("NormalFloat", "normal3f"),
    ("Vector", "vector3d"),
    ("VectorFloat", "vector3f"),
    ("Color", "color3d"),
    ("ColorFloat", "color3f"),
    ("Quath", "quath"),
    ("Quatf", "quatf"),
    ("Quatd", "quatd"),
    ("Matrix2d", "matrix2d"),
    ("Matrix3d", "matrix3d"),
    ("Matrix4d", "matrix4d"),
    ("Frame", "frame4d"),
    ("Transform", "matrix4d"),
    ("PointIndex", "int"),
    ("EdgeIndex", "int"),
    ("FaceIndex", "int"),
];

fn by_name<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|entry| entry.1 == value).map_or("", |entry| entry.0)
}

impl ValueType {
    pub const fn single(scalar: Scalar) -> Self {
        Self { scalar, shape: Shape::Single, role: Role::None, array: false }
    }

    pub const fn vector(scalar: Scalar, width: u8, role: Role) -> Self {
        Self { scalar, shape: Shape::Vector(width), role, array: false }
    }

    pub const fn array_of(self) -> Self {
        Self { array: true, ..self }
    }

    pub const fn element(self) -> Self {
        Self { array: false, ..self }
    }

    pub const fn without_role(self) -> Self {
        Self { role: Role::None, ..self }
    }

    /// The type that a `typeName` stands for.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.strip_suffix("[]") {
            Some(element) => {
                Self::from_element_name(element).filter(|ty| ty.scalar != Scalar::Opaque).map(Self::array_of)
            }
            None => Self::from_element_name(name),
        }
    }

    fn from_element_name(name: &str) -> Option<Self> {
        if let Some(scalar) = by_name(&SINGLES, name) {
            return Some(Self::single(scalar));
        }
        if name.starts_with(|first: char| first.is_ascii_uppercase()) {
            return Self::from_element_name(by_name(&LEGACY, name)?);
        }
        if name == "group" {
            return Some(Self { role: Role::Group, ..Self::single(Scalar::Opaque) });
        }
        if let Some(precision) = name.strip_prefix("quat") {
            return Some(Self { shape: Shape::Quaternion, ..Self::single(by_name(&PRECISIONS, precision)?) });
        }
        let digit = name.find(['2', '3', '4'])?;
        let (stem, width, suffix) = (&name[..digit], name.as_bytes()[digit] - b'0', &name[digit + 1..]);
        let matrix = |role| Self { scalar: Scalar::Double, shape: Shape::Matrix(width), role, array: false };
        match (stem, width, suffix) {
            ("int" | "half" | "float" | "double", _, "") => {
                Some(Self::vector(by_name(&SINGLES, stem)?, width, Role::None))
            }
            ("matrix", _, "d") => Some(matrix(Role::None)),
            ("frame", 4, "d") => Some(matrix(Role::Frame)),
            ("point" | "normal" | "vector", 3, _) | ("color", 3 | 4, _) | ("texCoord", 2 | 3, _) => {
                Some(Self::vector(by_name(&PRECISIONS, suffix)?, width, by_name(&ROLES, stem)?))
            }
            _ => None,
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scalar, precision) = (name_of(&SINGLES, self.scalar), name_of(&PRECISIONS, self.scalar));
        match (self.shape, self.role) {
            (Shape::Single, Role::Group) => f.write_str("group"),
            (Shape::Single, _) => f.write_str(scalar),
            (Shape::Quaternion, _) => write!(f, "quat{precision}"),
            (Shape::Vector(width), Role::None) => write!(f, "{scalar}{width}"),
            (Shape::Matrix(side), Role::None) => write!(f, "matrix{side}{precision}"),
            (Shape::Vector(width) | Shape::Matrix(width), role) => {
                write!(f, "{}{width}{precision}", name_of(&ROLES, role))
            }
        }?;
        f.write_str(if self.array { "[]" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::ValueType;

    #[test]
    fn names_round_trip() {
        for name in ["uint64", "half2[]", "color4f", "texCoord2h[]", "quatd", "matrix3d", "frame4d", "group"] {
            assert_eq!(ValueType::from_name(name).unwrap().to_string(), name);
        }
        for name in ["color2f", "float5", "uint2", "matrix4f", "opaque[]", "vec3"] {
            assert_eq!(ValueType::from_name(name), None, "{name}");
        }
    }
}
