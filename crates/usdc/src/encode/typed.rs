//! Writes scalars, tuples, matrices and arrays of them, each in the shortest form that keeps its bits.

use rustc_hash::FxHashMap;
use usdlook_sdf::{Components, Scalar, Shape, TypedValue, ValueType};

use super::Encoder;
use crate::compression::{push_indexes, push_integers};
use crate::rep::{ARRAY, COMPRESSED, INLINED, Rep, kind_of, stored_size};
use crate::typed::SHORTEST_COMPRESSED;
use crate::{Error, Result, Version};

/// A longer array might not fit one LZ4 block.
const LONGEST_COMPRESSED: u64 = 1 << 27;
/// The most distinct reals that are stored as a table with indexes into it.
const MAX_TABLE: usize = 1024;

impl Encoder {
    /// The type number of `ty`, for which the file's version is raised if need be.
    pub(super) fn kind(&mut self, ty: ValueType) -> Result<u8> {
        let needed = match ty.scalar {
            Scalar::TimeCode => Version(0, 9, 0),
            Scalar::PathExpression => Version(0, 10, 0),
            Scalar::Duration => Version(0, 16, 0),
            _ => self.file.version,
        };
        self.require(needed, format_args!("a `{ty}`"))?;
        kind_of(ty).ok_or_else(|| Error::CannotWrite(format!("a binary layer cannot hold a value of type `{ty}`")))
    }

    pub(super) fn typed(&mut self, value: &TypedValue) -> Result<Rep> {
        let kind = self.kind(value.ty)?;
        if value.ty.array {
            return Ok(self.array(kind, value));
        }
        let mut bytes = Vec::new();
        self.push_components(&mut bytes, value);
        // Readers take every value of up to four bytes to be inlined.
        let inlined = match bytes.len() {
            ..=4 if value.ty.scalar != Scalar::PathExpression => Some(first_four(&bytes)),
            _ => narrowed(value),
        };
        Ok(match inlined {
            Some(bits) => Rep::new(kind, INLINED, bits.into()),
            None => self.append(kind, 0, &bytes),
        })
    }

    fn array(&mut self, kind: u8, value: &TypedValue) -> Rep {
        if value.is_empty() {
            return Rep::new(kind, ARRAY, 0);
        }
        let (version, count) = (self.file.version, value.len() as u64);
        let mut bytes = Vec::new();
        if version < Version(0, 5, 0) {
            bytes.extend(1_u32.to_le_bytes());
        }
        bytes.extend(&count.to_le_bytes()[..if version < Version(0, 7, 0) { 4 } else { 8 }]);
        let may_compress = version >= Version(0, 6, 0)
            && value.ty.shape == Shape::Single
            && (SHORTEST_COMPRESSED..=LONGEST_COMPRESSED).contains(&count);
        if may_compress && self.push_compressed_array(&mut bytes, value) {
            return self.append(kind, ARRAY | COMPRESSED, &bytes);
        }
        self.push_components(&mut bytes, value);
        self.append(kind, ARRAY, &bytes)
    }

    /// Tells whether the array has a compressed form. If not, nothing is appended.
    fn push_compressed_array(&mut self, out: &mut Vec<u8>, value: &TypedValue) -> bool {
        let size = stored_size(value.ty.scalar);
        match (&value.components, value.ty.scalar) {
            (Components::Int(items), Scalar::Int | Scalar::UInt | Scalar::Int64) => {
                push_integers(out, items.iter().copied(), size);
            }
            (Components::UInt64(items), _) => push_integers(out, items.iter().map(|&item| item as i64), size),
            (_, scalar) if scalar.is_real() => {
                let reals = value.doubles();
                if reals.iter().all(|&real| is_same(real, f64::from(real as i32))) {
                    out.push(b'i');
                    push_integers(out, reals.iter().map(|&real| real as i64), 4);
                    return true;
                }
                let mut plain = Vec::new();
                self.push_components(&mut plain, value);
                return push_table(out, &plain, size);
            }
            _ => return false,
        }
        true
    }

    /// Appends the components at their full size. Text becomes indexes.
    pub(super) fn push_components(&mut self, out: &mut Vec<u8>, value: &TypedValue) {
        let (ty, size, start) = (value.ty, stored_size(value.ty.scalar), out.len());
        out.reserve(value.len() * ty.shape.components() * size);
        let mut push = |word: u64| out.extend_from_slice(&word.to_le_bytes()[..size]);
        match &value.components {
            Components::Int(items) => items.iter().for_each(|&item| push(item as u64)),
            Components::UInt64(items) => items.iter().for_each(|&item| push(item)),
            Components::Float(items) if ty.scalar == Scalar::Half => {
                items.iter().for_each(|&item| push(half::f16::from_f32(item).to_bits().into()));
            }
            Components::Float(items) => items.iter().for_each(|item| push(item.to_bits().into())),
            Components::Double(items) => items.iter().for_each(|item| push(item.to_bits())),
            Components::Text(items) if ty.scalar == Scalar::Token || ty.scalar == Scalar::Asset && !ty.array => {
                items.iter().for_each(|item| push(self.token(item.clone()).into()));
            }
            Components::Text(items) => items.iter().for_each(|item| push(self.string(item.clone()).into())),
        }
        // The file has the real part of a quaternion last.
        if ty.shape == Shape::Quaternion {
            for quaternion in out[start..].chunks_mut(4 * size) {
                quaternion.rotate_left(size);
            }
        }
    }
}

/// Unlike `==`, this tells -0 from 0.
fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits()
}

fn first_four(bytes: &[u8]) -> u32 {
    let mut padded = [0; 4];
    padded[..bytes.len()].copy_from_slice(bytes);
    u32::from_le_bytes(padded)
}

/// A value of more than four bytes in a narrower type that holds it exactly.
fn narrowed(value: &TypedValue) -> Option<u32> {
    match (value.ty.shape, &value.components) {
        (Shape::Single, Components::Int(items)) => Some(i32::try_from(*items.first()?).ok()? as u32),
        (Shape::Single, Components::UInt64(items)) => u32::try_from(*items.first()?).ok(),
        (Shape::Single, _) if value.ty.scalar == Scalar::Double => {
            let double = value.as_double()?;
            is_same(double, f64::from(double as f32)).then_some((double as f32).to_bits())
        }
        (Shape::Vector(_), _) => as_signed_bytes(&value.doubles()),
        (Shape::Matrix(side), _) => {
            let mut diagonal = Vec::new();
            for (index, &number) in value.doubles().iter().enumerate() {
                if index.is_multiple_of(usize::from(side) + 1) {
                    diagonal.push(number);
                } else if !is_same(number, 0.0) {
                    return None;
                }
            }
            as_signed_bytes(&diagonal)
        }
        _ => None,
    }
}

fn as_signed_bytes(numbers: &[f64]) -> Option<u32> {
    if !numbers.iter().all(|&number| is_same(number, f64::from(number as i8))) {
        return None;
    }
    Some(first_four(&numbers.iter().map(|&number| number as i8 as u8).collect::<Vec<u8>>()))
}

/// Appends the distinct items of `plain` and an index for each item, if they are few enough for that to pay.
fn push_table(out: &mut Vec<u8>, plain: &[u8], size: usize) -> bool {
    let limit = MAX_TABLE.min(plain.len() / size / 4);
    let mut places: FxHashMap<&[u8], u32> = FxHashMap::default();
    let (mut table, mut indexes) = (Vec::new(), Vec::new());
    for item in plain.chunks(size) {
        indexes.push(*places.entry(item).or_insert_with(|| {
            table.extend_from_slice(item);
            (table.len() / size - 1) as u32
        }));
        if places.len() > limit {
            return false;
        }
    }
    out.push(b't');
    out.extend((places.len() as u32).to_le_bytes());
    out.extend(table);
    push_indexes(out, indexes);
    true
}
