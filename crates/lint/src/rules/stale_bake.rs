use usdlook_material::{BakeStamp, Bindings, Purpose, is_material};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "stale-bake",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A baked surface that is older than its source",
    explanation: "\
Other tools draw the UsdPreviewSurface that `usdlook bake` made, while usdlook draws the surface that it was made from.
Since the bake, the code, an input or a texture of that surface has changed. Or a prim that has the Material is not as
it was in something that the surface depends on, such as its instance data, its UVs or its place. Bake again.

Contents are compared, not dates, and a comment in a shader does not count.",
    fix: None,
    checks: &[Check::Node(check_source), Check::Surface(check_prim)],
};

const HELP: &str = "run `usdlook bake` again";

fn check_source<'s>(context: &Context<'s>, node: &Node<'s>) {
    if BakeStamp::on(node.prim).is_none() {
        return;
    }
    let Some(material) = node.prim.parent().filter(|&parent| is_material(parent)) else { return };
    if context.needs_of(material).bake.as_ref().is_some_and(|bake| bake.shader == node.prim && !bake.is_of_source) {
        let finding = RULE.at_prim(node.prim, "the surface that this was baked from has changed since");
        context.report(finding.label("other tools draw the old look").help(HELP));
    }
}

fn check_prim<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let Some(bake) = surface.needs.bake.as_ref().filter(|bake| bake.is_of_source) else { return };
    if bake.is_fresh_on(surface.prim) || surface.is_covered() {
        return;
    }
    // Only what a preview draws is baked on.
    let preview = Bindings::at(surface.prim).material(surface.prim, Purpose::PREVIEW);
    if preview != Some(surface.material) || !usdlook_geom::has_mesh(surface.gprim) {
        return;
    }
    let finding = RULE.at_prim(bake.shader, "this was baked for other prims than now have its Material");
    let note = format!("{} is new to it, or has changed since", surface.prim.path());
    context.report(finding.label("other tools draw the old look").note(note).help(HELP));
}
