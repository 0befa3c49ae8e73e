use usdlook_material::{TypeFit, is_container};
use usdlook_stage::PropertyOpinion;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "legacy-type",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "An older type that readers still accept",
    explanation: "\
The `varname` of a primvar reader was a `token` in early versions of the specification and is a `string` now.
Renderers take both, but Pixar's validators reject the old type, so under `publish` it is an error.",
    fix: Some("Changes the type."),
    checks: &[Check::Input(check)],
};

fn check<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let Some(parameter) = input.parameter.filter(|parameter| parameter.legacy_type.is_some()) else { return };
    let is_legacy = |opinion: &PropertyOpinion| opinion.spec.ty.is_some_and(|ty| parameter.fit(ty) == TypeFit::Legacy);
    // The interface input that supplies the value changes with it.
    let holders = input
        .sources
        .iter()
        .map(|source| source.attribute())
        .filter(|&holder| holder != input.attribute && is_container(holder.prim));
    let wholly_legacy = [input.attribute]
        .into_iter()
        .chain(holders)
        .filter(|attribute| attribute.opinions().all(|opinion| is_legacy(&opinion)));
    for attribute in wholly_legacy {
        let (name, expected) = (attribute.name(), parameter.expected());
        let message = format!("`{name}` is `{}`, the older spelling of {expected}", attribute.type_name());
        let fix = fixes::retype(attribute, parameter.ty);
        for opinion in attribute.opinions() {
            let finding = RULE.at_span(attribute.prim, opinion, opinion.spec.type_span, &message);
            context.report(finding.with_severity(context.error_if_publishing()).fix(fix.clone()));
        }
    }
}
