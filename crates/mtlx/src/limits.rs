//! Bounds on a document, far above real use. `docs/materialx.md` states them.

/// With all that it includes.
pub const DOCUMENT_BYTES: u64 = 256 << 20;
/// With all that it includes.
pub const ELEMENTS: usize = 4_000_000;
/// The nesting of elements, which is MaterialX's own limit.
pub const DEPTH: usize = 256;
/// On one element.
pub const ATTRIBUTES: usize = 256;
pub const INCLUDE_DEPTH: usize = 64;
pub const INCLUDED_FILES: usize = 4096;
/// The length of a chain of `inherit` attributes.
pub const INHERITANCE: usize = 64;
/// The inputs and outputs of one node or definition.
pub const PORTS: usize = 1024;
/// In the layer, which has two for each input that the definition of a material's surface has.
pub const PROPERTIES: usize = 16_000_000;
