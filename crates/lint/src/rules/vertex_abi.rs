use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "vertex-abi",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A vertex stage whose block differs from the fragment stage's",
    explanation: "\
Both stages read one block, packed by the fragment stage's schema. A vertex stage whose `Material` has other fields,
order or types reads the wrong bytes. Declare the struct once, in a module that both import.",
    fix: None,
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    context.report_pairing(&RULE, node);
}
