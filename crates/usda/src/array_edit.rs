use usdlook_sdf::{ArrayEdit, ArrayEditOp, Components, TypedValue, ValueType};

use crate::fault::{Fault, Scan};
use crate::scanner::Scanner;

/// What an op writes or inserts.
enum Source {
    Literal(usize),
    Copy(i64),
}

impl Scanner<'_> {
    /// `edit [op; op]`.
    pub(crate) fn array_edit(&mut self, ty: ValueType) -> Scan<ArrayEdit> {
        self.word();
        self.pad();
        let mut literals = TypedValue { ty, components: Components::empty(ty.scalar) };
        let mut ops = Vec::new();
        let mut more = self.first_item(b'[', b']')?;
        while more {
            ops.push(self.array_edit_op(&mut literals)?);
            more = self.next_statement(b']')?;
        }
        Ok(ArrayEdit { literals, ops })
    }

    fn array_edit_op(&mut self, literals: &mut TypedValue) -> Scan<ArrayEditOp> {
        let start = self.at;
        let verb = self.word();
        self.pad();
        Ok(match verb {
            "write" => match (self.source(literals)?, self.index_after("to")?) {
                (Source::Literal(literal), to) => ArrayEditOp::WriteLiteral { literal, to },
                (Source::Copy(from), to) => ArrayEditOp::WriteCopy { from, to },
            },
            "insert" | "prepend" | "append" => {
                let source = self.source(literals)?;
                let at =
                    if verb == "insert" { Some(self.index_after("at")?) } else { (verb == "prepend").then_some(0) };
                match source {
                    Source::Literal(literal) => ArrayEditOp::InsertLiteral { literal, at },
                    Source::Copy(from) => ArrayEditOp::InsertCopy { from, at },
                }
            }
            "erase" => ArrayEditOp::Erase { at: self.index()? },
            "minsize" => ArrayEditOp::MinSize { size: self.size()?, fill: self.fill(literals)? },
            "resize" => ArrayEditOp::Resize { size: self.size()?, fill: self.fill(literals)? },
            "maxsize" => ArrayEditOp::MaxSize { size: self.size()? },
            _ => {
                self.at = start;
                let verbs = "`write`, `insert`, `prepend`, `append`, `erase`, `minsize`, `resize` or `maxsize`";
                return Err(self.expected(verbs));
            }
        })
    }

    fn source(&mut self, literals: &mut TypedValue) -> Scan<Source> {
        if self.peek() == b'[' {
            self.index().map(Source::Copy)
        } else {
            self.edit_literal(literals).map(Source::Literal)
        }
    }

    fn edit_literal(&mut self, literals: &mut TypedValue) -> Scan<usize> {
        self.element(literals.ty, &mut Some(&mut literals.components))?;
        Ok(literals.len() - 1)
    }

    fn fill(&mut self, literals: &mut TypedValue) -> Scan<Option<usize>> {
        self.pad();
        if !self.eat_word("fill") {
            return Ok(None);
        }
        self.pad();
        self.edit_literal(literals).map(Some)
    }

    fn index_after(&mut self, word: &str) -> Scan<i64> {
        self.pad();
        if !self.eat_word(word) {
            return Err(self.expected(&format!("`{word}`")));
        }
        self.pad();
        self.index()
    }

    fn index(&mut self) -> Scan<i64> {
        self.expect_padded(b'[')?;
        let index = self.whole_number()?;
        self.pad();
        self.expect(b']').map(|()| index)
    }

    fn size(&mut self) -> Scan<usize> {
        let start = self.at;
        usize::try_from(self.whole_number()?).map_err(|_| Fault::new(self.since(start), "a size cannot be negative"))
    }

    fn whole_number(&mut self) -> Scan<i64> {
        let mut ahead = self.clone();
        ahead.number();
        let value = self.text[self.at..ahead.at].parse().map_err(|_| self.expected("an integer"))?;
        self.at = ahead.at;
        Ok(value)
    }
}
