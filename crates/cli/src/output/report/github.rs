//! Findings as GitHub Actions workflow commands, which annotate a pull request.

use std::io::{self, Write};

use usdlook_diagnostic::Severity;
use usdlook_project::report::Region;

use super::repository::RepositoryPaths;
use super::text::details;
use crate::runner_commands::defuse;
use crate::terminal::escape_controls;
use crate::{Finding, Report};

/// Nothing in the text may end the command or start another.
fn data(text: &str) -> String {
    escape_controls(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// GitHub takes columns only within one line.
fn region_properties(Region { start, end }: Region) -> String {
    if start.line == end.line {
        format!(",line={},col={},endLine={},endColumn={}", start.line, start.column, end.line, end.column)
    } else {
        format!(",line={},endLine={}", start.line, end.line)
    }
}

/// The log shows a command's message alone, and only the first ten of a level become annotations, so the message
/// starts with the place.
fn message(finding: &Finding, file_from_root: &str) -> String {
    let (file, _) = finding.on_disk();
    let place = finding.place().replacen(file, file_from_root, 1);
    let mut lines = details(finding);
    lines[0] = format!("{place}: {}: {}", finding.rule, lines[0]);
    lines.iter().map(|line| data(line)).collect::<Vec<_>>().join("%0A")
}

pub(crate) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut paths = RepositoryPaths::new();
    for finding in &report.diagnostics {
        let command = match finding.severity.into() {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "notice",
        };
        let (file, region) = finding.on_disk();
        let file = paths.of(file);
        let region = region.map(region_properties).unwrap_or_default();
        let rest =
            format!("file={}{region},title={}::{}", property(&file), property(&finding.rule), message(finding, &file));
        writeln!(out, "::{command} {}", defuse(&rest))?;
    }
    Ok(())
}
