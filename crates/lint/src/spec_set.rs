//! Remembers specs that many prims share through arcs, so that what was found of one prim holds for the others.

use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxBuildHasher;
use usdlook_sdf::PrimSpec;

const PLACES: usize = 256;

/// It takes no lock, and forgets a spec when another takes its place.
pub(crate) struct SpecSet<'s> {
    addresses: [AtomicUsize; PLACES],
    /// The specs outlive the set, so no other can come to have the address of one.
    specs: PhantomData<fn(&'s PrimSpec) -> &'s PrimSpec>,
}

impl Default for SpecSet<'_> {
    fn default() -> Self {
        Self { addresses: [const { AtomicUsize::new(0) }; PLACES], specs: PhantomData }
    }
}

impl<'s> SpecSet<'s> {
    fn place_of(&self, spec: &PrimSpec) -> (&AtomicUsize, usize) {
        let address = std::ptr::from_ref(spec).addr();
        (&self.addresses[FxBuildHasher.hash_one(address) as usize % PLACES], address)
    }

    pub(crate) fn contains(&self, spec: &'s PrimSpec) -> bool {
        let (place, address) = self.place_of(spec);
        place.load(Ordering::Relaxed) == address
    }

    pub(crate) fn insert(&self, spec: &'s PrimSpec) {
        let (place, address) = self.place_of(spec);
        place.store(address, Ordering::Relaxed);
    }
}
