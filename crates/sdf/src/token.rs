use std::fmt;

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

impl Token {
    pub fn new(text: &str) -> Self {
        Self(Ustr::from(text))
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }
}

impl Default for Token {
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
