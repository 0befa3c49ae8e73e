use usdlook_diagnostic::Diagnostic;
use usdlook_material::Port;
use usdlook_sdf::Specifier;
use usdlook_stage::{ChoiceScope, Opinion, SpecId};

use crate::walk::is_shading;

use super::prelude::*;
use super::unchecked_variants;

pub(crate) static RULE: Rule = Rule {
    name: "ignored-override",
    group: Group::Composition,
    profile: Profile::Default,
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

/// How many choices are tried for one `over`.
const MAX_CHOICES: usize = 256;

/// Ports on a prim of unknown type may be anyone's, such as a simulation's, unless its path tells of materials.
fn is_material_opinion(context: &Context, name: Token, owner_type: Token, owner: Path) -> bool {
    let tells = |path: Path| {
        let name = path.name().to_lowercase();
        ["look", "mat", "mtl", "shad", "surf"].iter().any(|stem| name.contains(stem))
    };
    let is_standard = || {
        let Some(input) = name.strip_prefix("inputs:") else { return false };
        context.library().registry().preview_nodes().iter().any(|node| node.parameter(input).is_some())
    };
    let on_shading_prim = || match owner_type.as_str() {
        "" => name.starts_with("info:") || owner.ancestors().any(tells) || is_standard(),
        other => matches!(other, "Shader" | "Material" | "NodeGraph"),
    };
    name.starts_with("material:binding") || (name.starts_with("info:") || Port::of(name).is_some()) && on_shading_prim()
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
            let Some(property) = data
                .properties(id)
                .iter()
                .find(|property| is_material_opinion(context, property.name, type_name, path))
            else {
                continue;
            };
            // An internal reference or a class may bring the same spec in by another way.
            if composed.is_some_and(|prim| {
                prim.opinions().any(|counted| (counted.layer.id, counted.id()) == (opinion.layer.id, id))
            }) {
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
    let meant = context.nearest_prim(top.path(), |prim| prim.is_defined()).and_then(|meant| context.stage.prim(meant));
    // A slip for the name of a Material or Shader tells what its ports are for.
    let type_of = |prim: Prim| meant.filter(|&meant| is_shading(meant)).unwrap_or(prim).type_name();
    let mut properties = overrides.flat_map(|prim| {
        prim.properties_where(move |name| is_material_opinion(context, name, type_of(prim), prim.path()))
    });
    let Some(property) =
        properties.find(|property| !context.is_arc_target(property.prim) && !holds_definitions(property.prim))
    else {
        return;
    };
    // An override may be meant for a prim that only some choices of a variant set define.
    let opinion = top.opinions().next().unwrap_or(property.strongest.owner);
    match is_defined_by_a_choice(top) {
        Some(false) => {}
        Some(true) => return,
        None => {
            let message = format!("none of the {MAX_CHOICES} choices that were tried defines `{}`", top.name());
            return context.report(unchecked_variants::RULE.at_spec(top, opinion, message));
        }
    }
    let finding = RULE.at_spec(top, opinion, format!("`{}` is an `over` of a prim that nothing defines", top.name()));
    context.report(
        finding
            .label("never drawn")
            .related(property.location(), format!("so `{}` has no effect", property.name()))
            .suggest(meant.map(Prim::name)),
    );
}

fn holds_definitions(prim: Prim) -> bool {
    prim.descendants().any(|below| below.specifier() != Specifier::Over)
}

/// Whether a choice of a set above `over` defines its prim. `None` if there are too many to tell.
fn is_defined_by_a_choice(over: Prim) -> Option<bool> {
    let specs: Vec<SpecId> = over.opinions().map(Opinion::spec_id).collect();
    for (tried, alternative) in over.stage().alternatives(ChoiceScope::Prim(over.path())).enumerate() {
        if tried == MAX_CHOICES {
            return None;
        }
        // An override that is itself in one choice is for that choice alone.
        if let Some(prim) = alternative.stage.prim(over.path())
            && prim.is_defined()
            && prim.opinions().any(|opinion| specs.contains(&opinion.spec_id()))
        {
            return Some(true);
        }
    }
    Some(false)
}
