//! Bounds on input, far above real use. `docs/compatibility.md` states them.

pub const FILE_BYTES: u64 = 8 << 30;
/// What the entries of one package may unpack to, beyond the size of the package itself.
pub const PACKAGE_GROWTH_BYTES: u64 = 1 << 30;
pub const PACKAGE_NESTING: usize = 8;
