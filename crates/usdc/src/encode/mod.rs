//! Adds tokens, paths and values to a file. Nothing that is already there moves.

mod array_edit;
mod spline;
mod typed;
mod value;

use std::convert::Infallible;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use usdlook_sdf::{Element, ListOp, Path, Text};

use crate::fields::{IS_EXPLICIT, LISTS};
use crate::paths::Node;
use crate::rep::{ARRAY, COMPRESSED, Rep, kind};
use crate::tables::Crate;
use crate::{Error, Result, Version};

/// The offset that leads from itself to what follows it.
pub(crate) const NEXT: [u8; 8] = 8_i64.to_le_bytes();

pub(crate) struct Encoder {
    /// Its bytes end with the last value.
    pub file: Crate,
    /// The version that a value may raise the file to.
    pub newest_version: Version,
    tokens: FxHashMap<Text, u32>,
    strings: FxHashMap<u32, u32>,
    paths: FxHashMap<Path, u32>,
    empty_path: Option<u32>,
    /// Where the bytes that have been appended lie, by their hash.
    offsets: FxHashMap<u64, usize>,
}

impl Encoder {
    pub(crate) fn new(file: Crate) -> Self {
        // Token 0 cannot name a property, whose index is stored negated.
        let tokens = file.tokens.texts().cloned().zip(0..).skip(1).collect();
        let strings = file.strings.iter().copied().zip(0..).collect();
        let paths =
            file.paths.0.iter().zip(0..).filter_map(|(node, index)| Some(((*node)?.path.get(), index))).collect();
        let empty_path = file.paths.0.iter().position(Option::is_none).map(|index| index as u32);
        Self { newest_version: file.version, file, tokens, strings, paths, empty_path, offsets: FxHashMap::default() }
    }

    /// Raises the file to the version that is `needed` to hold `what`.
    pub(crate) fn require(&mut self, needed: Version, what: impl std::fmt::Display) -> Result<()> {
        if needed > self.newest_version {
            return Err(Error::CannotEdit(format!("format version {} cannot hold {what}", self.newest_version)));
        }
        self.file.version = self.file.version.max(needed);
        Ok(())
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
        let mut parent = path.parent();
        let element = match path.element() {
            Element::Property(name) if let Some((owner, last)) = split_target_path(&name) => {
                parent = Some(path.prim_path().property(owner.into()));
                self.token(last) as i32
            }
            Element::Root => 0,
            Element::Prim(name) => self.token(name) as i32,
            Element::Property(name) => -(self.token(name) as i32),
            Element::Variant { set, choice } => self.token(format!("{{{set}={choice}}}")) as i32,
        };
        let parent = parent.map(|parent| self.path(parent));
        self.file.paths.0.push(Some(Node { path: path.into(), parent, element }));
        *self.paths.entry(path).or_insert(self.file.paths.len() as u32 - 1)
    }

    /// `None` stands for the empty path.
    pub(crate) fn optional_path(&mut self, path: Option<Path>) -> u32 {
        match path {
            Some(path) => self.path(path),
            None => *self.empty_path.get_or_insert_with(|| {
                self.file.paths.0.push(None);
                self.file.paths.len() as u32 - 1
            }),
        }
    }

    /// Appends a value's bytes, unless the same have been appended before.
    pub(crate) fn append(&mut self, kind: u8, flags: u64, bytes: &[u8]) -> Rep {
        // A reader may use a plain array where it lies.
        let alignment = if flags & (ARRAY | COMPRESSED) == ARRAY { 8 } else { 1 };
        let hash = FxBuildHasher.hash_one((kind, flags, bytes));
        if let Some(&offset) = self.offsets.get(&hash)
            && offset.is_multiple_of(alignment)
            && self.file.bytes[offset..].starts_with(bytes)
        {
            return Rep::new(kind, flags, offset as u64);
        }
        let offset = self.file.bytes.len().next_multiple_of(alignment);
        self.file.bytes.resize(offset, 0);
        self.file.bytes.extend_from_slice(bytes);
        self.offsets.insert(hash, offset);
        Rep::new(kind, flags, offset as u64)
    }

    /// A count, then that many items of `indexes.len() / count` indexes each.
    pub(crate) fn indexes(&mut self, kind: u8, count: usize, indexes: &[u32]) -> Rep {
        let mut bytes = Vec::new();
        push_vector(&mut bytes, count, indexes.iter().flat_map(|index| index.to_le_bytes()));
        self.append(kind, 0, &bytes)
    }

    pub(crate) fn list_op<T: Copy>(&mut self, kind: u8, list: &ListOp<T>, index: fn(&mut Self, T) -> u32) -> Rep {
        let Ok(rep) = self.list_op_with(kind, list, |encoder, &item, out| {
            out.extend(index(encoder, item).to_le_bytes());
            Ok::<(), Infallible>(())
        });
        rep
    }

    /// A list op whose items are not indexes. `push` appends the bytes of one.
    pub(crate) fn list_op_with<T, E>(
        &mut self,
        kind: u8,
        list: &ListOp<T>,
        push: impl Fn(&mut Self, &T, &mut Vec<u8>) -> Result<(), E>,
    ) -> Result<Rep, E> {
        let mut bytes = vec![if list.explicit { IS_EXPLICIT } else { 0 }];
        for (op, bit) in LISTS {
            let count = list.of_kind(op).count();
            if count > 0 {
                bytes[0] |= bit;
                push_count(&mut bytes, count);
            }
            for item in list.of_kind(op) {
                push(self, &item.value, &mut bytes)?;
            }
        }
        Ok(self.append(kind, 0, &bytes))
    }

    pub(crate) fn time_samples(&mut self, samples: &[(f64, Rep)]) -> Rep {
        let mut times = Vec::new();
        push_vector(&mut times, samples.len(), samples.iter().flat_map(|sample| sample.0.to_le_bytes()));
        let mut bytes = [NEXT, self.append(kind::DOUBLE_VECTOR, 0, &times).0.to_le_bytes(), NEXT].concat();
        push_vector(&mut bytes, samples.len(), samples.iter().flat_map(|sample| sample.1.0.to_le_bytes()));
        self.append(kind::TIME_SAMPLES, 0, &bytes)
    }
}

/// Splits `a[/B].c`, the name of a property that is reached through a target, before its last element.
fn split_target_path(name: &str) -> Option<(&str, &str)> {
    let (mut depth, mut last) = (0, None);
    for (offset, letter) in name.char_indices() {
        let starts_element = letter == '.' || letter == '[' && !name[..offset].ends_with(".mapper");
        if depth == 0 && starts_element {
            last = Some(offset);
        }
        depth += i32::from(letter == '[') - i32::from(letter == ']');
    }
    Some(name.split_at(last?))
}

pub(crate) fn push_count(out: &mut Vec<u8>, count: usize) {
    out.extend((count as u64).to_le_bytes());
}

fn push_vector(out: &mut Vec<u8>, count: usize, items: impl Iterator<Item = u8>) {
    push_count(out, count);
    out.extend(items);
}
