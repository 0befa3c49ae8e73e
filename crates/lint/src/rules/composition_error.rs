use usdlook_material::BindingName;
use usdlook_stage::{ArcKind, CompositionError, CompositionErrorKind, PropertyOpinion};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "composition-error",
    group: Group::Composition,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An arc that does not resolve, a cycle, or an invalid target",
    explanation: "\
USD warns and composes the scene without the arc, so whatever it was to bring is silently absent. The causes are a
reference or payload to a prim that does not exist (or to a layer without `defaultPrim`), arcs or sublayers that
lead back to themselves, an illegal relocate, a variable expression without a value, and a connection or
relationship that points outside the prim that is referenced.

A stage that exceeds one of the limits in `docs/compatibility.md` is refused under this rule too.",
    fix: None,
    checks: &[Check::Arc(arc), Check::Prim(dropped_targets)],
};

fn arc(context: &Context, error: &CompositionError, prim: Option<Prim>) {
    let text =
        error.diagnostic.location.span.map(|span| error.diagnostic.location.file.slice(span)).unwrap_or_default();
    let may_be_supplied = match error.kind {
        CompositionErrorKind::UnresolvedPrim => {
            !text.contains('@') && prim.is_some_and(|prim| context.root.fragment.covers(prim.path()))
        }
        CompositionErrorKind::Invalid => context.root.fragment.is_used() && text.contains('`'),
        _ => return,
    };
    if !may_be_supplied {
        context.report(Finding { path: prim.map(Prim::path), ..RULE.finding(error.diagnostic.clone()) });
    }
}

fn dropped_targets<'s>(context: &Context<'s>, prim: Prim<'s>) {
    if !prim.is_concrete() || prim.sites().nth(1).is_none() {
        return;
    }
    for opinion in prim.opinions().filter(|opinion| opinion.arc() != ArcKind::Root) {
        let loses =
            |property: &PropertyOpinion| property.spec.targets.items.iter().any(|item| !opinion.carries(item.value));
        let names = opinion.properties().filter(loses).map(|property| property.spec.name);
        for property in names.filter(|&name| BindingName::parse(name).is_none()).filter_map(|name| prim.property(name))
        {
            for target in property.dropped_targets() {
                let message =
                    format!("`{}` points at `{}`, outside the prim that is referenced", property.name(), target.path);
                context.report(RULE.at_target(prim, target, message).label("composition drops this target"));
            }
        }
    }
}
