//! The declarations of a linked program, as runs of its tokens.

use std::ops::Range;

use crate::tokens::{self, Kind, Token};

/// A function, struct, variable, constant, alias or directive at module scope, with its attributes.
pub(crate) struct Declaration<'a> {
    pub tokens: Vec<Token<'a>>,
    /// Which token is its name; `None` for a directive or an assertion.
    pub name_at: Option<usize>,
}

pub(crate) fn declarations(wgsl: &str) -> Vec<Declaration<'_>> {
    let (mut all, mut run, mut depth) = (Vec::new(), Vec::new(), 0);
    for token in tokens::code(wgsl) {
        run.push(token);
        match token.text {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => {}
        }
        if depth == 0 && matches!(token.text, "}" | ";") {
            let tokens = std::mem::take(&mut run);
            all.push(Declaration { name_at: name_position(&tokens), tokens });
        }
    }
    all
}

fn name_position(tokens: &[Token]) -> Option<usize> {
    let is_keyword = |token: &Token| matches!(token.text, "fn" | "struct" | "var" | "const" | "override" | "alias");
    let after_keyword = tokens.iter().position(is_keyword)? + 1;
    if tokens.get(after_keyword)?.text == "<" {
        return Some(tokens.iter().position(|token| token.text == ">")? + 1);
    }
    Some(after_keyword)
}

impl<'a> Declaration<'a> {
    pub(crate) fn name(&self) -> Option<&'a str> {
        Some(self.tokens.get(self.name_at?)?.text)
    }

    pub(crate) fn is_entry_point(&self) -> bool {
        let head = &self.tokens[..self.name_at.unwrap_or(0)];
        head.windows(2).any(|pair| pair[0].text == "@" && matches!(pair[1].text, "vertex" | "fragment"))
    }

    /// The bytes between the braces of a function or a struct.
    pub(crate) fn body(&self) -> Option<Range<usize>> {
        let open = self.tokens.iter().find(|token| token.text == "{")?;
        Some(open.range().end..self.tokens.last()?.start)
    }

    /// The bytes between the parentheses of a function.
    pub(crate) fn parameters(&self) -> Option<Range<usize>> {
        let open = self.name_at? + 1;
        Some(self.tokens.get(open)?.range().end..self.tokens[self.closing(open)?].start)
    }

    /// The bytes of each attribute before the body, with its name.
    pub(crate) fn attributes(&self) -> Vec<(&'a str, Range<usize>)> {
        let head = self.tokens.iter().position(|token| token.text == "{").unwrap_or(self.tokens.len());
        let mut found = Vec::new();
        for (at, pair) in self.tokens[..head].windows(2).enumerate() {
            if pair[0].text == "@" && pair[1].kind == Kind::Word {
                let last = self.closing(at + 2).unwrap_or(at + 1);
                found.push((pair[1].text, pair[0].start..self.tokens[last].range().end));
            }
        }
        found
    }

    /// Which token closes the parenthesis at `open`; `None` if that is no parenthesis.
    fn closing(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        for (at, token) in self.tokens.iter().enumerate().skip(open) {
            match token.text {
                "(" => depth += 1,
                ")" if depth == 1 => return Some(at),
                ")" => depth -= 1,
                _ if depth == 0 => return None,
                _ => {}
            }
        }
        None
    }
}
