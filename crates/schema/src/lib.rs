//! The prim types, API schemas, attributes and fallbacks that OpenUSD defines, read from a generated table.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use usdlook_sdf::{Token, TypedValue, Value, ValueType};

/// Its first lines say what generates it and what its columns are.
const TABLE: &str = include_str!("table.tsv");

/// A typed schema.
pub struct PrimType {
    /// The type itself, then each of its bases.
    pub lineage: Vec<Token>,
    /// Whether a prim can have this type.
    pub is_concrete: bool,
    /// The API schemas that every prim of the type has, strongest first.
    pub builtin_apis: Vec<Token>,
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

/// The rows of one kind, without their first column.
fn rows<const COLUMNS: usize>(kind: &'static str) -> impl Iterator<Item = [&'static str; COLUMNS]> {
    TABLE.lines().filter_map(move |line| {
        let mut columns = line.strip_prefix(kind)?.strip_prefix('\t')?.split('\t');
        Some(std::array::from_fn(|_| columns.next().unwrap_or_default()))
    })
}

fn list(column: &str) -> Vec<Token> {
    if column.is_empty() { Vec::new() } else { column.split(',').map(Token::new).collect() }
}

static PRIM_TYPES: LazyLock<FxHashMap<Token, PrimType>> = LazyLock::new(|| {
    let rows: Vec<[&str; 4]> = rows("type").collect();
    let base_of: FxHashMap<&str, &str> = rows.iter().map(|&[name, base, ..]| (name, base)).collect();
    let mut types = FxHashMap::default();
    for [name, _, kind, apis] in rows {
        let mut lineage = Vec::new();
        let mut next = name;
        while let Some(&base) = base_of.get(next) {
            lineage.push(Token::new(next));
            next = base;
        }
        types.insert(Token::new(name), PrimType { lineage, is_concrete: kind == "concrete", builtin_apis: list(apis) });
    }
    types
});

static ATTRIBUTES: LazyLock<FxHashMap<(Token, Token), Attribute>> = LazyLock::new(|| {
    let mut attributes = FxHashMap::default();
    for [schema, name, type_name, variability, fallback, tokens] in rows("attribute") {
        let Some(ty) = ValueType::from_name(type_name) else { continue };
        let fallback = match usdlook_usda::parse_literal(fallback, ty) {
            Ok(Value::Typed(value)) => Some(value),
            _ => None,
        };
        let attribute = Attribute { ty, is_uniform: variability == "uniform", fallback, allowed_tokens: list(tokens) };
        attributes.insert((Token::new(schema), Token::new(name)), attribute);
    }
    attributes
});

pub fn prim_type(name: Token) -> Option<&'static PrimType> {
    PRIM_TYPES.get(&name)
}

/// An attribute that `schema` itself declares, leaving out those of its bases.
pub fn attribute(schema: Token, name: Token) -> Option<&'static Attribute> {
    ATTRIBUTES.get(&(schema, name))
}

impl PrimType {
    /// An attribute of the type, of a base or of a built-in API schema.
    pub fn attribute(&self, name: Token) -> Option<&'static Attribute> {
        self.lineage.iter().chain(&self.builtin_apis).find_map(|&schema| attribute(schema, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_attribute_of_the_table_is_read_with_its_fallback() {
        for [schema, name, _, _, fallback, _] in rows("attribute") {
            let read = attribute(Token::new(schema), Token::new(name)).unwrap_or_else(|| panic!("{schema}.{name}"));
            assert_eq!(read.fallback.is_some(), !fallback.is_empty(), "{schema}.{name}");
        }
    }

    #[test]
    fn a_type_overrides_the_fallback_of_its_api() {
        let intensity = |light| {
            let attribute = prim_type(Token::new(light))?.attribute(Token::new("inputs:intensity"))?;
            attribute.fallback.as_ref()?.as_double()
        };
        assert_eq!(intensity("DistantLight"), Some(50_000.0));
        assert_eq!(intensity("SphereLight"), Some(1.0));
        assert_eq!(intensity("Mesh"), None);
    }
}
