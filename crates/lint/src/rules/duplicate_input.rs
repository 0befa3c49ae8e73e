use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "duplicate-input",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Two spellings of one parameter",
    explanation: "\
`inputs:dustAmount` and `inputs:dust_amount` are different attributes to USD and the same field to the shader, so
neither overrides the other in the usual way. The field's own spelling wins when the material is packed. Keep one.",
    fix: None,
    checks: &[Check::Input(check)],
};

fn check<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let (Supply::Dropped(DropReason::OtherSpelling(winner)), Some(parameter)) = (&input.supply, input.parameter) else {
        return;
    };
    if input.sources.is_empty() {
        return;
    }
    // Inputs are listed by the strength of their specs, then by line. In one spec the later line is the repeat; across
    // layers, the stronger one.
    let mut listed = input.node.inputs.iter().map(|each| each.attribute);
    let winner_is_first = listed.find(|&each| each == *winner || each == input.attribute) == Some(*winner);
    let in_one_spec = winner.strongest.owner.spec_id() == input.attribute.strongest.owner.spec_id();
    let (repeat, other) =
        if winner_is_first == in_one_spec { (input.attribute, *winner) } else { (*winner, input.attribute) };
    let message = format!("`{}` and `{}` both set `{}`", repeat.name(), other.name(), parameter.name);
    let finding = RULE.at_property(repeat, message).related(other.location(), "the other spelling");
    context.report(finding.help("keep one of them"));
}
