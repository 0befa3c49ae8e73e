use usdlook_stage::Opinion;

use crate::finding::defining_opinion;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "nested-gprim",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A gprim, or another prim with an extent, below a gprim",
    explanation: "\
UsdGeom forbids it: a gprim cannot be hidden, picked or deactivated without what is below it, and tools that compute
bounds stop at the first gprim. Put both under an Xform. Under `publish` it is an error.",
    fix: None,
    checks: &[Check::Schema("Boundable", check)],
};

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(outer) = prim.enclosing().find(|above| above.is_gprim()) else { return };
    if context.stands_alone(prim) {
        let finding = RULE.at_prim(prim, format!("this {} is below a gprim", prim.type_name()));
        let finding = finding.related(defining_opinion(outer).map(Opinion::location), "the gprim");
        context.report(finding.with_severity(context.error_if_publishing()).help("put both under an Xform"));
    }
}
