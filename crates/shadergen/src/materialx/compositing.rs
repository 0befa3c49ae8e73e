//! The nodes that merge and mask by alpha.

use usdlook_mtlx::Type;

use super::wiring::{Builder, Inputs, Operand};

impl Builder {
    /// `None` for a node of another kind.
    pub(super) fn compositing_node(&self, category: &str, inputs: &Inputs) -> Option<Operand> {
        let alpha = |name| self.component(inputs[name], 3);
        let merged = match category {
            "inside" => return Some(self.multiply(inputs["in"], inputs["mask"])),
            "outside" => return Some(self.multiply(inputs["in"], self.one_minus(inputs["mask"]))),
            "premult" => return Some(self.with_alpha(self.multiply(inputs["in"], alpha("in")), alpha("in"))),
            "unpremult" => {
                let divisor =
                    self.if_greater(self.unary("absval", alpha("in")), self.float(0.0), alpha("in"), self.float(1.0));
                return Some(self.with_alpha(self.divide(inputs["in"], divisor), alpha("in")));
            }
            "in" => self.multiply(inputs["fg"], alpha("bg")),
            "out" => self.multiply(inputs["fg"], self.one_minus(alpha("bg"))),
            "mask" => self.multiply(inputs["bg"], alpha("fg")),
            "over" => self.over(inputs["fg"], inputs["bg"]),
            "matte" => self.over(self.with_alpha(self.multiply(inputs["fg"], alpha("fg")), alpha("fg")), inputs["bg"]),
            "disjointover" => {
                // The background fills as much as the foreground leaves of the pixel.
                let room = self.divide(self.one_minus(alpha("fg")), self.binary("max", alpha("bg"), self.float(1e-8)));
                let color =
                    self.add(inputs["fg"], self.multiply(inputs["bg"], self.binary("min", room, self.float(1.0))));
                self.with_alpha(color, self.binary("min", self.add(alpha("fg"), alpha("bg")), self.float(1.0)))
            }
            _ => return None,
        };
        Some(self.mix(inputs["bg"], merged, inputs["mix"]))
    }

    fn over(&self, front: Operand, back: Operand) -> Operand {
        self.add(front, self.multiply(back, self.one_minus(self.component(front, 3))))
    }

    fn with_alpha(&self, color: Operand, alpha: Operand) -> Operand {
        let [red, green, blue] = [0, 1, 2].map(|index| self.component(color, index));
        self.combine(Type::Color4, &[red, green, blue, alpha])
    }
}
