//! The definitions of the standard library, each read from a generated table when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use crate::{NodeDef, PortDef};

/// Its first lines say what generates it and what its columns are.
const TABLE: &str = include_str!("table.tsv");

struct Entry {
    name: &'static str,
    /// The row of the definition, then those of its ports.
    rows: &'static str,
    parsed: OnceLock<NodeDef>,
}

#[derive(Default)]
struct Index {
    entries: Vec<Entry>,
    by_name: FxHashMap<&'static str, usize>,
    by_category: FxHashMap<&'static str, Vec<usize>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for (place, rows) in TABLE.split("\n\n").skip(1).enumerate() {
        let row = rows.lines().next().unwrap_or_default();
        let name = attribute(row, "name").unwrap_or_default();
        index.entries.push(Entry { name, rows, parsed: OnceLock::new() });
        index.by_name.insert(name, place);
        index.by_category.entry(attribute(row, "node").unwrap_or_default()).or_default().push(place);
    }
    index
});

fn attribute(row: &'static str, key: &str) -> Option<&'static str> {
    row.split('\t').find_map(|column| column.strip_prefix(key)?.strip_prefix('='))
}

impl Entry {
    fn node_def(&self) -> &NodeDef {
        self.parsed.get_or_init(|| {
            let mut rows = self.rows.lines();
            let first = rows.next().unwrap_or_default();
            let mut node_def = NodeDef::new(|key| attribute(first, key), None);
            for row in rows {
                let ports = if row.starts_with("input") { &mut node_def.inputs } else { &mut node_def.outputs };
                ports.push(PortDef::new(|key| attribute(row, key), None));
            }
            node_def
        })
    }
}

pub fn standard_node_def(name: &str) -> Option<&'static NodeDef> {
    Some(INDEX.entries[*INDEX.by_name.get(name)?].node_def())
}

/// The definitions of one category, in the order in which MaterialX tries them.
pub fn standard_category(category: &str) -> impl Iterator<Item = &'static NodeDef> + use<> {
    let places: &[usize] = INDEX.by_category.get(category).map_or(&[], Vec::as_slice);
    places.iter().map(|&place| INDEX.entries[place].node_def())
}

/// The id of the standard node that turns one type into another.
pub fn converter(from: crate::Type, to: crate::Type) -> Option<usdlook_sdf::Token> {
    Some(standard_node_def(&format!("ND_convert_{from}_{to}"))?.name)
}

pub(crate) fn standard_categories() -> impl Iterator<Item = &'static str> {
    INDEX.by_category.keys().copied()
}

pub fn standard_node_names() -> impl Iterator<Item = &'static str> {
    INDEX.entries.iter().map(|entry| entry.name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn every_default_of_the_table_is_read() {
        assert_eq!(standard_node_names().count(), 807);
        for entry in &INDEX.entries {
            let rows = entry.rows.lines().filter(|row| row.starts_with("input"));
            for (row, input) in rows.zip(&entry.node_def().inputs) {
                let is_written = attribute(row, "value").is_some_and(|value| !value.is_empty());
                assert!(!is_written || input.default.is_some(), "{}.{}", entry.name, input.name);
            }
        }
    }

    #[test]
    fn an_image_reads_the_first_uv_set_by_default() {
        let image = standard_category("image").find(|node| node.outputs[0].ty == Type::Color3).unwrap();
        assert_eq!(image.name, "ND_image_color3");
        assert_eq!(image.input("texcoord").unwrap().default_geomprop.unwrap(), "UV0");
        assert_eq!(image.input("filtertype").unwrap().choices.len(), 3);
    }
}
