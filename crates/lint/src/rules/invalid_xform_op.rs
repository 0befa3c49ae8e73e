use usdlook_diagnostic::is_one_slip;
use usdlook_geom::{OpFault, faulty_op};

use super::conflicting_type::has_conflict;
use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-xform-op",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An `xformOpOrder` entry that moves nothing, or an op without an order",
    explanation: "\
Each entry of `xformOpOrder` names an attribute of the prim, whose name is that of an op and whose type suits it. USD
skips any other, and the prim is not where it should be.

Only the ops that the order lists count. A prim that has an op but no `xformOpOrder` at all draws a warning.",
    fix: None,
    checks: &[Check::Having("Xformable", &["xformOp"], check)],
};

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(order) = prim.attribute(token!("xformOpOrder")) else { return check_unlisted(context, prim) };
    let finding = match faulty_op(prim) {
        None => return,
        Some(OpFault::Missing(name)) => {
            let ops = prim.properties_in("xformOp");
            let finding = RULE.at_value(order, format!("`xformOpOrder` names `{name}`, which the prim does not have"));
            finding.suggest(ops.iter().map(|op| op.name()).find(|op| is_one_slip(op, &name)))
        }
        Some(OpFault::Unknown(name)) => RULE.at_value(order, format!("`{name}` is not an xform op")),
        Some(OpFault::Type(op, _)) if has_conflict(context, op) => return,
        Some(OpFault::Type(op, example)) => {
            let message = format!("`{}` is `{}`, but that op takes a type like `{example}`", op.name(), op.type_name());
            RULE.at_span(prim, op.strongest, op.strongest.spec.type_span, message)
        }
    };
    if context.is_whole(prim) && !prim.properties().iter().any(|property| property.is_damaged()) {
        context.report(finding.label("USD skips the op"));
    }
}

fn check_unlisted<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(op) = prim.properties_in("xformOp:").into_iter().find(|op| op.has_value()) else { return };
    let is_order = |name: Token| is_one_slip(&name, "xformOpOrder");
    // A misspelt order has a finding of its own.
    if context.is_whole(prim) && prim.properties_where(is_order).is_empty() {
        let finding = RULE.at_property(op, format!("`{}` has no effect without an `xformOpOrder`", op.name()));
        let help = format!("author `uniform token[] xformOpOrder = [\"{}\"]`", op.name());
        context.report(finding.with_severity(Severity::Warning).help(help));
    }
}
