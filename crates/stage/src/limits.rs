//! Bounds on input, far above real use. `docs/compatibility.md` states them.

/// Offsets into a text layer are 32 bits wide.
pub const TEXT_LAYER_BYTES: u64 = 2 << 30;
pub const LAYERS_IN_STACK: usize = 250_000;
pub const ARCS_OF_PRIM: usize = 65_535;
/// How many arcs to prims below a root prim may lead through one another.
pub const SUBROOT_ARC_NESTING: usize = 64;
pub const COMPOSED_PRIMS: usize = 10_000_000;
/// Arcs summed over all composed prims.
pub const COMPOSED_ARCS: usize = 40_000_000;
pub const COMPOSED_DEPTH: usize = usdlook_sdf::MAX_DEPTH;
/// Elements that an array edit may ask for.
pub const EDITED_ARRAY: usize = 1 << 26;
pub const TEMPLATE_CLIPS: usize = 1_000_000;

/// A stage that is refused for its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitExceeded {
    #[error("the sublayers multiply to more than {LAYERS_IN_STACK} layers, the limit of one layer stack")]
    Layers,
    #[error(
        "a prim composes through more than {ARCS_OF_PRIM} arcs, or about 1000 implied ones, the limit for one prim"
    )]
    ArcsOfPrim,
    #[error("arcs to nested prims lead through one another more than {SUBROOT_ARC_NESTING} deep, the limit")]
    ArcNesting,
    #[error("the stage composes to more than {COMPOSED_PRIMS} prims, the limit")]
    Prims,
    #[error("the prims of the stage compose through more than {COMPOSED_ARCS} arcs in all, the limit")]
    Arcs,
    #[error("the composed prims nest more than {COMPOSED_DEPTH} deep, the limit")]
    Depth,
}
