//! Scalars, tuples, matrices and arrays of them.

use half::f16;
use smallvec::{Array, SmallVec, smallvec};
use usdlook_sdf::{Components, Scalar, Shape, Text, TypedValue, ValueType};

use crate::compression::{check_count, indexes, integers};
use crate::cursor::Cursor;
use crate::rep::{COMPRESSED, INLINED, Rep, stored_size};
use crate::tables::Crate;
use crate::{Error, Result, Version, damaged};

/// Shorter arrays are stored plainly even when they are marked as compressed.
pub(crate) const SHORTEST_COMPRESSED: u64 = 16;

/// How the elements of an array are stored.
enum Storage<'a> {
    Plain(&'a [u8]),
    /// Compressed integers, which an array of reals may also be.
    Integers(Cursor<'a>),
    /// The distinct values, and compressed indexes into them.
    Table(&'a [u8], Cursor<'a>),
}

fn each<A: Array, const SIZE: usize>(bytes: &[u8], convert: impl Fn([u8; SIZE]) -> A::Item) -> SmallVec<A> {
    let items = bytes.as_chunks().0.iter().map(|&chunk| convert(chunk));
    // A `Vec` fills many times faster.
    if items.len() <= A::size() { items.collect() } else { SmallVec::from_vec(items.collect()) }
}

fn from_numbers(scalar: Scalar, numbers: impl Iterator<Item = i64>) -> Result<Components> {
    Ok(match Components::empty(scalar) {
        Components::Int(_) if scalar == Scalar::UInt => Components::Int(numbers.map(|n| (n as u32).into()).collect()),
        Components::Int(_) => Components::Int(numbers.collect()),
        Components::UInt64(_) => Components::UInt64(numbers.map(|number| number as u64).collect()),
        Components::Float(_) => Components::Float(numbers.map(|number| number as f32).collect()),
        Components::Double(_) => Components::Double(numbers.map(|number| number as f64).collect()),
        Components::Text(_) => return Err(damaged("text is stored as numbers")),
    })
}

impl Crate {
    /// The number of elements, once they are known to lie inside the file.
    pub(crate) fn checked_len(&self, rep: Rep, ty: ValueType) -> Result<u32> {
        if !ty.array {
            return self.typed(rep, ty).map(|_| 1);
        }
        u32::try_from(self.array(rep, ty)?.0).map_err(|_| Error::Limit("an array has over 4 billion elements".into()))
    }

    pub(crate) fn typed(&self, rep: Rep, ty: ValueType) -> Result<TypedValue> {
        let components = if ty.array {
            self.array_components(rep, ty)?
        } else if rep.has(INLINED) {
            self.inlined(rep.payload() as u32, ty)?
        } else {
            self.plain(self.at(rep).items(1, element_size(ty))?, ty)?
        };
        Ok(TypedValue { ty, components })
    }

    /// False also for all but an array of `float` components that is not compressed.
    pub(crate) fn has_only_finite_floats(&self, rep: Rep, ty: ValueType) -> bool {
        if !ty.array || ty.scalar != Scalar::Float {
            return false;
        }
        let Ok((_, Storage::Plain(bytes))) = self.array(rep, ty) else { return false };
        // Without an early end, the loop takes several numbers at a time.
        bytes.as_chunks().0.iter().fold(true, |all, &number| all & f32::from_le_bytes(number).is_finite())
    }

    /// The number of elements of an array, and all the bytes that it is stored as.
    pub(crate) fn array_bytes(&self, rep: Rep, ty: ValueType) -> Result<(u64, &[u8])> {
        let mut cursor = self.at(rep);
        let from_start = cursor.rest();
        let (count, _) = self.read_array(&mut cursor, rep, ty)?;
        Ok((count, &from_start[..from_start.len() - cursor.rest().len()]))
    }

    fn array(&self, rep: Rep, ty: ValueType) -> Result<(u64, Storage<'_>)> {
        if rep.payload() == 0 {
            return Ok((0, Storage::Plain(&[])));
        }
        self.read_array(&mut self.at(rep), rep, ty)
    }

    fn read_array<'a>(&self, cursor: &mut Cursor<'a>, rep: Rep, ty: ValueType) -> Result<(u64, Storage<'a>)> {
        if self.version < Version(0, 5, 0) {
            let _rank = cursor.u32()?;
        }
        let count = if self.version < Version(0, 7, 0) { cursor.u32()?.into() } else { cursor.u64()? };
        if !rep.has(COMPRESSED) || count < SHORTEST_COMPRESSED {
            return Ok((count, Storage::Plain(cursor.items(count, element_size(ty))?)));
        }
        let is_integer = ty.scalar.is_integer() && ty.scalar != Scalar::UChar;
        let storage = match (ty.shape, if is_integer { b'i' } else { cursor.u8()? }) {
            (Shape::Single, b'i') => Storage::Integers(*cursor),
            (Shape::Single, b't') => {
                let distinct = cursor.u32()?;
                Storage::Table(cursor.items(distinct.into(), element_size(ty))?, *cursor)
            }
            _ => return Err(damaged("an array is compressed in an unknown way")),
        };
        check_count(count, cursor.sized()?)?;
        Ok((count, storage))
    }

    fn array_components(&self, rep: Rep, ty: ValueType) -> Result<Components> {
        match self.array(rep, ty)? {
            (_, Storage::Plain(bytes)) => self.plain(bytes, ty),
            (count, Storage::Integers(mut cursor)) => {
                let wide = matches!(ty.scalar, Scalar::Int64 | Scalar::UInt64);
                let narrowed = |number: i64| if wide { number } else { (number as i32).into() };
                let numbers = integers(&mut cursor, count, if wide { 8 } else { 4 }, narrowed)?;
                match ty.scalar {
                    Scalar::Int => Ok(Components::Int(numbers.into())),
                    scalar => from_numbers(scalar, numbers.into_iter()),
                }
            }
            (count, Storage::Table(table, mut cursor)) => {
                let (size, mut bytes) = (element_size(ty), Vec::new());
                for index in indexes(&mut cursor, count)? {
                    bytes.extend(Cursor::new(table, u64::from(index) * size as u64).items(1, size)?);
                }
                self.plain(&bytes, ty)
            }
        }
    }

    pub(crate) fn plain(&self, bytes: &[u8], ty: ValueType) -> Result<Components> {
        let texts = |look_up: fn(&Self, u32) -> Result<Text>| {
            let indexes = bytes.as_chunks().0.iter().map(|&index| look_up(self, u32::from_le_bytes(index)));
            indexes.collect::<Result<_>>().map(Components::Text)
        };
        let mut components = match ty.scalar {
            Scalar::Bool => Components::Int(each(bytes, |[byte]| (byte != 0).into())),
            Scalar::UChar => Components::Int(each(bytes, |[byte]| byte.into())),
            Scalar::Int => Components::Int(each(bytes, |item| i32::from_le_bytes(item).into())),
            Scalar::UInt => Components::Int(each(bytes, |item| u32::from_le_bytes(item).into())),
            Scalar::Int64 => Components::Int(each(bytes, i64::from_le_bytes)),
            Scalar::UInt64 => Components::UInt64(each(bytes, u64::from_le_bytes)),
            Scalar::Half => Components::Float(each(bytes, |item| f16::from_le_bytes(item).to_f32())),
            Scalar::Float => Components::Float(each(bytes, f32::from_le_bytes)),
            Scalar::Double | Scalar::TimeCode | Scalar::Duration => Components::Double(each(bytes, f64::from_le_bytes)),
            Scalar::Token => texts(Self::token_text)?,
            Scalar::String | Scalar::Asset | Scalar::PathExpression | Scalar::Opaque => texts(Self::string)?,
        };
        // The file has the real part of a quaternion last.
        match (ty.shape, &mut components) {
            (Shape::Quaternion, Components::Float(items)) => items.chunks_mut(4).for_each(|q| q.rotate_right(1)),
            (Shape::Quaternion, Components::Double(items)) => items.chunks_mut(4).for_each(|q| q.rotate_right(1)),
            _ => {}
        }
        Ok(components)
    }

    /// A value in four bytes: itself where it fits, and otherwise in a narrower type that holds it exactly.
    fn inlined(&self, bits: u32, ty: ValueType) -> Result<Components> {
        let bytes = bits.to_le_bytes();
        let small = |index: usize| i64::from(bytes[index] as i8);
        match (ty.shape, ty.scalar) {
            (_, Scalar::Asset) => Ok(Components::Text(smallvec![self.token_text(bits)?])),
            _ if element_size(ty) <= 4 => self.plain(&bytes[..element_size(ty)], ty),
            (Shape::Single, Scalar::Int64) => Ok(Components::Int(smallvec![(bits as i32).into()])),
            (Shape::Single, Scalar::UInt64) => Ok(Components::UInt64(smallvec![bits.into()])),
            (Shape::Single, _) => Ok(Components::Double(smallvec![f32::from_bits(bits).into()])),
            (Shape::Vector(width), scalar) => from_numbers(scalar, (0..width.into()).map(small)),
            (Shape::Matrix(side), scalar) => {
                let side = usize::from(side);
                from_numbers(
                    scalar,
                    (0..side * side).map(|at| if at / side == at % side { small(at / side) } else { 0 }),
                )
            }
            (Shape::Quaternion, _) => Err(damaged("a quaternion is marked as inlined")),
        }
    }
}

fn element_size(ty: ValueType) -> usize {
    stored_size(ty.scalar) * ty.shape.components()
}
