//! How many findings each rule has.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::terminal::printable;
use crate::{Finding, Level};

/// A text report of more findings than this is too long to take in by scrolling.
const MANY: usize = 20;

#[derive(Default)]
struct Counts {
    findings: usize,
    fixable: usize,
}

pub(super) fn write_if_many(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    if findings.len() > MANY {
        write(out, findings)?;
        writeln!(out)?;
    }
    Ok(())
}

/// One line for each rule and level, the most frequent first.
pub(super) fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let mut by_rule: BTreeMap<(&str, Level), Counts> = BTreeMap::new();
    for finding in findings {
        let counts = by_rule.entry((&finding.rule, finding.severity)).or_default();
        counts.findings += 1;
        counts.fixable += usize::from(finding.fix.as_ref().is_some_and(|fix| fix.safe));
    }
    let mut rows = Vec::from_iter(by_rule);
    rows.sort_by_key(|((_, level), counts)| Reverse((counts.findings, *level)));
    let width = rows.first().map_or(0, |(_, counts)| counts.findings.to_string().len());
    for ((rule, level), Counts { findings, fixable }) in rows {
        write!(out, "{findings:>width$}  {:<7}  {}", level.name(), printable(rule))?;
        if fixable > 0 {
            write!(out, " (`--fix` fixes {fixable})")?;
        }
        writeln!(out)?;
    }
    Ok(())
}
