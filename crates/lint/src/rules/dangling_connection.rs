use usdlook_material::{OutputPort, is_material, surface};
use usdlook_sdf::Specifier;

use crate::walk::is_shading;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "dangling-connection",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A connection to a prim or attribute that does not exist",
    explanation: "\
USD ignores the connection, so the input falls back on its own value or its default. The source must be an `inputs:`
or `outputs:` attribute that is declared on its prim, even where the node's definition has that output.

It is only a warning where the surface does not depend on it: on a node that no output leads to, and on an output such
as `outputs:displacement`, or on a surface whose shader is inactive while another render context has one.",
    fix: None,
    checks: &[Check::Connection(check)],
};

fn check<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (target, prim) = (connection.target, connection.sink.prim);
    let active =
        connection.source_prim.is_some_and(|source| source.is_active() && source.specifier() != Specifier::Over);
    if connection.source.is_some()
        && (active || connection.source_prim.is_some_and(|source| source.is_active() && !source.type_name().is_empty()))
    {
        return;
    }
    if !context.is_whole(prim) {
        return;
    }
    let authored = as_authored(target);
    let at = |message| RULE.at_target(prim, target, message).label("USD ignores this connection");
    let name = target.path.name();
    let finding = match connection.source_prim {
        None if context.is_lost_to_syntax(target.path.prim_path()) => return,
        None => {
            let meant = context.nearest_prim(target.path.prim_path(), is_shading);
            if meant.is_none() && context.absence_is_explained(target.path.prim_path()) {
                return;
            }
            at(format!("the prim `{}` does not exist", authored.prim_path()))
                .suggest(meant.and_then(|meant| target.opinion.owner.to_layer(meant)))
        }
        Some(source) if context.may_be_supplied(source) => return,
        Some(source) if !source.is_active() => at(format!("the prim `{}` is inactive", authored.prim_path())),
        Some(_) if connection.source.is_some() => at(format!("the prim `{}` is only an `over`", authored.prim_path())),
        Some(_) if !target.path.is_property() => {
            at(format!("`{authored}` is a prim; a connection reads one of its outputs"))
        }
        Some(source)
            if is_material(source)
                && matches!(name.as_str(), "outputs:surface" | "outputs:displacement" | "outputs:volume") =>
        {
            return;
        }
        Some(source) => match (connection.source_node, name.strip_prefix("outputs:")) {
            (Some(node), Some(output)) => {
                let Some(OutputPort { ty, is_withdrawn: false, .. }) = node.output(output) else { return };
                at(format!("`{}` does not declare `{name}`", authored.prim_path().name()))
                    .help(format!("add `{ty} {name}` to it"))
            }
            _ if source.property(name).is_some() => at(format!("`{name}` is neither an input nor an output")),
            _ => {
                let meant = context.nearest_port(source, name);
                at(format!("`{}` has no attribute `{name}`", authored.prim_path().name())).suggest(meant)
            }
        },
    };
    let is_replaced = connection.source_prim.is_some_and(|source| !source.is_active())
        && connection.sink.name().ends_with(":surface")
        && surface(prim).is_some_and(|drawn| drawn.shader.is_active());
    context.report(if connection.is_used && !is_replaced { finding } else { finding.with_severity(Severity::Warning) });
}
