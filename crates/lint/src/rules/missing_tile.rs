use std::collections::BTreeSet;

use crate::lookups::{Coverage, MARGIN};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-tile",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "UVs on a UDIM tile that has no file",
    explanation: "\
A face whose texture coordinates lie on a tile without a file is black, and so is one outside the tiles 1001 to 1100.
Either the tile was not exported, or the face was laid out in the wrong place. UsdTransform2d nodes are taken into
account.",
    fix: None,
    checks: &[Check::Surface(check)],
};

/// The columns of a UDIM set, and the rows that are read.
const GRID: i32 = 10;

/// The cells along one axis that a face reaches into. All that lie off the grid on one side count as one.
fn cells(least: f64, greatest: f64) -> std::ops::RangeInclusive<i32> {
    let cell = |along: f64| (along.floor() as i32).clamp(-1, GRID);
    // A face that is no wider than the margin shows too little of any tile to matter, unless it lies wholly in one.
    cell(least + MARGIN)..=cell(greatest - MARGIN)
}

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    for lookup in &surface.needs.lookups {
        let (Coverage::Tiles(tiles), Some(file)) = (&lookup.coverage, lookup.texture.holder("file")) else { continue };
        let mut reached = BTreeSet::new();
        lookup.for_each_face(surface, |[least, greatest]| {
            for row in cells(least[1], greatest[1]) {
                reached.extend(cells(least[0], greatest[0]).map(|column| (row, column)));
            }
        });
        let has_file = |&(row, column): &(i32, i32)| tiles.contains(&[column as u32, row as u32]);
        let Some((row, column)) = reached.into_iter().find(|cell| !has_file(cell)) else { continue };
        let path = file.text(Time::EARLIEST).unwrap_or_default();
        let message = if (0..GRID).contains(&row) && (0..GRID).contains(&column) {
            format!("`{path}` is sampled on the tile {}, which has no file", 1001 + GRID * row + column)
        } else {
            format!("`{path}` is sampled outside the tiles 1001 to 1100")
        };
        let note = format!("the UVs of {} lie there", surface.gprim.path());
        context
            .report(Finding { alone_at_place: true, ..RULE.at_value(file, message) }.label("black there").note(note));
    }
}
