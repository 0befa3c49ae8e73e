//! Findings as SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use usdlook_lint::RULES;

use super::text::details;
use crate::terminal::printable;
use crate::{Finding, Level, Report};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

fn level(level: Level) -> &'static str {
    if level == Level::Info { "note" } else { level.name() }
}

fn artifact(file: &str) -> Value {
    json!({ "uri": utf8_percent_encode(file, NOT_IN_URI).to_string() })
}

fn physical(file: &str, region: [Option<u32>; 4]) -> Value {
    let keys = ["startLine", "startColumn", "endLine", "endColumn"].into_iter().zip(region);
    let region: serde_json::Map<_, _> =
        keys.filter_map(|(key, number)| Some((key.to_owned(), number?.into()))).collect();
    match region.is_empty() {
        true => json!({ "artifactLocation": artifact(file) }),
        false => json!({ "artifactLocation": artifact(file), "region": region }),
    }
}

/// In a SARIF message `[text](target)` is a link and `{0}` a placeholder.
fn message(lines: &[String]) -> Value {
    let plain = |line: &String| printable(line).replace("](", "\\](").replace('{', "{{").replace('}', "}}");
    json!({ "text": lines.iter().map(plain).collect::<Vec<_>>().join("\n") })
}

fn result(finding: &Finding) -> Value {
    let (file, region) = finding.on_disk();
    let mut location = json!({ "physicalLocation": physical(file, region) });
    if let Some(path) = finding.spec.as_ref().or(finding.path.as_ref()) {
        location["logicalLocations"] = json!([{ "fullyQualifiedName": path }]);
    }
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let place = physical(&related.file, [related.line, related.column, None, None]);
        json!({ "id": id, "message": message(std::slice::from_ref(&related.message)), "physicalLocation": place })
    });
    let fixes = finding.fix.iter().map(|fix| {
        let replacements = fix.edits.iter().map(|edit| {
            let region = json!({ "startLine": edit.line, "startColumn": edit.column, "endLine": edit.end_line, "endColumn": edit.end_column });
            json!({ "deletedRegion": region, "insertedContent": { "text": edit.text } })
        });
        let change = json!({ "artifactLocation": artifact(&finding.file), "replacements": replacements.collect::<Value>() });
        json!({ "description": message(std::slice::from_ref(&fix.message)), "artifactChanges": [change] })
    });
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&details(finding)),
        "locations": [location],
        "relatedLocations": related.collect::<Value>(),
        "fixes": fixes.collect::<Value>(),
    })
}

pub(crate) fn log(report: &Report) -> Value {
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary },
            "help": { "text": rule.explanation.replace('{', "{{").replace('}', "}}") },
            "defaultConfiguration": { "level": level(rule.severity.into()) },
        })
    });
    let driver = json!({ "name": "usdlook", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() });
    let results: Value = report.diagnostics.iter().map(result).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results }],
    })
}
