//! Strings, asset paths and scene paths: the tokens with delimiters.

use std::borrow::Cow;

use usdlook_diagnostic::Span;
use usdlook_sdf::unescape;

use crate::fault::{Fault, Scan};
use crate::scanner::Scanner;

impl<'a> Scanner<'a> {
    pub(crate) fn at_string(&self) -> bool {
        matches!(self.peek(), b'"' | b'\'')
    }

    /// A quoted string, with its escapes undone.
    #[inline]
    pub(crate) fn string(&mut self) -> Scan<Cow<'a, str>> {
        // Most are names: in double quotes, not empty, and without an escape.
        if let [b'"', inside @ ..] = self.rest()
            && let Some(length @ 1..) = inside.iter().position(|&byte| byte <= b'"' || byte == b'\\')
            && inside[length] == b'"'
        {
            let start = self.at + 1;
            self.at = start + length + 1;
            return Ok(Cow::Borrowed(&self.text[start..start + length]));
        }
        self.any_string()
    }

    #[inline(never)]
    fn any_string(&mut self) -> Scan<Cow<'a, str>> {
        if !self.at_string() {
            return Err(self.expected("a quoted string"));
        }
        let (start, quote) = (self.at, self.peek());
        let delimiter = if self.rest().starts_with(&[quote; 3]) { 3 } else { 1 };
        let mut at = start + delimiter;
        let mut plain = true;
        loop {
            match self.text.as_bytes().get(at..).unwrap_or_default() {
                [a, rest @ ..] if *a == quote && (delimiter == 1 || rest.starts_with(&[quote; 2])) => break,
                [b'\\', b'\\' | b'"' | b'\'', ..] => (at, plain) = (at + 2, false),
                [b'\\' | 0, ..] => (at, plain) = (at + 1, false),
                [b'\n' | b'\r', ..] if delimiter == 1 => return Err(unclosed(start, at, "string")),
                [] if delimiter == 1 => return Err(unclosed(start, at, "string")),
                [] => return Err(Fault::new(Span::new(start, start + 3), "this string is never closed").fatal()),
                _ => at += 1,
            }
        }
        self.at = at + delimiter;
        let inside = &self.text[start + delimiter..at];
        Ok(if plain { Cow::Borrowed(inside) } else { Cow::Owned(unescape(inside)) })
    }

    /// An asset path between `@` or `@@@`.
    pub(crate) fn asset(&mut self) -> Scan<Cow<'a, str>> {
        let start = self.at;
        if self.peek() != b'@' {
            return Err(self.expected("an asset path such as `@./file.usda@`"));
        }
        let triple = self.rest().starts_with(b"@@@");
        let delimiter = if triple { 3 } else { 1 };
        let mut at = start + delimiter;
        loop {
            match &self.text.as_bytes()[at..] {
                [] | [b'\n' | b'\r', ..] => return Err(unclosed(start, at, "asset path")),
                [b'@', ..] if !triple => break,
                [b'\\', b'@', b'@', b'@', ..] if triple => at += 4,
                [b'@', b'@', b'@', more @ ..] => {
                    at += more.iter().take(2).take_while(|&&byte| byte == b'@').count();
                    break;
                }
                _ => at += 1,
            }
        }
        self.at = at + delimiter;
        let inside = &self.text[start + delimiter..at];
        check_asset(inside, self.since(start))?;
        Ok(if triple { Cow::Owned(inside.replace("\\@@@", "@@@")) } else { Cow::Borrowed(inside) })
    }

    /// The text between `<` and `>`.
    pub(crate) fn path(&mut self) -> Scan<&'a str> {
        let start = self.at;
        if self.peek() != b'<' || self.byte(start + 1) == b'<' {
            let fault = Fault::new(self.since(start), "expected a path such as `</World/Prim>`");
            return Err(if self.peek() == b'<' { fault } else { self.expected("a path such as `</World/Prim>`") });
        }
        let end = memchr::memchr3(b'>', b'\n', b'\r', self.rest()).map_or(self.text.len(), |length| start + length);
        if self.byte(end) != b'>' {
            return Err(unclosed(start, end, "path"));
        }
        self.at = end + 1;
        Ok(&self.text[start + 1..end])
    }
}

#[cold]
fn unclosed(start: usize, end: usize, what: &str) -> Fault {
    Fault::new(Span::new(start, end), format!("this {what} is not closed on its line"))
}

pub(crate) fn check_asset(path: &str, span: Span) -> Scan<()> {
    if path.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Ok(());
    }
    match path.chars().find(|c| c.is_control()) {
        Some(c) => Err(Fault::new(span, format!("an asset path cannot hold the control character U+{:04X}", c as u32))),
        None => Ok(()),
    }
}
