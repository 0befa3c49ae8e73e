//! What is worked out once for a material, however many prims are bound to it.

use once_cell::race::{OnceBool, OnceBox};
use usdlook_sdf::Path;
use usdlook_stage::{Prim, SharedMap};

use crate::needs::Needs;

/// Threads that get here together each work it out, since waiting for another could deadlock the pool.
#[derive(Default)]
pub(crate) struct Known<'s> {
    pub(crate) needs: OnceBox<Needs<'s>>,
    pub(crate) has_surface: OnceBool,
}

#[derive(Default)]
pub(crate) struct Materials<'s> {
    places: SharedMap<Path, usize>,
    known: boxcar::Vec<Known<'s>>,
}

impl<'s> Materials<'s> {
    pub(crate) fn of(&self, material: Prim<'s>) -> &Known<'s> {
        let place = self.places.get(&material.path()).map(|place| *place);
        let add = || *self.places.entry(material.path()).or_insert_with(|| self.known.push(Known::default()));
        &self.known[place.unwrap_or_else(add)]
    }
}
