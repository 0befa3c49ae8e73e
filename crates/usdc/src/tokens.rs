//! The table that holds every name and every text of a file.

use std::ops::Range;

use once_cell::race::OnceBox;
use usdlook_sdf::{OnceToken, Text, Token};

use crate::{Error, Result, damaged};

/// The file does not say which entries are names, so each is interned only when it is asked for as one.
pub(crate) struct TokenTable {
    text: String,
    entries: Vec<Entry>,
}

struct Entry {
    range: Range<usize>,
    name: OnceToken,
    /// Any number of values may have one long text, so they share it.
    value: OnceBox<Text>,
}

#[cold]
fn no_token() -> Error {
    damaged("a value names a token that does not exist")
}

impl Entry {
    fn new(range: Range<usize>) -> Self {
        Self { range, name: OnceToken::default(), value: OnceBox::new() }
    }
}

impl TokenTable {
    /// Each entry has a NUL after it.
    pub(crate) fn split(bytes: &[u8]) -> Self {
        let text = String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
        let (mut entries, mut start) = (Vec::with_capacity(memchr::memchr_iter(0, bytes).count()), 0);
        for end in memchr::memchr_iter(0, text.as_bytes()) {
            entries.push(Entry::new(start..end));
            start = end + 1;
        }
        Self { text, entries }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Gives the index of the new entry.
    pub(crate) fn push(&mut self, text: Text) -> u32 {
        self.entries.push(Entry::new(self.text.len()..self.text.len() + text.len()));
        self.text.push_str(&text);
        self.entries.len() as u32 - 1
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.entries.iter().map(|entry| self.value_of(entry))
    }

    fn value_of<'a>(&self, entry: &'a Entry) -> &'a Text {
        entry.value.get_or_init(|| Box::new(self.text[entry.range.clone()].into()))
    }

    pub(crate) fn text(&self, index: u32) -> Result<Text> {
        Ok(self.value_of(self.entries.get(index as usize).ok_or_else(no_token)?).clone())
    }

    #[inline]
    pub(crate) fn find_name(&self, index: u32) -> Option<Token> {
        let entry = self.entries.get(index as usize)?;
        Some(entry.name.get_or_init(|| Token::new(&self.text[entry.range.clone()])))
    }

    #[inline]
    pub(crate) fn name(&self, index: u32) -> Result<Token> {
        self.find_name(index).ok_or_else(no_token)
    }
}
