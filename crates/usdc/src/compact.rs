//! Copies what the specs of a file use into a new file, so that nothing replaced or removed stays behind: no value, no
//! token, no string and no path. Numbers keep their bytes, compressed or not; only indexes and offsets change.

use rustc_hash::FxHashMap;
use usdlook_sdf::MAX_DEPTH;

use crate::cursor::Cursor;
use crate::paths::Node;
use crate::rep::{ARRAY, INLINED, Rep};
use crate::stored::{Link, Stored, inlined_text};
use crate::tables::{Crate, HEADER_BYTES, Spec, SpecTable};
use crate::{Result, damaged};

/// Values that overlap are each copied whole, which only a crafted file turns into growth.
const MAX_GROWTH: usize = 4;

struct Copier<'a> {
    old: &'a Crate,
    old_token_bytes: Vec<&'a [u8]>,
    new: Crate,
    // From the indexes and values of the old file to those of the new.
    tokens: Renumbering,
    strings: Renumbering,
    paths: Renumbering,
    values: FxHashMap<Rep, Rep>,
    depth: usize,
}

/// For each index of one table of the old file, that of the copy, once there is one.
struct Renumbering(Vec<Option<u32>>);

impl Renumbering {
    fn new(length: usize) -> Self {
        Self(vec![None; length])
    }

    fn get(&self, old: u32) -> Option<u32> {
        *self.0.get(old as usize)?
    }

    /// Gives `new` back.
    fn set(&mut self, old: u32, new: u32) -> u32 {
        if let Some(slot) = self.0.get_mut(old as usize) {
            *slot = Some(new);
        }
        new
    }
}

/// A file that holds `specs` of `old`, and nothing else.
pub(crate) fn compact(old: &Crate, specs: impl Iterator<Item = Spec>) -> Result<Crate> {
    let mut copier = Copier::new(old)?;
    let mut table = SpecTable::default();
    let mut field_sets = Renumbering::new(old.field_sets.len());
    for spec in specs {
        let path = copier.path(spec.path)?;
        // Most specs have the same fields as an earlier one.
        if let Some(fields) = field_sets.get(spec.fields) {
            copier.new.specs.push(Spec { path, fields, kind: spec.kind });
            continue;
        }
        let mut fields = Vec::new();
        for index in old.field_indexes(spec) {
            let (name, value) = old.fields[index as usize];
            fields.push((copier.token(name)?, copier.value(value)?));
        }
        table.add(&mut copier.new, path, spec.kind, fields);
        if let Some(added) = copier.new.specs.last() {
            field_sets.set(spec.fields, added.fields);
        }
    }
    Ok(copier.new)
}

/// Adds the bytes of a value to those of a file. Gives `rep` with their offset.
pub(crate) fn append_value(file: &mut Vec<u8>, rep: Rep, bytes: &[u8]) -> Rep {
    // A reader may use an array where it lies.
    if rep.has(ARRAY) {
        file.resize(file.len().next_multiple_of(8), 0);
    }
    let placed = rep.with_payload(file.len() as u64);
    file.extend(bytes);
    placed
}

/// Gives the index of the item.
pub(crate) fn push<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}

impl<'a> Copier<'a> {
    fn new(old: &'a Crate) -> Result<Self> {
        let header = Cursor::new(&old.bytes, 0).take(HEADER_BYTES as u64)?.to_vec();
        let new = Crate { bytes: header, ..Crate::empty(old.version) };
        let old_token_bytes = old.token_bytes.split_inclusive(|&byte| byte == 0).collect();
        let [tokens, strings, paths] = [old.tokens.len(), old.strings.len(), old.paths.len()].map(Renumbering::new);
        Ok(Self { old, old_token_bytes, new, tokens, strings, paths, values: FxHashMap::default(), depth: 0 })
    }

    fn token(&mut self, index: u32) -> Result<u32> {
        if let Some(copied) = self.tokens.get(index) {
            return Ok(copied);
        }
        let token = self.old.token_text(index)?;
        self.new.token_bytes.extend(self.old_token_bytes[index as usize]);
        Ok(self.tokens.set(index, self.new.tokens.push(token)))
    }

    fn string(&mut self, index: u32) -> Result<u32> {
        if let Some(copied) = self.strings.get(index) {
            return Ok(copied);
        }
        let token = self.token(self.old.strings.get(index as usize).copied().unwrap_or(u32::MAX))?;
        Ok(self.strings.set(index, push(&mut self.new.strings, token)))
    }

    fn path(&mut self, index: u32) -> Result<u32> {
        if let Some(copied) = self.paths.get(index) {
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
        Ok(self.paths.set(index, push(&mut self.new.paths.0, node)))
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

        let copied = append_value(&mut self.new.bytes, rep, &bytes);
        if self.new.bytes.len() > self.old.bytes.len().saturating_mul(MAX_GROWTH) {
            return Err(damaged("its values overlap"));
        }
        self.values.insert(rep, copied);
        Ok(copied)
    }

    fn inlined(&mut self, rep: Rep) -> Result<Rep> {
        let copied = match inlined_text(rep) {
            Some(Link::Token(index)) => self.token(index)?,
            Some(Link::String(index)) => self.string(index)?,
            _ => return Ok(rep),
        };
        Ok(rep.with_payload(copied.into()))
    }

    /// The new bytes of a value that lies in the file. The values inside it are copied first.
    fn stored(&mut self, rep: Rep) -> Result<Vec<u8>> {
        let Stored { bytes, links } = Stored::read(self.old, rep)?;
        if links.is_empty() {
            return Ok(bytes);
        }
        let (mut filled, mut done) = (Vec::new(), 0);
        for (at, link) in links {
            filled.extend(&bytes[done..at]);
            done = at;
            match link {
                Link::Token(index) => filled.extend(self.token(index)?.to_le_bytes()),
                Link::String(index) => filled.extend(self.string(index)?.to_le_bytes()),
                Link::Path(index) => filled.extend(self.path(index)?.to_le_bytes()),
                Link::Value(rep) => filled.extend(self.value(rep)?.0.to_le_bytes()),
            }
        }
        filled.extend(&bytes[done..]);
        Ok(filled)
    }
}
