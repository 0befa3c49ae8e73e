use std::fmt;

/// The types that a field of `Material` may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldType {
    F32,
    I32,
    U32,
    Vec2,
    Vec3,
    Vec4,
}

/// The value of a parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParamValue {
    F32(f32),
    I32(i32),
    U32(u32),
    Vec2([f32; 2]),
    Vec3([f32; 3]),
    Vec4([f32; 4]),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ValueError {
    #[error("`{0}` is not a number")]
    NotANumber(String),
    #[error("`{ty}` takes {} {}, not {found}", ty.components(), if ty.components() == 1 { "number" } else { "numbers" })]
    Arity { ty: FieldType, found: usize },
    #[error("{0} is not a whole number")]
    Fraction(f64),
    #[error("{number:?} does not fit `{ty}`")]
    Overflow { ty: FieldType, number: f64 },
}

impl FieldType {
    pub fn wgsl_name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::Vec2 => "vec2<f32>",
            Self::Vec3 => "vec3<f32>",
            Self::Vec4 => "vec4<f32>",
        }
    }

    pub fn components(self) -> usize {
        match self {
            Self::F32 | Self::I32 | Self::U32 => 1,
            Self::Vec2 => 2,
            Self::Vec3 => 3,
            Self::Vec4 => 4,
        }
    }

    pub fn size(self) -> u32 {
        4 * self.components() as u32
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::U32)
    }

    pub fn zero(self) -> ParamValue {
        self.cast(&[0.0; 4])
    }

    /// The value of this type with these components, if it holds them.
    pub fn value(self, numbers: &[f64]) -> Result<ParamValue, ValueError> {
        if numbers.len() != self.components() {
            return Err(ValueError::Arity { ty: self, found: numbers.len() });
        }
        for &number in numbers {
            let fits = match self {
                Self::I32 => (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&number),
                Self::U32 => (0.0..=f64::from(u32::MAX)).contains(&number),
                _ => (number as f32).is_finite(),
            };
            if !fits {
                return Err(ValueError::Overflow { ty: self, number });
            }
            if self.is_integer() && number.fract() != 0.0 {
                return Err(ValueError::Fraction(number));
            }
        }
        Ok(self.cast(numbers))
    }

    fn cast(self, numbers: &[f64]) -> ParamValue {
        let float = |index: usize| numbers[index] as f32;
        match self {
            Self::F32 => ParamValue::F32(float(0)),
            Self::I32 => ParamValue::I32(numbers[0] as i32),
            Self::U32 => ParamValue::U32(numbers[0] as u32),
            Self::Vec2 => ParamValue::Vec2(std::array::from_fn(float)),
            Self::Vec3 => ParamValue::Vec3(std::array::from_fn(float)),
            Self::Vec4 => ParamValue::Vec4(std::array::from_fn(float)),
        }
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.wgsl_name())
    }
}

impl ParamValue {
    pub fn ty(&self) -> FieldType {
        match self {
            Self::F32(_) => FieldType::F32,
            Self::I32(_) => FieldType::I32,
            Self::U32(_) => FieldType::U32,
            Self::Vec2(_) => FieldType::Vec2,
            Self::Vec3(_) => FieldType::Vec3,
            Self::Vec4(_) => FieldType::Vec4,
        }
    }

    /// The components of a float or vector; none for an integer.
    pub fn floats(&self) -> &[f32] {
        match self {
            Self::F32(value) => std::slice::from_ref(value),
            Self::Vec2(value) => value,
            Self::Vec3(value) => value,
            Self::Vec4(value) => value,
            Self::I32(_) | Self::U32(_) => &[],
        }
    }

    /// The components, each as the shortest decimal that gives it: 0.1 and not 0.10000000149.
    pub fn numbers(&self) -> Vec<f64> {
        match *self {
            Self::I32(value) => vec![value.into()],
            Self::U32(value) => vec![value.into()],
            _ => self.floats().iter().map(|&float| float.to_string().parse().unwrap_or(float.into())).collect(),
        }
    }

    /// Reads numbers separated by commas or white space.
    pub fn parse_numbers(text: &str) -> Result<Vec<f64>, ValueError> {
        let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        let number = |word: &str| word.parse::<f64>().ok().filter(|number| number.is_finite());
        words.map(|word| number(word).ok_or_else(|| ValueError::NotANumber(word.into()))).collect()
    }

    pub(crate) fn write(&self, bytes: &mut [u8]) {
        match self {
            Self::I32(value) => bytes.copy_from_slice(&value.to_le_bytes()),
            Self::U32(value) => bytes.copy_from_slice(&value.to_le_bytes()),
            _ => {
                for (word, float) in bytes.chunks_exact_mut(4).zip(self.floats()) {
                    word.copy_from_slice(&float.to_le_bytes());
                }
            }
        }
    }
}

/// Prints as a USDA literal: `0.5`, `(1, 0, 0)`.
impl fmt::Display for ParamValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |number: f64| match number == 0.0 || (1e-6..1e15).contains(&number.abs()) {
            true => number.to_string(),
            false => format!("{number:e}"),
        };
        let list = self.numbers().into_iter().map(spell).collect::<Vec<_>>().join(", ");
        if self.ty().components() == 1 { f.pad(&list) } else { f.pad(&format!("({list})")) }
    }
}
