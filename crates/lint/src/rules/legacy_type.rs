use usdlook_material::{TypeFit, is_container};
use usdlook_stage::PropertyOpinion;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "legacy-type",
    severity: Severity::Warning,
    summary: "An older type that readers still accept",
    explanation: "\
The `varname` of a primvar reader was a `token` in early versions of the specification and is a `string` now.
Renderers take both, but Pixar's validators reject the old type.",
    fix: Some("Changes the type."),
    checks: &[Check::Input(check)],
};

fn check<'s>(context: &Context<'s>, input: &Input<'_, 's>) {
    let Some(parameter) = input.parameter else { return };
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
    for (prim, opinion) in
        wholly_legacy.flat_map(|attribute| attribute.opinions().map(move |opinion| (attribute.prim, opinion)))
    {
        let message = format!(
            "`{}` is `{}`, the older spelling of {}",
            opinion.spec.name,
            opinion.spec.type_name,
            parameter.expected()
        );
        context.report(
            RULE.at_span(prim, opinion, opinion.spec.type_span, message)
                .fix(fixes::retype(opinion, parameter.usd_type())),
        );
    }
}
