use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unpaired-authorship",
    group: Group::Metadata,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An authorship record whose inputs are not pairs",
    explanation: "\
The `inputs` of an `AuthorshipAPI` record are names and values in turn, so their number is even. With one missing, no
reader can tell which value belongs to which name.",
    fix: None,
    checks: &[Check::Schema("AuthorshipAPI", check)],
};

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    for record in context.definition_of(prim).instances_of(token!("AuthorshipAPI")) {
        let Some(inputs) = prim.attribute(Token::new(&format!("authorship:{record}:inputs"))) else { continue };
        let count = inputs.len(Time::Default).unwrap_or(0);
        if !count.is_multiple_of(2) {
            let message =
                format!("`{}` has {count} elements, which are not pairs of a name and a value", inputs.name());
            context.report(RULE.at_value(inputs, message));
        }
    }
}
