use usdlook_material::is_material;
use usdlook_sdf::Specifier;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "binding-not-material",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A binding whose target is no Material, or that is no relationship",
    explanation: "\
A binding is a relationship with one target, a `Material` prim. Binding the Shader inside it, the Scope around it, a
property or several prims leaves the prim without a material, and so does writing the binding as an attribute. A
slip in its name, such as `material:bindings` or `material:binding:preveiw`, binds nothing either.",
    fix: None,
    checks: &[Check::Binding(check), Check::Property(|declared| meant_binding(declared).is_some(), misnamed)],
};

const VISUAL_BINDINGS: [&str; 3] = ["material:binding", "material:binding:preview", "material:binding:full"];

fn check<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    let (property, prim) = (used.property, used.property.prim);
    if property.kind() == PropertyKind::Attribute {
        let finding = RULE.at_property(property, format!("`{}` is an attribute, not a relationship", property.name()));
        return context.report(finding.help(format!("write `rel {} = </Path/To/Material>`", property.name())));
    }
    let Some(binding) = used.binding else { return check_targets(context, used) };
    let Some(target) = used.target.filter(|&target| !is_material(target) && target.is_active()) else { return };
    let kind = match target.type_name() {
        name if !name.is_empty() => format!("a `{name}`"),
        _ if target.specifier() == Specifier::Over
            || context.may_be_supplied(target)
            || !context.stands_alone(prim) =>
        {
            return;
        }
        _ => "a prim without a type".to_owned(),
    };
    let near = target
        .ancestors()
        .chain(target.children().take(1).filter(|_| target.children().len() == 1))
        .find(|&other| is_material(other));
    let finding = RULE.at_target(
        prim,
        binding.material,
        format!("`{}` is {kind}, not a Material", as_authored(binding.material)),
    );
    context.report(finding.suggest(near.and_then(|near| binding.material.opinion.owner.to_layer(near.path()))));
}

/// The binding whose name that of a relationship is a slip for.
fn meant_binding(declared: &Declared) -> Option<&'static str> {
    let name = declared.name;
    if declared.kind != PropertyKind::Relationship || VISUAL_BINDINGS.contains(&name.as_str()) {
        return None;
    }
    let is_slip =
        |meant: &&str| name.len().abs_diff(meant.len()) <= 1 && strsim::osa_distance(&name.to_lowercase(), meant) <= 1;
    VISUAL_BINDINGS.into_iter().find(is_slip)
}

fn misnamed<'s>(context: &Context<'s>, used: &PropertyUse<'s>) {
    let message = format!("`{}` is not a binding that renderers read", used.declared.name);
    context.report(RULE.at_name(used.prim, used.opinion, message).suggest(meant_binding(&used.declared)));
}

fn check_targets<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    let (name, prim) = (used.property.name(), used.property.prim);
    match used.property.forwarded_targets()[..] {
        _ if used.name.by_collection => {}
        [] => {}
        [only] if only.path.is_property() && context.stage.property(only.path).is_none() && !context.is_whole(prim) => {
        }
        [only] => context.report(RULE.at_target(prim, only, format!("`{}` is not a Material prim", as_authored(only)))),
        [first, ..] => context.report(RULE.at_target(
            prim,
            first,
            format!("`{name}` has several targets, so it binds none of them"),
        )),
    }
}
