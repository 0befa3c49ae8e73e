use usdlook_asset::anchored_spelling;
use usdlook_diagnostic::Diagnostic;
use usdlook_stage::{Asset, normalize};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unportable-path",
    group: Group::Files,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "An absolute path, backslashes, or letter case that differs from the disk",
    explanation: "\
Such a path works on the machine of its author and fails on others: an absolute path wherever the project lies
elsewhere, backslashes and wrong letter case on Linux. Write paths relative to their layer, with `/`, exactly as the
files are named. Under `publish` it is an error.",
    fix: Some("Writes the portable spelling, where the file is there to prove it."),
    checks: &[Check::Layer(layers), Check::Asset(asset)],
};

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\'])
        || matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

fn relative_to(layer: &Layer, path: &str) -> Option<String> {
    let Asset::File(anchor) = &layer.anchor else { return None };
    let relative = pathdiff::diff_paths(normalize(path.as_ref()), anchor.parent()?)?;
    Some(anchored_spelling(&relative))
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

/// `editable` is the layer, if the spec of the finding spells the path in a way that an op can change.
fn report(context: &Context, finding: Finding, editable: Option<&Layer>, path: &str, portable: Option<String>) {
    let finding = finding.label("fails on other machines").with_severity(context.error_if_publishing());
    context.report(match (portable, editable.zip(finding.spec)) {
        (Some(to), Some((layer, spec))) => {
            let message = format!("write `{to}`");
            let op = UsdOp::ReplaceAssetPath { layer: fixes::layer_name(layer), path: spec, from: path.into(), to };
            finding.fix(Some(Fix::safe(message, vec![op])))
        }
        (Some(portable), None) => finding.help(format!("write `{portable}`")),
        (None, _) => finding.help("write it relative to this layer, with `/`"),
    });
}

fn layers(context: &Context, layer: &Layer) {
    context.for_each_use(layer, |used, whereabouts| {
        if let Some((message, portable)) = fault(layer, &used.asset, whereabouts) {
            let finding = RULE.finding(Diagnostic::new(layer.location(used.span), message));
            let editable = if used.is_clip && layer.source.is_binary() { None } else { Some(layer) };
            report(context, Finding { spec: Some(used.spec), ..finding }, editable, &used.asset, portable);
        }
    });
}

fn asset(context: &Context, used: &AssetUse) {
    let layer = &**used.opinion.owner.layer;
    if let Some((message, portable)) = fault(layer, &used.path, &used.whereabouts) {
        report(context, used.finding(&RULE, message), used.is_literal.then_some(layer), &used.path, portable);
    }
}
