//! The table that holds every name and every text of a file.

use usdlook_sdf::{OnceToken, Text, Token};

use crate::{Error, Result, damaged};

/// The file does not say which entries are names, so each is interned only when it is asked for as one.
#[derive(Default)]
pub(crate) struct TokenTable(Vec<(Text, OnceToken)>);

#[cold]
fn no_token() -> Error {
    damaged("a value names a token that does not exist")
}

impl TokenTable {
    /// `text` has `count` entries, each with a NUL after it.
    pub(crate) fn split(text: &str, count: usize) -> Self {
        let (mut table, mut start) = (Self(Vec::with_capacity(count)), 0);
        for (end, byte) in text.bytes().enumerate() {
            if byte == 0 {
                table.push(text[start..end].into());
                start = end + 1;
            }
        }
        table
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives the index of the new entry.
    pub(crate) fn push(&mut self, text: Text) -> u32 {
        self.0.push((text, OnceToken::default()));
        self.0.len() as u32 - 1
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.0.iter().map(|(text, _)| text)
    }

    pub(crate) fn text(&self, index: u32) -> Result<Text> {
        Ok(self.0.get(index as usize).ok_or_else(no_token)?.0.clone())
    }

    #[inline]
    pub(crate) fn find_name(&self, index: u32) -> Option<Token> {
        let (text, name) = self.0.get(index as usize)?;
        Some(name.get_or_init(|| text.to_token()))
    }

    #[inline]
    pub(crate) fn name(&self, index: u32) -> Result<Token> {
        self.find_name(index).ok_or_else(no_token)
    }
}
