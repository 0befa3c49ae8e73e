use usdlook_diagnostic::Diagnostic;
use usdlook_material::NodeKind;
use usdlook_shader::Field;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "vertex-abi",
    severity: Severity::Error,
    summary: "A vertex stage whose block differs from the fragment stage's",
    explanation: "\
Both stages read one block, packed by the fragment stage's schema. A vertex stage whose `Material` has other fields,
order or types reads the wrong bytes. Declare the struct once, in a module that both import.",
    fix: None,
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let Some(NodeKind::Wesl { fragment, vertex: Some(vertex), .. }) = node.kind() else { return };
    let (Some(own), Some(other)) = (&fragment.schema, &vertex.schema) else { return };
    let Some(difference) = own.first_difference(other) else { return };
    let Some(location) = difference.vertex.map(|field| &field.location).or(other.block.as_ref()) else { return };
    let shown = |field: Option<&Field>| {
        field.map_or("nothing".to_owned(), |field| format!("`{}: {}` at byte {}", field.name, field.ty, field.offset))
    };
    let message = format!(
        "field {} of `Material` is {} here, but {} in `{}`",
        difference.index + 1,
        shown(difference.vertex),
        shown(difference.fragment),
        fragment.name()
    );
    let finding =
        RULE.finding(Diagnostic::new(location.clone(), message)).label("the vertex stage reads the wrong bytes");
    context.report(finding.related(difference.fragment.map(|field| field.location.clone()), "in the fragment stage"));
}
