use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use once_cell::race::OnceRef;
use rustc_hash::FxBuildHasher;

use crate::path::Node as PathNode;
use crate::trie::{Link, find_or_add};

/// An interned name: copied, hashed and compared for equality in constant time, ordered as text.
/// Interned text lives as long as the process, so values hold a [`Text`](crate::Text) instead.
#[derive(Clone, Copy)]
pub struct Token(&'static Entry);

const TRIES: usize = 1 << 16;
const FORKS: usize = 2;

struct Entry {
    text: &'static str,
    hash: u64,
    forks: [Link<Entry>; FORKS],
    first_path: OnceRef<'static, PathNode>,
}

/// An entry with room for its text, which is then in the same cache line.
struct Slot {
    entry: Entry,
    short_text: [u8; 16],
}

impl Entry {
    #[inline(never)]
    fn leak(text: &str, hash: u64) -> &'static Self {
        let entry = Self { text: "", hash, forks: Default::default(), first_path: OnceRef::new() };
        let Slot { entry, short_text } = Box::leak(Box::new(Slot { entry, short_text: Default::default() }));
        crate::interned::count(size_of::<Slot>());
        entry.text = match short_text.get_mut(..text.len()) {
            Some(copy) => {
                copy.copy_from_slice(text.as_bytes());
                str::from_utf8(copy).expect("a copy of text is text")
            }
            None => {
                crate::interned::count(text.len());
                Box::leak(text.into())
            }
        };
        entry
    }
}

/// It is written all over at the start. A page of zeros that is first read and then written would fault twice, and the
/// second time stop every thread.
static TABLE: LazyLock<Box<[Link<Entry>]>> =
    LazyLock::new(|| (0..TRIES).map(|_| std::hint::black_box(OnceRef::new())).collect());

/// As `a == b`, without a call for the lengths that names have.
#[inline]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends_match<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    match a.len() {
        length if length != b.len() => false,
        4..=8 => ends_match::<4>(a, b),
        9..=16 => ends_match::<8>(a, b),
        17..=32 => ends_match::<16>(a, b),
        _ => a == b,
    }
}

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
        let hash = FxBuildHasher.hash_one(text);
        let (root, route) = (&TABLE[hash as usize % TRIES], hash as usize / TRIES);
        let has_text = |entry: &Entry| entry.hash == hash && is_same(entry.text.as_bytes(), text.as_bytes());
        Self(find_or_add(root, route, |entry| &entry.forks, has_text, || Entry::leak(text, hash)))
    }

    #[inline]
    pub(crate) fn text_hash(self) -> u64 {
        self.0.hash
    }

    /// The first path that ended in this name.
    #[inline]
    pub(crate) fn first_path(self) -> &'static OnceRef<'static, PathNode> {
        &self.0.first_path
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.text
    }
}

/// A token that is made when it is first asked for. Unlike a `OnceLock` it takes one word, and no lock to fill.
#[derive(Default)]
pub struct OnceToken(OnceRef<'static, Entry>);

impl OnceToken {
    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> Token) -> Token {
        Token(self.0.get_or_init(|| make().0))
    }
}

impl PartialEq for Token {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Token {}

/// By the text, not the address, so that a table of tokens has the same order in every run.
impl Hash for Token {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Token {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Token {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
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

#[cfg(test)]
mod tests {
    use super::{TRIES, Token, is_same};

    #[test]
    fn texts_differ_by_any_one_byte() {
        for length in 1..40 {
            let text = vec![b'a'; length];
            assert!(is_same(&text, &text.clone()) && !is_same(&text, &text[1..]));
            for place in 0..length {
                let mut other = text.clone();
                other[place] = b'b';
                assert!(!is_same(&text, &other), "{place} of {length}");
            }
        }
    }

    #[test]
    fn threads_that_race_get_one_token_for_each_text() {
        let texts: Vec<String> = (0..4 * TRIES).map(|n| format!("name{n}")).collect();
        let intern = || texts.iter().map(|text| Token::new(text)).collect::<Vec<_>>();
        let [first, second] = std::thread::scope(|scope| [scope.spawn(intern), scope.spawn(intern)].map(|t| t.join()));
        let first = first.unwrap();
        assert!(first == second.unwrap());
        assert!(first.iter().map(|token| token.as_str()).eq(&texts));
    }
}
