//! What is worked out once for a material, however many prims are bound to it.

use once_cell::race::{OnceBool, OnceBox};
use usdlook_stage::PrimTable;

use crate::needs::Needs;

/// Threads that get here together each work it out, since waiting for another could deadlock the pool.
#[derive(Default)]
pub(crate) struct Known<'s> {
    pub(crate) needs: OnceBox<Needs<'s>>,
    pub(crate) has_surface: OnceBool,
}

pub(crate) type Materials<'s> = PrimTable<Known<'s>>;
