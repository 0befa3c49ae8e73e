use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-output",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A connection to an output that the node does not have",
    explanation: "\
Declaring an output on a standard node does not make the node compute it. UsdUVTexture has `r`, `g`, `b`, `a` and
`rgb`; the primvar readers and UsdTransform2d have `result`; UsdPreviewSurface has `surface` and `displacement`.

Most MaterialX nodes have only `out`. Storm reads that under any name, so there the finding is a warning. A MaterialX
shader's output may also be named for its terminal, as `surface` is.",
    fix: None,
    checks: &[Check::Connection(check)],
};

fn check<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let path = connection.target.path;
    let (Some(node), Some(name)) = (connection.source_node, path.name().as_str().strip_prefix("outputs:")) else {
        return;
    };
    if path.is_property() && node.output(name).is_none_or(|output| output.is_withdrawn) {
        let outputs: Vec<_> = node
            .outputs
            .iter()
            .filter(|output| !output.is_withdrawn)
            .map(|output| format!("`{}`", output.name))
            .collect();
        let finding =
            RULE.at_target(connection.sink.prim, connection.target, format!("`{}` has no output `{name}`", node.name));
        let severity = if node.only_output().is_some() { Severity::Warning } else { Severity::Error };
        context.report(finding.with_severity(severity).help(format!("it has {}", outputs.join(", "))));
    }
}
