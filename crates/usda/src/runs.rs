//! Guesses where the prims of a large text start and end, so that runs of siblings can be parsed at once.
//!
//! It looks only at braces and double quotes. A wrong guess costs time and nothing else: a run counts only if it
//! parses without a fault, and if the parser of the whole text arrives at its start inside the very parent.

use std::ops::Range;

use usdlook_sdf::{Element, MAX_DEPTH, Path, Token};

use crate::keywords;

/// Consecutive prims that have one parent.
pub(crate) struct Run {
    pub parent: Path,
    pub text: Range<usize>,
}

/// What a pair of braces holds.
#[derive(Clone, Copy)]
enum Body<'a> {
    Layer,
    Prim {
        name: &'a str,
        start: usize,
    },
    VariantSet(&'a str),
    Variant {
        set: &'a str,
        choice: &'a str,
    },
    /// A dictionary, time samples or a spline.
    Value,
}

struct Level<'a> {
    body: Body<'a>,
    /// The header that has been read in it, and whose `{` is still to come.
    header: Option<Body<'a>>,
    /// Its children that are in no run yet.
    waiting: Option<Range<usize>>,
    /// Whether a run lies inside it, so that it cannot be in one itself.
    is_split: bool,
}

pub(crate) struct Runs<'a> {
    text: &'a str,
    at: usize,
    run_bytes: usize,
    /// The layer first.
    open: Vec<Level<'a>>,
    found: Vec<Run>,
}

impl<'a> Level<'a> {
    fn new(body: Body<'a>) -> Self {
        Self { body, header: None, waiting: None, is_split: false }
    }
}

/// Splits off the word that `text` ends with, be it before white space.
fn last_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_end();
    let length = text.bytes().rev().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    text.split_at(text.len() - length)
}

impl<'a> Runs<'a> {
    /// A run ends with the prim that brings it to `run_bytes`.
    pub(crate) fn new(text: &'a str, run_bytes: usize) -> Self {
        Self { text, at: 0, run_bytes, open: vec![Level::new(Body::Layer)], found: Vec::new() }
    }

    fn string(&mut self, quote: usize) {
        let rest = &self.text.as_bytes()[self.at..];
        if let Some(inside) = rest.strip_prefix(b"\"\"") {
            self.at += 2 + memchr::memmem::find(inside, b"\"\"\"").map_or(inside.len(), |length| length + 3);
            return;
        }
        let mut length = 0;
        while let Some(&byte) = rest.get(length).filter(|&&byte| byte != b'"' && byte != b'\n') {
            length += if byte == b'\\' { 2 } else { 1 };
        }
        let Some(name) = self.text.get(self.at..self.at + length) else { return };
        self.at = self.text.len().min(self.at + length + 1);

        let Some(level) = self.open.last_mut() else { return };
        let (before, word) = last_word(&self.text[..quote]);
        match level.body {
            Body::Value => {}
            Body::VariantSet(set) => level.header = level.header.or(Some(Body::Variant { set, choice: name })),
            _ if word.is_empty() => {}
            _ if word == "variantSet" => level.header = Some(Body::VariantSet(name)),
            _ => {
                let is_typeless = keywords::specifier(word).is_some();
                let (before, word) = if is_typeless { (before, word) } else { last_word(before) };
                if keywords::specifier(word).is_some() {
                    level.header = Some(Body::Prim { name, start: before.len() });
                }
            }
        }
    }

    fn open_brace(&mut self, brace: usize) {
        let Some(level) = self.open.last_mut() else { return };
        let is_assigned = self.text[..brace].trim_ascii_end().ends_with('=');
        let header = level.header.take_if(|header| !is_assigned || matches!(header, Body::VariantSet(_)));
        self.open.push(Level::new(header.unwrap_or(Body::Value)));
    }

    fn close_brace(&mut self) {
        if self.open.last().is_some_and(|level| level.is_split) {
            self.end_run();
        }
        let (Some(closed), Some(parent)) = (self.open.pop(), self.open.last_mut()) else { return };
        match closed.body {
            _ if closed.is_split => {
                parent.is_split = true;
                self.end_run();
            }
            Body::Prim { start, .. } => {
                let waiting = parent.waiting.get_or_insert(start..start);
                waiting.end = self.at;
                if waiting.len() >= self.run_bytes {
                    self.end_run();
                }
            }
            _ => {}
        }
    }

    /// Makes a run of the children that wait in the innermost body.
    fn end_run(&mut self) {
        let Some(level) = self.open.last_mut() else { return };
        let Some(text) = level.waiting.take() else { return };
        level.is_split = true;
        let mut parent = Path::root();
        for level in &self.open {
            parent = parent.append(match level.body {
                Body::Prim { name, .. } => Element::Prim(Token::new(name)),
                Body::Variant { set, choice } => Element::Variant { set: Token::new(set), choice: Token::new(choice) },
                Body::Layer | Body::VariantSet(_) | Body::Value => continue,
            });
        }
        self.found.push(Run { parent, text });
    }
}

/// The runs do not overlap, but are not in the order of the text.
impl Iterator for Runs<'_> {
    type Item = Run;

    fn next(&mut self) -> Option<Run> {
        while self.found.is_empty() && (1..=MAX_DEPTH).contains(&self.open.len()) {
            let bytes = self.text.as_bytes();
            let Some(offset) = memchr::memchr3(b'"', b'{', b'}', &bytes[self.at..]) else {
                self.end_run();
                self.open.clear();
                break;
            };
            let mark = self.at + offset;
            self.at = mark + 1;
            match bytes[mark] {
                b'"' => self.string(mark),
                b'{' => self.open_brace(mark),
                _ => self.close_brace(),
            }
        }
        self.found.pop()
    }
}
