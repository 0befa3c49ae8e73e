//! The conditions in the braces of a path pattern, such as `isa:Mesh and not kind:subcomponent`.

use std::fmt::{self, Write};

use super::write_chain;

#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    Call(Call),
    Not(Box<Predicate>),
    Chain(Connective, Vec<Predicate>),
}

/// Loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Connective {
    Or,
    And,
    /// White space, which also means "and".
    Juxtaposition,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: String,
    pub positional: Vec<Argument>,
    pub named: Vec<(String, Argument)>,
    /// `name(a, b)`, as opposed to `name:a,b`.
    pub(super) in_parentheses: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Bool(bool),
    Int(i64),
    Real(f64),
    Text(String),
}

impl Argument {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Predicate {
    pub(super) fn join(self, connective: Connective, right: Self) -> Self {
        let mut operands = match self {
            Self::Chain(same, operands) if same == connective => operands,
            left => vec![left],
        };
        operands.push(right);
        Self::Chain(connective, operands)
    }

    pub fn calls(&self) -> Vec<&Call> {
        match self {
            Self::Call(call) => vec![call],
            Self::Not(inner) => inner.calls(),
            Self::Chain(_, operands) => operands.iter().flat_map(Self::calls).collect(),
        }
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let connective_of = |operand: &Self| if let Self::Chain(inner, _) = operand { Some(*inner) } else { None };
        match self {
            Self::Call(call) => call.fmt(f),
            Self::Not(inner) if connective_of(inner).is_some() => write!(f, "not ({inner})"),
            Self::Not(inner) => write!(f, "not {inner}"),
            Self::Chain(connective, operands) => {
                let separator = match connective {
                    Connective::Or => " or ",
                    Connective::And => " and ",
                    Connective::Juxtaposition => " ",
                };
                write_chain(f, (*connective, separator), operands, connective_of)
            }
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self.named.iter().map(|(name, value)| format!("{name}={value}"));
        let arguments: Vec<String> = self.positional.iter().map(Argument::to_string).chain(named).collect();
        match self.in_parentheses {
            true => write!(f, "{}({})", self.name, arguments.join(", ")),
            false if arguments.is_empty() => f.write_str(&self.name),
            false => write!(f, "{}:{}", self.name, arguments.join(",")),
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => u8::from(*flag).fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Real(number) if *number == 0.0 || (1e-6..1e15).contains(&number.abs()) => number.fmt(f),
            Self::Real(number) => write!(f, "{number:e}"),
            Self::Text(text) => write_quoted(f, text),
        }
    }
}

fn write_quoted(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    let delimiter = quote.to_string().repeat(if text.contains('\n') { 3 } else { 1 });
    f.write_str(&delimiter)?;
    text.chars().try_for_each(|c| match c {
        '\r' => f.write_str("\\r"),
        '\t' => f.write_str("\\t"),
        _ if c == quote || c == '\\' => write!(f, "\\{c}"),
        _ if c.is_ascii_control() && c != '\n' => write!(f, "\\x{:02x}", u32::from(c)),
        _ => f.write_char(c),
    })?;
    f.write_str(&delimiter)
}
