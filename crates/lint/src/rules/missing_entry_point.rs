use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-entry-point",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A stage asset without its entry point",
    explanation: "\
The file in `info:wesl:sourceAsset` needs a `@fragment` function, and the one in `info:wesl:vertexAsset` a `@vertex`
function, under any name. A file with neither is a module for others to import.",
    fix: None,
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let Implementation::Wesl(source) = node.implementation else { return };
    for (attribute, stage) in [(Some(source.fragment), "fragment"), (source.vertex, "vertex")] {
        let Some((attribute, shader)) =
            attribute.and_then(|attribute| Some((attribute, context.library().shader(attribute)?)))
        else {
            continue;
        };
        if shader.stages.is_some_and(|stages| !if stage == "vertex" { stages.vertex } else { stages.fragment }) {
            context.report(RULE.at_value(attribute, format!("`{}` has no `@{stage}` function", shader.name())));
        }
    }
}
