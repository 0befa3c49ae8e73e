//! Puts statements and list items into a spec's text, and takes them out, in the layout of their neighbours.

use std::ops::Range;

use usdlook_usda::outline::{self, Outline, clear_line_end, separator_end};
use usdlook_usda::{Style, indentation_before};

/// The text of one spec, without that of its children.
pub(super) struct Spec<'d> {
    pub text: &'d mut String,
    /// Of the line on which the text starts.
    pub indent: &'d str,
    pub style: &'d Style,
    pub is_layer: bool,
}

/// The white space at the start of the line that holds `at`; `None` on the first line, whose start is not in `text`.
pub(super) fn line_indentation(text: &str, at: usize) -> Option<&str> {
    let line = &text[text[..at].rfind('\n')? + 1..];
    Some(&line[..line.len() - line.trim_start_matches([' ', '\t']).len()])
}

impl Spec<'_> {
    pub(super) fn outline(&self) -> Outline<'_> {
        if self.is_layer { outline::layer(self.text) } else { outline::child(self.text) }
    }

    pub(super) fn indent_at(&self, at: usize) -> String {
        line_indentation(self.text, at).unwrap_or(self.indent).to_owned()
    }

    pub(super) fn starts_line(&self, at: usize) -> bool {
        at > 0 && indentation_before(self.text, at).is_some()
    }

    /// `lines` with the file's line ends, where a tab at the start of a line is one level below `indent`.
    pub(super) fn laid_out(&self, lines: &str, indent: &str) -> String {
        let below = format!("\n{}", self.style.indent);
        lines.replace("\n\t", &below).replace('\n', &[self.style.line_end, indent].concat())
    }

    /// Adds a statement after another, on a line of its own unless that one shares its line with what follows.
    pub(super) fn insert_after(&mut self, previous: Range<usize>, statement: &str) {
        let indent = self.indent_at(previous.start);
        match clear_line_end(self.text, previous.end, b';') {
            Some(end) => self.text.insert_str(end, &self.laid_out(&format!("\n{statement}"), &indent)),
            None => self.text.insert_str(previous.end, &self.laid_out(&format!("; {statement}"), &indent)),
        }
    }

    /// Adds the first statement between `brackets`, before the one at `next` if there is one.
    pub(super) fn insert_first(&mut self, brackets: Range<usize>, next: Option<usize>, statement: &str) {
        let outer = self.indent_at(brackets.start);
        let inner = next.filter(|&next| self.starts_line(next)).map(|next| self.indent_at(next));
        let inner = inner.unwrap_or_else(|| [&outer, self.style.indent.as_str()].concat());
        let line = self.laid_out(&format!("\n{statement}"), &inner);
        let inside = brackets.start + 1;
        match clear_line_end(self.text, inside, b';') {
            Some(end) => self.text.insert_str(end, &line),
            None => {
                let gap = inside..self.skip_spaces(inside);
                let rest = if gap.end + 1 == brackets.end { &outer } else { &inner };
                self.text.replace_range(gap, &[&line, self.style.line_end, rest].concat());
            }
        }
    }

    /// Adds a statement at the end of those between `brackets`.
    pub(super) fn insert_last(&mut self, brackets: Range<usize>, last: Option<Range<usize>>, statement: &str) {
        match last {
            Some(last) => self.insert_after(last, statement),
            None => self.insert_first(brackets, None, statement),
        }
    }

    /// The last line of the body with its line end, if only a child stands on it. Finding that from the end keeps the
    /// cost of adding many children from growing with their number.
    fn last_child_line(&self) -> Option<Range<usize>> {
        let body =
            if self.is_layer { self.text.as_str() } else { self.text.strip_suffix('}')?.trim_end_matches([' ', '\t']) };
        let start = body.strip_suffix('\n')?.rfind('\n')? + 1;
        let name = body[start..].trim().strip_prefix("over \"")?.strip_suffix("\" {}")?;
        name.parse::<usize>().is_ok().then_some(start..body.len())
    }

    /// Adds a prim or variant at the end of the body, after an empty line. Gives its indentation.
    pub(super) fn append_child(&mut self, child: &str) -> String {
        if let Some(last) = self.last_child_line() {
            let indent = self.indent_at(last.start);
            self.text.insert_str(last.end, &[self.style.line_end, &indent, child, self.style.line_end].concat());
            return indent;
        }
        let Outline { body, statements, .. } = self.outline();
        let last = statements.last().map(|last| last.range.start);
        let sibling = last.filter(|&start| self.starts_line(start)).map(|start| self.indent_at(start));
        let line_end = self.style.line_end;
        let Some(body) = body else {
            let indent = sibling.unwrap_or_default();
            let (before, after) = if self.text.ends_with('\n') { ("", line_end) } else { (line_end, "") };
            self.text.extend([before, line_end, &indent, child, after]);
            return indent;
        };
        let outer = self.indent_at(body.start);
        let indent = sibling.unwrap_or_else(|| [&outer, self.style.indent.as_str()].concat());
        let close = self.text.floor_char_boundary(body.end.saturating_sub(1));
        let content_end = self.text[..close].trim_end_matches([' ', '\t']).len();
        let line = [if last.is_some() { line_end } else { "" }, &indent, child, line_end].concat();
        match self.starts_line(close) {
            true => self.text.insert_str(content_end, &line),
            false => self.text.replace_range(content_end..close, &[line_end, &line, &outer].concat()),
        }
        indent
    }

    fn skip_spaces(&self, at: usize) -> usize {
        self.text.len() - self.text[at..].trim_start_matches([' ', '\t']).len()
    }

    /// Removes an item with its separator, and its line if nothing else is on it. A comment stays.
    pub(super) fn remove(&mut self, item: Range<usize>, separator: u8) -> usize {
        let end = self.skip_spaces(separator_end(self.text, item.end, separator).unwrap_or(item.end));
        let rest = &self.text[end..];
        let break_length = ["\r\n", "\n"].iter().find(|end| rest.starts_with(**end)).map(|end| end.len());
        let content_end = self.text[..item.start].trim_end_matches([' ', '\t']).len();
        let removed = match break_length {
            Some(length) if self.starts_line(item.start) => content_end..end + length,
            Some(_) => content_end..end,
            None if rest.is_empty() => without_line_end(&self.text[..content_end]).len()..end,
            None => item.start..end,
        };
        self.text.replace_range(removed.clone(), "");
        removed.start
    }

    /// Removes a child and the empty line that set it apart.
    pub(super) fn remove_child(&mut self, child: Range<usize>) {
        let ends_text = child.end == self.text.len();
        let at = self.remove(child, b';');
        let before = without_line_end(&self.text[..at]).len();
        if ends_text || self.text[..before].ends_with('\n') {
            self.text.replace_range(before..at, "");
        }
    }

    /// Adds an item to the comma-separated `items` between `brackets`, so that it becomes number `index`.
    pub(super) fn insert_item(&mut self, brackets: Range<usize>, items: &[Range<usize>], index: usize, item: &str) {
        let Some(neighbour) = items.get(index).or(items.last()) else {
            return self.insert_first(brackets, None, &format!("{item},"));
        };
        let own_line = self.starts_line(neighbour.start);
        let gap = if own_line { [self.style.line_end, &self.indent_at(neighbour.start)].concat() } else { " ".into() };
        if index < items.len() {
            return self.text.insert_str(neighbour.start, &format!("{item},{gap}"));
        }
        let has_comma = separator_end(self.text, neighbour.end, b',').is_some();
        let line_end = if own_line { clear_line_end(self.text, neighbour.end, b',') } else { None };
        match line_end {
            Some(end) if has_comma => self.text.insert_str(end, &format!("{gap}{item},")),
            Some(end) => {
                self.text.insert_str(end, &format!("{gap}{item}"));
                self.text.insert(neighbour.end, ',');
            }
            None => self.text.insert_str(neighbour.end, &format!(", {item}")),
        }
    }
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}
