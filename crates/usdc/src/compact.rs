//! Copies what the specs of a file use into a new file, so that nothing replaced or removed stays behind: no value, no
//! token, no string and no path. Numbers keep their bytes, compressed or not; only indexes and offsets change.

use rustc_hash::FxHashMap;
use usdlook_sdf::{MAX_DEPTH, Scalar, ValueType};

use crate::cursor::Cursor;
use crate::encode::NEXT;
use crate::fields::LISTS;
use crate::paths::Node;
use crate::rep::{ARRAY, ARRAY_EDIT, INLINED, Rep, kind, stored_size};
use crate::tables::{Crate, HEADER_BYTES, Spec, SpecTable};
use crate::{Error, Result, Version, damaged};

/// Values that overlap are each copied whole, which only a crafted file turns into growth.
const MAX_GROWTH: usize = 4;

/// One part of a stored item.
#[derive(Clone, Copy)]
enum Part {
    Bytes(usize),
    Token,
    String,
    Path,
    /// An offset that leads to a [`Rep`].
    NestedValue,
    Dictionary,
}

const LAYER_OFFSET: Part = Part::Bytes(16);

struct Copier<'a> {
    old: &'a Crate,
    old_token_bytes: Vec<&'a [u8]>,
    new: Crate,
    // From the indexes and values of the old file to those of the new.
    tokens: FxHashMap<u32, u32>,
    strings: FxHashMap<u32, u32>,
    paths: FxHashMap<u32, u32>,
    values: FxHashMap<Rep, Rep>,
    depth: usize,
}

/// A file that holds `specs` of `old`, and nothing else.
pub(crate) fn compact(old: &Crate, specs: impl Iterator<Item = Spec>) -> Result<Crate> {
    let mut copier = Copier::new(old)?;
    let mut table = SpecTable::default();
    for spec in specs {
        let path = copier.path(spec.path)?;
        let mut fields = Vec::new();
        for index in old.field_indexes(spec) {
            let (name, value) = old.fields[index as usize];
            fields.push((copier.token(name)?, copier.value(value)?));
        }
        table.add(&mut copier.new, path, spec.kind, fields);
    }
    Ok(copier.new)
}

/// Gives the index of the item.
fn push<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}

impl<'a> Copier<'a> {
    fn new(old: &'a Crate) -> Result<Self> {
        let header = Cursor::new(&old.bytes, 0).take(HEADER_BYTES as u64)?.to_vec();
        let new = Crate { bytes: header, ..Crate::empty(old.version) };
        let old_token_bytes = old.token_bytes.split_inclusive(|&byte| byte == 0).collect();
        let (tokens, strings, paths, values) = Default::default();
        Ok(Self { old, old_token_bytes, new, tokens, strings, paths, values, depth: 0 })
    }

    fn token(&mut self, index: u32) -> Result<u32> {
        let token = self.old.token_text(index)?;
        Ok(*self.tokens.entry(index).or_insert_with(|| {
            self.new.token_bytes.extend(self.old_token_bytes[index as usize]);
            self.new.tokens.push(token)
        }))
    }

    fn string(&mut self, index: u32) -> Result<u32> {
        let token = self.token(self.old.strings.get(index as usize).copied().unwrap_or(u32::MAX))?;
        Ok(*self.strings.entry(index).or_insert_with(|| push(&mut self.new.strings, token)))
    }

    fn path(&mut self, index: u32) -> Result<u32> {
        if let Some(&copied) = self.paths.get(&index) {
            return Ok(copied);
        }
        let node = match self.old.paths.node(index)? {
            None => None,
            Some(root @ Node { parent: None, .. }) => Some(Node { element: 0, ..root }),
            Some(Node { path, parent: Some(parent), element }) => {
                let parent = Some(self.path(parent)?);
                let name = self.token(element.unsigned_abs())? as i32;
                Some(Node { path, parent, element: if element < 0 { -name } else { name } })
            }
        };
        let copied = push(&mut self.new.paths.0, node);
        self.paths.insert(index, copied);
        Ok(copied)
    }

    fn value(&mut self, rep: Rep) -> Result<Rep> {
        if rep.has(INLINED) {
            return self.inlined(rep);
        }
        // An empty array.
        if rep.payload() == 0 {
            return Ok(rep);
        }
        if let Some(&copied) = self.values.get(&rep) {
            return Ok(copied);
        }
        if self.depth > MAX_DEPTH + 1 {
            return Err(damaged("a value contains itself"));
        }
        self.depth += 1;
        let bytes = self.stored(rep)?;
        self.depth -= 1;

        let file = &mut self.new.bytes;
        // A reader may use an array where it lies.
        if rep.has(ARRAY) {
            file.resize(file.len().next_multiple_of(8), 0);
        }
        let copied = rep.with_payload(file.len() as u64);
        file.extend(bytes);
        if file.len() > self.old.bytes.len().saturating_mul(MAX_GROWTH) {
            return Err(damaged("its values overlap"));
        }
        self.values.insert(rep, copied);
        Ok(copied)
    }

    fn inlined(&mut self, rep: Rep) -> Result<Rep> {
        let index = rep.payload() as u32;
        let copied = match rep.value_type().map(|ty| ty.scalar) {
            Some(Scalar::Token | Scalar::Asset) => self.token(index)?,
            Some(Scalar::String | Scalar::PathExpression) => self.string(index)?,
            _ => return Ok(rep),
        };
        Ok(rep.with_payload(copied.into()))
    }

    /// The new bytes of a value that lies in the file. The values inside it are copied first.
    fn stored(&mut self, rep: Rep) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        let from = &mut self.old.at(rep);
        if let Some(ty) = rep.value_type() {
            self.typed(rep, ty, &mut out)?;
            return Ok(out);
        }
        let payload: &[Part] = match self.old.version >= Version(0, 8, 0) {
            true => &[Part::String, Part::Path, LAYER_OFFSET],
            false => &[Part::String, Part::Path],
        };
        let to = &mut out;
        match rep.kind() {
            kind::DICTIONARY => self.item(&[Part::Dictionary], from, to)?,
            kind::VALUE | kind::UNREGISTERED => self.item(&[Part::NestedValue], from, to)?,
            kind::PAYLOAD => self.item(payload, from, to)?,
            kind::TOKEN_VECTOR => self.vector(&[Part::Token], from, to)?,
            kind::STRING_VECTOR => self.vector(&[Part::String], from, to)?,
            kind::PATH_VECTOR => self.vector(&[Part::Path], from, to)?,
            kind::DOUBLE_VECTOR => self.vector(&[Part::Bytes(8)], from, to)?,
            kind::LAYER_OFFSET_VECTOR => self.vector(&[LAYER_OFFSET], from, to)?,
            kind::VARIANT_SELECTIONS => self.vector(&[Part::String, Part::String], from, to)?,
            kind::RELOCATES => self.vector(&[Part::Path, Part::Path], from, to)?,
            kind::TOKEN_LIST_OP => self.list_op(&[Part::Token], from, to)?,
            kind::STRING_LIST_OP => self.list_op(&[Part::String], from, to)?,
            kind::PATH_LIST_OP => self.list_op(&[Part::Path], from, to)?,
            kind::INT_LIST_OP | kind::UINT_LIST_OP => self.list_op(&[Part::Bytes(4)], from, to)?,
            kind::INT64_LIST_OP | kind::UINT64_LIST_OP => self.list_op(&[Part::Bytes(8)], from, to)?,
            kind::UNREGISTERED_LIST_OP => self.list_op(&[Part::NestedValue], from, to)?,
            kind::PAYLOAD_LIST_OP => self.list_op(payload, from, to)?,
            kind::REFERENCE_LIST_OP => {
                self.list_op(&[Part::String, Part::Path, LAYER_OFFSET, Part::Dictionary], from, to)?;
            }
            kind::TIME_SAMPLES => self.time_samples(from, to)?,
            kind::SPLINE => {
                let curve = from.sized()?;
                to.extend((curve.len() as u64).to_le_bytes());
                to.extend(curve);
                self.vector(&[Part::Bytes(8), Part::Dictionary], from, to)?;
            }
            other => return Err(Error::CannotEdit(format!("a value has the unknown type number {other}"))),
        }
        Ok(out)
    }

    fn typed(&mut self, rep: Rep, ty: ValueType, to: &mut Vec<u8>) -> Result<()> {
        let from = &mut self.old.at(rep);
        if rep.has(ARRAY_EDIT) {
            // The literals, the instructions, and a flag that OpenUSD reads and no longer uses.
            self.rep(from, to)?;
            self.rep(from, to)?;
            to.push(0);
            return Ok(());
        }
        let element = match ty.scalar {
            Scalar::Token => Part::Token,
            Scalar::String | Scalar::Asset | Scalar::PathExpression => Part::String,
            _ => Part::Bytes(stored_size(ty.scalar) * ty.shape.components()),
        };
        if !ty.array {
            return self.item(&[element], from, to);
        }
        let (count, bytes) = self.old.array_bytes(rep, ty)?;
        if let Part::Bytes(_) = element {
            to.extend(bytes);
            return Ok(());
        }
        let header = bytes.len().checked_sub(count as usize * stored_size(ty.scalar));
        to.extend(from.take(header.ok_or_else(|| damaged("text is stored as numbers"))? as u64)?);
        for _ in 0..count {
            self.item(&[element], from, to)?;
        }
        Ok(())
    }

    fn rep(&mut self, from: &mut Cursor, to: &mut Vec<u8>) -> Result<()> {
        to.extend(self.value(Rep(from.u64()?))?.0.to_le_bytes());
        Ok(())
    }

    fn item(&mut self, parts: &[Part], from: &mut Cursor, to: &mut Vec<u8>) -> Result<()> {
        for &part in parts {
            match part {
                Part::Bytes(length) => to.extend(from.take(length as u64)?),
                Part::Token => to.extend(self.token(from.u32()?)?.to_le_bytes()),
                Part::String => to.extend(self.string(from.u32()?)?.to_le_bytes()),
                Part::Path => to.extend(self.path(from.u32()?)?.to_le_bytes()),
                Part::NestedValue => {
                    from.jump()?;
                    to.extend(NEXT);
                    self.rep(from, to)?;
                }
                Part::Dictionary => self.vector(&[Part::String, Part::NestedValue], from, to)?,
            }
        }
        Ok(())
    }

    /// Copies the number of the items that follow.
    fn count(from: &mut Cursor, to: &mut Vec<u8>) -> Result<usize> {
        let count = from.count(4)?;
        to.extend((count as u64).to_le_bytes());
        Ok(count)
    }

    fn vector(&mut self, parts: &[Part], from: &mut Cursor, to: &mut Vec<u8>) -> Result<()> {
        for _ in 0..Self::count(from, to)? {
            self.item(parts, from, to)?;
        }
        Ok(())
    }

    fn list_op(&mut self, parts: &[Part], from: &mut Cursor, to: &mut Vec<u8>) -> Result<()> {
        let header = from.u8()?;
        to.push(header);
        for (_, bit) in LISTS {
            if header & bit != 0 {
                self.vector(parts, from, to)?;
            }
        }
        Ok(())
    }

    /// The times as one value, then an offset that leads to a value for each.
    fn time_samples(&mut self, from: &mut Cursor, to: &mut Vec<u8>) -> Result<()> {
        self.item(&[Part::NestedValue], from, to)?;
        from.jump()?;
        to.extend(NEXT);
        for _ in 0..Self::count(from, to)? {
            self.rep(from, to)?;
        }
        Ok(())
    }
}
