//! Reporting a fault, and finding where the next statement starts.

use smallvec::SmallVec;
use usdlook_diagnostic::{Diagnostic, Location, Span};

use crate::SyntaxError;
use crate::fault::Fault;
use crate::keywords::{self, starts_declaration};
use crate::parser::Parser;
use crate::scanner::Scanner;

const MAX_REPORTED_FAULTS: usize = 100;
/// Past this the text is taken not to be USDA at all.
const MAX_FAULTS: usize = 10_000;
/// Bounds how often one stretch of text is searched for a closing bracket.
const MAX_OPEN_BRACKETS: usize = 32;

impl Parser<'_> {
    #[cold]
    pub(crate) fn report(&mut self, fault: Fault) {
        if self.stopped {
            return;
        }
        let fault = *fault.0;
        self.faults += 1;
        self.stopped = fault.fatal || self.faults == MAX_FAULTS;
        let location = Location::new(self.file, fault.span);
        let mut diagnostic = match self.faults {
            count if count <= MAX_REPORTED_FAULTS || fault.fatal => Diagnostic::new(location, fault.message),
            count if count == MAX_REPORTED_FAULTS + 1 => {
                let message =
                    format!("there are more than {MAX_REPORTED_FAULTS} syntax errors; the rest are not shown");
                return self.errors.push(SyntaxError { diagnostic: Diagnostic::new(location, message), fix: None });
            }
            _ => return,
        };
        diagnostic.help = fault.help;
        if let Some((span, message)) = fault.related {
            diagnostic = diagnostic.related(Location::new(self.file, span), message);
        }
        self.errors.push(SyntaxError { diagnostic, fix: None });
    }

    /// Reports the fault of the statement at `start` and moves past that statement, but not past `close`.
    #[cold]
    pub(crate) fn recover(&mut self, start: usize, fault: Fault, close: u8) {
        let fault_start = fault.0.span.start as usize;
        if self.skip_their_side(fault_start) {
            return;
        }
        self.report(fault);
        if self.stopped {
            return;
        }
        let scanner = &mut self.scanner;
        scanner.at = start;
        if !scanner.skip_statement(close) {
            // The brackets do not match, so the faulty line is all that is known to be bad.
            scanner.at = fault_start.max(start);
            scanner.at = scanner.line_end();
        }
        if scanner.at == start {
            scanner.at = scanner.text.ceil_char_boundary(start + 1);
        }
    }

    /// A merge conflict is one fault, and only its first side is read. True if the second started at `at`.
    fn skip_their_side(&mut self, at: usize) -> bool {
        let mut ahead = Scanner::new(self.scanner.text, at);
        let Some(marker) = ahead.conflict_marker() else { return false };
        let is_reported = std::mem::replace(&mut self.in_conflict, marker == b'<');
        if !is_reported || marker == b'<' {
            return false;
        }
        if marker != b'>' {
            ahead.at +=
                memchr::memmem::find(ahead.rest(), b"\n>>>>>>>").map_or(ahead.rest().len(), |before| before + 1);
        }
        self.scanner.at = ahead.line_end();
        true
    }

    /// Where a `{` is missing: moves into the body if there seems to be one.
    #[cold]
    pub(crate) fn find_body(&mut self) -> bool {
        let scanner = &mut self.scanner;
        let word = scanner.peek_word();
        if scanner.at_end() || scanner.peek() == b'}' || keywords::specifier(word).is_some() {
            return false;
        }
        if !starts_declaration(word) {
            const SEARCHED: usize = 1024;
            let near = &scanner.rest()[..scanner.rest().len().min(SEARCHED)];
            match memchr::memchr2(b'{', b'}', near) {
                Some(length) if near[length] == b'{' => scanner.at += length + 1,
                _ => {}
            }
        }
        true
    }

    pub(crate) fn finish_errors(&mut self) -> Vec<SyntaxError> {
        let mut errors = std::mem::take(&mut self.errors);
        errors.extend(self.line_breaks.errors(self.file));
        errors.sort_by_key(|error| error.diagnostic.location.span.map_or(0, |span: Span| span.start));
        errors
    }
}

impl Scanner<'_> {
    /// The character of the line that git has put here to mark a merge conflict.
    pub(crate) fn conflict_marker(&self) -> Option<u8> {
        let starts_line = self.at == 0 || self.byte(self.at - 1) == b'\n';
        b"<|=>".iter().copied().find(|&marker| starts_line && self.rest().starts_with(&[marker; 7]))
    }

    /// Moves past a string, an asset path, a scene path, a comment or one character, whichever is here.
    pub(crate) fn skip_token(&mut self) {
        let start = self.at;
        let whole = match self.peek() {
            b'"' | b'\'' => self.string().is_ok(),
            b'@' => self.asset().is_ok(),
            b'<' => self.path().is_ok(),
            b'#' | b'/' => self.comment(),
            _ => {
                self.at = self.text.ceil_char_boundary(start + 1);
                return;
            }
        };
        if !whole {
            // An unclosed token takes the rest of its line, and is not searched for its end again.
            self.at = start;
            self.at = if self.peek() == b'/' && self.byte(start + 1) != b'*' { start + 1 } else { self.line_end() };
        }
    }

    /// Moves to the end of the statement here. False when its brackets do not match.
    fn skip_statement(&mut self, close: u8) -> bool {
        let mut open: SmallVec<[u8; 8]> = SmallVec::new();
        while !self.at_end() {
            let byte = self.peek();
            match byte {
                b'(' | b'[' if open.len() >= MAX_OPEN_BRACKETS && open[0] != b'}' => return false,
                b'(' => open.push(b')'),
                b'[' => open.push(b']'),
                b'{' => open.push(b'}'),
                b')' | b']' | b'}' if open.last() == Some(&byte) => drop(open.pop()),
                b'}' if open.contains(&b'}') => while open.pop() != Some(b'}') {},
                b'}' if close == b'}' => return open.is_empty(),
                b')' if close == b')' && open.is_empty() => return true,
                b')' | b']' | b'}' if !open.is_empty() && open[0] != b'}' => return false,
                b';' if open.is_empty() => {
                    self.at += 1;
                    return true;
                }
                b'\n' if open.is_empty() || open[0] != b'}' && open.last() != Some(&b'}') => {
                    let mut ahead = self.clone();
                    ahead.blank();
                    let continues = close == b'}' && matches!(ahead.peek(), b'{' | b'(');
                    if open.is_empty() && !continues {
                        return true;
                    }
                    if starts_declaration(ahead.peek_word()) {
                        return false;
                    }
                    self.at = ahead.at;
                    continue;
                }
                _ => {}
            }
            self.skip_token();
        }
        open.first().is_none_or(|&outermost| outermost == b'}')
    }

    /// Whether what is here belongs after the `)` of metadata.
    pub(crate) fn is_past_metadata(&self) -> bool {
        let mut ahead = self.clone();
        let declares = starts_declaration(ahead.word()) && !ahead.pad_to(b'=');
        declares || self.at_end() || matches!(self.peek(), b'{' | b'}')
    }

    pub(crate) fn at_metadata_item(&self) -> bool {
        let mut ahead = self.clone();
        let word = ahead.word();
        keywords::list_op(word).is_some() || !word.is_empty() && ahead.pad_to(b'=')
    }
}
