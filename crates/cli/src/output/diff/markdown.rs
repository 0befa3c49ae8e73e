//! A diff for a pull request.

use std::io::{self, Write};

use usdlook_project::counted;
use usdlook_project::diff::Diff;

use crate::terminal::printable;

/// Forges refuse a comment of more than 65,536 characters.
const MAX_BYTES: usize = 60_000;

/// Users' text as code that nothing in it can end, in a table too.
fn code(text: &str) -> String {
    let text = printable(text);
    if text.trim().is_empty() {
        return String::new();
    }
    if !text.contains(['`', '|']) {
        return format!("`{text}`");
    }
    let escaped =
        text.chars().map(|c| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.into() });
    format!("<code>{}</code>", escaped.collect::<String>())
}

pub(crate) fn write(out: &mut dyn Write, diff: &Diff) -> io::Result<()> {
    writeln!(out, "### Materials: {}\n\nFrom {} to {}.", diff.summary(), code(&diff.old), code(&diff.new))?;
    if diff.changes.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n| Where | Change | Before | After | Prims | Source |\n|---|---|---|---|--:|---|")?;
    let mut written = 0;
    for (index, change) in diff.changes.iter().enumerate() {
        let ((first, more), [old, new]) = (change.heading(), change.values().map(|value| code(&value)));
        let what = format!("{} {}", change.kind.word(), code(&change.name));
        let row = format!(
            "| {}{more}{} | {what} | {old} | {new} | {} | {} |",
            code(&first),
            change.condition(code),
            change.prims,
            code(&change.place())
        );
        written += row.len() + 1;
        if written > MAX_BYTES {
            return writeln!(
                out,
                "\nAnd {}; `--format text` lists all.",
                counted(diff.changes.len() - index, "more change")
            );
        }
        writeln!(out, "{row}")?;
    }
    Ok(())
}
