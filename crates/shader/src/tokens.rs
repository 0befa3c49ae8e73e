//! A scanner for what the parser cannot tell us: comments, and the shape of text too hostile to hand to it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// One character of punctuation.
    Symbol,
    LineComment,
    BlockComment,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub(crate) fn starts_loop(&self) -> bool {
        matches!(self.text, "loop" | "for" | "while")
    }

    pub(crate) fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::LineComment | Kind::BlockComment)
    }
}

const LINE_BREAKS: [char; 7] = ['\n', '\u{b}', '\u{c}', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

pub(crate) fn is_word_character(c: char) -> bool {
    unicode_ident::is_xid_continue(c)
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}')
}

pub(crate) fn scan(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(is_blank);
        let first = rest.chars().next()?;
        let (kind, length) = if rest.starts_with("//") {
            (Kind::LineComment, rest.find(LINE_BREAKS).unwrap_or(rest.len()))
        } else if rest.starts_with("/*") {
            (Kind::BlockComment, block_comment_length(rest))
        } else if first.is_ascii_digit() {
            (Kind::Number, number_length(rest))
        } else if unicode_ident::is_xid_start(first) || first == '_' {
            (Kind::Word, rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()))
        } else {
            (Kind::Symbol, first.len_utf8())
        };
        let token = Token { kind, text: &rest[..length], start: text.len() - rest.len() };
        rest = &rest[length..];
        Some(token)
    })
}

/// The tokens that are not comments.
pub(crate) fn code(text: &str) -> impl Iterator<Item = Token<'_>> {
    scan(text).filter(|token| !token.is_comment())
}

/// The first character that belongs to no token of the language.
pub(crate) fn stray(text: &str) -> Option<Token<'_>> {
    code(text).find(|token| token.kind == Kind::Symbol && !"&|^~!+-*/%=<>()[]{}@:;,.".contains(token.text))
}

/// Overwrites a range with `filler` and then spaces, so that every other byte keeps its offset.
pub(crate) fn blank(text: &mut [u8], range: Range<usize>, filler: &str) {
    let padded = filler.bytes().chain(std::iter::repeat(b' '));
    text[range].iter_mut().zip(padded).filter(|(byte, _)| **byte != b'\n').for_each(|(byte, new)| *byte = new);
}

fn block_comment_length(text: &str) -> usize {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 2, 1);
    while depth > 0 && at < bytes.len() {
        match &bytes[at..] {
            [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    at
}

fn number_length(text: &str) -> usize {
    let exponent = if is_hex(text) { b'p' } else { b'e' };
    let bytes = text.as_bytes();
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}

fn is_hex(text: &str) -> bool {
    text.starts_with("0x") || text.starts_with("0X")
}

/// The value and the suffix of a hexadecimal float such as `0x1.8p-3f`.
pub(crate) fn hex_float(text: &str) -> Option<(f64, &str)> {
    let number = text.get(2..).filter(|number| is_hex(text) && number.contains(['.', 'p', 'P']))?;
    let (mantissa, tail) = number.split_once(['p', 'P']).unwrap_or((number, "0"));
    let exponent = tail.trim_end_matches(['f', 'h']);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole.chars().chain(fraction.chars());
    let value = digits.try_fold(0.0, |sum, digit| Some(sum * 16.0 + f64::from(digit.to_digit(16)?)))?;
    let scale = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some((value * scale.exp2(), &tail[exponent.len()..])).filter(|(value, _)| value.is_finite())
}
