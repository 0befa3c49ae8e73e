//! The table that holds every name and every text of a file.

use std::sync::OnceLock;

use usdlook_sdf::{Text, Token};

use crate::{Result, damaged};

/// The file does not say which entries are names, so each is interned only when it is asked for as one.
#[derive(Default)]
pub(crate) struct TokenTable(Vec<(Text, OnceLock<Token>)>);

impl TokenTable {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives the index of the new entry.
    pub(crate) fn push(&mut self, text: Text) -> u32 {
        self.0.push((text, OnceLock::new()));
        self.0.len() as u32 - 1
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.0.iter().map(|(text, _)| text)
    }

    fn entry(&self, index: u32) -> Result<&(Text, OnceLock<Token>)> {
        self.0.get(index as usize).ok_or_else(|| damaged("a value names a token that does not exist"))
    }

    pub(crate) fn text(&self, index: u32) -> Result<Text> {
        Ok(self.entry(index)?.0.clone())
    }

    pub(crate) fn name(&self, index: u32) -> Result<Token> {
        let (text, name) = self.entry(index)?;
        Ok(*name.get_or_init(|| text.to_token()))
    }
}

impl FromIterator<Text> for TokenTable {
    fn from_iter<I: IntoIterator<Item = Text>>(texts: I) -> Self {
        Self(texts.into_iter().map(|text| (text, OnceLock::new())).collect())
    }
}
