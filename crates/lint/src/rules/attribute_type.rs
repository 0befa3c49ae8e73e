use usdlook_material::is_shader;
use usdlook_sdf::ValueType;

use crate::rules::conflicting_type;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "attribute-type",
    group: Group::Schemas,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A property whose type is not the one that its schema declares",
    explanation: "\
OpenUSD asks for the value in the schema's type, gets none, and goes on with the fallback or with nothing. So a Sphere
with `float radius = 2` has the radius 1, since the schema says `double`. The schemas are those of the prim's type and of
its applied APIs, [a studio's](checking.md#schemas) too.

Where only the role differs, as `float3[]` does from `point3f[]`, the value is read. That is a warning, or under
`publish` an error.",
    fix: Some("Changes the type, where every value means the same as the right one."),
    checks: &[Check::Property(differs_from_schema, check)],
};

/// `None` for a relationship.
fn type_in_schema(declared: &Declared) -> Option<ValueType> {
    Some(declared.in_schema?.attribute()?.ty)
}

fn differs_from_schema(declared: &Declared) -> bool {
    let (wanted, is_relationship) = (type_in_schema(declared), declared.kind == PropertyKind::Relationship);
    declared.in_schema.is_some() && (declared.ty != wanted || is_relationship != wanted.is_none())
}

fn check<'s>(context: &Context<'s>, used: &PropertyUse<'s>) {
    let (prim, spec) = (used.prim, used.opinion.spec);
    let (wanted, is_relationship) = (type_in_schema(&used.declared), spec.kind == PropertyKind::Relationship);
    let Some(property) = prim.property(spec.name) else { return };
    // These have findings of their own, which say more.
    if is_shader(prim) && spec.name == token!("info:id") || conflicting_type::has_conflict(context, property) {
        return;
    }
    let shown = |ty: Option<String>| ty.map_or("a relationship".to_owned(), |ty| format!("`{ty}`"));
    let found = shown((!is_relationship).then(|| spec.type_name.to_string()));
    let message = format!("`{}` is {found}, but its schema says {}", spec.name, shown(wanted.map(|ty| ty.to_string())));
    let finding = RULE.at_span(prim, used.opinion, spec.type_span.to(spec.name_span), message);
    let is_only_role = spec.ty.zip(wanted).is_some_and(|(found, wanted)| found.without_role() == wanted.without_role());
    let finding = if is_only_role {
        finding.with_severity(context.error_if_publishing())
    } else {
        finding.label("USD reads no value from it")
    };
    context.report(finding.fix(wanted.and_then(|wanted| fixes::retype(property, wanted))));
}
