//! Bounds on shader text. The parser, the linker and naga all recurse, and finding template lists is exponential.

use std::ops::Range;

use crate::tokens::{self, Kind};

pub(crate) const FILE_BYTES: usize = 1 << 20;
pub(crate) const MODULES: usize = 256;
pub(crate) const PACKAGES: usize = 256;
/// Over all the modules of one shader.
pub(crate) const DECLARATIONS: usize = 8192;
/// Enough for the deepest text within these limits, in an unoptimised build. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;
const BRACKETS: usize = 64;
const OPERATORS: usize = 1024;
const OPEN_TEMPLATES: usize = 8;
const ELSE_IFS: usize = 1024;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Excess {
    #[error("brackets nest deeper than the limit of {BRACKETS}")]
    Brackets,
    #[error("an expression chains more than the limit of {OPERATORS} operators")]
    Operators,
    #[error("more than the limit of {OPEN_TEMPLATES} `<` are open at once; put comparisons in parentheses")]
    Templates,
    #[error("the file has more than the limit of {ELSE_IFS} `else if` branches")]
    ElseIfs,
}

/// Runs work that recurses over shader text. `None` if it panics, as the linker and naga may.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, work).ok()?.join().ok()
    })
}

/// What the enclosing expressions have open at a token.
#[derive(Clone, Copy, Default)]
struct Open {
    operators: usize,
    templates: usize,
}

fn ends_operand((kind, text): (Kind, &str)) -> bool {
    kind != Kind::Symbol || matches!(text, ")" | "]")
}

fn starts_operand(text: &str) -> bool {
    tokens::code(text).next().is_some_and(|token| token.kind != Kind::Symbol || matches!(token.text, "!" | "~"))
}

pub(crate) fn check(text: &str) -> Result<(), (Excess, Range<usize>)> {
    let mut outer: Vec<Open> = Vec::new();
    let (mut open, mut else_ifs) = (Open::default(), 0);
    let [mut previous, mut before_previous] = [(Kind::Symbol, ""); 2];
    for token in tokens::code(text) {
        let floor = outer.last().copied().unwrap_or_default();
        let after = &text[token.range().end..];
        match token.text {
            "{" => {
                open = floor;
                outer.push(open);
            }
            "(" | "[" => {
                open.operators += 1;
                outer.push(open);
            }
            ")" | "]" | "}" => open = outer.pop().unwrap_or_default(),
            ";" => open = floor,
            "," if open.templates == floor.templates => open.operators = floor.operators,
            "<" if previous.0 == Kind::Word && !after.starts_with(['<', '=']) => open.templates += 1,
            ">" if open.templates > floor.templates && (!after.starts_with('=') || previous.0 == Kind::Word) => {
                open.templates -= 1;
            }
            // The search for a template's end steps over `&&` and `||`, and gives up only if an operand follows.
            "&" | "|" if previous.1 == token.text && ends_operand(before_previous) && starts_operand(after) => {
                open.templates = floor.templates;
            }
            "if" if previous.1 == "else" => else_ifs += 1,
            "," | ":" | "@" => {}
            _ => open.operators += usize::from(token.kind == Kind::Symbol),
        }
        before_previous = std::mem::replace(&mut previous, (token.kind, token.text));
        let excess = match open {
            _ if outer.len() > BRACKETS => Excess::Brackets,
            _ if else_ifs > ELSE_IFS => Excess::ElseIfs,
            Open { operators, .. } if operators > OPERATORS => Excess::Operators,
            Open { templates, .. } if templates > OPEN_TEMPLATES => Excess::Templates,
            _ => continue,
        };
        return Err((excess, token.range()));
    }
    Ok(())
}
