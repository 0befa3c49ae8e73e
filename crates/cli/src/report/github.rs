//! Findings as GitHub Actions workflow commands, which annotate a pull request.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::text::details;
use crate::terminal::printable;
use crate::{Level, Report};

/// Nothing in the text may end the command or start another.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub(crate) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for finding in &report.diagnostics {
        let command = match finding.severity {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Info => "notice",
        };
        let (file, region) = finding.on_disk();
        let mut place = format!("file={}", property(file));
        let one_line = finding.line == finding.end_line;
        let numbers = ["line", "col", "endLine", "endColumn"].into_iter().zip(region);
        for (key, number) in numbers.filter(|(key, _)| one_line || key.ends_with("ine")) {
            let _ = number.map(|number| write!(place, ",{key}={number}"));
        }
        let lines: Vec<String> = details(finding).iter().map(|line| data(line)).collect();
        writeln!(out, "::{command} {place},title={}::{}", property(&finding.rule), lines.join("%0A"))?;
    }
    Ok(())
}
