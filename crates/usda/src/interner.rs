use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use usdlook_sdf::{Path, Token, ValueType};

const TOKEN_SLOTS: usize = 512;

/// One parser's caches in front of the process-wide interners, which take locks.
pub(crate) struct Interner<'a> {
    /// Direct-mapped, so that a million names that occur once do not grow it.
    tokens: Box<[Option<Token>; TOKEN_SLOTS]>,
    types: FxHashMap<(&'a str, bool), (Token, Option<ValueType>)>,
    pub absolute_paths: FxHashMap<&'a str, Path>,
}

impl<'a> Interner<'a> {
    pub(crate) fn new() -> Self {
        Self {
            tokens: Box::new([None; TOKEN_SLOTS]),
            types: FxHashMap::default(),
            absolute_paths: FxHashMap::default(),
        }
    }

    #[inline]
    pub(crate) fn token(&mut self, text: &str) -> Token {
        let slot = &mut self.tokens[FxBuildHasher.hash_one(text) as usize % TOKEN_SLOTS];
        match *slot {
            Some(token) if token == text => token,
            _ => *slot.insert(Token::new(text)),
        }
    }

    /// The `typeName` of an attribute, and the type that it stands for.
    #[inline]
    pub(crate) fn value_type(&mut self, element: &'a str, array: bool) -> (Token, Option<ValueType>) {
        *self.types.entry((element, array)).or_insert_with(|| {
            let name = Token::new(&[element, if array { "[]" } else { "" }].concat());
            (name, ValueType::from_name(&name))
        })
    }
}
