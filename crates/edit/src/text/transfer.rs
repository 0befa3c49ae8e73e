//! The text of a spec as it must read in another place, with the comments that belong to it.

use std::ops::Range;

use usdlook_sdf::{Path, Token};
use usdlook_usda::outline::{self, ChildKind, StatementKind, clear_line_end};
use usdlook_usda::quote;

use super::Declaration;
use super::document::Document;
use super::layout::Spec;
use super::targets::path_at;
use crate::refusal::Result;
use crate::transfer::Transfer;

/// Ranges of a text, each with what replaces it.
type Replacements = Vec<(Range<usize>, String)>;

fn replaced(text: &str, mut replacements: Replacements) -> String {
    replacements.sort_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (range, new) in replacements {
        result.extend([&text[done..range.start], &new]);
        done = range.end;
    }
    result + &text[done..]
}

/// Respells the paths in `range` that would lead astray in the spec at `new`. They were written in that at `old`.
fn respell_paths(text: &str, range: Range<usize>, [old, new]: [Path; 2], transfer: Transfer) -> Replacements {
    let mut replacements = Vec::new();
    for token in outline::scene_paths(text, range) {
        let written = &text[token.clone()];
        let Some(wanted) = path_at(old, written).map(|target| transfer.target(target)) else { continue };
        // Inside a variant, USD takes no relative target of a relationship.
        let enters_variant = !written.starts_with("</") && new.has_variant() && !old.has_variant();
        if enters_variant || path_at(new, written) != Some(wanted) {
            replacements.push((token, format!("<{wanted}>")));
        }
    }
    replacements
}

/// The text of the prim or variant that is transferred, under its new name and with its paths respelled.
pub(super) fn transferred(text: &str, transfer: Transfer, name: Token) -> String {
    let mut replacements = Vec::new();
    let header_end = outline::child(text).header_end;
    if let Some(old_name) = outline::delimited(text, 0..header_end).pop() {
        replacements.push((old_name, quote(&name)));
    }
    // Each block comes with the paths of its spec, before and after. A variant set also has its name.
    let mut pending = vec![(0..text.len(), [transfer.from, transfer.to], Token::default())];
    while let Some((block, paths, set)) = pending.pop() {
        let mut done = block.start;
        for statement in outline::child(&text[block.clone()]).statements {
            let StatementKind::Child(kind, name) = statement.kind else { continue };
            let child = block.start + statement.range.start..block.start + statement.range.end;
            replacements.extend(respell_paths(text, done..child.start, paths, transfer));
            done = child.end;
            let name = Token::new(&name);
            pending.push(match kind {
                ChildKind::Prim => (child, paths.map(|path| path.child(name)), Token::default()),
                ChildKind::VariantSet => (child, paths, name),
                ChildKind::Variant => (child, paths.map(|path| path.variant(set, name)), Token::default()),
            });
        }
        replacements.extend(respell_paths(text, done..block.end, paths, transfer));
    }
    replaced(text, replacements)
}

/// The text with `new` in place of `old` at the start of each line but the first. Strings keep their content.
pub(super) fn reindented(text: &str, old: &str, new: &str) -> String {
    let mut strings = outline::delimited(text, 0..text.len()).into_iter().peekable();
    let mut replacements = Vec::new();
    for start in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1) {
        while strings.next_if(|string| string.end <= start).is_some() {}
        let is_in_string = strings.peek().is_some_and(|string| string.start < start);
        let line = &text[start..];
        if !is_in_string && line.starts_with(old) && !line.starts_with(['\r', '\n']) {
            replacements.push((start..start + old.len(), new.to_owned()));
        }
    }
    replaced(text, replacements)
}

impl Spec<'_> {
    /// A statement with the comments on the lines directly above it, and the one that ends its last line. Comments that
    /// touch the `#usda` line are the layer's.
    pub(super) fn with_comments(&self, statement: Range<usize>) -> Range<usize> {
        if !self.starts_line(statement.start) {
            return statement;
        }
        let mut start = statement.start;
        // Comments can be found only from the top, so that is done only if one may end on the line above.
        let may_have_comment = self.text[..start].rsplit('\n').nth(1).is_some_and(|above| above.contains(['#', '/']));
        let comments = if may_have_comment { outline::comment_ranges(&self.text[..start]) } else { Vec::new() };
        for comment in comments.into_iter().rev() {
            let gap = &self.text[comment.end..start];
            if !gap.trim().is_empty() || gap.matches('\n').count() > 1 {
                break;
            }
            if self.is_layer && comment.start == 0 {
                start = statement.start;
            }
            if !self.starts_line(comment.start) {
                break;
            }
            start = comment.start;
        }
        let line_end = clear_line_end(self.text, statement.end, b';').unwrap_or(statement.end);
        let rest = &self.text[statement.end..line_end];
        start..if rest.contains(['#', '/']) { line_end } else { statement.end }
    }
}

impl Document<'_> {
    /// Moves or copies the statements of a property. The comments around them go only with a move.
    pub(super) fn transfer_property(&mut self, transfer: Transfer) -> Result<()> {
        let (old_name, name) = (transfer.from.name(), transfer.to.name());
        let owners = [transfer.from.prim_path(), transfer.to.prim_path()];
        let mut source = self.find(owners[0])?;
        let (mut excerpts, mut ranges) = (Vec::new(), Vec::new());
        for statement in source.existing_statements(old_name)? {
            let range = if transfer.is_move { source.with_comments(statement.range) } else { statement.range };
            let text = &source.text[range.clone()];
            let mut replacements = respell_paths(text, 0..text.len(), owners, transfer);
            let name_end = statement.head.end - range.start;
            replacements.push((name_end - old_name.len()..name_end, name.to_string()));
            excerpts.push((replaced(text, replacements), source.indent_at(range.start)));
            ranges.push(range);
        }
        if transfer.is_move {
            for range in ranges.into_iter().rev() {
                source.remove(range, b';');
            }
        }

        let mut destination = self.ensure(owners[1]);
        if !destination.statements_of(name).is_empty() {
            return Err(transfer.taken());
        }
        // A bare declaration finds the place, and then gives way to the real statements.
        destination.add_statement(Declaration { name, ty: None, uniform: false }, "");
        let place = destination.existing_statements(name)?.swap_remove(0).range;
        let indent = destination.indent_at(place.start);
        let line_break = [destination.style.line_end, &indent].concat();
        let lines: Vec<String> = excerpts.iter().map(|(text, old)| reindented(text, old, &indent)).collect();
        let mut text = lines.join(&line_break);
        // A comment at the end would swallow what else is on the line.
        if !destination.text[place.end..].starts_with(['\r', '\n']) {
            let rest = destination.text[place.end..].trim_start_matches([' ', '\t', ';']).len();
            text.push_str(&line_break);
            destination.text.replace_range(place.end..destination.text.len() - rest, "");
        }
        destination.text.replace_range(place, &text);
        Ok(())
    }
}
