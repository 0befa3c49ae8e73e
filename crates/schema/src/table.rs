//! Reads OpenUSD's schemas from the generated table.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use usdlook_sdf::{Token, Value, ValueType};

use crate::{Attribute, Declaration, Schema, SchemaKind};

/// Its first lines say what generates it and what its columns are.
const TABLE: &str = include_str!("table.tsv");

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

pub(crate) static SCHEMAS: LazyLock<FxHashMap<Token, Schema>> = LazyLock::new(|| {
    let base_of: FxHashMap<&str, &str> = rows("type").map(|[name, base]| (name, base)).collect();
    let mut schemas = FxHashMap::default();
    for [name, kind, apis] in rows("type").map(|[name, _, kind, apis]| [name, kind, apis]).chain(rows("api")) {
        let kind = match kind {
            "concrete" => SchemaKind::Concrete,
            "abstract" => SchemaKind::Abstract,
            "single" => SchemaKind::SingleApply,
            _ => SchemaKind::MultipleApply,
        };
        let bases = std::iter::successors(Some(name), |name| base_of.get(name).copied());
        let lineage = bases.take_while(|base| !base.is_empty()).map(Token::new).collect();
        let schema = Schema { kind, lineage, builtin_apis: list(apis), properties: FxHashMap::default() };
        schemas.insert(Token::new(name), schema);
    }

    let mut declare = |schema: &str, name: &str, declaration| {
        if let Some(schema) = schemas.get_mut(&Token::new(schema)) {
            schema.properties.insert(Token::new(name), Arc::new(declaration));
        }
    };
    for [schema, name] in rows("relationship") {
        declare(schema, name, Declaration::Relationship);
    }
    for [schema, name, type_name, variability, fallback, tokens] in rows("attribute") {
        let Some(ty) = ValueType::from_name(type_name) else { continue };
        let fallback = match usdlook_usda::parse_literal(fallback, ty) {
            Ok(Value::Typed(value)) => Some(value),
            _ => None,
        };
        let attribute = Attribute { ty, is_uniform: variability == "uniform", fallback, allowed_tokens: list(tokens) };
        declare(schema, name, Declaration::Attribute(attribute));
    }
    schemas
});

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{attribute, standard};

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
            let attribute = standard(Token::new(light))?.attribute(Token::new("inputs:intensity"))?;
            attribute.fallback.as_ref()?.as_double()
        };
        assert_eq!(intensity("DistantLight"), Some(50_000.0));
        assert_eq!(intensity("SphereLight"), Some(1.0));
        assert_eq!(intensity("Mesh"), None);
    }
}
