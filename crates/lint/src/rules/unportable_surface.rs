use usdlook_material::{Bindings, Purpose, Terminal, implementation, surface_outputs};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unportable-surface",
    group: Group::Materials,
    profile: Profile::Publish,
    severity: Severity::Warning,
    summary: "A Material that only one renderer can draw",
    explanation: "\
A WESL, MDL or RenderMan surface is grey in every other tool. Give the Material a UsdPreviewSurface on `outputs:surface`
too, or a MaterialX surface. Only Materials that are bound are judged.",
    fix: None,
    checks: &[Check::Surface(check)],
};

fn is_portable(terminal: Terminal) -> bool {
    let is_universal = terminal.output.name() == "outputs:surface";
    match implementation(terminal.shader) {
        _ if terminal.output.name() == "outputs:mtlx:surface" => true,
        Implementation::Id(_, id) => is_universal && (id == "UsdPreviewSurface" || id.starts_with("ND_")),
        // It has a finding of its own.
        Implementation::Missing | Implementation::Disowned(_) => is_universal,
        _ => false,
    }
}

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let material = surface.material;
    let terminals: Vec<Terminal> = surface_outputs(material).filter_map(Terminal::of).collect();
    if terminals.is_empty() || terminals.into_iter().any(is_portable) || context.may_be_supplied(material) {
        return;
    }
    // What is only for final renders may stand beside a preview that others can draw.
    let preview = Bindings::at(surface.prim).material(surface.prim, Purpose::PREVIEW);
    if preview.is_none_or(|preview| preview == material) {
        let finding = RULE.at_prim(material, "this Material has no surface that other tools can draw");
        context.report(finding.help("connect a UsdPreviewSurface to `outputs:surface`"));
    }
}
