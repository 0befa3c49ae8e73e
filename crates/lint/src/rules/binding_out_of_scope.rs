use usdlook_stage::ArcKind;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "binding-out-of-scope",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A binding that composition drops, because its target is outside the referenced prim",
    explanation: "\
A reference brings in one prim and what is below it. A binding to a Material elsewhere in that layer has nothing to
point at on the stage, so the asset looks right by itself and grey in every scene. Move the Material below the prim
that is referenced.",
    fix: None,
    checks: &[Check::Binding(check)],
};

fn check<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    for target in used.property.dropped_targets() {
        let referenced =
            target.opinion.owner.arcs().find(|(kind, _)| matches!(kind, ArcKind::Reference | ArcKind::Payload));
        let finding = RULE.at_target(
            used.property.prim,
            target,
            format!("`{}` lies outside the prim that is referenced", target.path),
        );
        let finding = finding.label("composition drops this target");
        let owner = target.opinion.owner;
        context.report(match referenced {
            Some((_, root)) if !owner.stack_may_have(target.path) => finding
                .note("this layer has nothing at that path either")
                .help(format!("bind a Material below `{root}`")),
            Some((_, root)) => finding.help(format!("move it below `{root}`")),
            None => finding,
        });
    }
}
