//! From the unpacked form to a file. Everything is numbered in the order of its first use, as [`crate::compact`] does.

use rustc_hash::FxHashMap;
use usdlook_sdf::{MAX_DEPTH, Path};

use super::{EMPTY_PATH, tag};
use crate::compact::{append_value, push};
use crate::cursor::Cursor;
use crate::paths::Node;
use crate::rep::Rep;
use crate::tables::{Crate, HEADER_BYTES, SpecTable};
use crate::{MAGIC, Result, Version, damaged};

struct Packer<'a> {
    from: Cursor<'a>,
    file: Crate,
    tokens: FxHashMap<&'a [u8], u32>,
    /// By the index of the token.
    strings: FxHashMap<u32, u32>,
    /// By parent and element. `None` is the empty path.
    paths: FxHashMap<Option<(Option<u32>, i32)>, u32>,
    labelled: FxHashMap<u64, Rep>,
}

/// The file that has this [unpacked](super::unpack) form. Whether it can be read is not checked.
pub fn pack(unpacked: &[u8]) -> Result<Vec<u8>> {
    let mut from = Cursor::new(unpacked, 0);
    let header = from.take(HEADER_BYTES as u64)?;
    let [major, minor, patch] = Cursor::new(header, MAGIC.len() as u64).array()?;
    let file = Crate { bytes: header.to_vec(), ..Crate::empty(Version(major, minor, patch)) };
    let (tokens, strings, paths, labelled) = Default::default();
    let (mut packer, mut table) = (Packer { from, file, tokens, strings, paths, labelled }, SpecTable::default());
    while !packer.from.rest().is_empty() {
        let (path, kind, mut fields) = (packer.path()?, packer.from.u32()?, Vec::new());
        for _ in 0..packer.from.u32()? {
            fields.push((packer.token()?, packer.value(0)?));
        }
        table.add(&mut packer.file, path, kind, fields);
    }
    Ok(packer.file.write(&[]))
}

impl Packer<'_> {
    fn token(&mut self) -> Result<u32> {
        let length = self.from.u32()?;
        let text = self.from.take(length.into())?;
        Ok(*self.tokens.entry(text).or_insert_with(|| {
            self.file.token_bytes.extend(text.iter().chain(&[0]));
            self.file.tokens.push(String::from_utf8_lossy(text).into())
        }))
    }

    fn string(&mut self) -> Result<u32> {
        let token = self.token()?;
        Ok(*self.strings.entry(token).or_insert_with(|| push(&mut self.file.strings, token)))
    }

    fn node(&mut self, key: Option<(Option<u32>, i32)>) -> u32 {
        // The table is only written, which takes no `path`.
        let node = key.map(|(parent, element)| Node { path: Path::root().into(), parent, element });
        *self.paths.entry(key).or_insert_with(|| push(&mut self.file.paths.0, node))
    }

    fn path(&mut self) -> Result<u32> {
        let count = self.from.u32()?;
        if count == EMPTY_PATH {
            return Ok(self.node(None));
        }
        let mut path = self.node(Some((None, 0)));
        for _ in 0..count {
            let (is_property, name) = (self.from.u8()? != 0, self.token()? as i32);
            path = self.node(Some((Some(path), if is_property { -name } else { name })));
        }
        Ok(path)
    }

    fn value(&mut self, depth: usize) -> Result<Rep> {
        let (tag, number) = (self.from.u8()?, self.from.u64()?);
        match tag {
            tag::PLAIN => Ok(Rep(number)),
            tag::TOKEN => Ok(Rep(number).with_payload(self.token()?.into())),
            tag::STRING => Ok(Rep(number).with_payload(self.string()?.into())),
            tag::REPEATED => self.labelled.get(&number).copied().ok_or_else(|| damaged("a label names no value")),
            tag::STORED if depth <= MAX_DEPTH + 1 => self.stored(Rep(number), depth),
            _ => Err(damaged("a value is of no known kind, or nested too deep")),
        }
    }

    fn stored(&mut self, rep: Rep, depth: usize) -> Result<Rep> {
        let (label, mut bytes) = (self.from.u64()?, Vec::new());
        loop {
            bytes.extend_from_slice(self.from.sized()?);
            match self.from.u8()? {
                tag::TOKEN => bytes.extend(self.token()?.to_le_bytes()),
                tag::STRING => bytes.extend(self.string()?.to_le_bytes()),
                tag::PATH => bytes.extend(self.path()?.to_le_bytes()),
                tag::VALUE => bytes.extend(self.value(depth + 1)?.0.to_le_bytes()),
                tag::END => break,
                _ => return Err(damaged("a link is of no known kind")),
            }
        }
        let placed = append_value(&mut self.file.bytes, rep, &bytes);
        self.labelled.insert(label, placed);
        Ok(placed)
    }
}
