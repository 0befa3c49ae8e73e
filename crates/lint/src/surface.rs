//! What is drawn, and with which materials.

use smallvec::SmallVec;
use usdlook_material::{Binding, Bindings, Purpose};
use usdlook_sdf::{Specifier, token};
use usdlook_stage::{Prim, Time};

use crate::needs::Needs;

/// A gprim with one of the materials that it is drawn with, as a whole or through a subset.
pub(crate) struct Surface<'n, 's> {
    /// The gprim or the subset.
    pub(crate) prim: Prim<'s>,
    pub(crate) gprim: Prim<'s>,
    pub(crate) material: Prim<'s>,
    pub(crate) needs: &'n Needs<'s>,
}

/// The prototypes of a PointInstancer are kept under an `over`, so that they are drawn only through it.
pub(crate) fn is_drawn(prim: Prim) -> bool {
    let is_prototype = || {
        let holder = prim.ancestors().find(|above| above.is_defined() || above.specifier() != Specifier::Def);
        let is_instancer = |above: Prim| above.is_a(token!("PointInstancer")) && above.is_concrete();
        holder.is_some_and(|holder| holder != prim && holder.ancestors().any(is_instancer))
    };
    prim.is_concrete() || prim.is_active() && is_prototype()
}

/// The Materials that a prim has in a preview or a full render, each once.
pub(crate) fn visual_materials<'s>(prim: Prim<'s>, bindings: &Bindings<'s>) -> SmallVec<[Prim<'s>; 2]> {
    if !bindings.has_purpose(Purpose::PREVIEW) && !bindings.has_purpose(Purpose::FULL) {
        return bindings.material(prim, Purpose::ALL).into_iter().collect();
    }
    let purpose = prim.ancestors().find_map(|above| above.attribute(token!("purpose"))?.text(Time::Default));
    let is_stand_in = purpose.is_some_and(|purpose| purpose == "proxy" || purpose == "guide");
    let preview = bindings.material(prim, Purpose::PREVIEW);
    let full = bindings.material(prim, Purpose::FULL).filter(|&full| !is_stand_in && Some(full) != preview);
    preview.into_iter().chain(full).collect()
}

impl Surface<'_, '_> {
    /// For each face, whether it is drawn with this material. `None` where subsets do not divide the gprim.
    pub(crate) fn faces(&self) -> Option<Vec<bool>> {
        let rebinds = |subset: &Prim| {
            let mut bindings = subset.properties_in("material:binding").into_iter().filter_map(Binding::read);
            subset.is_a(token!("GeomSubset")) && is_drawn(*subset) && bindings.any(|own| own.purpose == Purpose::ALL)
        };
        let is_subset = self.prim != self.gprim;
        let subsets: Vec<Prim> =
            if is_subset { vec![self.prim] } else { self.gprim.children().filter(rebinds).collect() };
        subsets.first()?;
        let mut faces = vec![!is_subset; self.gprim.attribute(token!("faceVertexCounts"))?.len(Time::EARLIEST)?];
        for listed in subsets.iter().filter_map(|subset| subset.attribute(token!("indices"))?.value(Time::EARLIEST)) {
            for &face in listed.ints() {
                if let Some(face) = usize::try_from(face).ok().and_then(|face| faces.get_mut(face)) {
                    *face = is_subset;
                }
            }
        }
        Some(faces)
    }

    /// Whether subsets leave this material no face.
    pub(crate) fn is_covered(&self) -> bool {
        self.faces().is_some_and(|faces| !faces.contains(&true))
    }
}
