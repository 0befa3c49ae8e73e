use crate::upgrade;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-input",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An input that the shader does not have",
    explanation: "\
The value is dropped and the shader uses its default, with no word from USD. A standard node takes exactly the names
of its specification. A WESL shader takes the fields of its `Material` struct and its group 2 textures, in snake
case or camel case: `inputs:dustAmount` feeds `dust_amount`. `usdlook reflect` lists them.

Exporters leave `isSRGB` on a UsdUVTexture and `specular` on a UsdPreviewSurface. Nothing reads these, so they only
draw a note.

Karma's inputs on a MaterialX node, and any input with a namespace of its own, are left alone. The inputs of OmniPBR and
OmniGlass differ between versions, so there only a name one slip away from a known one is an error.",
    fix: Some(
        "Removes what an exporter left, and upgrades the inputs of MaterialX 1.38 that 1.39 has renamed or removed.",
    ),
    checks: &[Check::Input(check)],
};

fn check<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    if !matches!(input.supply, Supply::Dropped(DropReason::UnknownParameter)) || input.is_blocked() {
        return;
    }
    let (definition, name, prim) = (input.definition, input.name(), input.attribute.prim);
    if definition.may_take_elsewhere(name) {
        return;
    }
    let (message, label) = if definition.is_wesl() {
        (format!("`{}` has no parameter `{name}`", definition.name), "dropped when the material is packed")
    } else {
        (format!("`{}` has no input `{name}`", definition.name), "ignored by renderers")
    };
    if definition.is_exporter_leftover(name) {
        for opinion in input.attribute.opinions() {
            let finding = RULE.at_name(prim, opinion, &message).label("left by an exporter, and harmless");
            context.report(finding.with_severity(Severity::Info).fix(fixes::remove(opinion)));
        }
        return;
    }
    if let Some((help, fix)) = upgrade::input(input.attribute, &definition.name) {
        for opinion in input.attribute.opinions() {
            context.report(RULE.at_name(prim, opinion, &message).label(label).help(&help).fix(fix.clone()));
        }
        return;
    }
    // A name of another shape is no likely slip, and taking it would only trade this fault for another.
    let has_shape = |meant: &Token| {
        let wanted = definition.parameter(meant).map(|parameter| parameter.ty.shape);
        wanted == input.attribute.ty().map(|ty| ty.shape) || strsim::osa_distance(meant, name) <= 2
    };
    let meant = definition.nearest(name).filter(has_shape);
    for opinion in input.attribute.opinions() {
        let finding = RULE.at_name(prim, opinion, &message).label(label);
        context.report(finding.suggest(meant.map(|meant| format!("inputs:{meant}"))));
    }
}
