use usdlook_sdf::{Role, Scalar, Shape, ValueType};

/// A value in eight bytes: flags, a type, and either the value itself or its offset in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rep(pub u64);

pub(crate) const ARRAY: u64 = 1 << 63;
pub(crate) const INLINED: u64 = 1 << 62;
pub(crate) const COMPRESSED: u64 = 1 << 61;
pub(crate) const ARRAY_EDIT: u64 = 1 << 60;

/// The numbers of the types that fields have.
pub(crate) mod kind {
    pub(crate) const BOOL: u8 = 1;
    pub(crate) const DICTIONARY: u8 = 31;
    pub(crate) const TOKEN_LIST_OP: u8 = 32;
    pub(crate) const STRING_LIST_OP: u8 = 33;
    pub(crate) const PATH_LIST_OP: u8 = 34;
    pub(crate) const REFERENCE_LIST_OP: u8 = 35;
    pub(crate) const INT_LIST_OP: u8 = 36;
    pub(crate) const INT64_LIST_OP: u8 = 37;
    pub(crate) const UINT_LIST_OP: u8 = 38;
    pub(crate) const UINT64_LIST_OP: u8 = 39;
    pub(crate) const PATH_VECTOR: u8 = 40;
    pub(crate) const TOKEN_VECTOR: u8 = 41;
    pub(crate) const SPECIFIER: u8 = 42;
    pub(crate) const PERMISSION: u8 = 43;
    pub(crate) const VARIABILITY: u8 = 44;
    pub(crate) const VARIANT_SELECTIONS: u8 = 45;
    pub(crate) const TIME_SAMPLES: u8 = 46;
    pub(crate) const PAYLOAD: u8 = 47;
    pub(crate) const DOUBLE_VECTOR: u8 = 48;
    pub(crate) const LAYER_OFFSET_VECTOR: u8 = 49;
    pub(crate) const STRING_VECTOR: u8 = 50;
    pub(crate) const BLOCK: u8 = 51;
    pub(crate) const VALUE: u8 = 52;
    pub(crate) const UNREGISTERED: u8 = 53;
    pub(crate) const UNREGISTERED_LIST_OP: u8 = 54;
    pub(crate) const PAYLOAD_LIST_OP: u8 = 55;
    pub(crate) const RELOCATES: u8 = 58;
    pub(crate) const SPLINE: u8 = 59;
    pub(crate) const ANIMATION_BLOCK: u8 = 60;
}

/// The attribute type that a type number stands for. The format knows no roles.
fn element_type(kind: u8) -> Option<ValueType> {
    use Scalar::*;
    const SINGLES: [Scalar; 12] = [Bool, UChar, Int, UInt, Int64, UInt64, Half, Float, Double, String, Token, Asset];
    const PRECISIONS: [Scalar; 4] = [Double, Float, Half, Int];
    let (scalar, shape) = match kind {
        1..=12 => (SINGLES[usize::from(kind - 1)], Shape::Single),
        13..=15 => (Double, Shape::Matrix(kind - 11)),
        16..=18 => (PRECISIONS[usize::from(kind - 16)], Shape::Quaternion),
        19..=30 => (PRECISIONS[usize::from((kind - 19) % 4)], Shape::Vector(2 + (kind - 19) / 4)),
        56 => (TimeCode, Shape::Single),
        57 => (PathExpression, Shape::Single),
        61 => (Duration, Shape::Single),
        _ => return None,
    };
    Some(ValueType { scalar, shape, role: Role::None, array: false })
}

pub(crate) fn kind_of(ty: ValueType) -> Option<u8> {
    (1..64).find(|&kind| element_type(kind) == Some(ty.element().without_role()))
}

/// The bytes that one component takes in the file. Text is an index into a table.
pub(crate) fn stored_size(scalar: Scalar) -> usize {
    match scalar {
        Scalar::Bool | Scalar::UChar => 1,
        Scalar::Half => 2,
        Scalar::Int64 | Scalar::UInt64 | Scalar::Double | Scalar::TimeCode | Scalar::Duration => 8,
        _ => 4,
    }
}

impl Rep {
    pub(crate) fn new(kind: u8, flags: u64, payload: u64) -> Self {
        Self(flags | u64::from(kind) << 48 | payload)
    }

    pub(crate) fn kind(self) -> u8 {
        (self.0 >> 48) as u8
    }

    pub(crate) fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    pub(crate) fn payload(self) -> u64 {
        self.0 & ((1 << 48) - 1)
    }

    pub(crate) fn with_payload(self, payload: u64) -> Self {
        Self(self.0 - self.payload() + payload)
    }

    pub(crate) fn value_type(self) -> Option<ValueType> {
        element_type(self.kind()).map(|ty| ValueType { array: self.has(ARRAY | ARRAY_EDIT), ..ty })
    }
}
