//! USD scene description as one layer holds it, whatever its file format: names, paths, values and specs.

mod escapes;
mod interned;
mod json;
mod layer;
mod list_op;
mod patches;
mod path;
pub mod path_expression;
mod path_parse;
mod properties;
mod property_head;
mod shift;
mod spec;
mod tangents;
mod text;
mod token;
mod trie;
mod value;
mod value_type;

pub use escapes::{unescape, unescaped_bytes};
pub use interned::interned_bytes;
pub use layer::{Branch, DecodeError, LayerBuilder, LayerData, ValueDecoder};
pub use list_op::{ListItem, ListOp, ListOpKind, reorder};
pub use patches::{Excerpt, Patches};
pub use path::{Element, Path};
pub use path_parse::{PathError, is_identifier, is_property_name, is_variant_name};
pub use properties::{NameFilter, Properties};
pub use property_head::{HeadId, PropertyHead, PropertyKind};
pub use spec::{
    Animation, Arcs, Field, LayerOffset, PrimId, PrimSpec, PrimSyntax, PropertySpec, Reference, Relocate, Specifier,
    SubLayer, ValueForm, ValueRef, VariantSelection, VariantSetSpec, add_field, field,
};
pub use text::Text;
pub use token::{OnceToken, Token};
pub use value::{
    ArrayEdit, ArrayEditOp, Components, Dictionary, Extrapolation, Knot, KnotInterpolation, LoopParameters, Spline,
    Tangent, TangentAlgorithm, TypedValue, Value,
};
pub use value_type::{Role, Scalar, Shape, ValueType};

/// The deepest nesting of prims, variants and dictionaries in a layer, and of elements in a path.
pub const MAX_DEPTH: usize = 512;
