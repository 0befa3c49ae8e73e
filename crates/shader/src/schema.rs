use usdlook_diagnostic::Location;

use crate::{FieldType, ParamValue, is_builtin};

/// The bind group of a material's block, textures and samplers.
pub const MATERIAL_GROUP: u32 = 2;

/// The bytes of a user's block. The block of a generated shader is as large as it needs to be.
pub const BLOCK_SIZE: usize = 512;

/// What a shader lets a material set.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// In the order of the struct.
    pub fields: Vec<Field>,
    /// In the order of their bindings.
    pub textures: Vec<TextureSlot>,
    /// Bytes of the whole struct, rounded up to 16. More than [`BLOCK_SIZE`] when fields are clipped.
    pub size: u32,
    /// The name of the `Material` struct; `None` when the shader has no block.
    pub block: Option<Location>,
    pub interface: Option<(String, Location)>,
    pub capabilities: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: FieldType,
    pub offset: u32,
    pub presentation: Presentation,
    /// The bounds written in `//!@ui`. Only these make a value out of range.
    pub range: Option<Bounds>,
    pub default: Option<ParamValue>,
    /// Owned by the runtime: neither editable nor authorable.
    pub engine: bool,
    pub label: Option<String>,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: f64,
    pub max: f64,
}

/// The control that edits a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presentation {
    Slider,
    Integer,
    Color,
    Free,
}

/// How a texture is decoded, and what stands in for it when unset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TextureKind {
    /// sRGB; white.
    #[default]
    Color,
    /// Raw; white.
    Data,
    /// Raw; flat.
    Normal,
}

impl TextureKind {
    pub const ALL: [Self; 3] = [Self::Color, Self::Data, Self::Normal];

    pub fn name(self) -> &'static str {
        match self {
            Self::Color => "color",
            Self::Data => "data",
            Self::Normal => "normal",
        }
    }
}

#[derive(Clone, Debug)]
pub struct TextureSlot {
    pub name: String,
    pub binding: u32,
    pub kind: TextureKind,
    pub label: Option<String>,
    pub location: Location,
}

/// The first place where two blocks part. A side is `None` when its struct has ended.
#[derive(Clone, Copy, Debug)]
pub struct BlockDifference<'a> {
    pub index: usize,
    pub fragment: Option<&'a Field>,
    pub vertex: Option<&'a Field>,
}

impl Bounds {
    /// Compares floats as the GPU will see them, so that an authored 0.1 lies within bounds that end at 0.1.
    pub fn contains(&self, value: &ParamValue) -> bool {
        match *value {
            ParamValue::I32(value) => (self.min..=self.max).contains(&value.into()),
            ParamValue::U32(value) => (self.min..=self.max).contains(&value.into()),
            _ => value.floats().iter().all(|float| (self.min as f32..=self.max as f32).contains(float)),
        }
    }
}

impl Field {
    pub(crate) fn new(name: String, ty: FieldType, offset: u32, location: Location) -> Self {
        let presentation = match ty {
            FieldType::F32 => Presentation::Slider,
            FieldType::I32 | FieldType::U32 => Presentation::Integer,
            FieldType::Vec2 => Presentation::Free,
            FieldType::Vec3 | FieldType::Vec4 => Presentation::Color,
        };
        Self { name, ty, offset, presentation, range: None, default: None, engine: false, label: None, location }
    }

    /// Whether the field reaches past the block, and so reads zero.
    pub fn is_clipped(&self) -> bool {
        let end = u64::from(self.offset) + u64::from(self.ty.size());
        end > BLOCK_SIZE as u64 && !is_builtin(self.location.file.path())
    }

    /// What the field holds when nothing is authored.
    pub fn fallback(&self) -> ParamValue {
        self.default.unwrap_or(self.ty.zero())
    }

    /// The ends of the field's slider or integer control.
    pub fn control_bounds(&self) -> Option<Bounds> {
        self.range.or(match self.presentation {
            Presentation::Slider => Some(Bounds { min: 0.0, max: 1.0 }),
            Presentation::Integer => Some(Bounds { min: 0.0, max: 32.0 }),
            Presentation::Color | Presentation::Free => None,
        })
    }

    /// `value` if it has this field's type, else the fallback.
    pub(crate) fn accept(&self, value: Option<ParamValue>) -> ParamValue {
        value.filter(|value| value.ty() == self.ty).unwrap_or_else(|| self.fallback())
    }
}

impl Schema {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn texture(&self, name: &str) -> Option<&TextureSlot> {
        self.textures.iter().find(|texture| texture.name == name)
    }

    /// Asks for each field's value. A value of another type is dropped, so it cannot land in a neighbour.
    pub fn pack(&self, mut value_of: impl FnMut(&Field) -> Option<ParamValue>) -> Vec<u8> {
        let mut block = vec![0; BLOCK_SIZE];
        for field in self.fields.iter().filter(|field| !field.is_clipped()) {
            let (start, end) = (field.offset as usize, (field.offset + field.ty.size()) as usize);
            block.resize(block.len().max(end), 0);
            field.accept(value_of(field)).write(&mut block[start..end]);
        }
        block
    }

    /// Where the block of a vertex stage first differs from this one. A stage without a block agrees with any.
    pub fn first_difference<'a>(&'a self, vertex: &'a Schema) -> Option<BlockDifference<'a>> {
        vertex.block.as_ref()?;
        let layout = |field: Option<&'a Field>| field.map(|field| (&field.name, field.ty, field.offset));
        (0..self.fields.len().max(vertex.fields.len()))
            .map(|index| BlockDifference { index, fragment: self.fields.get(index), vertex: vertex.fields.get(index) })
            .find(|pair| layout(pair.fragment) != layout(pair.vertex))
    }
}
