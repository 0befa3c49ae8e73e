use usdlook_material::{DRAWN_CONTEXTS, ParameterKind, have_same_form, is_material, is_shader};
use usdlook_mtlx::converter;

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
`float` from a texture, read one channel such as `outputs:r`. Between two MaterialX nodes the types must be the same, so a
`color3` needs a `convert` node to feed a `vector3`; the picture is the same without, so that is a warning. A Material
that is only for a renderer with conversions of its own, such as Karma, is left alone.

A WESL parameter is one value for the whole material, so it cannot read a texture node or a primvar reader at all. Give
the shader a texture of its own. Nor can a file name, a token or a `varname` of UsdPreviewSurface's nodes come from a node.",
    fix: None,
    checks: &[Check::Connection(check), Check::Connection(terminal), Check::Input(materialx), Check::Input(uniform)],
};

/// Whether the prim is in a Material that has terminals only for render contexts such as Karma's, which convert types.
fn is_for_another_renderer(prim: Prim) -> bool {
    let Some(material) = prim.ancestors().find(|&above| is_material(above)) else { return false };
    let mut contexts = Vec::new();
    for output in material.properties_in("outputs:").into_iter().filter(|output| !output.targets().is_empty()) {
        let terminal = output.name().as_str().trim_start_matches("outputs:");
        contexts.push(terminal.rsplit_once(':').map_or("", |(context, _)| context));
    }
    !contexts.is_empty() && !contexts.iter().any(|context| DRAWN_CONTEXTS.contains(context))
}

fn check<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (Some(source), sink) = (connection.source, connection.sink) else { return };
    let Some(wanted) = connection.parameter.map(|parameter| parameter.ty).or(sink.ty()) else { return };
    let given = match (connection.source_node, source.name().strip_prefix("outputs:")) {
        (Some(node), Some(output)) => node.output(output).filter(|port| !port.is_withdrawn).map(|port| port.ty),
        _ => source.ty(),
    };
    let Some(given) = given else { return };
    // Nodes of other languages have conversions and opaque types of their own.
    let source_is_known = connection.source_node.is_some() || !is_shader(source.prim);
    let fits = match connection.parameter {
        Some(parameter) if parameter.kind != ParameterKind::Specified && parameter.can_vary() && !source_is_known => {
            true
        }
        Some(parameter) => parameter.can_read(given),
        None => is_shader(sink.prim) || !source_is_known || have_same_form(given, wanted),
    };
    let is_of_materialx = connection.parameter.is_none_or(|parameter| parameter.materialx_type().is_some());
    if !(fits || is_of_materialx && is_for_another_renderer(sink.prim)) {
        let message = format!("`{}` takes `{wanted}`, but `{}` gives `{given}`", sink.name(), source.name());
        context.report(RULE.at_target(sink.prim, connection.target, message).related(source.location(), "the source"));
    }
}

/// MaterialX tells apart what has one shape in USD: a colour and a vector, or two kinds of closure.
fn materialx<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let (Supply::Output(output), Some(parameter)) = (&input.supply, input.parameter) else { return };
    let Some(port) = input.network[output.node].definition.and_then(|source| source.output(output.name())) else {
        return;
    };
    let (Some((wanted, given)), Some(&target)) = (parameter.materialx_mismatch(port), input.connections.first()) else {
        return;
    };
    // A connection of the wrong shape has its own finding.
    if !parameter.can_read(port.ty) || is_for_another_renderer(input.node.prim) {
        return;
    }
    let source = output.attribute.prim.name();
    let message = format!("`{}` takes a `{wanted}`, but `{source}` gives a `{given}`", input.attribute.name());
    let mut finding =
        RULE.at_target(input.attribute.prim, target, message).related(output.attribute.location(), "the source");
    if given.has_value() && have_same_form(given.usd(), wanted.usd()) {
        finding = finding.with_severity(Severity::Warning);
    }
    if let Some(convert) = converter(given, wanted) {
        finding = finding.help(format!("put an `{convert}` between them"));
    }
    context.report(finding);
}

/// Both outputs of UsdPreviewSurface are tokens, but neither can stand for the other.
fn terminal<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (sink, source) = (connection.sink, connection.target.path.name());
    let crossed = [("outputs:surface", "outputs:displacement"), ("outputs:displacement", "outputs:surface")];
    if connection.source_node.is_some_and(|node| node.is_preview_node() && node.is_surface())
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
