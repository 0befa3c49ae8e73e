use usdlook_material::{Definition, Source, is_material, is_shader};
use usdlook_sdf::{Scalar, ValueType};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "connection-type",
    severity: Severity::Error,
    summary: "A connection between ports of different shape",
    explanation: "\
A connection converts nothing, so both ends need the same number of components, the same array shape and the same
kind: real, integer, text or asset. Role and precision may differ: `float3` into `color3f` is fine. To feed a
`float` from a texture, read one channel such as `outputs:r`.

A WESL parameter is one value for the whole material, so it cannot read a texture node or a primvar reader at all. Give
the shader a texture of its own.",
    fix: None,
    checks: &[Check::Connection(check), Check::Connection(terminal), Check::Input(uniform)],
};

#[derive(PartialEq)]
enum Kind {
    Real,
    Integer,
    Text,
    Other(Scalar),
}

fn form(ty: ValueType) -> (Kind, usize, bool) {
    let kind = match ty.scalar {
        scalar if scalar.is_real() => Kind::Real,
        scalar if scalar.is_integer() => Kind::Integer,
        Scalar::String | Scalar::Token => Kind::Text,
        scalar => Kind::Other(scalar),
    };
    (kind, ty.shape.components(), ty.array)
}

fn check<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (Some(source), Some(wanted), sink) = (connection.source, connection.wanted, connection.sink) else { return };
    let given = match (connection.source_node, source.name().strip_prefix("outputs:")) {
        (Some(node), Some(output)) => node.output(output),
        _ => source.ty(),
    };
    // Nodes of other languages have conversions and opaque types of their own.
    let is_known = |prim, defined| defined || !is_shader(prim);
    let judged =
        connection.defined || is_known(sink.prim, false) && is_known(source.prim, connection.source_node.is_some());
    if let Some(given) = given.filter(|&given| judged && form(given) != form(wanted)) {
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

fn uniform<'s>(context: &Context<'s>, input: &Input<'_, 's>) {
    let (Definition::Wesl { .. }, Some(parameter), Some(&Source::Output(output))) =
        (input.definition, input.parameter, input.sources.first())
    else {
        return;
    };
    // A connection of the wrong shape has its own finding.
    let fits = |node: &Standard| {
        node.node
            .output(output.name().trim_start_matches("outputs:"))
            .is_some_and(|given| form(given) == form(parameter.usd_type()))
    };
    if let Some((node, &target)) = Standard::of(output.prim).filter(fits).zip(input.connections.first()) {
        let message =
            format!("`{}` is a WESL parameter, which cannot read a `{}`", input.attribute.name(), node.node.id);
        context
            .report(RULE.at_target(input.attribute.prim, target, message).label("dropped when the material is packed"));
    }
}
