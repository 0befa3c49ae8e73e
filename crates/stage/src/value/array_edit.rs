//! Applies an array edit to the array of the weaker opinions.

use smallvec::{Array, SmallVec};
use usdlook_sdf::{ArrayEdit, ArrayEditOp as Op, Components, DecodeError, TypedValue};

use crate::limits::EDITED_ARRAY;

pub(super) fn apply(edit: &ArrayEdit, base: Option<TypedValue>) -> Result<TypedValue, DecodeError> {
    let ty = edit.literals.ty;
    let base = base.filter(|base| base.ty.without_role() == ty.without_role()).map(|base| base.components);
    let width = ty.shape.components();
    macro_rules! edited {
        ($($kind:ident),*) => {
            match &edit.literals.components {
                $(Components::$kind(literals) => {
                    let items = if let Some(Components::$kind(items)) = base { items } else { SmallVec::new() };
                    Components::$kind(run(&edit.ops, literals, items, width)?)
                })*
            }
        };
    }
    Ok(TypedValue { ty, components: edited!(Int, UInt64, Float, Double, Text) })
}

/// An op whose index is out of range does nothing.
fn run<A: Array>(
    ops: &[Op],
    literals: &[A::Item],
    mut items: SmallVec<A>,
    width: usize,
) -> Result<SmallVec<A>, DecodeError>
where
    A::Item: Clone + Default,
{
    for &op in ops {
        let len = items.len() / width;
        let index = |at: i64, end: usize| {
            usize::try_from(if at < 0 { at + len as i64 } else { at }).ok().filter(|&at| at < end)
        };
        let element = |list: &[A::Item], at: usize| list.chunks(width).nth(at).map(<[_]>::to_vec);
        let copy = |from: i64| element(&items, index(from, len)?);
        let insertion = |at: Option<i64>| at.map_or(Some(len), |at| index(at, len + 1));
        let (at, removed, added) = match op {
            Op::WriteLiteral { literal, to } => (index(to, len), 1, element(literals, literal)),
            Op::WriteCopy { from, to } => (index(to, len), 1, copy(from)),
            Op::InsertLiteral { literal, at } => (insertion(at), 0, element(literals, literal)),
            Op::InsertCopy { from, at } => (insertion(at), 0, copy(from)),
            Op::Erase { at } => (index(at, len), 1, Some(Vec::new())),
            Op::MinSize { size, fill } | Op::Resize { size, fill } if size > len => {
                if size > EDITED_ARRAY / width {
                    return Err(DecodeError(format!(
                        "an array edit asks for more than {EDITED_ARRAY} numbers, the limit"
                    )));
                }
                let fill =
                    fill.and_then(|fill| element(literals, fill)).unwrap_or_else(|| vec![A::Item::default(); width]);
                (Some(len), 0, Some(fill.iter().cycle().take(width * (size - len)).cloned().collect()))
            }
            Op::MinSize { .. } => continue,
            Op::Resize { size, .. } | Op::MaxSize { size } => {
                (Some(size.min(len)), len.saturating_sub(size), Some(Vec::new()))
            }
        };
        if let (Some(at), Some(added)) = (at, added) {
            items.drain(at * width..(at + removed) * width);
            items.insert_many(at * width, added);
        }
    }
    Ok(items)
}
