//! Findings as JUnit XML: a suite for each file, a case for each finding.

use std::collections::HashMap;
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::text::details;
use crate::runner_commands::defuse_with;
use crate::terminal::escape_controls;
use crate::{Finding, Report};

/// A finding that does not fail the check is a skipped case.
fn counts(findings: &[Finding], strict: bool) -> [(&'static str, String); 4] {
    let failures = findings.iter().filter(|finding| finding.fails(strict)).count();
    [("tests", findings.len().max(1)), ("failures", failures), ("errors", 0), ("skipped", findings.len() - failures)]
        .map(|(name, count)| (name, count.to_string()))
}

pub(crate) fn write(out: &mut dyn Write, report: &Report, strict: bool) -> io::Result<()> {
    let mut document = Vec::new();
    write_document(&mut document, report, strict)?;
    let document = String::from_utf8_lossy(&document);
    out.write_all(defuse_with(&document, |c| format!("&#{};", u32::from(c))).as_bytes())
}

fn write_document(out: &mut dyn Write, report: &Report, strict: bool) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = counts(&report.diagnostics, strict);
    let suites = xml.create_element("testsuites").with_attribute(("name", "usdlook"));
    suites.with_attributes(all.iter().map(|(name, count)| (*name, count.as_str()))).write_inner_content(|xml| {
        // Some viewers take a report without cases for a run that broke.
        if report.diagnostics.is_empty() {
            return suite(xml, "usdlook", &[], strict);
        }
        report
            .diagnostics
            .chunk_by(|a, b| a.file == b.file)
            .try_for_each(|findings| suite(xml, &findings[0].file, findings, strict))
    })?;
    writeln!(xml.get_mut())
}

fn suite(xml: &mut Writer<&mut dyn Write>, name: &str, findings: &[Finding], strict: bool) -> io::Result<()> {
    let counts = counts(findings, strict);
    let suite = xml.create_element("testsuite").with_attribute(("name", &*escape_controls(name)));
    let written =
        suite.with_attributes(counts.iter().map(|(name, count)| (*name, count.as_str()))).write_inner_content(|xml| {
            if findings.is_empty() {
                xml.create_element("testcase")
                    .with_attributes([("name", "no findings"), ("classname", name)])
                    .write_empty()?;
            }
            findings.iter().zip(case_names(findings)).try_for_each(|(finding, name)| case(xml, &name, finding, strict))
        });
    written.map(drop)
}

/// GitLab keeps only the first case of a name, so repeats are numbered.
fn case_names(findings: &[Finding]) -> Vec<String> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut names = Vec::new();
    for finding in findings {
        let mut name = format!("{} at {}", finding.rule, finding.place());
        if let (None, Some(spec)) = (finding.line, &finding.spec) {
            name = format!("{name} {spec}");
        }
        let name = escape_controls(&name).into_owned();
        let occurrence = occurrences.entry(name.clone()).or_default();
        *occurrence += 1;
        names.push(if *occurrence == 1 { name } else { format!("{name} ({occurrence})") });
    }
    names
}

fn case(xml: &mut Writer<&mut dyn Write>, name: &str, finding: &Finding, strict: bool) -> io::Result<()> {
    let file = escape_controls(&finding.file);
    let text: Vec<_> = details(finding).iter().map(|line| escape_controls(line).into_owned()).collect();
    let case =
        xml.create_element("testcase").with_attributes([("name", name), ("classname", &*file), ("file", &*file)]);
    let written = case.write_inner_content(|xml| {
        let (element, kind) =
            if finding.fails(strict) { ("failure", Some(("type", finding.rule.as_str()))) } else { ("skipped", None) };
        let outcome = xml
            .create_element(element)
            .with_attribute(("message", &*escape_controls(&finding.message)))
            .with_attributes(kind);
        outcome.write_text_content(BytesText::new(&text.join("\n"))).map(drop)
    });
    written.map(drop)
}
