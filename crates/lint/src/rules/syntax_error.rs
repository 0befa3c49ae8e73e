use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "syntax-error",
    group: Group::Files,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Text that Pixar's parser rejects, or a layer that cannot be read",
    explanation: "\
USD drops the whole of a layer that has one syntax error, so every prim in it vanishes from every scene. The check
goes on with the statements that can be read, and reports their faults too; `dump`, `set` and `render` leave the
layer out, as other USD tools do.

A byte-order mark, an encoding other than UTF-8, a Git LFS pointer and a damaged `.usdc` or `.usdz` are reported
here as well, and so is a `.mtlx` document that is not well-formed XML.",
    fix: Some("Adds the line breaks that a one-line prim body lacks."),
    checks: &[Check::Layer(layer), Check::Input(undecodable)],
};

fn layer(context: &Context, layer: &Layer) {
    // Those of a document are reported with its other faults.
    if layer.document.is_some() {
        return;
    }
    for error in &layer.errors {
        let mut finding = RULE.finding(error.diagnostic.clone());
        if let (Some(_), Some(start)) = (&error.fix, error.diagnostic.location.start()) {
            let op = UsdOp::BreakLines { layer: fixes::layer_name(layer), line: start.line };
            finding = finding.fix(Some(Fix::safe("add the line breaks", vec![op])));
        }
        context.report(finding);
    }
}

/// A binary layer's values are decoded only when they are needed.
fn undecodable(context: &Context, input: &NodeInput) {
    if let Some(holder) = input.holder()
        && holder.opinions().any(|opinion| opinion.owner.layer.source.is_binary())
        && let Err(DropReason::Unreadable(error)) = input.value(Time::EARLIEST)
    {
        context.report(RULE.at_value(holder, format!("the value of `{}` cannot be read: {error}", holder.name())));
    }
}
