use rustc_hash::FxHashMap;
use usdlook_material::{Port, TypeFit, input_name, is_shader};
use usdlook_schema::Declaration;
use usdlook_sdf::{Scalar, ValueType};
use usdlook_stage::{Opinion, Property, PropertyOpinion};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "conflicting-type",
    group: Group::Composition,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Layers that declare one attribute with different types",
    explanation: "\
The strongest declaration gives the attribute its type, but a value keeps the type of the layer that holds it. A
reader that asks for a `float` and gets a `double` sees no value at all. Declare the attribute with one type
everywhere.

Outside shader inputs and outputs, types that differ only in role, such as `float2[]` and `texCoord2f[]`, are
reported only under `publish`. The precisions of an `xformOp` may differ, since it is read in any.",
    fix: Some("Gives every layer the type of the prim's schema, where that declares the attribute."),
    checks: &[Check::Prim(check)],
};

/// The type, less what makes no difference to those who read the property.
fn as_read(context: &Context, property: Property, ty: ValueType) -> ValueType {
    let is_op = property.name().starts_with("xformOp:");
    if Port::of(property.name()).is_some() || context.is_publishing() && !is_op {
        return ty;
    }
    let mut ty = ty.without_role();
    if is_op && matches!(ty.scalar, Scalar::Half | Scalar::Float) {
        ty.scalar = Scalar::Double;
    }
    ty
}

/// The strongest opinion that declares the property otherwise than the one that decides.
fn dissenter<'s>(context: &Context, property: Property<'s>) -> Option<PropertyOpinion<'s>> {
    let kind = |opinion: PropertyOpinion| (opinion.spec.kind, opinion.spec.ty.map(|ty| as_read(context, property, ty)));
    property.opinions().skip(1).find(|&opinion| kind(opinion) != kind(property.strongest))
}

pub(super) fn has_conflict(context: &Context, property: Property) -> bool {
    dissenter(context, property).is_some()
}

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    if prim.opinions().filter(|opinion| opinion.properties().len() > 0).nth(1).is_none() {
        return;
    }
    // Looking each property up in every spec would cost the square of their number on a prim with many variant sets.
    let mut spec_counts: FxHashMap<Token, usize> = FxHashMap::default();
    for opinion in prim.opinions().flat_map(Opinion::properties) {
        *spec_counts.entry(opinion.spec.name).or_default() += 1;
    }
    for property in prim.properties_where(|name| spec_counts[&name] > 1) {
        let Some(weaker) = dissenter(context, property) else { continue };
        let stronger =
            property.opinions().take_while(|opinion| !opinion.is(weaker)).last().unwrap_or(property.strongest);
        // Where the shader or the schema says which is right, the other is the one to change.
        let definition = if is_shader(prim) { context.library().definition(prim) } else { None };
        let parameter = definition.and_then(|definition| definition.parameter(input_name(property)));
        let declared = context.definition_of(prim).property(property.name()).and_then(Declaration::attribute);
        let fits = |opinion: PropertyOpinion| {
            declared.is_some_and(|declared| opinion.spec.ty == Some(declared.ty))
                || parameter.zip(opinion.spec.ty).is_some_and(|(parameter, ty)| parameter.fit(ty) == TypeFit::Fits)
        };
        let (wrong, other) = if fits(stronger) && !fits(weaker) { (weaker, stronger) } else { (stronger, weaker) };
        let named = |opinion: PropertyOpinion| {
            if opinion.spec.type_name.is_empty() { "rel" } else { opinion.spec.type_name.as_str() }
        };
        let message = format!("`{}` is `{}` here and `{}` elsewhere", property.name(), named(wrong), named(other));
        context.report(
            RULE.at_span(prim, wrong, wrong.spec.type_span, message)
                .related(other.location(), format!("declared as `{}`", named(other)))
                .fix(declared.and_then(|declared| fixes::retype(property, declared.ty))),
        );
    }
}
