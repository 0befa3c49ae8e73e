use usdlook_diagnostic::Diagnostic;
use usdlook_sdf::Specifier;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "ignored-override",
    severity: Severity::Warning,
    summary: "A material opinion that has no effect",
    explanation: "\
The prims inside an instance come only from its references, payloads, variants and classes, so opinions written
under the instance itself are ignored. Bind a material on the instance with `bindMaterialAs =
\"strongerThanDescendants\"`, edit the asset or a class that it inherits, or set `instanceable = false`.

An `over` whose prim nothing defines is never drawn. It is usually left behind by a rename in a referenced asset.",
    fix: None,
    checks: &[Check::Prim(under_instance), Check::Prim(over_of_nothing)],
};

fn is_material_opinion(name: Token, owner_type: Token) -> bool {
    let on_shading_prim = matches!(owner_type.as_str(), "" | "Shader" | "Material" | "NodeGraph");
    name.starts_with("material:binding")
        || on_shading_prim && ["inputs:", "outputs:", "info:"].iter().any(|prefix| name.starts_with(prefix))
}

fn under_instance<'s>(context: &Context<'s>, instance: Prim<'s>) {
    if !instance.is_instance() || !instance.is_concrete() {
        return;
    }
    for opinion in instance.opinions_outside_instance() {
        let data = &opinion.layer.data;
        let mut pending: Vec<_> = opinion.spec.children.iter().rev().map(|&child| (child, instance.path())).collect();
        while let Some((id, parent)) = pending.pop() {
            let (spec, path) = (data.prim(id), parent.child(data.prim(id).path.name()));
            pending.extend(spec.children.iter().rev().map(|&child| (child, path)));
            let composed = context.stage.prim(path);
            let type_name = composed.map_or(spec.type_name, Prim::type_name);
            let Some(property) =
                data.properties(id).iter().find(|property| is_material_opinion(property.name, type_name))
            else {
                continue;
            };
            // An internal reference or a class may bring the same spec in by another way.
            if composed.is_some_and(|prim| prim.opinions().any(|counted| std::ptr::eq(counted.spec, spec))) {
                continue;
            }
            let message =
                format!("`{}` has no effect, because `{}` is an instance", property.name, opinion.spec.path.name());
            let finding = RULE.finding(Diagnostic::new(opinion.layer.location(property.name_span), message));
            let finding =
                Finding { path: Some(instance.path()), spec: Some(spec.path.property(property.name)), ..finding };
            context.report(
                finding
                    .label("ignored under an instance")
                    .help("edit the referenced asset, or set `instanceable = false`"),
            );
        }
    }
}

fn over_of_nothing<'s>(context: &Context<'s>, top: Prim<'s>) {
    let is_topmost = !top.is_defined() && top.parent().is_some_and(Prim::is_concrete);
    if !is_topmost || context.may_be_supplied(top) || context.absence_is_explained(top.path()) {
        return;
    }
    // Defined prims are kept under an `over` on purpose, to be referenced or instanced without being drawn.
    let is_override = |prim: &Prim| {
        prim.ancestors().take_while(|above| !above.is_defined()).all(|above| above.specifier() == Specifier::Over)
    };
    let overrides =
        top.descendants().filter(|prim| is_override(prim) && prim.is_active() && !context.may_be_supplied(*prim));
    let mut properties =
        overrides.flat_map(|prim| prim.properties_where(move |name| is_material_opinion(name, prim.type_name())));
    let Some(property) =
        properties.find(|property| !context.is_arc_target(property.prim) && !holds_definitions(property.prim))
    else {
        return;
    };
    let finding = RULE.at_spec(
        top,
        top.opinions().next().unwrap_or(property.strongest.owner),
        format!("`{}` is an `over` of a prim that nothing defines", top.name()),
    );
    let meant = context.nearest_prim(top.path(), |prim| prim.is_defined()).map(Path::name);
    context.report(
        finding
            .label("never drawn")
            .related(property.location(), format!("so `{}` has no effect", property.name()))
            .suggest(meant),
    );
}

fn holds_definitions(prim: Prim) -> bool {
    prim.descendants().any(|below| below.specifier() != Specifier::Over)
}
