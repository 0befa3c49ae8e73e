//! The prim types, API schemas, attributes and fallbacks that OpenUSD defines, and those that a studio adds.

mod definition;
mod studio;
mod table;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_sdf::{Token, TypedValue, ValueType};

pub use definition::{Definition, split_instance};
pub use studio::Schemas;

/// In the names of a multiple-apply API's properties, it stands for the name of the instance.
const INSTANCE_NAME: &str = "__INSTANCE_NAME__";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaKind {
    /// A type that a prim can have.
    Concrete,
    /// A base of other types.
    Abstract,
    SingleApply,
    /// An API that is applied under instance names, as in `CollectionAPI:lights`.
    MultipleApply,
}

/// A prim type or an API schema.
pub struct Schema {
    pub kind: SchemaKind,
    /// The schema itself, then each of its bases.
    pub lineage: Vec<Token>,
    /// The API schemas that come with it, strongest first.
    pub builtin_apis: Vec<Token>,
    /// Without those that it has unchanged from a base or a built-in API.
    properties: FxHashMap<Token, Arc<Declaration>>,
}

/// What a schema says of one of its properties.
pub enum Declaration {
    Attribute(Attribute),
    Relationship,
}

/// An attribute that a typed or an API schema declares.
pub struct Attribute {
    pub ty: ValueType,
    pub is_uniform: bool,
    /// The value where none is authored.
    pub fallback: Option<TypedValue>,
    /// Empty when any token will do.
    pub allowed_tokens: Vec<Token>,
}

impl Declaration {
    pub fn attribute(&self) -> Option<&Attribute> {
        match self {
            Self::Attribute(attribute) => Some(attribute),
            Self::Relationship => None,
        }
    }
}

/// One of OpenUSD's own schemas.
pub fn standard(name: Token) -> Option<&'static Schema> {
    table::SCHEMAS.get(&name)
}

/// An attribute that the standard `schema` itself declares, leaving out those of its bases.
pub fn attribute(schema: Token, name: Token) -> Option<&'static Attribute> {
    standard(schema)?.properties.get(&name)?.attribute()
}

impl Schema {
    pub fn is_api(&self) -> bool {
        matches!(self.kind, SchemaKind::SingleApply | SchemaKind::MultipleApply)
    }

    /// Whether the schema itself, rather than a base, has a property of this name.
    pub fn declares(&self, name: Token) -> bool {
        self.properties.contains_key(&name)
    }

    /// An attribute of a standard type, of a base or of a built-in API schema.
    pub fn attribute(&self, name: Token) -> Option<&'static Attribute> {
        self.lineage.iter().chain(&self.builtin_apis).find_map(|&schema| attribute(schema, name))
    }
}
