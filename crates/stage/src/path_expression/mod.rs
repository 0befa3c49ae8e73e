//! Which prims a path expression matches.

mod pattern;
mod predicate;

use usdlook_sdf::path_expression::{Call, Operator, PathExpression};

pub use self::pattern::MatchProgress;
use crate::Prim;

/// Adds the progress of each of the expression's patterns at `top`.
pub(crate) fn gather_progress(expression: &PathExpression, top: Prim, progress: &mut Vec<MatchProgress>) {
    if let PathExpression::Pattern(pattern) = expression {
        progress.push(pattern::progress_at(pattern, top));
    }
    for operand in expression.operands() {
        gather_progress(operand, top, progress);
    }
}

pub(crate) fn matches(expression: &PathExpression, prim: Prim) -> bool {
    match expression {
        PathExpression::Nothing | PathExpression::Reference(..) => false,
        PathExpression::Pattern(pattern) => pattern::matches(pattern, prim),
        PathExpression::Complement(inner) => !matches(inner, prim),
        PathExpression::Chain(Operator::Intersection, operands) => operands.iter().all(|each| matches(each, prim)),
        PathExpression::Chain(Operator::Difference, operands) => {
            operands.iter().enumerate().all(|(place, each)| matches(each, prim) == (place == 0))
        }
        PathExpression::Chain(_, operands) => operands.iter().any(|each| matches(each, prim)),
    }
}

/// A predicate that USD does not have, or one with arguments that it does not take. It voids the whole expression.
pub(crate) fn invalid_call(expression: &PathExpression) -> Option<&Call> {
    match expression {
        PathExpression::Pattern(pattern) => {
            pattern.predicates().flat_map(|each| each.calls()).find(|call| !predicate::is_valid(call))
        }
        _ => expression.operands().iter().find_map(invalid_call),
    }
}
