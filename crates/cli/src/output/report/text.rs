//! Findings for people.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};
use usdlook_diagnostic::Severity;
use usdlook_project::counted;

use crate::terminal::{defuse_styled, escape_controls, is_control, printable};
use crate::{Finding, Summary};

/// Writes in colour; the streams of [`crate::terminal`] drop it where it does not belong.
pub(crate) fn write_findings(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    for finding in findings {
        writeln!(out, "{}\n", defuse_styled(Renderer::styled().render(&[group(finding)])))?;
    }
    Ok(())
}

fn group(finding: &Finding) -> Group<'_> {
    use annotate_snippets::Level as Style;
    let style = match finding.severity.into() {
        Severity::Error => Style::ERROR,
        Severity::Warning => Style::WARNING,
        Severity::Info => Style::INFO,
    };
    let title = style.primary_title(escape_controls(&finding.message)).id(escape_controls(&finding.rule));
    let mut group = match (finding.excerpt(), finding.line) {
        (Some(excerpt), Some(line)) => {
            // One character for one, so that the column stays right.
            let shown = |text: &str| text.replace(|c| c != '\t' && is_control(c), "\u{fffd}");
            let marked =
                shown(&excerpt.text[..excerpt.marked.start]).len()..shown(&excerpt.text[..excerpt.marked.end]).len();
            let mark = AnnotationKind::Primary.span(marked).label(finding.label.as_deref().map(escape_controls));
            let snippet =
                Snippet::source(shown(&excerpt.text)).line_start(line as usize).path(escape_controls(&finding.file));
            title.element(snippet.annotation(mark))
        }
        _ => title.element(Origin::path(escape_controls(&finding.place()).into_owned())),
    };
    for note in notes(finding) {
        group = group.element(Style::NOTE.message(escape_controls(&note).into_owned()));
    }
    let fix = finding
        .fix
        .as_ref()
        .map(|fix| format!("`--fix{}` will {}", if fix.safe { "" } else { " --unsafe-fixes" }, fix.message));
    for help in finding.help.clone().into_iter().chain(fix) {
        group = group.element(Style::HELP.message(escape_controls(&help).into_owned()));
    }
    group
}

/// All that a finding says beside its message and its help.
fn notes(finding: &Finding) -> Vec<String> {
    let mut notes = Vec::new();
    if let (None, Some(spec)) = (finding.line, &finding.spec) {
        notes.push(format!("at {spec}"));
    }
    notes.extend(finding.notes.iter().cloned());
    notes.extend(finding.related.iter().map(|related| format!("{}: {}", related.message, related.place())));
    notes.extend(finding.stage.iter().filter(|stage| **stage != finding.file).map(|stage| format!("seen in {stage}")));
    if !finding.variants.is_empty() {
        let flags: Vec<String> = finding.variants.iter().map(|selection| format!("--variant '{selection}'")).collect();
        notes.push(format!("shows with {}", flags.join(" ")));
    }
    notes
}

/// A finding as lines of plain text, the message first.
pub(super) fn details(finding: &Finding) -> Vec<String> {
    let notes = notes(finding).into_iter().map(|note| format!("note: {note}"));
    [finding.message.clone()]
        .into_iter()
        .chain(notes)
        .chain(finding.help.iter().map(|help| format!("help: {help}")))
        .collect()
}

pub(super) fn write_concise(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    findings.iter().try_for_each(|finding| {
        let at = match (finding.line, &finding.spec) {
            (None, Some(spec)) => format!(" (at {spec})"),
            _ => String::new(),
        };
        let line =
            format!("{}: {}[{}]: {}{at}", finding.place(), finding.severity.name(), finding.rule, finding.message);
        writeln!(out, "{}", printable(&line))
    })
}

pub(super) fn write_summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let levels = [(summary.errors, "error"), (summary.warnings, "warning"), (summary.infos, "note")];
    let found: Vec<String> =
        levels.into_iter().filter(|level| level.0 > 0).map(|(count, noun)| counted(count, noun)).collect();
    let found = if found.is_empty() { "no findings".to_owned() } else { found.join(", ") };
    write!(out, "Checked {}: {found}.", counted(summary.files, "file"))?;
    if summary.fixed > 0 {
        write!(out, " Fixed {}.", summary.fixed)?;
    }
    if summary.fixable > 0 {
        write!(out, " `--fix` fixes {}.", summary.fixable)?;
    }
    writeln!(out)
}
