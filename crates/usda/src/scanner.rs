use usdlook_diagnostic::Span;
use usdlook_sdf::MAX_DEPTH;

use crate::fault::{Fault, Scan, excerpt};

/// A position in the text, and the lexical rules. Line breaks are part of the grammar: `pad` stays on its line and
/// `blank` does not.
#[derive(Clone)]
pub(crate) struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    depth: usize,
    /// Whether the value that is being checked has had a number that is not finite as a `float`.
    pub passed_non_finite: bool,
}

static WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte == b'_' as usize;
        byte += 1;
    }
    table
};

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str, at: usize) -> Self {
        Self { text, at, depth: 0, passed_non_finite: false }
    }

    /// Zero past the end.
    #[inline(always)]
    pub(crate) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub(crate) fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub(crate) fn since(&self, start: usize) -> Span {
        Span::new(start, self.at)
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline]
    pub(crate) fn expect(&mut self, byte: u8) -> Scan<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_one_of(&[byte])) }
    }

    /// Punctuation with padding on both sides.
    #[inline(always)]
    pub(crate) fn expect_padded(&mut self, byte: u8) -> Scan<()> {
        self.pad();
        self.expect(byte)?;
        self.pad();
        Ok(())
    }

    /// Takes punctuation and the padding around it, or stays where it is.
    #[inline(always)]
    pub(crate) fn eat_padded(&mut self, byte: u8) -> bool {
        let found = self.pad_to(byte);
        if found {
            self.at += 1;
            self.pad();
        }
        found
    }

    /// Moves up to `byte` if only padding comes before it.
    #[inline(always)]
    pub(crate) fn pad_to(&mut self, byte: u8) -> bool {
        let start = self.at;
        self.pad();
        let found = self.peek() == byte;
        if !found {
            self.at = start;
        }
        found
    }

    /// Skips spaces, tabs and comments, up to the next line break.
    #[inline(always)]
    pub(crate) fn pad(&mut self) {
        self.skip(|byte| matches!(byte, b' ' | b'\t'));
    }

    /// Skips padding and line breaks.
    #[inline(always)]
    pub(crate) fn blank(&mut self) {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    // Without optimisation, its copies would take much of the stack in nested dictionaries.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip(&mut self, is_space: impl Fn(u8) -> bool) {
        loop {
            let mut at = self.at;
            while is_space(self.byte(at)) {
                at += 1;
            }
            self.at = at;
            if !matches!(self.peek(), b'#' | b'/') || !self.comment() {
                return;
            }
        }
    }

    /// The padding between two words, which must hold a space.
    #[inline]
    pub(crate) fn spaces(&mut self, before: &str) -> Scan<()> {
        while matches!(self.peek(), b'#' | b'/') && self.comment() {}
        if !matches!(self.peek(), b' ' | b'\t') {
            return Err(self.missing_space(before));
        }
        self.pad();
        Ok(())
    }

    #[cold]
    fn missing_space(&self, before: &str) -> Fault {
        match self.peek() {
            b'"' | b'\'' | b'a'..=b'z' | b'A'..=b'Z' => self.expected(&format!("a space before {before}")),
            _ => self.expected(before),
        }
    }

    #[cold]
    pub(crate) fn comment(&mut self) -> bool {
        match self.rest() {
            [b'#', ..] | [b'/', b'/', ..] => self.at = self.line_end(),
            [b'/', b'*', inside @ ..] => match memchr::memmem::find(inside, b"*/") {
                Some(length) => self.at += length + 4,
                None => return false,
            },
            _ => return false,
        }
        true
    }

    /// Where the next line break starts, or the end of the text.
    pub(crate) fn line_end(&self) -> usize {
        match memchr::memchr(b'\n', self.rest()) {
            Some(length) if length > 0 && self.byte(self.at + length - 1) == b'\r' => self.at + length - 1,
            Some(length) => self.at + length,
            None => self.text.len(),
        }
    }

    #[inline]
    pub(crate) fn at_line_break(&self) -> bool {
        matches!(self.peek(), b'\n' | b'\r')
    }

    /// An identifier or keyword; empty when there is none.
    #[inline]
    pub(crate) fn word(&mut self) -> &'a str {
        let start = self.at;
        self.skip_word();
        &self.text[start..self.at]
    }

    #[inline]
    fn skip_word(&mut self) {
        let start = self.at;
        if self.peek().is_ascii_digit() {
            return;
        }
        let rest = self.rest();
        self.at += rest.iter().position(|&byte| !WORD_BYTES[usize::from(byte)]).unwrap_or(rest.len());
        if self.peek() >= 0x80 {
            self.skip_unicode_word(start);
        }
    }

    #[cold]
    fn skip_unicode_word(&mut self, start: usize) {
        for c in self.text[self.at..].chars() {
            if !(unicode_ident::is_xid_start(c) || self.at > start && unicode_ident::is_xid_continue(c)) {
                break;
            }
            self.at += c.len_utf8();
        }
    }

    pub(crate) fn peek_word(&self) -> &'a str {
        self.clone().word()
    }

    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes()) && self.peek_word() == word;
        if found {
            self.at += word.len();
        }
        found
    }

    /// Identifiers joined by `:`.
    #[inline]
    pub(crate) fn namespaced_word(&mut self, what: &str) -> Scan<&'a str> {
        let start = self.at;
        loop {
            let part = self.at;
            self.skip_word();
            if self.at == part {
                return Err(self.bad_name(what));
            }
            if !self.eat(b':') {
                return Ok(&self.text[start..self.at]);
            }
        }
    }

    #[cold]
    fn bad_name(&self, what: &str) -> Fault {
        match self.peek().is_ascii_digit() {
            true => self.expected(what).help("no part of a name may start with a digit"),
            false => self.expected(what),
        }
    }

    /// What follows an item of a comma-separated list: true when another item comes, false past the `close`.
    #[inline(always)]
    pub(crate) fn next_item(&mut self, close: u8) -> Scan<bool> {
        self.pad();
        if self.eat(b',') {
            self.blank();
            return Ok(!self.eat(close));
        }
        let line_end = self.at;
        self.blank();
        if self.eat(close) { Ok(false) } else { Err(self.missing_comma(line_end, close)) }
    }

    #[cold]
    fn missing_comma(&mut self, line_end: usize, close: u8) -> Fault {
        if self.peek() == b',' {
            return Fault::new(self.token(), "a comma must be on the same line as the item before it");
        }
        self.at = line_end;
        self.expected_one_of(&[b',', close])
    }

    /// Opens a comma-separated list: true unless it is empty.
    pub(crate) fn first_item(&mut self, open: u8, close: u8) -> Scan<bool> {
        self.expect(open)?;
        self.blank();
        Ok(!self.eat(close))
    }

    /// Like [`Self::next_item`], where items are separated by `;` or line breaks.
    pub(crate) fn next_statement(&mut self, close: u8) -> Scan<bool> {
        self.pad();
        if self.eat(b';') || self.at_line_break() {
            self.blank();
            return Ok(!self.eat(close));
        }
        match self.eat(close) {
            true => Ok(false),
            false => Err(self.expected(&format!("a line break, `;` or `{}`", char::from(close)))),
        }
    }

    /// Runs `inner` one level deeper.
    pub(crate) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Scan<T>) -> Scan<T> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::too_deep(self.token()));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// What a reader would call the next token, for marking it.
    #[cold]
    pub(crate) fn token(&self) -> Span {
        let mut ahead = self.clone();
        let whole = match self.peek() {
            b'"' | b'\'' => ahead.string().is_ok(),
            b'@' => ahead.asset().is_ok(),
            b'<' => ahead.path().is_ok(),
            b'0'..=b'9' | b'-' | b'.' => ahead.number().is_some(),
            _ => !ahead.word().is_empty(),
        };
        match whole {
            true => ahead.since(self.at),
            false if self.at_end() || self.at_line_break() => self.since(self.at),
            false => Span::new(self.at, self.text.ceil_char_boundary(self.at + 1)),
        }
    }

    #[cold]
    fn expected_one_of(&self, bytes: &[u8]) -> Fault {
        let listed: Vec<String> = bytes.iter().map(|&byte| format!("`{}`", char::from(byte))).collect();
        self.expected(&listed.join(" or "))
    }

    /// The fault of finding something else than `what` here, by its cause where that is a common one.
    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Fault {
        let span = self.token();
        let found = &self.text[span.range()];
        if self.conflict_marker().is_some() {
            return Fault::new(Span::new(self.at, self.line_end()), "the file has an unresolved merge conflict")
                .help("keep one side and delete the conflict markers");
        }
        if self.rest().starts_with(b"/*") {
            return Fault::new(Span::new(self.at, self.at + 2), "this comment is never closed with `*/`").fatal();
        }
        let fault = |found: &str| Fault::new(span, format!("expected {what}, found {found}"));
        match found.chars().next() {
            None if self.at_end() => fault("the end of the file"),
            None => fault("the end of the line"),
            Some('“' | '”' | '‘' | '’' | '„' | '«' | '»') => {
                fault(&format!("the typographic quote `{found}`")).help("use straight quotes: `\"`")
            }
            Some('−' | '–' | '—') => fault(&format!("the dash `{found}`")).help("use a plain minus sign: `-`"),
            Some('\u{feff}') => fault("a byte-order mark").help("delete it"),
            Some(c) if c.is_control() || c.is_whitespace() && c != ' ' || ('\u{200b}'..='\u{200f}').contains(&c) => {
                fault(&format!("the invisible character U+{:04X}", u32::from(c))).help("replace it with a plain space")
            }
            Some(_) => fault(&format!("`{}`", excerpt(found))),
        }
    }
}
