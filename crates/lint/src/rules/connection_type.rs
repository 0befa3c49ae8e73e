use usdlook_material::{have_same_form, is_material, is_shader};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "connection-type",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A connection between ports of different shape",
    explanation: "\
A connection converts nothing, so both ends need the same number of components, the same array shape and the same
kind: real, integer, text or asset. Role and precision may differ: `float3` into `color3f` is fine. To feed a
`float` from a texture, read one channel such as `outputs:r`.

A WESL parameter is one value for the whole material, so it cannot read a texture node or a primvar reader at all. Give
the shader a texture of its own. Nor can a file name, a token or a `varname` come from a node.",
    fix: None,
    checks: &[Check::Connection(check), Check::Connection(terminal), Check::Input(uniform)],
};

fn check<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (Some(source), Some(wanted), sink) = (connection.source, connection.wanted, connection.sink) else { return };
    let given = match (connection.source_node, source.name().strip_prefix("outputs:")) {
        (Some(node), Some(output)) => node.output(output).filter(|port| !port.is_withdrawn).map(|port| port.ty),
        _ => source.ty(),
    };
    // Nodes of other languages have conversions and opaque types of their own.
    let source_is_known = connection.source_node.is_some() || !is_shader(source.prim);
    let is_judged = connection.defined || !is_shader(sink.prim) && source_is_known;
    if is_judged
        && let Some(given) = given
        && !have_same_form(given, wanted)
    {
        let message = format!("`{}` takes `{wanted}`, but `{}` gives `{given}`", sink.name(), source.name());
        context.report(RULE.at_target(sink.prim, connection.target, message).related(source.location(), "the source"));
    }
}

/// Both outputs of UsdPreviewSurface are tokens, but neither can stand for the other.
fn terminal<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (sink, source) = (connection.sink, connection.target.path.name());
    let crossed = [("outputs:surface", "outputs:displacement"), ("outputs:displacement", "outputs:surface")];
    if connection.source_node.is_some_and(|node| node.output("surface").is_some())
        && is_material(sink.prim)
        && crossed.contains(&(sink.name().as_str(), source.as_str()))
    {
        let finding = RULE.at_target(sink.prim, connection.target, format!("`{}` reads `{source}`", sink.name()));
        context.report(finding.suggest(Some(sink.name())));
    }
}

fn uniform<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let (Supply::Dropped(DropReason::CannotVary(output)), Some(parameter), Some(&target)) =
        (&input.supply, input.parameter, input.connections.first())
    else {
        return;
    };
    let source = context.library().definition(output.prim);
    let port = source.and_then(|source| source.output(output.name().trim_start_matches("outputs:")));
    // A connection of the wrong shape has its own finding.
    if port.map(|port| port.ty).or(output.ty()).is_some_and(|given| !have_same_form(given, parameter.ty)) {
        return;
    }
    let kind = if input.definition.is_wesl() { "is a WESL parameter" } else { "is one value for the whole material" };
    let source = source.map_or("node".to_owned(), |source| format!("`{}`", source.name));
    let message = format!("`{}` {kind}, which cannot read a {source}", input.attribute.name());
    context.report(RULE.at_target(input.attribute.prim, target, message).label("dropped when the material is packed"));
}
