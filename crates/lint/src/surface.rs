//! What is drawn, and with which materials.

use smallvec::SmallVec;
use usdlook_geom::{Array, Primvar, face_owners, inherited_purpose};
use usdlook_material::{Bindings, Purpose};
use usdlook_sdf::token;
use usdlook_stage::{Prim, Time};

use crate::needs::Needs;

/// A gprim with one of the materials that it is drawn with, as a whole or through a subset.
pub(crate) struct Surface<'n, 's> {
    /// The gprim or the subset.
    pub(crate) prim: Prim<'s>,
    pub(crate) gprim: Prim<'s>,
    pub(crate) material: Prim<'s>,
    pub(crate) needs: &'n Needs<'s>,
    /// Whether it is seen at a glance that the gprim has each primvar that the material reads, and that each fits.
    pub(crate) has_plain_primvars: bool,
}

/// The Materials that a prim has in a preview or a full render, each once.
pub(crate) fn visual_materials<'s>(prim: Prim<'s>, bindings: &Bindings<'s>) -> SmallVec<[Prim<'s>; 2]> {
    if !bindings.has_purpose(Purpose::PREVIEW) && !bindings.has_purpose(Purpose::FULL) {
        let mut materials = SmallVec::new();
        if let Some(material) = bindings.material(prim, Purpose::ALL) {
            materials.push(material);
        }
        return materials;
    }
    let preview = bindings.material(prim, Purpose::PREVIEW);
    let mut materials: SmallVec<_> = preview.into_iter().collect();
    let is_stand_in = matches!(inherited_purpose(prim).as_str(), "proxy" | "guide");
    if !is_stand_in {
        materials.extend(bindings.material(prim, Purpose::FULL).filter(|&full| Some(full) != preview));
    }
    materials
}

impl<'n, 's> Surface<'n, 's> {
    pub(crate) fn new(prim: Prim<'s>, gprim: Prim<'s>, material: Prim<'s>, needs: &'n Needs<'s>) -> Self {
        let has_plain_primvars = needs.reads.iter().all(|read| match gprim.attribute(read.attribute_name) {
            Some(attribute) => attribute.ty().is_some() && Primvar { attribute }.fits_plainly(gprim),
            None => false,
        });
        Self { prim, gprim, material, needs, has_plain_primvars }
    }

    /// For each face, whether it is drawn with this material. `None` where subsets do not divide the gprim.
    pub(crate) fn faces(&self) -> Option<Vec<bool>> {
        let is_subset = self.prim != self.gprim;
        let mut subsets = vec![self.prim];
        if !is_subset {
            if self.gprim.children().len() == 0 {
                return None;
            }
            let parts = Bindings::at(self.gprim).parts(self.gprim, Purpose::ALL);
            subsets = parts.iter().map(|part| part.prim).filter(|&prim| prim != self.gprim).collect();
        }
        if subsets.is_empty() {
            return None;
        }
        let count = self.gprim.attribute(token!("faceVertexCounts"))?.len(Time::EARLIEST)?;
        let lists: Vec<_> = subsets.iter().map(|&subset| Array::named(subset, token!("indices"))).collect();
        let owners = face_owners(&lists, count, Time::EARLIEST).ok()?;
        Some(owners.iter().map(|owner| owner.is_some() == is_subset).collect())
    }

    /// Whether subsets leave this material no face.
    pub(crate) fn is_covered(&self) -> bool {
        self.faces().is_some_and(|faces| !faces.contains(&true))
    }
}
