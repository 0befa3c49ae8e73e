use usdlook_material::{Source, value_sources};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "shadowed-value",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A value that a connection in a weaker layer hides",
    explanation: "\
A connection wins over a value whatever their layers, so overriding a textured or interface-driven input with a
plain value changes nothing. Set the interface input instead, or cut the connection beside the value with
`inputs:NAME.connect = None`.",
    fix: None,
    checks: &[Check::Connection(check)],
};

fn check<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let sink = connection.sink;
    if sink.strongest.is(connection.target.opinion) || !sink.name().starts_with("inputs:") {
        return;
    }
    let Some(value) = sink.resolve(Time::EARLIEST).filter(|value| !value.is_block()) else { return };
    let mut stronger = sink.opinions().take_while(|opinion| !opinion.spec.targets.is_authored());
    if !stronger.any(|opinion| opinion.is(value.opinion)) {
        return;
    }
    let help = match value_sources(sink).first() {
        Some(&Source::Value(holder)) if holder != sink => {
            format!("set `{}` on `{}` instead", holder.name(), holder.prim.name())
        }
        Some(Source::Output(_)) => {
            format!("add `{} {}.connect = None` to cut the connection", sink.type_name(), sink.name())
        }
        _ => return,
    };
    let finding = RULE
        .at_value(sink, format!("this value of `{}` is hidden by a connection", sink.name()))
        .label("has no effect");
    context.report(finding.related(connection.target.location(), "connected here").help(help));
}
