use usdlook_material::BindingName;
use usdlook_stage::Opinion;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-binding-api",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A binding without MaterialBindingAPI",
    explanation: "\
A prim that has a `material:binding` must apply `MaterialBindingAPI`. Current renderers ignore the binding
otherwise, although parts of the USD library still follow it with a warning. Where the prim's bindings are all `None`,
the picture is the same either way, and the finding is a warning, or under `publish` an error.

```usda
def Mesh \"Board\" (
    prepend apiSchemas = [\"MaterialBindingAPI\"]
)
```",
    fix: Some("Applies the schema."),
    checks: &[Check::Binding(check)],
};

fn check<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    let (prim, api) = (used.property.prim, token!("MaterialBindingAPI"));
    if used.property.kind() != PropertyKind::Relationship || prim.has_api(api) || !context.is_whole(prim) {
        return;
    }
    if used.property.opinions().all(|opinion| !opinion.spec.targets.is_authored()) {
        return;
    }
    // The weakest spec that binds is the one that all the prims built on it need fixed.
    let binds =
        |opinion: &Opinion| opinion.properties().any(|property| BindingName::parse(property.spec.name).is_some());
    let Some(mut opinion) = prim.opinions().rfind(binds) else { return };
    let drops_api = |other: &Opinion| {
        other.spec.api_schemas.explicit || other.spec.api_schemas.items.iter().any(|item| item.value == api)
    };
    let stronger = prim.opinions().take_while(|other| other.spec_id() != opinion.spec_id()).find(drops_api);
    opinion = stronger.unwrap_or(opinion);
    let deletes = opinion.spec.api_schemas.items.iter().any(|item| item.value == api);
    let message =
        format!("`{}` has a material binding but does not apply `MaterialBindingAPI`", opinion.spec.path.name());
    let finding = RULE.at_spec(prim, opinion, message).label("renderers ignore its bindings");
    let binds_nothing = |binding: &Property| binding.targets().is_empty() && binding.dropped_targets().is_empty();
    let only_unbinds = prim.properties_in("material:binding").iter().all(binds_nothing);
    let finding = if only_unbinds { finding.with_severity(context.error_if_publishing()) } else { finding };
    context.report(if deletes { finding } else { finding.fix(Some(fixes::apply_api(opinion, api))) });
}
