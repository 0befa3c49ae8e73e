use rustc_hash::FxHashMap;
use usdlook_material::{Definition, input_name, inputs, value_sources};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "duplicate-input",
    severity: Severity::Error,
    summary: "Two spellings of one parameter",
    explanation: "\
`inputs:dustAmount` and `inputs:dust_amount` are different attributes to USD and the same field to the shader, so
neither overrides the other in the usual way. The field's own spelling wins when the material is packed. Keep one.",
    fix: None,
    checks: &[Check::Node(check)],
};

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let Some(definition @ Definition::Wesl { .. }) = &node.definition else { return };
    let mut first_by_name: FxHashMap<&str, Property> = FxHashMap::default();
    for input in inputs(node.prim).filter(|&input| !value_sources(input).is_empty()) {
        let Some(parameter) = definition.parameter(input_name(input)) else { continue };
        let first = *first_by_name.entry(parameter.name()).or_insert(input);
        if first != input {
            // In one spec the later line is the repeat; across layers, the stronger one.
            let (repeat, other) = if std::ptr::eq(first.strongest.owner.spec, input.strongest.owner.spec) {
                (input, first)
            } else {
                (first, input)
            };
            let message = format!("`{}` and `{}` both set `{}`", repeat.name(), other.name(), parameter.name());
            context.report(
                RULE.at_property(repeat, message)
                    .related(other.location(), "the other spelling")
                    .help("keep one of them"),
            );
        }
    }
}
