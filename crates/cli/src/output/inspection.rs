//! An inspection for people.

use std::io::{self, Write};

use usdlook_project::inspection::{BindingOrigin, BoundPrim, Driven, Inspection, Node, Origin, Place, Reason, Setting};

use crate::terminal::printable;

const LONGEST_VALUE: usize = 60;

pub(crate) fn write(out: &mut dyn Write, inspection: &Inspection) -> io::Result<()> {
    let mut blocks: Vec<Vec<String>> = Vec::new();
    blocks.extend((!inspection.prims.is_empty()).then(|| inspection.prims.iter().flat_map(prim_lines).collect()));
    for material in &inspection.materials {
        let nodes = material.nodes.iter().flat_map(|node| node_lines(node, &material.path));
        blocks.push([format!("{} (Material)", material.path)].into_iter().chain(nodes).collect());
    }
    if blocks.is_empty() {
        return writeln!(out, "No geometry or material is there.");
    }
    blocks.join(&String::new()).iter().try_for_each(|line| writeln!(out, "{}", printable(line.trim_end())))
}

fn prim_lines(prim: &BoundPrim) -> Vec<String> {
    let mut lines =
        vec![format!("{} ({})", prim.path, if prim.type_name.is_empty() { "no type" } else { prim.type_name })];
    lines.extend(prim.bindings.is_empty().then(|| "  no material".to_owned()));
    for winner in &prim.bindings {
        let BindingOrigin { material, relationship, collection, place } = &winner.binding;
        let owner = relationship.split('.').next().unwrap_or_default();
        let why = match (winner.reason, collection) {
            (Reason::StrongerThanDescendants, _) => format!("bound on {owner}, stronger than descendants"),
            (_, Some(collection)) => format!("a member of {collection}"),
            (Reason::Own, _) => "bound on the prim".to_owned(),
            _ => format!("inherited from {owner}"),
        };
        let purpose = if winner.purpose == "all" { String::new() } else { format!("for {}: ", winner.purpose) };
        lines.push(format!(
            "  {purpose}{material}{}  {why}  {place}",
            if winner.valid { "" } else { " (not a Material)" }
        ));
        lines.extend(winner.overrides.iter().map(|loser| format!("    overrides {}  {}", loser.material, loser.place)));
    }
    lines.extend(prim.driven.iter().map(|Driven { name, from, value }| {
        let place = value.place.as_ref().map(ToString::to_string).unwrap_or_default();
        format!("  {name} = {}  driven by {from}  {place}", shortened(&value.literal))
    }));
    lines
}

fn shortened(literal: &str) -> String {
    match literal.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &literal[..end]),
        None => literal.to_owned(),
    }
}

fn rows(setting: &Setting, material: &str) -> Vec<[String; 5]> {
    let place = setting.value.place.as_ref().map(Place::to_string).unwrap_or_default();
    let from = setting
        .from
        .as_deref()
        .map(|from| from.strip_prefix(material).map_or(from, |inside| inside.trim_start_matches(['/', '.'])));
    let value = match setting.source {
        Origin::Connection => format!("<- {}", from.unwrap_or_default()),
        _ => shortened(&setting.value.literal),
    };
    let origin = match setting.source {
        Origin::Default => "default".to_owned(),
        Origin::Engine => "engine".to_owned(),
        Origin::Dropped => format!("{place}, dropped"),
        Origin::Connection => place,
        Origin::Authored => {
            format!(
                "{place}{}{}",
                from.map(|from| format!(", through {from}")).unwrap_or_default(),
                if setting.animated { ", animated" } else { "" }
            )
        }
    };
    let end = |end: Option<f64>| end.map(|end| end.to_string()).unwrap_or_default();
    let range = setting.range.map(|[min, max]| format!("{}..{}", end(min), end(max))).unwrap_or_default();
    let losers = setting.overrides.iter().map(|loser| {
        let place = loser.place.as_ref().map(Place::to_string).unwrap_or_default();
        [String::new(), "overrides".into(), shortened(&loser.literal), String::new(), place]
    });
    [[setting.name.clone(), setting.type_name.clone(), value, range, origin]].into_iter().chain(losers).collect()
}

fn node_lines(node: &Node, material: &str) -> Vec<String> {
    let name = node.path.strip_prefix(material).and_then(|inside| inside.strip_prefix('/')).unwrap_or(&node.path);
    let rows: Vec<_> = node.parameters.iter().flat_map(|setting| rows(setting, material)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = [0, 1, 2, 3, 4].map(width);
    let line = |row: &[String; 5]| {
        row.iter()
            .zip(widths)
            .filter(|cell| cell.1 > 0)
            .fold("  ".to_owned(), |line, (cell, width)| format!("{line}  {cell:width$}"))
    };
    [format!("  {name}: {}", node.shader.as_deref().unwrap_or("no implementation"))]
        .into_iter()
        .chain(rows.iter().map(line))
        .collect()
}
