use usdlook_material::Definition;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-input",
    severity: Severity::Error,
    summary: "An input that the shader does not have",
    explanation: "\
The value is dropped and the shader uses its default, with no word from USD. A standard node takes exactly the names
of its specification. A WESL shader takes the fields of its `Material` struct and its group 2 textures, in snake
case or camel case: `inputs:dustAmount` feeds `dust_amount`. `usdlook reflect` lists them.",
    fix: None,
    checks: &[Check::Input(check)],
};

fn check<'s>(context: &Context<'s>, input: &Input<'_, 's>) {
    if input.parameter.is_some() || input.is_blocked() {
        return;
    }
    let (message, label) = match input.definition {
        Definition::Standard(node) => (format!("`{}` has no input `{}`", node.id, input.name), "ignored by renderers"),
        Definition::Wesl { fragment, .. } => {
            (format!("`{}` has no parameter `{}`", fragment.name(), input.name), "dropped when the material is packed")
        }
    };
    // A name of another shape is no likely slip, and taking it would only trade this fault for another.
    let has_shape = |name: &&str| {
        let wanted = input.definition.parameter(name).map(|parameter| parameter.usd_type().shape);
        wanted == input.attribute.ty().map(|ty| ty.shape) || strsim::osa_distance(name, input.name) <= 2
    };
    let meant = input.definition.nearest(input.name).filter(has_shape);
    for opinion in input.attribute.opinions() {
        let finding = RULE.at_name(input.attribute.prim, opinion, &message).label(label);
        context.report(finding.suggest(meant.map(|name| format!("inputs:{name}"))));
    }
}
