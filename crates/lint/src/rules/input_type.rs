use usdlook_material::{TypeFit, driven_ports, have_same_form};

use usdlook_stage::Opinion;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "input-type",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An input whose type does not fit its parameter",
    explanation: "\
A standard node takes exactly the type of its specification. Renderers drop a value of another width, and differ in
what they make of another precision. Where only the role differs, as `float3` does from `color3f`, the picture is the
same, and the finding is a warning, or under `publish` an error. A MaterialX `vector3` takes a point, a normal or a vector
as well as a `float3`, and a boolean of MaterialX or MDL takes an `int`.

A WESL `f32` or float vector takes any precision and role of its width, an `i32` takes `int`, a `u32` takes `uint` or
an `int` that is not negative, and a texture takes `asset`. Any other value is dropped, and so is one that does not fit
the field that a connection on a gprim drives.",
    fix: Some(
        "Changes the type, where the literal also reads as the right one. It is unsafe unless only the role changes.",
    ),
    checks: &[
        Check::Input(declared),
        Check::Input(supplied),
        Check::Node(relationships),
        Check::Value(negative),
        Check::Surface(driven),
    ],
};

fn declared<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let (attribute, opinion) = (input.attribute, input.attribute.strongest);
    let Some(parameter) = input.parameter.filter(|parameter| !parameter.is_engine) else { return };
    let fit = attribute.ty().map_or(TypeFit::Wrong, |ty| parameter.fit(ty));
    let conflicts = || attribute.opinions().any(|other| other.spec.ty != opinion.spec.ty);
    if matches!(fit, TypeFit::Fits | TypeFit::Legacy) || conflicts() || input.is_blocked() {
        return;
    }
    let is_only_role = fit == TypeFit::OtherRole;
    let severity = if is_only_role { context.error_if_publishing() } else { Severity::Error };
    let wanted = parameter.ty;
    let message = format!(
        "`{}` is `{}`, but `{}` takes {}",
        attribute.name(),
        attribute.type_name(),
        input.definition.name,
        parameter.expected()
    );
    let fix = fixes::retype(attribute, wanted).map(|fix| Fix { safe: is_only_role, ..fix });
    for opinion in attribute.opinions() {
        let finding =
            RULE.at_span(attribute.prim, opinion, opinion.spec.type_span.to(opinion.spec.name_span), &message);
        let finding = finding.with_severity(severity).related(parameter.location.clone(), "declared in the shader");
        context.report(finding.fix(fix.clone()));
    }
}

/// An interface input whose type the connection hides.
fn supplied<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    for holder in input.sources.iter().map(|source| source.attribute()).filter(|&holder| holder != input.attribute) {
        let message = match (holder.ty(), input.parameter) {
            (None, _) => format!("`{}` is `{}`, which is not a USD type", holder.name(), holder.type_name()),
            // A connection between different forms has its own finding.
            (Some(ty), Some(parameter))
                if input.holder() == Some(holder)
                    && parameter.fit(ty) == TypeFit::Wrong
                    && have_same_form(ty, parameter.ty)
                    && input.attribute.ty().is_some_and(|own| parameter.fit(own) != TypeFit::Wrong) =>
            {
                format!("`{}` is `{ty}`, but `{}` takes {}", holder.name(), input.definition.name, parameter.expected())
            }
            _ => continue,
        };
        context.report(RULE.at_span(holder.prim, holder.strongest, holder.strongest.spec.type_span, message));
    }
}

fn relationships<'s>(context: &Context<'s>, node: &Node<'s>) {
    let Some(definition) = node.definition else { return };
    let has_relationship =
        |opinion: Opinion| opinion.spec.properties.iter().any(|spec| spec.kind == PropertyKind::Relationship);
    if !node.prim.opinions().any(has_relationship) {
        return;
    }
    for property in node.prim.properties_in("inputs:") {
        let name = property.name();
        if property.kind() == PropertyKind::Relationship
            && let Some(parameter) = definition.parameter(name.trim_start_matches("inputs:"))
        {
            let finding = RULE.at_property(property, format!("`{name}` is a relationship, not an attribute"));
            context.report(finding.help(format!("write `{} {name}.connect = <…>`", parameter.ty)));
        }
    }
}

fn driven<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let Some(wesl) = &surface.needs.wesl else { return };
    for port in driven_ports(surface.prim, wesl.definition, Time::EARLIEST) {
        if let Some(error) = port.driver.sample_times().into_iter().find_map(|time| port.value(time).err()) {
            let message =
                format!("`{}` cannot drive `{}` of `{}`: {error}", port.driver.name(), port.key, wesl.definition.name);
            context.report(RULE.at_property(port.input, message).related(port.driver.location(), "the value"));
        }
    }
}

fn negative<'s>(context: &Context<'s>, value: &InputValue<'_, 's>) {
    if value.fault == Some(ValueFault::Negative) {
        let finding =
            value.finding(&RULE, format!("{} is negative, but `{}` is a `u32`", value.shown(), value.parameter.name));
        context.report(finding.label("dropped when the material is packed"));
    }
}
