use usdlook_material::TypeFit;
use usdlook_sdf::ValueType;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "input-type",
    severity: Severity::Error,
    summary: "An input whose type does not fit its parameter",
    explanation: "\
A value of the wrong scalar kind, width or array shape is dropped. A standard node takes exactly the type of its
specification, role included: `color3f`, not `float3`. A WESL `f32` or float vector takes any precision and role of
its width, an `i32` takes `int`, a `u32` takes `uint` or an `int` that is not negative, and a texture takes `asset`.",
    fix: Some(
        "Changes the type, where the literal also reads as the right one. It is unsafe unless only the role changes.",
    ),
    checks: &[
        Check::Input(declared),
        Check::Input(unknown_source_type),
        Check::Node(relationships),
        Check::Value(negative),
    ],
};

fn declared<'s>(context: &Context<'s>, input: &Input<'_, 's>) {
    let (attribute, opinion) = (input.attribute, input.attribute.strongest);
    let Some(parameter) = input.parameter.filter(|parameter| !parameter.is_engine()) else { return };
    let conflicts = || attribute.opinions().any(|other| other.spec.ty != opinion.spec.ty);
    if attribute.ty().is_some_and(|ty| parameter.fit(ty) != TypeFit::Wrong) || conflicts() || input.is_blocked() {
        return;
    }
    let wanted = parameter.usd_type();
    let message = format!(
        "`{}` is `{}`, but `{}` takes {}",
        attribute.name(),
        attribute.type_name(),
        input.definition.name(),
        parameter.expected()
    );
    for (opinion, fix) in fixes::retype(attribute, wanted) {
        let finding =
            RULE.at_span(attribute.prim, opinion, opinion.spec.type_span.to(opinion.spec.name_span), &message);
        let unchanged = |ty: ValueType| ty.without_role() == wanted.without_role();
        let fix = fix.map(|fix| Fix { safe: attribute.ty().is_some_and(unchanged), ..fix });
        context.report(finding.related(parameter.location().cloned(), "declared in the shader").fix(fix));
    }
}

fn unknown_source_type<'s>(context: &Context<'s>, input: &Input<'_, 's>) {
    let holders = input.sources.iter().map(|source| source.attribute());
    for holder in holders.filter(|&holder| holder != input.attribute && holder.ty().is_none()) {
        let message = format!("`{}` is `{}`, which is not a USD type", holder.name(), holder.type_name());
        context.report(RULE.at_span(holder.prim, holder.strongest, holder.strongest.spec.type_span, message));
    }
}

fn relationships<'s>(context: &Context<'s>, node: &Node<'s>) {
    for &property in node.properties.iter().filter(|property| property.kind() == PropertyKind::Relationship) {
        let name = property.name();
        if let Some(parameter) = name.strip_prefix("inputs:").and_then(|name| node.definition.as_ref()?.parameter(name))
        {
            let finding = RULE.at_property(property, format!("`{name}` is a relationship, not an attribute"));
            context.report(finding.help(format!("write `{} {name}.connect = <…>`", parameter.usd_type())));
        }
    }
}

fn negative<'s>(context: &Context<'s>, value: &InputValue<'_, 's>) {
    if value.fault == Some(ValueFault::Negative) {
        let finding =
            value.finding(&RULE, format!("{} is negative, but `{}` is a `u32`", value.shown(), value.parameter.name()));
        context.report(finding.label("dropped when the material is packed"));
    }
}
