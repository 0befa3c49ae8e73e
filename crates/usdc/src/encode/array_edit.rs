//! Writes an array edit as its literals and its instructions.

use usdlook_sdf::{ArrayEdit, ArrayEditOp, Components, Scalar, TypedValue, ValueType};

use super::Encoder;
use crate::array_edit::END;
use crate::rep::{ARRAY_EDIT, Rep};
use crate::{Result, Version};

impl Encoder {
    pub(super) fn array_edit(&mut self, edit: &ArrayEdit) -> Result<Rep> {
        self.require(Version(0, 14, 0), "an array edit")?;
        let kind = self.kind(edit.literals.ty)?;
        if edit.ops.is_empty() {
            return Ok(Rep::new(kind, ARRAY_EDIT, 0));
        }
        let instructions: Vec<(i64, Vec<i64>)> = edit.ops.iter().map(|&op| instruction(op)).collect();
        let mut words = Vec::new();
        for run in instructions.chunk_by(|a, b| a.0 == b.0) {
            words.push(run[0].0 << 56 | run.len() as i64);
            words.extend(run.iter().flat_map(|(_, arguments)| arguments));
        }
        let ty = ValueType::single(Scalar::Int64).array_of();
        let words = TypedValue { ty, components: Components::Int(words.into()) };
        let mut bytes = [self.typed(&edit.literals)?, self.typed(&words)?].map(|rep| rep.0.to_le_bytes()).concat();
        // A flag that OpenUSD reads and no longer uses.
        bytes.push(0);
        Ok(self.append(kind, ARRAY_EDIT, &bytes))
    }
}

/// The number of an op, and its arguments.
fn instruction(op: ArrayEditOp) -> (i64, Vec<i64>) {
    match op {
        ArrayEditOp::WriteLiteral { literal, to } => (0, vec![literal as i64, to]),
        ArrayEditOp::WriteCopy { from, to } => (1, vec![from, to]),
        ArrayEditOp::InsertLiteral { literal, at } => (2, vec![literal as i64, at.unwrap_or(END)]),
        ArrayEditOp::InsertCopy { from, at } => (3, vec![from, at.unwrap_or(END)]),
        ArrayEditOp::Erase { at } => (4, vec![at]),
        ArrayEditOp::MinSize { size, fill: None } => (5, vec![size as i64]),
        ArrayEditOp::MinSize { size, fill: Some(fill) } => (6, vec![size as i64, fill as i64]),
        ArrayEditOp::Resize { size, fill: None } => (7, vec![size as i64]),
        ArrayEditOp::Resize { size, fill: Some(fill) } => (8, vec![size as i64, fill as i64]),
        ArrayEditOp::MaxSize { size } => (9, vec![size as i64]),
    }
}
