use usdlook_diagnostic::Diagnostic;
use usdlook_stage::Untried;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unchecked-variants",
    group: Group::Composition,
    profile: Profile::Default,
    severity: Severity::Info,
    summary: "Variant choices that the check has not tried",
    explanation: "\
Every choice of every variant set is checked, and every pair of choices of two sets of one prim. That search has
limits, and this note says where one was reached:

- 1,024 pairs on one prim, besides those with a selected choice;
- 64 prims that use an asset and override something inside it, or add variant sets to it;
- 256 choices in the search for the prim that an `over` is meant for.

To check a combination beyond them, select it with `--variant`.",
    fix: None,
    // The search through the variants reports it.
    checks: &[],
};

pub(crate) fn finding(untried: &Untried) -> Finding {
    let finding = RULE.finding(Diagnostic::new(untried.location.clone(), untried.to_string()));
    Finding { path: Some(untried.prim), spec: Some(untried.spec), ..finding }
        .help("select the combinations that matter with `--variant`")
}
