//! What ops would change in a text layer, as edits that an editor or a code host can show.

use std::collections::BTreeMap;

use usdlook_diagnostic::{Span, TextEdit, apply_edits};
use usdlook_sdf::{Path, PrimId};
use usdlook_stage::{Layer, LayerFormat};
use usdlook_usda::{Style, indentation_before};

use super::document::Document;
use super::edit_document;
use crate::refusal::Result;
use crate::{RefusalKind, UsdOp};

/// The edits that `ops` make of a USDA layer; none for another format. Each op is on a prim that the layer has, on a
/// property of one, or on the layer's own metadata. It costs the size of those specs, not of the file.
pub fn text_edits(layer: &Layer, ops: &[&UsdOp]) -> Result<Vec<TextEdit>> {
    let mut edits = Vec::new();
    if layer.document.is_some() {
        crate::xml::check_kinds(layer, ops)?;
    }
    if layer.format != Some(LayerFormat::Usda) {
        return Ok(edits);
    }
    let mut by_spec: BTreeMap<Path, Vec<&UsdOp>> = BTreeMap::new();
    for &op in ops {
        if let UsdOp::BreakLines { line, .. } = op {
            edits.extend(line_breaks(layer, *line)?);
        } else if op.transfer().is_some() {
            return Err(RefusalKind::BadValue.because("a move or a copy is not an edit of one spec"));
        } else if let Some(path) = op.path() {
            // A new prim is written into the nearest one that is there.
            let mut owners = path.prim_path().ancestors().filter(|&owner| layer.data.prim_at(owner).is_some());
            by_spec.entry(owners.next().unwrap_or(Path::root())).or_default().push(op);
        }
    }
    for (path, ops) in by_spec {
        edits.extend(edit_spec(layer, path, ops)?);
    }
    Ok(edits)
}

fn edit_spec(layer: &Layer, path: Path, ops: Vec<&UsdOp>) -> Result<Option<TextEdit>> {
    let source = &layer.source;
    let spec = layer.data.prim(layer.data.prim_at(path).unwrap_or(PrimId::ROOT));
    let mut span = spec.syntax.header.to(spec.syntax.body);
    if path.is_root() {
        let first_prim = spec.children.first().map(|&first| layer.data.prim(first).syntax.header.start);
        let is_metadata = ops.iter().all(|op| op.path().is_some_and(Path::is_root));
        let end = if is_metadata { first_prim } else { None };
        span = Span { start: 0, end: end.unwrap_or(source.text().len() as u32) };
    }
    let before = source.slice(span);
    let indent = source.slice(indentation_before(source.text(), span.start as usize).unwrap_or_default());
    // A spec on one line does not show how the file ends its lines.
    let first_line = source.text().split_inclusive('\n').next().unwrap_or_default();
    let style = Style::of(&[first_line, indent, before].concat());
    let after = edit_document(Document::of_spec(before, path, indent, style), ops)?;

    let same_start = before.floor_char_boundary(before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count());
    let (before, after) = (&before[same_start..], &after[same_start..]);
    let from_end = before.chars().rev().zip(after.chars().rev());
    let same_end: usize = from_end.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let changed = Span { start: span.start + same_start as u32, end: span.end - same_end as u32 };
    Ok((before != after).then(|| TextEdit::replace(changed, &after[..after.len() - same_end])))
}

/// The line breaks that the parser missed on a line.
fn line_breaks(layer: &Layer, line: u32) -> Result<Vec<TextEdit>> {
    let line_of = |error: &usdlook_usda::SyntaxError| error.diagnostic.location.start().map_or(0, |start| start.line);
    let later = &layer.errors[layer.errors.partition_point(|error| line_of(error) < line)..];
    let edits: Vec<_> =
        later.iter().take_while(|error| line_of(error) == line).filter_map(|error| error.fix.clone()).collect();
    if edits.is_empty() {
        return Err(RefusalKind::NotFound.because(format!("line {line} lacks no line break")));
    }
    Ok(edits)
}

/// The layer's text after these [`UsdOp::BreakLines`].
pub(crate) fn break_lines(layer: &Layer, ops: &[&UsdOp]) -> Result<String> {
    let mut edits = text_edits(layer, ops)?;
    edits.sort_by_key(|edit| edit.span);
    edits.dedup();
    apply_edits(layer.source.text(), &edits).map_err(|error| RefusalKind::Conflict.because(error))
}
