use usdlook_sdf::{ArrayEdit, ArrayEditOp, Components, Scalar, TypedValue, ValueType};

use crate::rep::Rep;
use crate::tables::Crate;
use crate::{Result, damaged};

/// The index that stands for the end of the array.
pub(crate) const END: i64 = i64::MIN;

impl Crate {
    /// An array of literals, and an array of instructions: each an op and a count, then that many sets of arguments.
    pub(crate) fn array_edit(&self, rep: Rep, ty: ValueType) -> Result<ArrayEdit> {
        let broken = || damaged("an array edit is inconsistent");
        if rep.payload() == 0 {
            let literals = TypedValue { ty, components: Components::empty(ty.scalar) };
            return Ok(ArrayEdit { literals, ops: Vec::new() });
        }
        let mut cursor = self.at(rep);
        let literals = self.typed(Rep(cursor.u64()?), ty)?;
        let instructions = self.typed(Rep(cursor.u64()?), ValueType::single(Scalar::Int64).array_of())?;
        let mut words = instructions.ints().iter().copied();
        let mut ops = Vec::new();
        let literal =
            |index: i64| usize::try_from(index).ok().filter(|&index| index < literals.len()).ok_or_else(broken);
        let size = |size: i64| usize::try_from(size).map_err(|_| broken());
        let place = |index: i64| (index != END).then_some(index);
        while let Some(word) = words.next() {
            for _ in 0..word & ((1 << 56) - 1) {
                let mut next = || words.next().ok_or_else(broken);
                ops.push(match word >> 56 {
                    0 => ArrayEditOp::WriteLiteral { literal: literal(next()?)?, to: next()? },
                    1 => ArrayEditOp::WriteCopy { from: next()?, to: next()? },
                    2 => ArrayEditOp::InsertLiteral { literal: literal(next()?)?, at: place(next()?) },
                    3 => ArrayEditOp::InsertCopy { from: next()?, at: place(next()?) },
                    4 => ArrayEditOp::Erase { at: next()? },
                    5 => ArrayEditOp::MinSize { size: size(next()?)?, fill: None },
                    6 => ArrayEditOp::MinSize { size: size(next()?)?, fill: Some(literal(next()?)?) },
                    7 => ArrayEditOp::Resize { size: size(next()?)?, fill: None },
                    8 => ArrayEditOp::Resize { size: size(next()?)?, fill: Some(literal(next()?)?) },
                    9 => ArrayEditOp::MaxSize { size: size(next()?)? },
                    _ => return Err(broken()),
                });
            }
        }
        Ok(ArrayEdit { literals, ops })
    }
}
