use usdlook_geom::inherited_purpose;
use usdlook_material::{Bindings, Purpose};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-preview-binding",
    group: Group::Materials,
    profile: Profile::Publish,
    severity: Severity::Warning,
    summary: "A prim whose only material is bound for `full`",
    explanation: "\
Viewports and most viewers ask for the `preview` material, and fall back on the one for all purposes, never on
`material:binding:full`. So the prim is grey there. Bind the material with `material:binding`, or add a
`material:binding:preview`. A prim whose `purpose` is `render` leaves the preview to its proxy, and is not reported.",
    fix: None,
    checks: &[Check::Surface(check)],
};

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let prim = surface.prim;
    let bindings = Bindings::at(prim);
    if bindings.resolve(prim, Purpose::PREVIEW).is_some() || inherited_purpose(prim) == "render" {
        return;
    }
    if let Some(full) = bindings.resolve(prim, Purpose::FULL)
        && context.is_whole(prim)
    {
        let relationship = full.binding.relationship;
        let finding = RULE.at_property(relationship, format!("`{}` is the only material here", relationship.name()));
        context.report(finding.label("previews show none"));
    }
}
