//! Where the statements of one spec are, for editing its text. It does not look inside children, and checks nothing:
//! of text that the parser rejects it gives some division, and no more.

use std::borrow::Cow;
use std::ops::Range;

use usdlook_sdf::{ListOpKind, Token};

use crate::keywords;
use crate::scanner::Scanner;

/// One spec or variant set, or the layer.
#[derive(Debug, Default)]
pub struct Outline<'a> {
    /// The end of the quoted name.
    pub header_end: usize,
    /// The parentheses and all between them.
    pub metadata: Option<Range<usize>>,
    /// The braces and all between them; `None` for the layer.
    pub body: Option<Range<usize>>,
    pub statements: Vec<Statement<'a>>,
}

#[derive(Debug)]
pub struct Statement<'a> {
    /// Without a `;` or comment after it.
    pub range: Range<usize>,
    pub kind: StatementKind<'a>,
}

#[derive(Debug)]
pub enum StatementKind<'a> {
    Child(ChildKind, Cow<'a, str>),
    Property(PropertyStatement<'a>),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChildKind {
    Prim,
    VariantSet,
    Variant,
}

#[derive(Clone, Debug)]
pub struct PropertyStatement<'a> {
    pub op: ListOpKind,
    /// What another statement of the property must repeat: from the variability to the name.
    pub head: Range<usize>,
    /// `rel` for a relationship.
    pub type_name: String,
    pub name: &'a str,
    /// `connect`, `timeSamples` or `spline`; empty for the declaration.
    pub part: &'a str,
    pub value: Option<Range<usize>>,
    /// The parentheses and all between them.
    pub metadata: Option<Range<usize>>,
}

/// `key = value` in metadata or in a dictionary.
#[derive(Clone, Debug)]
pub struct Entry {
    pub range: Range<usize>,
    pub op: ListOpKind,
    /// Empty for a comment string.
    pub key: Token,
    pub value: Range<usize>,
}

pub fn layer(text: &str) -> Outline<'_> {
    let mut scanner = Scanner::new(text, 0);
    scanner.blank();
    let metadata = (scanner.peek() == b'(').then(|| scanner.skip_brackets());
    Outline { metadata, statements: scanner.statements(), ..Outline::default() }
}

/// `text` is the range of a [`StatementKind::Child`].
pub fn child(text: &str) -> Outline<'_> {
    let mut scanner = Scanner::new(text, 0);
    let (_, header_end, metadata) = scanner.child_header();
    let open = scanner.at;
    scanner.eat(b'{');
    let statements = scanner.statements();
    Outline { header_end, metadata, body: Some(open..text.len()), statements }
}

/// The entries between the parentheses or braces at `brackets`.
pub fn entries(text: &str, brackets: Range<usize>) -> Vec<Entry> {
    Scanner::inside(text, brackets).each(b';', |scanner| {
        let start = scanner.at;
        if scanner.at_string() {
            let value = scanner.skip_value();
            return Entry { range: value.clone(), op: ListOpKind::Explicit, key: Token::default(), value };
        }
        // In metadata a list op may come before the key; in a dictionary a type does.
        let first = scanner.word();
        let (op, mut key) = (keywords::list_op(first), Token::new(first));
        let _ = scanner.eat_array_suffix();
        if !scanner.pad_to(b'=') {
            scanner.pad();
            key = Token::new(&if scanner.at_string() {
                scanner.string().unwrap_or_default()
            } else {
                scanner.word().into()
            });
        }
        scanner.eat_padded(b'=');
        let value = scanner.skip_entry_value();
        Entry { range: start..value.end, op: op.unwrap_or(ListOpKind::Explicit), key, value }
    })
}

/// The items between the square brackets at `brackets`.
pub fn items(text: &str, brackets: Range<usize>) -> Vec<Range<usize>> {
    Scanner::inside(text, brackets).each(b',', Scanner::skip_value)
}

/// The time of each sample between the braces at `brackets`, the whole sample, and its value.
pub fn samples(text: &str, brackets: Range<usize>) -> Vec<(f64, Range<usize>, Range<usize>)> {
    Scanner::inside(text, brackets).each(b',', |scanner| {
        let start = scanner.at;
        let time = scanner.real().unwrap_or(f64::NAN);
        scanner.eat_padded(b':');
        let value = scanner.skip_value();
        (time, start..value.end, value)
    })
}

/// The comments in a statement.
pub fn comments(statement: &str) -> Vec<&str> {
    comment_ranges(statement).into_iter().map(|range| &statement[range]).collect()
}

/// Where the comments in a text are.
pub fn comment_ranges(statement: &str) -> Vec<Range<usize>> {
    let (mut scanner, mut comments) = (Scanner::new(statement, 0), Vec::new());
    while !scanner.at_end() {
        let start = scanner.at;
        if scanner.comment() {
            comments.push(start..scanner.at);
        } else if matches!(scanner.peek(), b'"' | b'\'' | b'@' | b'<') {
            // What looks like a comment inside these is none.
            scanner.at = scanner.token().range().end.max(start + 1);
        } else {
            scanner.at += 1;
        }
    }
    comments
}

/// The asset paths in `range`, with their delimiters.
pub fn asset_paths(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let mut tokens = delimited(text, range);
    tokens.retain(|token| text.as_bytes()[token.start] == b'@');
    tokens
}

/// The scene paths in `range`, with their delimiters. The prim of a reference to another layer is not among them.
pub fn scene_paths(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (mut paths, mut after_asset) = (Vec::new(), None);
    for token in delimited(text, range) {
        match text.as_bytes()[token.start] {
            b'@' if &text[token.clone()] != "@@" => {
                let mut scanner = Scanner::new(text, token.end);
                scanner.pad();
                after_asset = Some(scanner.at);
            }
            b'<' if after_asset != Some(token.start) => paths.push(token),
            _ => {}
        }
    }
    paths
}

/// The strings, asset paths and scene paths in `range`, with their delimiters.
pub fn delimited(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (mut scanner, mut tokens) = (Scanner::new(&text[..range.end], range.start), Vec::new());
    while !scanner.at_end() {
        let (start, first) = (scanner.at, scanner.peek());
        if scanner.comment() {
            continue;
        }
        let is_delimited = matches!(first, b'"' | b'\'' | b'@' | b'<');
        scanner.at = if is_delimited { scanner.token().range().end.max(start + 1) } else { start + 1 };
        if is_delimited {
            tokens.push(start..scanner.at);
        }
    }
    tokens
}

/// Where the line ends, if only padding and at most one `separator` follow `at` on it.
pub fn clear_line_end(text: &str, at: usize, separator: u8) -> Option<usize> {
    let mut scanner = Scanner::new(text, at);
    scanner.eat_padded(separator);
    scanner.pad();
    (scanner.at_line_break() || scanner.at_end()).then_some(scanner.at)
}

/// The end of the `separator` that follows `at`, if one does.
pub fn separator_end(text: &str, at: usize, separator: u8) -> Option<usize> {
    let mut scanner = Scanner::new(text, at);
    scanner.pad_to(separator).then_some(scanner.at + 1)
}

/// The bytes that can open or close a bracket, a comment or a token with delimiters.
static STRUCTURAL: [bool; 256] = {
    let (mut table, bytes, mut index) = ([false; 256], b"()[]{}\"'@<#/", 0);
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

impl<'a> Scanner<'a> {
    fn inside(text: &'a str, brackets: Range<usize>) -> Self {
        let inner = text.get(..brackets.end.saturating_sub(1)).unwrap_or_default();
        Self::new(inner, (brackets.start + 1).min(inner.len()))
    }

    fn each<T>(&mut self, separator: u8, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        self.blank();
        while !self.at_end() && self.peek() != b'}' {
            let start = self.at;
            items.push(item(self));
            if self.at == start {
                self.skip_token();
            }
            self.eat_padded(separator);
            self.blank();
        }
        items
    }

    fn skip_brackets(&mut self) -> Range<usize> {
        let (start, mut depth) = (self.at, 0_usize);
        while let Some(length) = self.rest().iter().position(|&byte| STRUCTURAL[usize::from(byte)]) {
            self.at += length;
            match self.peek() {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {
                    self.skip_token();
                    continue;
                }
            }
            self.at += 1;
            if depth == 0 {
                return start..self.at;
            }
        }
        self.at = self.text.len();
        start..self.at
    }

    fn skip_value(&mut self) -> Range<usize> {
        let start = self.at;
        match self.peek() {
            b'(' | b'[' | b'{' => drop(self.skip_brackets()),
            b'"' | b'\'' | b'@' | b'<' => self.skip_token(),
            _ if self.number().is_some() => {}
            _ if self.word() == "edit" && self.pad_to(b'[') => drop(self.skip_brackets()),
            _ => {}
        }
        start..self.at
    }

    /// A value, with the prim and the parameters of a reference.
    fn skip_entry_value(&mut self) -> Range<usize> {
        let start = self.skip_value().start;
        for open in [b'<', b'('] {
            if self.pad_to(open) {
                self.skip_value();
            }
        }
        start..self.at
    }

    fn statements(&mut self) -> Vec<Statement<'a>> {
        self.each(b';', |scanner| {
            let start = scanner.at;
            let word = scanner.peek_word();
            let kind = if scanner.at_string() || word == "variantSet" || keywords::specifier(word).is_some() {
                let kind = match word {
                    "" => ChildKind::Variant,
                    "variantSet" => ChildKind::VariantSet,
                    _ => ChildKind::Prim,
                };
                let (name, ..) = scanner.child_header();
                if scanner.peek() == b'{' {
                    scanner.skip_brackets();
                    StatementKind::Child(kind, name)
                } else {
                    StatementKind::Other
                }
            } else {
                scanner.property_statement()
            };
            Statement { range: start..scanner.at, kind }
        })
    }

    /// Moves up to the `{`. Gives the name, where it ends, and the metadata.
    fn child_header(&mut self) -> (Cow<'a, str>, usize, Option<Range<usize>>) {
        while !self.word().is_empty() || self.eat(b'.') {
            self.pad();
        }
        let name = self.string().unwrap_or_default();
        let header_end = self.at;
        self.eat_padded(b'=');
        self.blank();
        let metadata = (self.peek() == b'(').then(|| self.skip_brackets());
        self.blank();
        (name, header_end, metadata)
    }

    fn property_statement(&mut self) -> StatementKind<'a> {
        let op = keywords::list_op(self.peek_word());
        for word in op.map(ListOpKind::keyword).into_iter().chain(["custom"]) {
            self.eat_word(word);
            self.pad();
        }
        let head_start = self.at;
        if ["uniform", "config", "varying"].into_iter().any(|word| self.eat_word(word)) {
            self.pad();
        }
        let type_name = [self.word(), if self.eat_array_suffix().unwrap_or(false) { "[]" } else { "" }].concat();
        self.pad();
        // There is no name in `reorder properties = [...]`.
        let name = self.namespaced_word("").ok();
        let head = head_start..self.at;
        let part = if self.eat_padded(b'.') { self.word() } else { "" };
        let value = self.eat_padded(b'=').then(|| self.skip_value());
        let metadata = self.pad_to(b'(').then(|| self.skip_brackets());
        if metadata.is_none() && self.pad_to(b'[') {
            self.skip_brackets();
        }
        let op = op.unwrap_or(ListOpKind::Explicit);
        name.map_or(StatementKind::Other, |name| {
            StatementKind::Property(PropertyStatement { op, head, type_name, name, part, value, metadata })
        })
    }
}
