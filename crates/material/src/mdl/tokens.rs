//! Splits MDL text into tokens.

use usdlook_diagnostic::Span;

/// A word, a number, a quoted string or one sign.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub text: &'t str,
    pub span: Span,
}

/// Leaves out comments and white space.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let length_through = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| 2 + at + end.len());
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        let length = match first {
            '/' if is_comment => length_through(if rest.starts_with("//") { "\n" } else { "*/" }),
            '"' => string_length(rest),
            '0'..='9' | '.' => number_length(rest),
            _ if is_in_word(first) => rest.find(|next| !is_in_word(next)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        if !is_comment && !first.is_whitespace() {
            tokens.push(Token { text: &rest[..length], span: Span::new(start, start + length) });
        }
        start += length;
    }
    tokens
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (offset, letter) in text.char_indices().skip(1) {
        if letter == '"' && !is_escaped {
            return offset + 1;
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    text.len()
}

fn number_length(text: &str) -> usize {
    let mut last = ' ';
    for (offset, letter) in text.char_indices() {
        let is_exponent_sign = matches!(letter, '+' | '-') && matches!(last, 'e' | 'E');
        if !letter.is_ascii_alphanumeric() && letter != '.' && !is_exponent_sign {
            return offset;
        }
        last = letter;
    }
    text.len()
}

/// The tokens inside the bracket that `tokens` starts with, and those after it.
pub(super) fn bracketed<'a, 't>(tokens: &'a [Token<'t>]) -> (&'a [Token<'t>], &'a [Token<'t>]) {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += depth_change(token);
        if depth <= 0 {
            return (&tokens[index.min(1)..index], &tokens[index + 1..]);
        }
    }
    (tokens.get(1..).unwrap_or_default(), &[])
}

/// Splits at the commas that are in no bracket.
pub(super) fn comma_separated<'a, 't>(tokens: &'a [Token<'t>]) -> impl Iterator<Item = &'a [Token<'t>]> {
    let mut depth = 0;
    let is_separator = move |token: &Token| {
        depth += depth_change(token);
        depth == 0 && token.text == ","
    };
    tokens.split(is_separator).filter(|item| !item.is_empty())
}

fn depth_change(token: &Token) -> i32 {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}
