use usdlook_diagnostic::Diagnostic;
use usdlook_stage::Asset;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "outside-project",
    group: Group::Files,
    profile: Profile::Publish,
    severity: Severity::Error,
    summary: "A layer, texture or other file that lies outside the project",
    explanation: "\
Whoever gets the project does not get that file. The project is the Git work tree of the root layer. Without one it is
the folder of `usdlook.toml` or else the working directory, if that holds the layer, or else the layer's own folder. The
checked folders, the mapped folders and the search paths count too.

A `.usdz` is a project of its own. What it reaches outside itself, through a mapped scheme or a search path, is a
warning.",
    fix: None,
    checks: &[Check::Layer(layers), Check::Asset(asset)],
};

fn layers(context: &Context, layer: &Layer) {
    context.for_each_use(layer, |used, whereabouts| {
        let at = |message| Finding {
            spec: Some(used.spec),
            ..RULE.finding(Diagnostic::new(layer.location(used.span), message))
        };
        check(context, layer, &used.asset, whereabouts, at);
    });
}

fn asset(context: &Context, used: &AssetUse) {
    check(context, used.opinion.owner.layer, &used.path, &used.whereabouts, |message| used.finding(&RULE, message));
}

fn check(context: &Context, layer: &Layer, path: &str, whereabouts: &Whereabouts, at: impl Fn(String) -> Finding) {
    let Whereabouts::Found(assets) = whereabouts else { return };
    let (Some(file), Some(user)) = (assets.first().and_then(Asset::file), layer.anchor.file()) else { return };
    let finding = if matches!(layer.anchor, Asset::Packaged { .. }) && file != user {
        at(format!("`{path}` lies outside the package")).with_severity(Severity::Warning)
    } else if !is_in_project(context, file) && is_in_project(context, user) {
        at(format!("`{path}` lies outside the project")).help("copy it in, or map its folder in usdlook.toml")
    } else {
        return;
    };
    context.report(finding.once_in_file_for(path));
}

fn is_in_project(context: &Context, file: &std::path::Path) -> bool {
    let folders = context.root.project_folders();
    let holds = |file: &std::path::Path| folders.iter().any(|folder| file.starts_with(folder));
    // The work tree is known by its name without links.
    holds(file) || file.canonicalize().is_ok_and(|real| holds(&real))
}
