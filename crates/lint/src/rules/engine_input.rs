use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "engine-input",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An authored value for a field that the engine owns",
    explanation: "\
The runtime fills a field marked `//!@engine` on every frame, and an authored value never wins over it. Supply a
host's own fields with `--engine NAME=VALUE` or under `[engine]` in `usdlook.toml`.",
    fix: Some("Removes the input."),
    checks: &[Check::Input(check)],
};

fn check<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let (Supply::Dropped(DropReason::EngineField), Some(parameter)) = (&input.supply, input.parameter) else { return };
    if input.is_blocked() {
        return;
    }
    for opinion in input.attribute.opinions() {
        let message = format!("`{}` of `{}` is filled by the engine", parameter.name, input.definition.name);
        let finding = RULE.at_name(input.attribute.prim, opinion, message).label("never reaches the shader");
        context.report(finding.related(parameter.location.clone(), "the field").fix(fixes::remove(opinion)));
    }
}
