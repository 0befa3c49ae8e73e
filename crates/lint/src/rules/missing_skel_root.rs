use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-skel-root",
    group: Group::Skeletons,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "SkelBindingAPI on a prim that is not in a SkelRoot",
    explanation: "\
Skinning is looked for only at and below a `SkelRoot`, so a binding anywhere else does nothing. Make the prim that holds
the skeleton and its meshes a `SkelRoot`.",
    fix: None,
    checks: &[Check::Schema("SkelBindingAPI", check)],
};

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let may_be_root = |above: Prim| above.is_a(token!("SkelRoot")) || above.has_plugin_type();
    if !prim.ancestors().any(may_be_root) && context.is_whole(prim) {
        let finding = RULE.at_api(prim, token!("SkelBindingAPI"), "`SkelBindingAPI` is applied outside any SkelRoot");
        context.report(finding.label("nothing is skinned"));
    }
}
