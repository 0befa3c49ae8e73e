use usdlook_material::{input_name, inputs};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-input-prefix",
    severity: Severity::Warning,
    summary: "A parameter authored without `inputs:`",
    explanation: "\
Only attributes in the `inputs:` namespace reach a shader. `float metallic = 1` and `float input:metallic = 1` are
legal USD and do nothing.",
    fix: Some("Adds the prefix. It is unsafe, since the value then takes effect."),
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let Some(definition) = &node.definition else { return };
    for &attribute in node.properties.iter().filter(|property| property.kind() == PropertyKind::Attribute) {
        let name = match attribute.name().as_str().split_once(':') {
            None => attribute.name().as_str(),
            Some(("inputs" | "outputs" | "info", _)) => continue,
            Some((prefix, name)) if strsim::osa_distance(&prefix.to_lowercase(), "inputs") <= 2 => name,
            Some(_) => continue,
        };
        let Some(parameter) = definition.parameter(name).filter(|parameter| !parameter.is_engine()) else { continue };
        let taken = inputs(node.prim)
            .any(|input| definition.parameter(input_name(input)).is_some_and(|other| other.name() == parameter.name()));
        let finding = RULE
            .at_property(attribute, format!("`{}` lacks the `inputs:` prefix", attribute.name()))
            .label("never reaches the shader");
        let fix = fixes::rename(attribute.strongest, &format!("inputs:{name}")).filter(|_| !taken);
        context.report(if fix.is_some() {
            finding.fix(fix)
        } else {
            finding.help(format!("the input is `inputs:{name}`"))
        });
    }
}
