//! Path expressions: set algebra over path patterns, as collections use it.

mod pattern;
mod predicate;

use std::fmt;

use pattern::Pattern;
use usdlook_sdf::Path;

use crate::Prim;

const DEEPEST: usize = 64;

/// Loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operator {
    Difference,
    Intersection,
    Union,
    /// White space.
    Juxtaposition,
}

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Nothing,
    Pattern(Pattern),
    /// Another collection's expression, or under the name `_` the next weaker opinion's.
    Reference(Option<Path>, String),
    Complement(Box<Expression>),
    /// Applied from left to right.
    Chain(Operator, Vec<Expression>),
}

impl Operator {
    fn text(self) -> &'static str {
        match self {
            Self::Difference => " - ",
            Self::Intersection => " & ",
            Self::Union => " + ",
            Self::Juxtaposition => " ",
        }
    }

    fn tighter(self) -> Option<Self> {
        [Self::Intersection, Self::Union, Self::Juxtaposition].into_iter().find(|&other| other > self)
    }
}

struct Parser<'a> {
    rest: &'a str,
    anchor: Path,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn chain(&mut self, operator: Operator, depth: usize) -> Option<Expression> {
        let mut operands = Vec::new();
        loop {
            operands.push(match operator.tighter() {
                Some(tighter) => self.chain(tighter, depth)?,
                None => self.factor(depth)?,
            });
            if !self.eat(operator.text().trim()) || operator == Operator::Juxtaposition && self.at_operator() {
                return Some(Expression::chain(operator, operands));
            }
        }
    }

    fn at_operator(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(['+', '&', '-', ')'])
    }

    fn factor(&mut self, depth: usize) -> Option<Expression> {
        if depth > DEEPEST {
            return None;
        }
        if self.eat("~") {
            return Some(Expression::Complement(Box::new(self.factor(depth + 1)?)));
        }
        if self.eat("(") {
            return self.chain(Operator::Difference, depth + 1).filter(|_| self.eat(")"));
        }
        let mut nesting = 0;
        let end = self.rest.find(|c: char| {
            nesting += i32::from("{[".contains(c)) - i32::from("}]".contains(c));
            nesting == 0 && (c.is_whitespace() || "+&-()~".contains(c))
        });
        let word;
        (word, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        match word.strip_prefix('%').map(|reference| reference.split_once(':').unwrap_or(("", reference))) {
            Some(("", name)) => Some(Expression::Reference(None, name.to_owned())),
            Some((path, name)) => {
                Some(Expression::Reference(Some(Path::parse_from(self.anchor, path).ok()?), name.to_owned()))
            }
            None => Pattern::parse(word, self.anchor).map(Expression::Pattern),
        }
    }
}

impl Expression {
    /// Relative paths start at `anchor`.
    pub(crate) fn parse(text: &str, anchor: Path) -> Option<Self> {
        if text.trim().is_empty() {
            return Some(Self::Nothing);
        }
        let mut parser = Parser { rest: text, anchor };
        parser.chain(Operator::Difference, 0).filter(|_| parser.rest.trim().is_empty())
    }

    fn chain(operator: Operator, mut operands: Vec<Self>) -> Self {
        let empty = |operand: &Self| matches!(operand, Self::Nothing);
        let void = match operator {
            Operator::Intersection => operands.iter().any(empty),
            Operator::Difference => operands.first().is_some_and(empty),
            _ => false,
        };
        operands.retain(|operand| !void && !empty(operand));
        if operands.len() > 1 { Self::Chain(operator, operands) } else { operands.pop().unwrap_or(Self::Nothing) }
    }

    fn rewrite(self, leaf: &mut dyn FnMut(Self) -> Self) -> Self {
        match self {
            Self::Complement(inner) => Self::Complement(Box::new(inner.rewrite(leaf))),
            Self::Chain(operator, operands) => {
                Self::chain(operator, operands.into_iter().map(|each| each.rewrite(leaf)).collect())
            }
            _ => leaf(self),
        }
    }

    /// Replaces each reference for which `lookup` has an expression.
    pub(crate) fn resolve(self, lookup: &mut dyn FnMut(Option<Path>, &str) -> Option<Self>) -> Self {
        self.rewrite(&mut |leaf| match &leaf {
            Self::Reference(path, name) => lookup(*path, name).unwrap_or(leaf),
            _ => leaf,
        })
    }

    /// Carries the expression across arcs. What they do not map matches nothing.
    pub(crate) fn translate(self, map: &dyn Fn(Path) -> Option<Path>) -> Self {
        self.rewrite(&mut |leaf| match leaf {
            Self::Pattern(pattern) => pattern.translate(map).map_or(Self::Nothing, Self::Pattern),
            Self::Reference(Some(path), name) => {
                map(path).map_or(Self::Nothing, |path| Self::Reference(Some(path), name))
            }
            other => other,
        })
    }

    pub(crate) fn matches(&self, prim: Prim) -> bool {
        match self {
            Self::Nothing | Self::Reference(..) => false,
            Self::Pattern(pattern) => pattern.matches(prim),
            Self::Complement(inner) => !inner.matches(prim),
            Self::Chain(Operator::Intersection, operands) => operands.iter().all(|each| each.matches(prim)),
            Self::Chain(Operator::Difference, operands) => {
                operands.iter().enumerate().all(|(place, each)| each.matches(prim) == (place == 0))
            }
            Self::Chain(_, operands) => operands.iter().any(|each| each.matches(prim)),
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => Ok(()),
            Self::Pattern(pattern) => pattern.fmt(f),
            Self::Reference(None, name) if name == "_" => f.write_str("%_"),
            Self::Reference(path, name) => {
                write!(f, "%{}:{name}", path.map(|path| path.to_string()).unwrap_or_default())
            }
            Self::Complement(inner) => match **inner {
                Self::Nothing => f.write_str("//"),
                Self::Chain(..) => write!(f, "~({inner})"),
                _ => write!(f, "~{inner}"),
            },
            Self::Chain(operator, operands) => operands.iter().enumerate().try_for_each(|(place, operand)| {
                f.write_str(if place == 0 { "" } else { operator.text() })?;
                match operand {
                    Self::Chain(inner, _) if inner < operator || inner == operator && place > 0 => {
                        write!(f, "({operand})")
                    }
                    _ => operand.fmt(f),
                }
            }),
        }
    }
}
