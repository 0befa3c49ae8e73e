//! The subsets that divide the faces of a mesh.

use usdlook_sdf::token;
use usdlook_stage::{Prim, Time};

use crate::error::Result;
use crate::values::{decode, ints};
use crate::{Array, PrimAt, is_drawn};

/// The children of a Mesh that name faces of it.
pub fn face_subsets(mesh: Prim<'_>) -> Vec<Prim<'_>> {
    if !mesh.is_a(token!("Mesh")) {
        return Vec::new();
    }
    let names_faces = |prim: Prim| PrimAt { prim, time: Time::Default }.token(token!("elementType")) == "face";
    mesh.children().filter(|&child| child.is_a(token!("GeomSubset")) && is_drawn(child) && names_faces(child)).collect()
}

/// For each face, the index of the first subset that lists it; `None` for a face that none lists.
pub fn face_owners<'s>(subsets: &[Option<Array<'s>>], faces: usize, time: Time) -> Result<'s, Vec<Option<usize>>> {
    let mut owners = vec![None; faces];
    for (index, &listed) in subsets.iter().enumerate() {
        for &face in ints(&decode(listed, time)?) {
            if let Some(owner) = usize::try_from(face).ok().and_then(|face| owners.get_mut(face)) {
                owner.get_or_insert(index);
            }
        }
    }
    Ok(owners)
}
