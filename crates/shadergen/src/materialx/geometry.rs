//! What a graph reads from the gprim.

use usdlook_material::{primvar_attribute, uv_set_name};
use usdlook_mtlx::Type;
use usdlook_sdf::{Token, token};

use super::wiring::{Builder, Operand, Term, width};
use crate::PrimvarSlot;

impl Builder {
    /// Reads a primvar as the type of its fallback.
    pub(super) fn primvar(&self, name: Token, fallback: Operand) -> Operand {
        if name.is_empty() {
            return fallback;
        }
        // A shader gets every primvar as floats.
        let ty = if width(fallback.ty) == 1 { Type::Float } else { fallback.ty };
        let slot = PrimvarSlot { name: primvar_attribute(name), ty: crate::Type::with_components(width(ty)) };
        let slot = slot.add_to(&mut self.primvars.borrow_mut());
        let (value, is_there) =
            (self.add_term(ty, Term::Primvar(slot)), self.add_term(Type::Float, Term::HasPrimvar(slot)));
        self.convert(self.mix(self.convert(fallback, ty), value, is_there), fallback.ty)
    }

    /// The first set stands in for another that the gprim lacks.
    pub(super) fn uv_set(&self, index: i64) -> Operand {
        let fallback = if index > 0 { self.uv_set(0) } else { self.zero(Type::Vector2) };
        self.primvar(uv_set_name(index), fallback)
    }

    pub(super) fn display_color(&self, ty: Type) -> Operand {
        let color = self.primvar(token!("displayColor"), self.zero(Type::Color3));
        if ty != Type::Color4 {
            return self.convert(color, ty);
        }
        let mut components = self.components(color);
        components.push(self.primvar(token!("displayOpacity"), self.float(1.0)));
        self.combine(ty, &components)
    }

    /// One of the `<geompropdef>`s of the standard library, such as `Nworld`; zero for any other.
    pub(super) fn geomprop(&self, name: &str, ty: Type) -> Operand {
        if name == "UV0" && ty == Type::Vector2 {
            return self.uv_set(0);
        }
        let (category, space) = match name.split_at_checked(1) {
            Some(("P", space)) => ("position", space),
            Some(("N", space)) => ("normal", space),
            Some(("T", space)) => ("tangent", space),
            Some(("B", space)) => ("bitangent", space),
            Some(("V", space)) => ("viewdirection", space),
            _ => return self.zero(ty),
        };
        if ty != Type::Vector3 || !matches!(space, "object" | "world") {
            return self.zero(ty);
        }
        self.node(category, ty, &[("space", self.text(space))])
    }
}
