use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-skel-api",
    group: Group::Skeletons,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Skinning properties without SkelBindingAPI",
    explanation: "\
A prim that has `skel:skeleton`, `primvars:skel:jointIndices` or another property of `SkelBindingAPI` must apply that
schema. USD ignores them otherwise, and the mesh stays in its bind pose. Where they are only declared, the finding is a
warning, or under `publish` an error.",
    fix: Some("Applies the schema."),
    checks: &[Check::Property(lacks_api, check)],
};

fn needs_api(name: Token) -> bool {
    usdlook_schema::standard(token!("SkelBindingAPI")).is_some_and(|schema| schema.declares(name))
}

fn lacks_api(declared: &Declared) -> bool {
    // A plugin's type may have the schema built in.
    declared.in_schema.is_none() && needs_api(declared.name) && !declared.definition.has_unknown_type
}

fn check<'s>(context: &Context<'s>, used: &PropertyUse<'s>) {
    let (prim, api) = (used.prim, token!("SkelBindingAPI"));
    if !context.is_whole(prim) {
        return;
    }
    let Some((opinion, fix)) = fixes::place_for_api(prim, api, needs_api) else { return };
    let message = format!("`{}` has skinning properties but does not apply `{api}`", opinion.spec.path.name());
    let finding = RULE.at_spec(prim, opinion, message).label("USD ignores them").fix(fix);
    let says_something = |property: &Property| property.has_value() || !property.targets().is_empty();
    if prim.properties_where(needs_api).iter().any(says_something) {
        context.report(finding);
    } else {
        context.report(finding.with_severity(context.error_if_publishing()));
    }
}
