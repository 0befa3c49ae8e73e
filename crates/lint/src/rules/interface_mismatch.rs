use usdlook_material::NodeKind;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "interface-mismatch",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "`info:wesl:interface` differs from the shader's `//!@interface`",
    explanation: "\
A material records the interface that it was authored against, and a shader declares the one that it has. When they
differ, the names may still match while their meaning has changed. Review the inputs, then update the material.",
    fix: None,
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let (Implementation::Wesl(source), Some(NodeKind::Wesl { fragment, .. })) = (node.implementation, node.kind())
    else {
        return;
    };
    let Some((attribute, message)) = source.interface_mismatch(fragment) else { return };
    let declared = fragment.schema.as_ref().and_then(|schema| schema.interface.as_ref());
    let finding = RULE.at_value(attribute, message);
    context.report(finding.related(declared.map(|(_, location)| location.clone()), "declared in the shader"));
}
