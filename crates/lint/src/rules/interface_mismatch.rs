use usdlook_material::Definition;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "interface-mismatch",
    severity: Severity::Error,
    summary: "`info:wesl:interface` differs from the shader's `//!@interface`",
    explanation: "\
A material records the interface that it was authored against, and a shader declares the one that it has. When they
differ, the names may still match while their meaning has changed. Review the inputs, then update the material.",
    fix: None,
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let (Implementation::Wesl(source), Some(Definition::Wesl { fragment, .. })) =
        (node.implementation, &node.definition)
    else {
        return;
    };
    let Some((attribute, expected)) =
        source.interface.and_then(|attribute| Some((attribute, attribute.text(Time::Default)?)))
    else {
        return;
    };
    let declared = fragment.schema.as_ref().and_then(|schema| schema.interface.as_ref());
    let has = match declared {
        Some((id, _)) if expected == id.as_str() => return,
        Some((id, _)) => format!("is `{id}`"),
        None => "declares none".to_owned(),
    };
    let finding = RULE.at_value(
        attribute,
        format!("the material expects the interface `{expected}`, but `{}` {has}", fragment.name()),
    );
    context.report(finding.related(declared.map(|(_, location)| location.clone()), "declared in the shader"));
}
