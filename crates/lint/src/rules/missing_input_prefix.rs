use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-input-prefix",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A parameter authored without `inputs:`",
    explanation: "\
Only attributes in the `inputs:` namespace reach a shader. `float metallic = 1` and `float input:metallic = 1` are
legal USD and do nothing.",
    fix: Some("Adds the prefix. It is unsafe, since the value then takes effect."),
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let Some(definition) = node.definition else { return };
    let is_unprefixed = |name: Token| !["inputs:", "outputs:", "info:"].iter().any(|prefix| name.starts_with(prefix));
    for attribute in node.prim.properties_where(is_unprefixed) {
        if attribute.kind() != PropertyKind::Attribute {
            continue;
        }
        let name = match attribute.name().as_str().split_once(':') {
            None => attribute.name().as_str(),
            Some((prefix, name)) if strsim::osa_distance(&prefix.to_lowercase(), "inputs") <= 2 => name,
            Some(_) => continue,
        };
        let Some(parameter) = definition.parameter(name).filter(|parameter| !parameter.is_engine) else { continue };
        let finding = RULE
            .at_property(attribute, format!("`{}` lacks the `inputs:` prefix", attribute.name()))
            .label("never reaches the shader");
        let is_taken = node.input(&parameter.name).is_some();
        let fix = if is_taken { None } else { Some(fixes::rename(attribute.strongest, &format!("inputs:{name}"))) };
        context.report(if fix.is_some() {
            finding.fix(fix)
        } else {
            finding.help(format!("the input is `inputs:{name}`"))
        });
    }
}
