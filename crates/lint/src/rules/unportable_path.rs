use usdlook_diagnostic::{Diagnostic, Span, TextEdit};
use usdlook_stage::{Asset, is_expression, normalize};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unportable-path",
    severity: Severity::Warning,
    summary: "An absolute path, backslashes, or letter case that differs from the disk",
    explanation: "\
Such a path works on the machine of its author and fails on others: an absolute path wherever the project lies
elsewhere, backslashes and wrong letter case on Linux. Write paths relative to their layer, with `/`, exactly as the
files are named.",
    fix: Some("Writes the portable spelling, where the file is there to prove it."),
    checks: &[Check::Layer(layers), Check::Asset(asset)],
};

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\'])
        || matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

fn relative_to(layer: &Layer, path: &str) -> Option<String> {
    let Asset::File(anchor) = &layer.anchor else { return None };
    let relative = pathdiff::diff_paths(normalize(path.as_ref()), anchor.parent()?)?
        .to_str()?
        .replace(std::path::MAIN_SEPARATOR, "/");
    Some(if relative.starts_with("../") { relative } else { format!("./{relative}") })
}

/// The message, and the portable spelling if the file is there to prove it.
fn fault(layer: &Layer, path: &str, whereabouts: &Whereabouts) -> Option<(String, Option<String>)> {
    let on_disk = match whereabouts {
        Whereabouts::Found(_) => Some(path),
        Whereabouts::Respelt(spelling) => Some(spelling.as_str()),
        _ => None,
    };
    match on_disk {
        _ if is_absolute(path) => {
            Some((format!("`{path}` is an absolute path"), on_disk.and_then(|path| relative_to(layer, path))))
        }
        _ if path.contains('\\') => {
            Some((format!("`{path}` has backslashes"), on_disk.filter(|&other| other != path).map(str::to_owned)))
        }
        Some(other) if other != path => {
            Some((format!("`{path}` differs from the disk in letter case"), Some(other.to_owned())))
        }
        _ => None,
    }
}

fn report(context: &Context, finding: Finding, path: &str, portable: Option<String>) {
    let location = &finding.diagnostic.location;
    let edit = portable.as_ref().zip(location.span).and_then(|(portable, span)| {
        let start = span.start as usize + location.file.slice(span).find(&format!("@{path}@"))? + 1;
        (!portable.contains('@')).then(|| TextEdit::replace(Span::new(start, start + path.len()), portable))
    });
    let finding = finding.label("fails on other machines");
    context.report(match (portable, edit) {
        (Some(portable), Some(edit)) => finding.fix(Some(Fix::safe(format!("write `{portable}`"), vec![edit]))),
        (Some(portable), None) => finding.help(format!("write `{portable}`")),
        (None, _) => finding.help("write it relative to this layer, with `/`"),
    });
}

fn layers(context: &Context, layer: &Layer) {
    for used in layer.uses().into_iter().filter(|used| !is_expression(&used.asset) && !used.asset.is_empty()) {
        if let Some((message, portable)) = fault(layer, &used.asset, &context.whereabouts(layer, &used.asset)) {
            let finding = RULE.finding(Diagnostic::new(layer.location(used.span), message));
            report(context, Finding { spec: Some(used.spec), ..finding }, &used.asset, portable);
        }
    }
}

fn asset(context: &Context, used: &AssetUse) {
    if let Some((message, portable)) = fault(used.opinion.owner.layer, &used.path, &used.whereabouts) {
        report(context, used.finding(&RULE, message), &used.path, portable);
    }
}
