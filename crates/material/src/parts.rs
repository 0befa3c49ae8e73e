//! Divides a gprim among its materials.

use usdlook_geom::face_subsets;
use usdlook_stage::Prim;

use crate::{Binding, Bindings, Purpose};

/// A subset, or a gprim as far as no subset covers it, with the binding that wins there.
#[derive(Clone, Copy)]
pub struct Part<'s> {
    pub prim: Prim<'s>,
    pub binding: Option<Binding<'s>>,
}

impl<'s> Bindings<'s> {
    /// The subsets of `gprim`, whose bindings these are, that another binding wins for, and then the gprim itself. A
    /// subset resolves its material as any prim does, so a collection can bind it too.
    pub fn parts(&self, gprim: Prim<'s>, purpose: Purpose) -> Vec<Part<'s>> {
        let part =
            |prim, bindings: &Self| Part { prim, binding: bindings.resolve(prim, purpose).map(|bound| bound.binding) };
        let relationship = |part: Part<'s>| part.binding.map(|binding| binding.relationship);
        let whole = part(gprim, self);
        let mut parts = Vec::new();
        for subset in face_subsets(gprim) {
            let own = part(subset, &self.enter(subset));
            if own.binding.is_some() && relationship(own) != relationship(whole) {
                parts.push(own);
            }
        }
        parts.push(whole);
        parts
    }
}
