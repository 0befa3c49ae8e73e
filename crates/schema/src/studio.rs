//! OpenUSD's schemas, with those of a studio's `generatedSchema.usda` files.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_sdf::{LayerData, PrimId, PropertyKind, PropertySpec, Specifier, Token, field, token};

use crate::table::SCHEMAS;
use crate::{Attribute, Declaration, INSTANCE_NAME, Schema, SchemaKind, standard};

#[derive(Default)]
pub struct Schemas {
    studio: FxHashMap<Token, Schema>,
}

impl Schemas {
    /// A studio cannot replace a standard schema.
    pub fn get(&self, name: Token) -> Option<&Schema> {
        standard(name).or_else(|| self.studio.get(&name))
    }

    /// Every schema, in no fixed order.
    pub fn all(&self) -> impl Iterator<Item = (Token, &Schema)> {
        SCHEMAS.iter().chain(&self.studio).map(|(&name, schema)| (name, schema))
    }

    /// Takes in the classes of a layer that `usdGenSchema` wrote, and tells how many there are. Each holds all that it
    /// inherits, and does not say from where.
    pub fn add_generated(&mut self, layer: &LayerData) -> usize {
        let mut count = 0;
        for &id in &layer.prim(PrimId::ROOT).children {
            let class = layer.prim(id);
            if class.specifier != Specifier::Class {
                continue;
            }
            let mut properties = FxHashMap::default();
            for property in layer.properties(id) {
                properties.extend(declaration(layer, property).map(|declared| (property.name, Arc::new(declared))));
            }
            let name = class.path.name();
            // A version follows the name, as in `RigAPI_2`.
            let family = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches('_');
            let kind = if !class.type_name.is_empty() {
                SchemaKind::Concrete
            } else if !family.ends_with("API") {
                SchemaKind::Abstract
            } else if properties.keys().any(|name| name.contains(INSTANCE_NAME)) {
                SchemaKind::MultipleApply
            } else {
                SchemaKind::SingleApply
            };
            let builtin_apis = class.api_schemas.items.iter().map(|item| item.value).collect();
            self.studio.insert(name, Schema { kind, lineage: vec![name], builtin_apis, properties });
            count += 1;
        }
        count
    }
}

/// `None` for an attribute of no known type.
fn declaration(layer: &LayerData, spec: &PropertySpec) -> Option<Declaration> {
    if spec.kind == PropertyKind::Relationship {
        return Some(Declaration::Relationship);
    }
    let allowed = field(&spec.metadata, token!("allowedTokens")).and_then(|tokens| tokens.value.typed());
    Some(Declaration::Attribute(Attribute {
        ty: spec.ty?,
        is_uniform: spec.uniform,
        fallback: spec.default.and_then(|literal| layer.value(literal).ok()?.typed().cloned()),
        allowed_tokens: allowed.map(|tokens| tokens.tokens().collect()).unwrap_or_default(),
    }))
}
