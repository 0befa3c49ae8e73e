//! Adds tokens, paths and values to a file. Nothing that is already there moves.

use rustc_hash::FxHashMap;
use usdlook_sdf::{Components, Element, ListOp, Path, Scalar, Shape, Text, TypedValue, Value};

use crate::fields::{IS_EXPLICIT, LISTS};
use crate::paths::Node;
use crate::rep::{ARRAY, INLINED, Rep, kind, kind_of, stored_size};
use crate::tables::Crate;
use crate::{Error, Result, Version};

/// The offset that leads from itself to what follows it.
pub(crate) const NEXT: [u8; 8] = 8_i64.to_le_bytes();

pub(crate) struct Encoder {
    /// Its bytes end with the last value.
    pub file: Crate,
    tokens: FxHashMap<Text, u32>,
    strings: FxHashMap<u32, u32>,
    paths: FxHashMap<Path, u32>,
}

impl Encoder {
    pub(crate) fn new(file: Crate) -> Self {
        // Token 0 cannot name a property, whose index is stored negated.
        let tokens = file.tokens.texts().cloned().zip(0..).skip(1).collect();
        let strings = file.strings.iter().copied().zip(0..).collect();
        let paths = file.paths.0.iter().zip(0..).filter_map(|(node, index)| Some(((*node)?.path, index))).collect();
        Self { file, tokens, strings, paths }
    }

    pub(crate) fn token(&mut self, token: impl Into<Text>) -> u32 {
        let token = token.into();
        *self.tokens.entry(token.clone()).or_insert_with(|| {
            self.file.token_bytes.extend(token.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain([0]));
            self.file.tokens.push(token)
        })
    }

    pub(crate) fn string(&mut self, text: impl Into<Text>) -> u32 {
        let token = self.token(text);
        *self.strings.entry(token).or_insert_with(|| {
            self.file.strings.push(token);
            self.file.strings.len() as u32 - 1
        })
    }

    pub(crate) fn path(&mut self, path: Path) -> u32 {
        if let Some(&index) = self.paths.get(&path) {
            return index;
        }
        let parent = path.parent().map(|parent| self.path(parent));
        let element = match path.element() {
            Element::Root => 0,
            Element::Prim(name) => self.token(name) as i32,
            Element::Property(name) => -(self.token(name) as i32),
            Element::Variant { set, choice } => self.token(format!("{{{set}={choice}}}")) as i32,
        };
        self.file.paths.0.push(Some(Node { path, parent, element }));
        *self.paths.entry(path).or_insert(self.file.paths.len() as u32 - 1)
    }

    /// Appends a value's bytes, aligned so that a reader can use an array where it lies.
    pub(crate) fn append(&mut self, kind: u8, flags: u64, bytes: &[u8]) -> Rep {
        let offset = self.file.bytes.len().next_multiple_of(8);
        self.file.bytes.resize(offset, 0);
        self.file.bytes.extend(bytes);
        Rep::new(kind, flags, offset as u64)
    }

    /// A count, then that many items of `indexes.len() / count` indexes each.
    pub(crate) fn indexes(&mut self, kind: u8, count: usize, indexes: &[u32]) -> Rep {
        let mut bytes = Vec::new();
        push_vector(&mut bytes, count, indexes.iter().flat_map(|index| index.to_le_bytes()));
        self.append(kind, 0, &bytes)
    }

    pub(crate) fn list_op<T: Copy>(&mut self, kind: u8, list: &ListOp<T>, index: fn(&mut Self, T) -> u32) -> Rep {
        let mut bytes = vec![if list.explicit { IS_EXPLICIT } else { 0 }];
        for (op, bit) in LISTS {
            let items: Vec<u32> = list.of_kind(op).map(|item| index(self, item.value)).collect();
            if !items.is_empty() {
                bytes[0] |= bit;
                push_vector(&mut bytes, items.len(), items.iter().flat_map(|index| index.to_le_bytes()));
            }
        }
        self.append(kind, 0, &bytes)
    }

    pub(crate) fn time_samples(&mut self, samples: &[(f64, Rep)]) -> Rep {
        let mut times = Vec::new();
        push_vector(&mut times, samples.len(), samples.iter().flat_map(|sample| sample.0.to_le_bytes()));
        let mut bytes = [NEXT, self.append(kind::DOUBLE_VECTOR, 0, &times).0.to_le_bytes(), NEXT].concat();
        push_vector(&mut bytes, samples.len(), samples.iter().flat_map(|sample| sample.1.0.to_le_bytes()));
        self.append(kind::TIME_SAMPLES, 0, &bytes)
    }

    pub(crate) fn value(&mut self, value: &Value) -> Result<Rep> {
        match value {
            Value::Block => Ok(Rep::new(kind::BLOCK, INLINED, 0)),
            Value::Typed(value) => self.typed(value),
            _ => Err(Error::CannotEdit("only plain values and `None` can be written to a binary layer".into())),
        }
    }

    fn typed(&mut self, value: &TypedValue) -> Result<Rep> {
        let (ty, version) = (value.ty, self.file.version);
        let needed = match ty.scalar {
            Scalar::TimeCode => Version(0, 9, 0),
            Scalar::PathExpression => Version(0, 10, 0),
            Scalar::Duration => Version(0, 16, 0),
            _ => version,
        };
        let kind = kind_of(ty).filter(|_| needed <= version);
        let kind = kind.ok_or_else(|| Error::CannotEdit(format!("format version {version} cannot hold a `{ty}`")))?;
        let mut bytes = self.components(value);
        if ty.array && value.is_empty() {
            return Ok(Rep::new(kind, ARRAY, 0));
        }
        if ty.array {
            let count = (value.len() as u64).to_le_bytes();
            let rank = if version < Version(0, 5, 0) { &[1, 0, 0, 0][..] } else { &[] };
            let count = if version < Version(0, 7, 0) { &count[..4] } else { &count };
            return Ok(self.append(kind, ARRAY, &[rank, count, &bytes].concat()));
        }
        // Readers take every value of up to four bytes to be inlined.
        if bytes.len() > 4 || ty.scalar == Scalar::PathExpression {
            return Ok(self.append(kind, 0, &bytes));
        }
        bytes.resize(4, 0);
        Ok(Rep::new(kind, INLINED, u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()))
    }

    fn components(&mut self, value: &TypedValue) -> Vec<u8> {
        let (ty, size) = (value.ty, stored_size(value.ty.scalar));
        let mut words: Vec<u64> = match &value.components {
            Components::Int(items) => items.iter().map(|&item| item as u64).collect(),
            Components::UInt64(items) => items.to_vec(),
            Components::Float(items) if ty.scalar == Scalar::Half => {
                items.iter().map(|&item| half::f16::from_f32(item).to_bits().into()).collect()
            }
            Components::Float(items) => items.iter().map(|item| item.to_bits().into()).collect(),
            Components::Double(items) => items.iter().map(|item| item.to_bits()).collect(),
            Components::Text(items) if ty.scalar == Scalar::Token || ty.scalar == Scalar::Asset && !ty.array => {
                items.iter().map(|item| self.token(item.clone()).into()).collect()
            }
            Components::Text(items) => items.iter().map(|item| self.string(item.clone()).into()).collect(),
        };
        if ty.shape == Shape::Quaternion {
            words.chunks_mut(4).for_each(|quaternion| quaternion.rotate_left(1));
        }
        words.into_iter().flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect()
    }
}

fn push_vector(out: &mut Vec<u8>, count: usize, items: impl Iterator<Item = u8>) {
    out.extend((count as u64).to_le_bytes().into_iter().chain(items));
}
