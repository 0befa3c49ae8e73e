//! The inverse of an edit of text: what to replace in the new file to get exactly the old one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use usdlook_diagnostic::{Span, TextEdit, apply_edits};
use usdlook_sdf::{LayerData, Path, PrimId, Token};
use usdlook_usda::outline::{self, PropertyStatement, StatementKind};

use crate::line_diff::{LineChange, line_changes, lines};
use crate::refusal::Result;
use crate::{Hunk, RefusalKind};

/// A layer's text with its specs, for placing lines in them.
#[derive(Clone, Copy)]
pub(crate) struct ParsedText<'a> {
    pub text: &'a str,
    pub data: &'a LayerData,
}

impl ParsedText<'_> {
    /// From the start of the spec's first line to the end of its last.
    fn lines_of(self, id: PrimId) -> Range<usize> {
        if id == PrimId::ROOT {
            return 0..self.text.len();
        }
        let Range { start, end } = self.span_of(id);
        let start = self.text[..start].rfind('\n').map_or(0, |at| at + 1);
        start..self.text[end..].find('\n').map_or(self.text.len(), |length| end + length + 1)
    }

    fn span_of(self, id: PrimId) -> Range<usize> {
        let syntax = self.data.prim(id).syntax;
        syntax.header.to(Span { start: syntax.header.start, end: syntax.body.end }).range()
    }

    /// The innermost spec whose body holds all of `range`.
    fn holder(self, range: &Range<usize>) -> PrimId {
        let mut id = PrimId::ROOT;
        loop {
            let spec = self.data.prim(id);
            let lists = spec.arcs.iter().flat_map(|arcs| &arcs.variant_sets).map(|set| set.variants.as_slice());
            let inner = lists.chain([spec.children.as_slice()]).find_map(|list| {
                let child = *list
                    .get(list.partition_point(|&child| self.span_of(child).start < range.start).checked_sub(1)?)?;
                (range.end <= self.span_of(child).end).then_some(child)
            });
            match inner {
                Some(inner) => id = inner,
                None => return id,
            }
        }
    }

    /// The hunks that turn this text back into `old`.
    pub(crate) fn hunks_to(self, old: &str) -> Vec<Hunk> {
        replacements(self.text, old).into_iter().map(|(range, text)| self.hunk(range, text)).collect()
    }

    /// The hunk that puts `text` in place of some whole lines.
    pub(crate) fn hunk(self, lines: Range<usize>, text: String) -> Hunk {
        let holder = self.holder(&lines);
        let offset = lines.start - self.lines_of(holder).start;
        Hunk { within: self.data.prim(holder).path, offset, expected: self.text[lines].into(), text }
    }

    fn place(self, hunk: &Hunk) -> Option<Range<usize>> {
        let id = self.data.prim_at(hunk.within)?;
        let lines = self.lines_of(id);
        let matching = |start: usize| {
            let range = start..start.checked_add(hunk.expected.len())?;
            let whole_lines = (start == 0 || self.text.get(..start)?.ends_with('\n'))
                && (hunk.expected.ends_with('\n') || range.end == self.text.len());
            (whole_lines && self.text.get(range.clone())? == hunk.expected && self.holder(&range) == id)
                .then_some(range)
        };
        lines.start.checked_add(hunk.offset).and_then(matching).or_else(|| {
            let starts = memchr::memchr_iter(b'\n', self.text[lines.clone()].as_bytes()).map(|at| lines.start + at + 1);
            let mut candidates = starts.filter_map(matching);
            match (candidates.next(), candidates.next()) {
                (only, None) => only,
                _ => None,
            }
        })
    }

    pub(crate) fn restore(self, hunks: &[Hunk]) -> Result<String> {
        let edits = hunks.iter().map(|hunk| match self.place(hunk) {
            Some(range) => Ok(TextEdit::replace(range.into(), &hunk.text)),
            None => Err(RefusalKind::Changed
                .because(format!("the text to be replaced in `{}` has changed since the edit", hunk.within))
                .help(format!(
                    "it was `{}`",
                    hunk.expected.trim().lines().next().unwrap_or_default().chars().take(100).collect::<String>()
                ))),
        });
        let edits: Vec<TextEdit> = edits.collect::<Result<_>>()?;
        let restored = apply_edits(self.text, &edits).map_err(|error| RefusalKind::Conflict.because(error))?;
        let holders: BTreeSet<Path> = hunks.iter().map(|hunk| hunk.within).collect();
        match holders.into_iter().find_map(|holder| self.doubled_property(holder, &edits)) {
            Some(property) => {
                Err(RefusalKind::Changed.because(format!("`{property}` has been authored since the edit")))
            }
            None => Ok(restored),
        }
    }

    /// A property of the spec at `holder` that `edits` would bring back although it is there.
    fn doubled_property(self, holder: Path, edits: &[TextEdit]) -> Option<Path> {
        let id = self.data.prim_at(holder).filter(|&id| id != PrimId::ROOT)?;
        let (span, body) = (self.span_of(id), self.data.prim(id).syntax.body.range());
        let mut inside = Vec::new();
        for edit in edits {
            let Range { start, end } = edit.span.range();
            if span.contains(&start) && end <= span.end {
                inside.push(TextEdit::replace(Span::new(start - span.start, end - span.start), &edit.text));
            } else if start < body.end && body.start < end {
                // The spec's braces go too, as when it was moved. The edits inside it alone would not give its old text.
                return None;
            }
        }
        let before = &self.text[span];
        let after = apply_edits(before, &inside).ok()?;
        let present = valued_statements(before);
        let mut restored = valued_statements(&after).into_iter();
        let (statement, _) =
            restored.find(|(statement, count)| present.get(statement).is_some_and(|had| had < count))?;
        Some(holder.property(statement.0))
    }
}

/// The whole lines of `new` to replace, and with what, to get `old`.
pub(crate) fn replacements(new: &str, old: &str) -> Vec<(Range<usize>, String)> {
    let (from, to) = (lines(new), lines(old));
    let mut changes: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for LineChange { removed, added } in line_changes(&from, &to) {
        // An insertion is placed by the line before it. The first line is the header, which no edit removes.
        let context = usize::from(removed.is_empty() && removed.start > 0 && added.start > 0);
        match changes.last_mut() {
            Some(last) if last.0.end + context > removed.start || last.0.end == removed.start => {
                (last.0.end, last.1.end) = (removed.end, added.end);
            }
            _ => changes.push((removed.start - context..removed.end, added.start - context..added.end)),
        }
    }
    let bytes_in = |lines: Range<usize>| from[lines].iter().map(|line| line.len()).sum::<usize>();
    let (mut replacements, mut line, mut start) = (Vec::new(), 0, 0);
    for (removed, added) in changes {
        start += bytes_in(line..removed.start);
        line = removed.start;
        replacements.push((start..start + bytes_in(removed), to[added].concat()));
    }
    replacements
}

/// How often a spec's text gives a value to each part of each property.
fn valued_statements(spec: &str) -> BTreeMap<(Token, Token, &'static str), usize> {
    let mut counts = BTreeMap::new();
    for statement in outline::child(spec).statements {
        if let StatementKind::Property(PropertyStatement { name, part, op, value: Some(_), .. }) = statement.kind {
            *counts.entry((name.into(), part.into(), op.keyword())).or_default() += 1;
        }
    }
    counts
}
