//! Tells a shader, however broken, from any other text.
//!
//! A layer or an import can name any file, and a link can give a private file a shader's name. Findings quote what
//! they point at, so the content must decide.

use crate::tokens::{self, Kind, Token};

/// Lines that start so are found in shaders and hardly anywhere else.
const SHADER_LINE_STARTS: [&str; 10] = [
    "@fragment",
    "@vertex",
    "@compute",
    "@group(",
    "@binding(",
    "@location(",
    "@builtin(",
    "//!@",
    "#define_import_path ",
    "#import bevy",
];

/// A module of helpers can pass for C, Rust or JavaScript, so it counts only in a file that `has_shader_name` itself.
pub(crate) fn is_evidently_shader(text: &str, has_shader_name: bool) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let is_shader_line = |line: &str| SHADER_LINE_STARTS.iter().any(|start| line.trim_start().starts_with(start));
    text.lines().any(is_shader_line) || has_shader_name && (is_only_comments(text) || looks_like_a_module(text))
}

fn is_only_comments(text: &str) -> bool {
    tokens::scan(text).all(|token| match token.kind {
        Kind::LineComment => true,
        Kind::BlockComment => token.text.ends_with("*/"),
        _ => false,
    })
}

/// Other languages start with the same keywords, but they have strings and WESL has none.
fn looks_like_a_module(text: &str) -> bool {
    let code = without_directives(text);
    if code.iter().any(|token| matches!(token.text, "\"" | "'" | "`")) {
        return false;
    }
    let start: Vec<&str> = code.iter().map(|token| token.text).skip_while(|&word| word == ";").take(4).collect();
    match start[..] {
        [] => text.trim_start().starts_with("#import "),
        ["fn", _, "(", ..] | ["struct", _, "{", ..] | ["alias", _, "=", ..] => true,
        ["const" | "override" | "var", _, "=" | ":", ..] | ["var", "<", ..] | ["const_assert", ..] => true,
        ["import", _, ":", ":"] | ["import", "{", ..] => true,
        ["enable" | "requires", _, ";" | ",", ..] | ["diagnostic", "(", ..] => true,
        ["@", "publish", "import", ..] | ["@", "must_use" | "const", "fn", ..] => true,
        ["@", "if" | "id" | "diagnostic" | "group" | "binding" | "workgroup_size", "(", ..] => true,
        _ => false,
    }
}

/// The tokens outside comments and Bevy's `#` directives. An `#import` runs on until its braces close.
fn without_directives(text: &str) -> Vec<Token<'_>> {
    let line_end = |token: Token| token.start + text[token.start..].find('\n').unwrap_or(text.len() - token.start);
    let mut code = Vec::new();
    let (mut directive_end, mut open_braces) = (0, 0);
    for token in tokens::code(text) {
        if token.start >= directive_end {
            if token.text != "#" && open_braces <= 0 {
                code.push(token);
                continue;
            }
            directive_end = line_end(token);
        }
        open_braces += i32::from(token.text == "{") - i32::from(token.text == "}");
    }
    code
}
