use std::sync::atomic::Ordering;

use usdlook_diagnostic::Diagnostic;
use usdlook_shader::builtin_shaders;
use usdlook_stage::{
    Asset, AuthoredPath, CompositionError, CompositionErrorKind, UDIM_MARK, is_expression, is_searched,
};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-asset",
    group: Group::Files,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A texture, shader, layer or other file that is absent, or an unmapped scheme",
    explanation: "\
A missing texture renders as its fallback colour and a missing layer as nothing. A relative path starts at the layer
that authors it; one without `./` is then tried beside the root layer, and in `search-paths`.
A path with `<UDIM>` needs at least one tile from 1001 to 1100.
A path is reported once in each layer, at its first use. Every `asset` attribute counts. Under `publish`, so do the paths
that nothing reads now, since a packer still follows them: overridden values, the arcs of inactive prims, and metadata.

A `scheme://` or `scheme:/` path needs a folder, given by `--map SCHEME=DIR` or under `[map]` in `usdlook.toml`. Each
unmapped scheme is reported once. For `https`, `http` and `omniverse` that is a note, since such files lie on a server,
and nothing is said of what they might supply. Under `publish` it is an error.

Source in other shading languages that is named without `./`, such as `OmniPBR.mdl`, is left to its renderer's search
path. OpenUSD's own schema files, such as `usdGeom/schema.usda`, may be sublayers.",
    fix: None,
    checks: &[Check::Arc(layer), Check::Layer(clips), Check::Layer(unread), Check::Asset(asset)],
};

/// Schemes whose files are fetched, and so need no folder to be valid.
const REMOTE_SCHEMES: [&str; 3] = ["https", "http", "omniverse"];

fn unmapped(context: &Context, mut finding: Finding, scheme: &str) -> Finding {
    if REMOTE_SCHEMES.contains(&scheme) && !context.is_publishing() {
        finding = finding.with_severity(Severity::Info);
    }
    let help = format!("add `--map {scheme}=DIR`, or `{scheme} = \"DIR\"` under `[map]` in usdlook.toml");
    finding.label("this and every other such path is unchecked").help(help).once_for(format!("{scheme}://"))
}

/// The path with the name of the most similar file in its folder.
fn nearest_file(context: &Context, path: &str, asset: &Asset) -> Option<String> {
    let name = path.rsplit('/').next()?;
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let names = context.names_beside(asset);
    let stems = names.around(name).filter_map(|other| other.rsplit_once('.'));
    let is_typo =
        |other: &(&str, &str)| other.1 == extension && strsim::osa_distance(other.0, stem) <= (stem.len() / 3).min(2);
    let (stem, extension) = stems.clone().find(|other| other.0 == stem).or_else(|| stems.clone().find(is_typo))?;
    Some(format!("{}{stem}.{extension}", &path[..path.len() - name.len()]))
}

fn is_in_houdini(path: &str) -> bool {
    path.starts_with("op:") || path.starts_with("opdef:")
}

/// A path may be meant to be found beside the root layers that use a fragment, in a folder further up.
fn is_left_to_users(context: &Context, path: &str) -> bool {
    let mut above = context.stage.root_layer().asset.file().into_iter().flat_map(|file| file.ancestors().skip(2));
    context.root.fragment.is_used()
        && is_searched(path)
        && above.any(|folder| context.stage.resolver().exists(&Asset::from_path(&folder.join(path))))
}

fn clips(context: &Context, layer: &Layer) {
    for clip in layer.uses().iter().filter(|used| used.is_clip && !used.asset.is_empty()) {
        let path = &clip.asset;
        let finding = |message| Finding {
            spec: Some(clip.spec),
            ..RULE.finding(Diagnostic::new(layer.location(clip.span), message))
        };
        match &*context.whereabouts(layer, path) {
            _ if is_expression(path) || is_left_to_users(context, path) => {}
            Whereabouts::Missing(asset) => {
                let finding = finding(format!("the value clip `{path}` does not exist"));
                context.report(Finding { alone_at_place: true, ..finding }.suggest(nearest_file(context, path, asset)));
            }
            Whereabouts::Unmapped(scheme) => {
                context.report(unmapped(context, finding(format!("no folder is mapped to `{scheme}://`")), scheme));
            }
            Whereabouts::Found(_) | Whereabouts::Respelt(_) => {}
        }
    }
}

/// Every path of the layer, whether or not the stage has a use for it.
fn unread(context: &Context, layer: &Layer) {
    if !context.is_publishing() {
        return;
    }
    let doubtful = context.doubtful_paths(layer);
    // These findings name no stage, so one stage of a report gives them for all. It must be one that is not refused.
    let may_give_for_all =
        context.root.place.is_some() && layer.id != context.stage.root_layer().id && context.stage.exceeded().is_none();
    let are_given = may_give_for_all && doubtful.are_reported.swap(true, Ordering::Relaxed);
    let missing = if are_given { &[][..] } else { &doubtful.missing };
    for AuthoredPath { asset: path, spec, span } in missing.iter().chain(&doubtful.searched) {
        if is_left_to_users(context, path) {
            continue;
        }
        // Where a stage has a use for the path, that finding says more, and the report drops this one.
        if let Whereabouts::Missing(_) = &*context.whereabouts(layer, path) {
            let finding = RULE.finding(Diagnostic::new(layer.location(*span), format!("`{path}` does not exist")));
            let finding = Finding { spec: Some(*spec), ..finding };
            context.report(if is_in_houdini(path) { finding.once_for("op:") } else { finding.once_in_file_for(path) });
        }
    }
}

fn layer(context: &Context, error: &CompositionError, prim: Option<Prim>) {
    let location = &error.diagnostic.location;
    let finding = Finding { path: prim.map(Prim::path), ..RULE.finding(error.diagnostic.clone()) };
    match &error.kind {
        // The stages that use a fragment may set its variables.
        _ if context.root.fragment.is_used()
            && location.span.is_some_and(|span| location.file.slice(span).contains('`')) => {}
        CompositionErrorKind::MissingLayer { authored, .. } if is_left_to_users(context, authored) => {}
        CompositionErrorKind::UnmappedScheme(scheme) => context.report(unmapped(context, finding, scheme)),
        CompositionErrorKind::MissingLayer { authored, anchor, asset }
            if !matches!(context.search(anchor, authored), Whereabouts::Respelt(_)) =>
        {
            context.report(finding.suggest(nearest_file(context, authored, asset)).once_in_file_for(authored));
        }
        _ => {}
    }
}

fn asset(context: &Context, used: &AssetUse) {
    let path = used.path.clone();
    let kind = match used.role {
        AssetRole::ForeignShader if !path.starts_with(['.', '/']) => return,
        AssetRole::Shader | AssetRole::ForeignShader => "shader",
        _ => "file",
    };
    match &*used.whereabouts {
        Whereabouts::Missing(_) | Whereabouts::Unmapped(_) if is_in_houdini(&path) => {
            let finding = used.finding(&RULE, format!("`{path}` exists only inside Houdini"));
            context.report(finding.label("so does every other such path").help("write it to a file").once_for("op:"));
        }
        Whereabouts::Unmapped(scheme) => {
            context.report(unmapped(
                context,
                used.finding(&RULE, format!("no folder is mapped to `{scheme}://`")),
                scheme,
            ));
        }
        Whereabouts::Missing(Asset::BuiltIn(_)) => {
            let names: Vec<_> = builtin_shaders().map(|name| format!("`usdlook://{name}`")).collect();
            context.report(
                used.finding(&RULE, format!("`{path}` is not a built-in shader"))
                    .help(format!("they are {}", names.join(", "))),
            );
        }
        Whereabouts::Missing(_) if is_left_to_users(context, &path) => {}
        Whereabouts::Missing(_) if path.contains(UDIM_MARK) => {
            context.report(used.finding(&RULE, format!("no tile of `{path}` exists")))
        }
        Whereabouts::Missing(asset) => {
            context.report(
                used.finding(&RULE, format!("the {kind} `{path}` does not exist"))
                    .suggest(nearest_file(context, &path, asset))
                    .once_in_file_for(path),
            );
        }
        Whereabouts::Found(_) | Whereabouts::Respelt(_) => {}
    }
}
