//! Statements that share a line where Pixar wants a line break. They are read as meant, and the error has a fix.

use std::sync::Arc;

use usdlook_diagnostic::{Diagnostic, Location, SourceFile, Span, TextEdit};

use crate::SyntaxError;
use crate::fault::{Fault, Scan};
use crate::keywords::{self, starts_declaration};
use crate::parser::{Body, Parser};
use crate::scanner::Scanner;
use crate::style::{Style, indentation_before};

const MAX_BREAKS: usize = 20_000;

/// White space to replace with a line break.
struct Break {
    gap: Span,
    /// The new line is indented by this text and `levels` more.
    base: Span,
    levels: usize,
    /// The token that Pixar stops at; `None` for a break that only makes the result tidy.
    culprit: Option<Span>,
}

#[derive(Default)]
pub(crate) struct LineBreaks(Vec<Break>);

impl Parser<'_> {
    /// The statement that ends at `end` is followed by something else than a line break.
    #[cold]
    pub(crate) fn missing_break(&mut self, end: usize, semicolon_allowed: bool) -> Scan<()> {
        if self.scanner.peek() == b';' {
            self.report(Fault::new(self.scanner.token(), "a `;` cannot follow a `}`").help("remove it"));
            self.scanner.at += 1;
            return Ok(());
        }
        let word = self.scanner.peek_word();
        let closes = self.scanner.peek() == b'}' && self.frame.body != Body::Layer;
        if !closes && !starts_declaration(word) && keywords::list_op(word).is_none() {
            return Err(self.scanner.expected(if semicolon_allowed { "a line break or `;`" } else { "a line break" }));
        }
        if self.line_breaks.0.len() >= MAX_BREAKS {
            return Ok(());
        }
        let (base, levels) = self.body_indentation();
        let mut inside = Scanner::new(self.scanner.text, self.frame.open + 1);
        if self.frame.body != Body::Layer && !self.scanner.text[inside.at..end].contains('\n') {
            inside.pad();
            let gap = gap_before(&inside);
            self.line_breaks.0.push(Break { gap, base, levels, culprit: None });
        }
        // The first of several `}` on a line is usually indented as the last should be.
        let text = self.scanner.text;
        if let Some(own) = text[..end].ends_with('}').then(|| indentation_before(text, end - 1)).flatten() {
            let line_end =
                text[..own.start as usize].strip_suffix('\n').unwrap_or_default().trim_end_matches('\r').len();
            self.line_breaks.0.push(Break { gap: Span::new(line_end, end - 1), base, levels, culprit: None });
        }
        let (gap, culprit) = (gap_before(&self.scanner), Some(self.scanner.token()));
        self.line_breaks.0.push(Break { gap, base, levels: levels - usize::from(closes), culprit });
        Ok(())
    }

    /// The metadata item at `start` is followed on its line by another, at `next`.
    #[cold]
    pub(crate) fn missing_break_in_metadata(&mut self, start: usize, next: usize) {
        if self.line_breaks.0.len() < MAX_BREAKS {
            let (base, levels) = self.body_indentation();
            let own = indentation_before(self.scanner.text, start);
            let (base, levels) = own.map_or((base, levels + 1), |own| (own, 0));
            let next = Scanner::new(self.scanner.text, next);
            let (gap, culprit) = (gap_before(&next), Some(next.token()));
            self.line_breaks.0.push(Break { gap, base, levels, culprit });
        }
    }

    /// The indentation of the nearest open spec that starts its line, and how many levels below it the open body is.
    fn body_indentation(&self) -> (Span, usize) {
        let frames = std::iter::once(&self.frame).chain(self.outer_frames.iter().rev());
        let bases = frames.take(self.outer_frames.len()).zip(1..).map(|(frame, levels)| {
            indentation_before(self.scanner.text, frame.header.start as usize).map(|base| (base, levels))
        });
        bases.flatten().next().unwrap_or((Span::default(), self.outer_frames.len()))
    }
}

fn gap_before(scanner: &Scanner) -> Span {
    scanner.since(scanner.text[..scanner.at].trim_end_matches([' ', '\t']).len())
}

impl LineBreaks {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One error a line, whose fix holds all the breaks of that line.
    pub(crate) fn errors(&mut self, file: &Arc<SourceFile>) -> Vec<SyntaxError> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let style = Style::of(file.text());
        self.0.sort_by_key(|line_break| (line_break.gap, line_break.culprit.is_none()));
        self.0.dedup_by_key(|line_break| line_break.gap);
        let between = |a: &Break, b: &Break| file.slice(Span { start: a.gap.end, end: b.gap.start });
        let lines = self.0.chunk_by(|a, b| !between(a, b).contains('\n'));
        let errors = lines.filter_map(|breaks| {
            let culprit = breaks.iter().find_map(|line_break| line_break.culprit)?;
            let mut text = String::new();
            for (index, line_break) in breaks.iter().enumerate() {
                text.extend([style.line_end, file.slice(line_break.base), &style.indent.repeat(line_break.levels)]);
                text.extend(breaks.get(index + 1).map(|next| between(line_break, next)));
            }
            let message = format!("a line break is missing before `{}`", file.slice(culprit));
            let diagnostic = Diagnostic::new(Location::new(file, culprit), message)
                .help("USD needs each statement to end its line, even the last one before a `}`");
            let span = breaks.first()?.gap.to(breaks.last()?.gap);
            Some(SyntaxError { diagnostic, fix: Some(TextEdit::replace(span, text)) })
        });
        errors.collect()
    }
}
