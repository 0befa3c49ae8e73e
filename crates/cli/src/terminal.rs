//! The standard streams. Colour reaches only a terminal, and users' control characters reach nothing.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use crate::Finding;

/// For data, which goes out as it is.
pub(crate) fn stdout() -> BufWriter<io::StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// For text that has colour in it.
pub(crate) fn styled_stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, anstream::stdout().lock())
}

pub(crate) fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
}

/// Spells out each character that would steer a terminal or break the line.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    text.chars().map(|c| if is_control(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// Prints indented JSON. JSON itself escapes only some control characters, so the others are escaped here.
pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    writeln!(out, "{}", escape_json(&serde_json::to_string_pretty(value)?))
}

pub(crate) fn escape_json(json: &str) -> Cow<'_, str> {
    let escaped = |c: char| c != '\n' && is_control(c);
    if !json.contains(escaped) {
        return json.into();
    }
    json.chars().map(|c| if escaped(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

/// A patch must keep its bytes in a pipe. On a terminal it is only read.
pub(crate) fn write_diff(out: &mut dyn Write, diff: &str) -> io::Result<()> {
    if !io::IsTerminal::is_terminal(&io::stdout()) {
        return out.write_all(diff.as_bytes());
    }
    diff.lines().try_for_each(|line| writeln!(out, "{}", printable(&line.replace('\t', "    "))))
}

/// Prints a line on standard error. There is nowhere to report that this failed.
pub(crate) fn note(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{}", printable(&line.to_string()));
}

/// Prints findings on standard error, for a command whose output is something else.
pub(crate) fn show_findings(findings: &[Finding]) {
    let _ = crate::report::text::write_findings(&mut anstream::stderr().lock(), findings);
}
