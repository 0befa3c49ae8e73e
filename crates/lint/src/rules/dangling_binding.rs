use usdlook_material::is_material;
use usdlook_sdf::Specifier;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "dangling-binding",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A binding to a prim that does not exist",
    explanation: "\
The binding still wins over those of ancestors, so the prim is left with no material and renders in the renderer's
default grey. A target that is inactive, or only an `over`, counts as absent.",
    fix: None,
    checks: &[Check::Binding(check)],
};

fn check<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    let Some(binding) = used.binding else { return };
    let (prim, path) = (used.property.prim, binding.material.path);
    let nearest = || path.ancestors().find_map(|path| context.stage.prim(path));
    let state = match used.target {
        None if context.is_lost_to_syntax(path) => return,
        None if nearest().is_some_and(|above| !above.is_active()) => "is below an inactive prim",
        None => "does not exist",
        Some(target) if !target.is_active() => "is inactive",
        Some(target) if target.specifier() == Specifier::Over && target.type_name().is_empty() => "is only an `over`",
        Some(_) => return,
    };
    // A prim with a failed arc of its own may still bind wrongly, so only the target's surroundings excuse it.
    if !context.stands_alone(prim) || context.is_left_to_users(prim) {
        return;
    }
    let misspelt = context.nearest_prim(path, is_material);
    if misspelt.is_none() && context.absence_is_explained(path) {
        return;
    }
    let meant = misspelt.or_else(|| context.material_named(path.name())).filter(|&meant| meant != path);
    let finding =
        RULE.at_target(prim, binding.material, format!("the material `{}` {state}", as_authored(binding.material)));
    let mut sets = nearest().into_iter().flat_map(Prim::ancestors).flat_map(Prim::variant_sets);
    let finding = match sets.find(|set| meant.is_none() && set.selected.is_none()) {
        Some(set) => finding.note(format!("the variant set `{}` above it has no selection", set.name)),
        None => finding,
    };
    context.report(
        finding
            .label("no material is bound")
            .suggest(meant.and_then(|meant| binding.material.opinion.owner.to_layer(meant))),
    );
}
