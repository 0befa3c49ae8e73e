use std::cell::Cell;
use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use ustr::Ustr;

/// An interned string: copied, hashed and compared for equality in constant time, ordered as text.
/// Interned text lives as long as the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Token(Ustr);

/// The [`Token`] of a literal, interned once.
#[macro_export]
macro_rules! token {
    ($text:literal) => {{
        static TOKEN: std::sync::LazyLock<$crate::Token> = std::sync::LazyLock::new(|| $crate::Token::new($text));
        *TOKEN
    }};
}

const RECENT_SLOTS: usize = 1024;

thread_local! {
    /// Spares the interner's lock. Direct-mapped, so that a million names that occur once do not grow it.
    static RECENT: [Cell<Option<Token>>; RECENT_SLOTS] = const { [const { Cell::new(None) }; RECENT_SLOTS] };
}

impl Token {
    pub fn new(text: &str) -> Self {
        RECENT.with(|recent| {
            let slot = &recent[FxBuildHasher.hash_one(text) as usize % RECENT_SLOTS];
            let token = slot.get().filter(|&token| token == text).unwrap_or_else(|| Self(Ustr::from(text)));
            slot.set(Some(token));
            token
        })
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }
}

impl Default for Token {
    #[inline]
    fn default() -> Self {
        token!("")
    }
}

impl From<&str> for Token {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl std::ops::Deref for Token {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Token {
    #[inline]
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<&str> for Token {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
