//! The start of a statement about a property, up to the end of its name.
//!
//! A layer has few different ones, such as `point3f[] points`, and has them many times. So each is read once.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Span;
use usdlook_sdf::{ListOpKind, PropertyHead, PropertyKind, PropertySpec, Token, ValueType};
use wide::u8x16;

use crate::fault::{Fault, Scan};
use crate::keywords::{self, is_keyword};
use crate::scanner::Scanner;

/// A longer declaration is read each time.
const MAX_KNOWN_BYTES: usize = 80;
/// A thread forgets all that it knows when they are so many.
const MAX_KNOWN: usize = 4096;

thread_local!(static KNOWN: RefCell<FxHashMap<Box<str>, Declaration>> = RefCell::default());

#[derive(Clone, Copy)]
struct Declaration {
    op: Option<ListOpKind>,
    head: &'static PropertyHead,
    custom: bool,
    /// `uniform` on an attribute, or `varying` on a relationship.
    has_variability: bool,
    /// These count from the start of the statement.
    type_span: Span,
    name_span: Span,
}

impl Declaration {
    #[inline(always)]
    fn spec_at(&self, start: usize) -> PropertySpec {
        let placed = |span: Span| Span::new(start + span.start as usize, start + span.end as usize);
        PropertySpec {
            custom: self.custom,
            uniform: (self.head.kind == PropertyKind::Relationship) != self.has_variability,
            type_span: placed(self.type_span),
            name_span: placed(self.name_span),
            ..PropertySpec::new(self.head)
        }
    }
}

impl<'a> Scanner<'a> {
    /// Gives the list op that the statement starts with, and the property as far as it is declared.
    #[inline(always)]
    pub(crate) fn declaration(&mut self) -> Scan<(Option<ListOpKind>, PropertySpec)> {
        let (start, text) = (self.at, self.up_to_punctuation());
        let declaration = match KNOWN.with_borrow(|known| known.get(text).copied()) {
            Some(known) => known,
            None => self.learn_declaration(text)?,
        };
        self.at = start + declaration.name_span.end as usize;
        Ok((declaration.op, declaration.spec_at(start)))
    }

    /// The text up to the next byte that ends any name. Empty if none is near.
    #[inline(always)]
    fn up_to_punctuation(&self) -> &'a str {
        let chunks = self.rest().as_chunks::<16>().0;
        for (index, &chunk) in chunks.iter().take(MAX_KNOWN_BYTES / 16).enumerate() {
            let is = |byte| u8x16::from_array(chunk).simd_eq(u8x16::splat(byte));
            let found = (is(b'=') | is(b'.') | is(b'(') | is(b'\n')).to_bitmask();
            if found != 0 {
                return &self.text[self.at..self.at + 16 * index + found.trailing_zeros() as usize];
            }
        }
        ""
    }

    #[inline(never)]
    fn learn_declaration(&mut self, text: &str) -> Scan<Declaration> {
        let declaration = self.read_declaration()?;
        // The punctuation may be in a comment between the words.
        if declaration.name_span.end as usize <= text.len() {
            KNOWN.with_borrow_mut(|known| {
                if known.len() == MAX_KNOWN {
                    known.clear();
                }
                known.insert(text.into(), declaration);
            });
        }
        Ok(declaration)
    }

    fn read_declaration(&mut self) -> Scan<Declaration> {
        let start = self.at;
        let mut word = self.word();
        let op = keywords::list_op(word);
        if op.is_some() {
            word = self.next_word()?;
        }
        let custom = word == "custom";
        if custom {
            word = self.next_word()?;
        }
        let variability = matches!(word, "uniform" | "config" | "varying").then_some(word);
        if variability.is_some() {
            word = self.next_word()?;
        }
        let type_start = self.at - word.len();
        // An unregistered type may have a C++ name.
        while self.rest().starts_with(b"::") && !word.is_empty() {
            self.at += 2;
            if self.word().is_empty() {
                return Err(self.expected("the rest of the type's name"));
            }
            word = &self.text[type_start..self.at];
        }
        let (kind, type_name) = match word {
            "rel" => (PropertyKind::Relationship, Token::default()),
            _ if self.eat_array_suffix()? => (PropertyKind::Attribute, Token::new(&[word, "[]"].concat())),
            _ => (PropertyKind::Attribute, Token::new(word)),
        };
        let (type_span, ty) = (self.since(type_start), ValueType::from_name(&type_name));
        let is_relationship = kind == PropertyKind::Relationship;
        if ty.is_none() && !is_relationship && (word.is_empty() || is_keyword(word)) {
            self.at = type_start;
            return Err(self.expected("a property, a prim or `}`"));
        }
        if let Some(variability) = variability.filter(|&word| (word == "varying") != is_relationship) {
            return Err(Fault::new(type_span, format!("`{variability}` cannot come before `{word}`")));
        }
        self.spaces("the property's name")?;
        let name_start = self.at;
        let name = Token::new(self.namespaced_word("the property's name")?);
        Ok(Declaration {
            op,
            head: PropertyHead { name, kind, type_name, ty }.intern(),
            custom,
            has_variability: variability.is_some(),
            type_span: Span::new(type_start - start, type_span.end as usize - start),
            name_span: Span::new(name_start - start, self.at - start),
        })
    }

    fn next_word(&mut self) -> Scan<&'a str> {
        self.spaces("a type")?;
        Ok(self.word())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PARTS: [&str; 17] = [
        "custom ", "uniform ", "rel ", "delete ", "float", "int ", "[]", " ", "a", "é", ":b", "/* = */", "/* . */",
        "=", ".", "(", "\n",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_declaration_reads_the_same_whatever_was_read_before(
            start in 0..4_usize,
            parts in prop::collection::vec(prop::sample::select(PARTS.to_vec()), 2..8),
        ) {
            let text = format!("{}{} = 1{}", " ".repeat(start), parts.concat(), " ".repeat(16));
            let read = Scanner::new(&text, start).read_declaration().map(|read| (read.op, read.spec_at(start)));
            let expected = format!("{:?}", read.ok());
            for _ in 0..2 {
                prop_assert_eq!(&format!("{:?}", Scanner::new(&text, start).declaration().ok()), &expected);
            }
        }
    }
}
