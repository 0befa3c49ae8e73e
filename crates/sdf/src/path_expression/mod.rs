//! Path expressions: set algebra over path patterns, as collections use it. They print as OpenUSD spells them.

mod parse;
mod pattern;
mod predicate;

use std::fmt;

pub use parse::PathExpressionError;
pub use pattern::{Pattern, Prefix, Segment, Step};
pub use predicate::{Argument, Call, Connective, Predicate};

use crate::{MAX_DEPTH, Path};

/// How many terms references may bring into one expression. A few that name one another twice would make billions.
pub const MAX_TERMS: usize = 100_000;

/// Loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    Difference,
    Intersection,
    Union,
    /// White space.
    Juxtaposition,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PathExpression {
    Nothing,
    Pattern(Pattern),
    /// A collection's expression, or under the name `_` the next weaker opinion's.
    Reference(Option<Prefix>, String),
    Complement(Box<PathExpression>),
    /// Applied from left to right.
    Chain(Operator, Vec<PathExpression>),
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
}

impl PathExpression {
    fn is_everything(&self) -> bool {
        matches!(self, Self::Pattern(pattern) if pattern.is_everything())
    }

    fn complement(self) -> Self {
        match self {
            Self::Nothing => Self::Pattern(Pattern::everything()),
            Self::Complement(inner) => *inner,
            _ if self.is_everything() => Self::Nothing,
            _ => Self::Complement(Box::new(self)),
        }
    }

    /// An operand that is nothing or everything is simplified away.
    fn join(self, operator: Operator, right: Self) -> Self {
        let is_trivial = |side: &Self| *side == Self::Nothing || side.is_everything();
        if !is_trivial(&self) && !is_trivial(&right) {
            let mut operands = match self {
                Self::Chain(same, operands) if same == operator => operands,
                left => vec![left],
            };
            operands.push(right);
            return Self::Chain(operator, operands);
        }
        if operator == Operator::Difference {
            return self.join(Operator::Intersection, right.complement());
        }
        let (trivial, other) = if is_trivial(&self) { (self, right) } else { (right, self) };
        if trivial.is_everything() == (operator == Operator::Intersection) { other } else { trivial }
    }

    fn rewrite(self, leaf: &mut dyn FnMut(Self) -> Self) -> Self {
        match self {
            Self::Complement(inner) => inner.rewrite(leaf).complement(),
            Self::Chain(operator, operands) => {
                let operands = operands.into_iter().map(|each| each.rewrite(leaf));
                operands.reduce(|left, right| left.join(operator, right)).unwrap_or(Self::Nothing)
            }
            _ => leaf(self),
        }
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Complement(inner) => std::slice::from_ref(inner),
            Self::Chain(_, operands) => operands,
            _ => &[],
        }
    }

    /// Whether `test` holds for this expression or for any inside it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|each| each.any(test))
    }

    fn terms(&self) -> usize {
        1 + self.operands().iter().map(Self::terms).sum::<usize>()
    }

    fn depth(&self) -> usize {
        1 + self.operands().iter().map(Self::depth).max().unwrap_or(0)
    }

    /// Whether this is `%_`.
    pub fn is_weaker_reference(&self) -> bool {
        matches!(self, Self::Reference(_, name) if name == "_")
    }

    /// Replaces each reference for which `lookup` has an expression.
    pub fn resolve(self, lookup: &mut dyn FnMut(&Self) -> Option<Self>) -> Result<Self, PathExpressionError> {
        let mut terms = 0;
        let resolved = self.rewrite(&mut |leaf| match leaf {
            Self::Reference(..) if terms <= MAX_TERMS => {
                lookup(&leaf).inspect(|found| terms += found.terms()).unwrap_or(leaf)
            }
            _ => leaf,
        });
        if terms > MAX_TERMS || resolved.depth() > MAX_DEPTH {
            Err(PathExpressionError::TooLarge)
        } else {
            Ok(resolved)
        }
    }

    /// Starts each relative path at the prim `anchor`, unless it leads above the root.
    pub fn anchored(self, anchor: Path) -> Self {
        self.with_prefixes(&|prefix, _| Some(prefix.at(anchor).map_or(prefix, Prefix::from)))
    }

    /// Carries the expression across arcs. What they do not map matches nothing.
    pub fn translated(self, map: &dyn Fn(Path) -> Option<Path>) -> Self {
        self.with_prefixes(&|prefix, anywhere| match prefix.absolute() {
            Some(path) if !anywhere => map(path).map(Prefix::from),
            None => map(Path::root()).map(|_| prefix),
            Some(_) => Some(prefix),
        })
    }

    /// `change` is also told whether the prefix is only the `/` of a leading `//`.
    fn with_prefixes(self, change: &dyn Fn(Prefix, bool) -> Option<Prefix>) -> Self {
        self.rewrite(&mut |leaf| match leaf {
            Self::Pattern(pattern) => {
                let anywhere = pattern.starts_anywhere();
                let prefix = change(pattern.prefix, anywhere);
                prefix.map_or(Self::Nothing, |prefix| Self::Pattern(Pattern { prefix, ..pattern }))
            }
            Self::Reference(Some(prefix), name) => {
                change(prefix, false).map_or(Self::Nothing, |prefix| Self::Reference(Some(prefix), name))
            }
            other => other,
        })
    }
}

/// Writes operands with `separator` between them, in parentheses where the order of operations needs them.
fn write_chain<T: fmt::Display, O: Ord>(
    f: &mut fmt::Formatter<'_>,
    (operator, separator): (O, &str),
    operands: &[T],
    operator_of: impl Fn(&T) -> Option<O>,
) -> fmt::Result {
    operands.iter().enumerate().try_for_each(|(place, operand)| {
        f.write_str(if place == 0 { "" } else { separator })?;
        match operator_of(operand) {
            Some(inner) if inner < operator || inner == operator && place > 0 => write!(f, "({operand})"),
            _ => operand.fmt(f),
        }
    })
}

impl fmt::Display for PathExpression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator_of = |operand: &Self| if let Self::Chain(operator, _) = operand { Some(*operator) } else { None };
        match self {
            Self::Nothing => Ok(()),
            Self::Pattern(pattern) => pattern.fmt(f),
            Self::Reference(prefix, name) => {
                let prefix = prefix.as_ref().map(Prefix::to_string).unwrap_or_default();
                write!(f, "%{prefix}{}{name}", if name == "_" { "" } else { ":" })
            }
            Self::Complement(inner) if operator_of(inner).is_some() => write!(f, "~({inner})"),
            Self::Complement(inner) => write!(f, "~{inner}"),
            Self::Chain(operator, operands) => write_chain(f, (*operator, operator.text()), operands, operator_of),
        }
    }
}
