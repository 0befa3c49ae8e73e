//! The structural sections, which follow the values in the file.

use std::ops::Range;

use rustc_hash::FxHashMap;
use usdlook_asset::{join_on_threads, threads_for};
use usdlook_sdf::{Text, Token};

use crate::compression::{decompress, indexes, push_compressed, push_indexes};
use crate::cursor::{Cursor, past_end};
use crate::paths::PathTable;
use crate::rep::Rep;
use crate::tokens::TokenTable;
use crate::{Error, MAGIC, NEWEST, OLDEST, Result, Version, damaged};

pub(crate) const HEADER_BYTES: usize = 88;
pub(crate) const CONTENTS_OFFSET: Range<usize> = 16..24;
const SECTIONS: [&str; 6] = ["TOKENS", "STRINGS", "FIELDS", "FIELDSETS", "PATHS", "SPECS"];
pub(crate) const END_OF_FIELDS: u32 = u32::MAX;
/// Token 0 cannot name a property, whose index is stored negated. OpenUSD fills its place with this.
const FIRST_TOKEN: &str = ";-)";

pub(crate) mod spec_kind {
    pub(crate) const ATTRIBUTE: u32 = 1;
    pub(crate) const PRIM: u32 = 6;
    pub(crate) const PSEUDO_ROOT: u32 = 7;
    pub(crate) const RELATIONSHIP: u32 = 8;
    pub(crate) const VARIANT: u32 = 10;
    pub(crate) const VARIANT_SET: u32 = 11;
}

#[derive(Clone, Copy)]
pub(crate) struct Spec {
    pub path: u32,
    /// Where its run of [`Crate::field_sets`] starts.
    pub fields: u32,
    pub kind: u32,
}

pub(crate) struct Section {
    pub name: [u8; 16],
    pub range: Range<usize>,
}

impl Section {
    fn is(&self, name: &str) -> bool {
        self.name.split(|&byte| byte == 0).next() == Some(name.as_bytes())
    }

    pub(crate) fn is_known(&self) -> bool {
        SECTIONS.iter().any(|name| self.is(name))
    }
}

/// A file with its tables unpacked.
pub(crate) struct Crate {
    pub bytes: Vec<u8>,
    pub version: Version,
    pub sections: Vec<Section>,
    /// The tokens as stored, each with a NUL after it. They need not be UTF-8.
    pub token_bytes: Vec<u8>,
    pub tokens: TokenTable,
    pub strings: Vec<u32>,
    /// A name's token index, and the value.
    pub fields: Vec<(u32, Rep)>,
    /// Runs of field indexes, each ended by [`END_OF_FIELDS`].
    pub field_sets: Vec<u32>,
    pub paths: PathTable,
    pub specs: Vec<Spec>,
}

/// Adds specs to a file, so that equal fields and equal sets of them are stored once.
#[derive(Default)]
pub(crate) struct SpecTable {
    fields: FxHashMap<(u32, Rep), u32>,
    field_sets: FxHashMap<Vec<u32>, u32>,
}

impl SpecTable {
    pub(crate) fn add(&mut self, file: &mut Crate, path: u32, kind: u32, fields: Vec<(u32, Rep)>) {
        let mut set = Vec::with_capacity(fields.len());
        for field in fields {
            set.push(*self.fields.entry(field).or_insert_with(|| {
                file.fields.push(field);
                file.fields.len() as u32 - 1
            }));
        }
        let start = *self.field_sets.entry(set).or_insert_with_key(|set| {
            let start = file.field_sets.len() as u32;
            file.field_sets.extend(set.iter().copied().chain([END_OF_FIELDS]));
            start
        });
        file.specs.push(Spec { path, fields: start, kind });
    }
}

/// How many threads are worth it for a file with so many specs.
pub(crate) fn threads_for_specs(count: usize) -> usize {
    /// A spec costs about as much to read as so many bytes of text.
    const BYTES_OF_SPEC: usize = 32;
    threads_for(count.saturating_mul(BYTES_OF_SPEC))
}

fn check_indexes(indexes: impl Iterator<Item = u32>, length: usize, table: &str) -> Result<()> {
    match indexes.max().is_none_or(|greatest| (greatest as usize) < length) {
        true => Ok(()),
        false => Err(damaged(format!("an index points outside the table of {table}"))),
    }
}

fn contents(bytes: &[u8]) -> Result<Vec<Section>> {
    let mut cursor = Cursor::new(bytes, Cursor::new(bytes, CONTENTS_OFFSET.start as u64).u64()?);
    let count = cursor.count(32).map_err(|_| damaged("the table of contents is missing"))?;
    let sections = (0..count).map(|_| {
        let (name, start, length) = (cursor.array()?, cursor.u64()?, cursor.u64()?);
        match start.checked_add(length) {
            Some(end) if start >= HEADER_BYTES as u64 && end <= bytes.len() as u64 => {
                Ok(Section { name, range: start as usize..end as usize })
            }
            _ => Err(damaged("a section lies outside the file")),
        }
    });
    sections.collect()
}

impl Crate {
    /// A file without specs.
    pub(crate) fn empty(version: Version) -> Self {
        let mut bytes = MAGIC.to_vec();
        bytes.resize(HEADER_BYTES, 0);
        let token_bytes = [FIRST_TOKEN.as_bytes(), &[0]].concat();
        Self {
            bytes,
            version,
            sections: Vec::new(),
            tokens: TokenTable::split(&token_bytes),
            token_bytes,
            strings: Vec::new(),
            fields: Vec::new(),
            field_sets: Vec::new(),
            paths: PathTable(Vec::new()),
            specs: Vec::new(),
        }
    }

    pub(crate) fn open(bytes: Vec<u8>) -> Result<Self> {
        if !bytes.starts_with(MAGIC) {
            return Err(Error::NotCrate);
        }
        let [major, minor, patch] = Cursor::new(&bytes, MAGIC.len() as u64).array()?;
        let version = Version(major, minor, patch);
        if !(OLDEST..=NEWEST).contains(&Version(major, minor, 0)) {
            return Err(Error::Version(version));
        }
        let sections = contents(&bytes)?;
        let [tokens, strings, fields, field_sets, paths, specs] = SECTIONS.map(|name| {
            let section = sections.iter().find(|section| section.is(name));
            let section = section.ok_or_else(|| damaged(format!("the section {name} is missing")))?;
            Ok(Cursor::new(&bytes[section.range.clone()], 0))
        });
        let (tokens, strings, fields, field_sets, paths, specs) =
            (tokens?, strings?, fields?, field_sets?, paths?, specs?);
        let read_names = || {
            let (token_bytes, tokens) = read_tokens(tokens)?;
            Ok((PathTable::read(paths, &tokens)?, token_bytes, tokens))
        };
        let read_others = || {
            let (fields, field_sets, specs) = (read_fields(fields)?, read_field_sets(field_sets)?, read_specs(specs)?);
            check_indexes(field_sets.iter().copied().filter(|&index| index != END_OF_FIELDS), fields.len(), "fields")?;
            check_indexes(specs.iter().map(|spec| spec.fields), field_sets.len(), "field sets")?;
            Ok((read_strings(strings)?, fields, field_sets, specs))
        };
        let spec_count = specs.clone().u64()? as usize;
        let (names, others): (Result<_>, Result<_>) =
            join_on_threads(threads_for_specs(spec_count), read_names, read_others);
        let ((paths, token_bytes, tokens), (strings, fields, field_sets, specs)) = (names?, others?);
        check_indexes(strings.iter().copied().chain(fields.iter().map(|field| field.0)), tokens.len(), "tokens")?;
        check_indexes(specs.iter().map(|spec| spec.path), paths.len(), "paths")?;
        Ok(Self { bytes, version, sections, token_bytes, tokens, strings, fields, field_sets, paths, specs })
    }

    pub(crate) fn at(&self, rep: Rep) -> Cursor<'_> {
        Cursor::new(&self.bytes, rep.payload())
    }

    pub(crate) fn token(&self, index: u32) -> Result<Token> {
        self.tokens.name(index)
    }

    pub(crate) fn token_text(&self, index: u32) -> Result<Text> {
        self.tokens.text(index)
    }

    pub(crate) fn string(&self, index: u32) -> Result<Text> {
        self.tokens.text(self.strings.get(index as usize).copied().unwrap_or(u32::MAX))
    }

    pub(crate) fn field_indexes(&self, spec: Spec) -> impl Iterator<Item = u32> {
        self.field_sets[spec.fields as usize..].iter().copied().take_while(|&index| index != END_OF_FIELDS)
    }

    #[inline]
    pub(crate) fn fields_of(&self, spec: Spec) -> impl Iterator<Item = (Token, Rep)> {
        let fields = self.field_indexes(spec).map(|index| self.fields[index as usize]);
        fields.map(|(name, rep)| (self.tokens.find_name(name).unwrap_or_default(), rep))
    }

    pub(crate) fn field_named(&self, spec: Spec, name: Token) -> Option<Rep> {
        self.fields_of(spec).find(|field| field.0 == name).map(|field| field.1)
    }

    /// The file: `bytes`, which must end with the last value, then the tables, then `foreign` sections as they are.
    pub(crate) fn write(mut self, foreign: &[([u8; 16], Vec<u8>)]) -> Vec<u8> {
        let mut out = std::mem::take(&mut self.bytes);
        let Version(major, minor, patch) = self.version;
        out[MAGIC.len()..][..3].copy_from_slice(&[major, minor, patch]);
        let count = |out: &mut Vec<u8>, count: usize| out.extend((count as u64).to_le_bytes());
        let mut contents = Vec::new();
        count(&mut contents, SECTIONS.len() + foreign.len());
        let mut section = |name: &[u8], write: &dyn Fn(&mut Vec<u8>)| {
            let start = out.len();
            write(&mut out);
            contents.extend(name.iter().copied().chain(std::iter::repeat(0)).take(16));
            count(&mut contents, start);
            count(&mut contents, out.len() - start);
        };
        for (name, bytes) in foreign {
            section(name, &|out| out.extend(bytes));
        }
        section(b"TOKENS", &|out| {
            count(out, self.tokens.len());
            count(out, self.token_bytes.len());
            push_compressed(out, &self.token_bytes);
        });
        section(b"STRINGS", &|out| {
            count(out, self.strings.len());
            out.extend(self.strings.iter().flat_map(|index| index.to_le_bytes()));
        });
        section(b"FIELDS", &|out| {
            count(out, self.fields.len());
            push_indexes(out, self.fields.iter().map(|field| field.0));
            push_compressed(out, &self.fields.iter().flat_map(|field| field.1.0.to_le_bytes()).collect::<Vec<u8>>());
        });
        section(b"FIELDSETS", &|out| {
            count(out, self.field_sets.len());
            push_indexes(out, self.field_sets.iter().copied());
        });
        section(b"PATHS", &|out| self.paths.write(out));
        section(b"SPECS", &|out| {
            count(out, self.specs.len());
            push_indexes(out, self.specs.iter().map(|spec| spec.path));
            push_indexes(out, self.specs.iter().map(|spec| spec.fields));
            push_indexes(out, self.specs.iter().map(|spec| spec.kind));
        });
        let contents_offset = out.len() as u64;
        out[CONTENTS_OFFSET].copy_from_slice(&contents_offset.to_le_bytes());
        out.append(&mut contents);
        out
    }
}

fn read_tokens(mut cursor: Cursor) -> Result<(Vec<u8>, TokenTable)> {
    let (count, length) = (cursor.u64()?, cursor.u64()?);
    let bytes = decompress(cursor.sized()?, length)?;
    let tokens = TokenTable::split(&bytes);
    if tokens.len() as u64 != count || bytes.last().is_some_and(|&last| last != 0) {
        return Err(damaged("the table of tokens has the wrong length"));
    }
    Ok((bytes, tokens))
}

fn read_strings(mut cursor: Cursor) -> Result<Vec<u32>> {
    (0..cursor.count(4)?).map(|_| cursor.u32()).collect()
}

fn read_field_sets(mut cursor: Cursor) -> Result<Vec<u32>> {
    let count = cursor.u64()?;
    indexes(&mut cursor, count)
}

fn read_fields(mut cursor: Cursor) -> Result<Vec<(u32, Rep)>> {
    let count = cursor.u64()?;
    let names = indexes(&mut cursor, count)?;
    let packed = cursor.sized()?;
    let reps = if count == 0 { Vec::new() } else { decompress(packed, count * 8)? };
    let reps = reps.as_chunks().0.get(..names.len()).ok_or_else(past_end)?;
    Ok(names.into_iter().zip(reps).map(|(name, &rep)| (name, Rep(u64::from_le_bytes(rep)))).collect())
}

fn read_specs(mut cursor: Cursor) -> Result<Vec<Spec>> {
    let count = cursor.u64()?;
    let (paths, fields) = (indexes(&mut cursor, count)?, indexes(&mut cursor, count)?);
    let specs = paths.into_iter().zip(fields).zip(indexes(&mut cursor, count)?);
    Ok(specs.map(|((path, fields), kind)| Spec { path, fields, kind }).collect())
}
