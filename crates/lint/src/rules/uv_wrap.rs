use crate::lookups::{Coverage, MARGIN};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "uv-wrap",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "UVs outside 0..1 on a texture whose wrap is unset",
    explanation: "\
Unless `wrapS` and `wrapT` are authored or stored in the image, a UsdUVTexture is black outside 0 to 1. Most
modelling tools repeat instead, so a tiled texture looks right there and goes black in USD. UsdTransform2d nodes are
taken into account.",
    fix: None,
    checks: &[Check::Surface(check)],
};

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    for lookup in &surface.needs.lookups {
        let Coverage::Unwrapped(axes) = lookup.coverage else { continue };
        if context.may_be_supplied(lookup.texture.prim) {
            continue;
        }
        let mut leaves = [false; 2];
        lookup.for_each_face(surface, |[least, greatest]| {
            for axis in 0..2 {
                leaves[axis] |= axes[axis] && (least[axis] < -MARGIN || greatest[axis] > 1.0 + MARGIN);
            }
        });
        let help = match leaves {
            [true, true] => "set `inputs:wrapS` and `inputs:wrapT`, to `repeat` for a tiled texture",
            [true, false] => "set `inputs:wrapS`, to `repeat` for a tiled texture",
            [false, true] => "set `inputs:wrapT`, to `repeat` for a tiled texture",
            [false, false] => continue,
        };
        let finding = RULE.at_prim(lookup.texture.prim, "this texture is sampled outside 0..1, but its wrap is unset");
        let note = format!("the UVs of {} leave that range", surface.gprim.path());
        context.report(finding.label("black there").note(note).help(help));
    }
}
