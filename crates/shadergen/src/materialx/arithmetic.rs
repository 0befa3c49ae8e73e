//! Arithmetic on operands, each operation a standard node.

use usdlook_mtlx::Type;

use super::wiring::{Builder, Operand, width};

impl Builder {
    pub(super) fn unary(&self, category: &'static str, operand: Operand) -> Operand {
        self.node(category, operand.ty, &[("in", operand)])
    }

    /// One of the two may be a float, which then stands for every component.
    pub(super) fn binary(&self, category: &'static str, left: Operand, right: Operand) -> Operand {
        let left = if left.ty == Type::Float { self.convert(left, right.ty) } else { left };
        self.node(category, left.ty, &[("in1", left), ("in2", right)])
    }

    pub(super) fn add(&self, left: Operand, right: Operand) -> Operand {
        self.binary("add", left, right)
    }

    pub(super) fn subtract(&self, left: Operand, right: Operand) -> Operand {
        self.binary("subtract", left, right)
    }

    pub(super) fn multiply(&self, left: Operand, right: Operand) -> Operand {
        self.binary("multiply", left, right)
    }

    pub(super) fn divide(&self, left: Operand, right: Operand) -> Operand {
        self.binary("divide", left, right)
    }

    pub(super) fn one_minus(&self, operand: Operand) -> Operand {
        self.subtract(self.float(1.0), operand)
    }

    pub(super) fn dot(&self, left: Operand, right: Operand) -> Operand {
        self.node("dotproduct", Type::Float, &[("in1", left), ("in2", right)])
    }

    pub(super) fn sum(&self, terms: impl IntoIterator<Item = Operand>) -> Operand {
        terms.into_iter().reduce(|sum, term| self.add(sum, term)).unwrap_or_else(|| self.float(0.0))
    }

    /// `from` where `amount` is 0, and `to` where it is 1.
    pub(super) fn mix(&self, from: Operand, to: Operand, amount: Operand) -> Operand {
        self.node("mix", from.ty, &[("bg", from), ("fg", to), ("mix", self.convert(amount, Type::Float))])
    }

    pub(super) fn if_greater(&self, left: Operand, right: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.node("ifgreater", then.ty, &[("value1", left), ("value2", right), ("in1", then), ("in2", otherwise)])
    }

    /// The change from one pixel to the next, across and down.
    pub(super) fn gradients(&self, operand: Operand) -> [Operand; 2] {
        ["shadewire_dpdx", "shadewire_dpdy"].map(|category| self.unary(category, operand))
    }

    pub(super) fn component(&self, operand: Operand, index: usize) -> Operand {
        self.node("extract", Type::Float, &[("in", operand), ("index", self.literal(Type::Integer, &[index as f64]))])
    }

    pub(super) fn components(&self, operand: Operand) -> Vec<Operand> {
        match operand.ty {
            Type::Float => vec![operand],
            Type::Integer | Type::Boolean => vec![self.node("convert", Type::Float, &[("in", operand)])],
            _ => (0..width(operand.ty)).map(|index| self.component(operand, index)).collect(),
        }
    }

    /// A vector or a colour of as many floats as it has components.
    pub(super) fn combine(&self, ty: Type, components: &[Operand]) -> Operand {
        let inputs: Vec<_> = ["in1", "in2", "in3", "in4"].into_iter().zip(components.iter().copied()).collect();
        let category = match components.len() {
            2 => "combine2",
            3 => "combine3",
            _ => "combine4",
        };
        self.node(category, ty, &inputs)
    }

    /// Between any types of up to four numbers. It widens by repeating a single number, or by adding zeros and an alpha
    /// of 1, and narrows by cutting.
    pub(super) fn convert(&self, operand: Operand, ty: Type) -> Operand {
        if operand.ty == ty {
            return operand;
        }
        let mut components = self.components(operand);
        let first = components[0];
        match ty {
            Type::Float => first,
            Type::Integer => self.node("round", ty, &[("in", first)]),
            Type::Boolean => {
                self.node("ifgreater", ty, &[("value1", self.unary("absval", first)), ("value2", self.float(0.0))])
            }
            _ if components.len() == 1 => self.combine(ty, &vec![first; width(ty)]),
            _ => {
                components.truncate(width(ty));
                while components.len() < width(ty) {
                    components.push(self.float(if ty == Type::Color4 && components.len() == 3 { 1.0 } else { 0.0 }));
                }
                self.combine(ty, &components)
            }
        }
    }
}
