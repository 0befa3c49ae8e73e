use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::is_one_slip;
use usdlook_sdf::VariantSelection;
use usdlook_stage::{Opinion, VariantSet, is_expression};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-variant",
    group: Group::Composition,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A variant selection that has no such choice",
    explanation: "\
USD selects nothing for the set and does not say so, and all that a choice would bring is absent. A selection for a set
that the prim does not have is reported if it is one slip away from a set that it has. An empty selection is valid.",
    fix: None,
    checks: &[Check::Prim(check)],
};

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    if !prim.has_arcs() || prim.opinions().all(|opinion| selections(opinion).is_empty()) {
        return;
    }
    let sets = prim.variant_sets();
    let by_name: FxHashMap<Token, &VariantSet> = sets.iter().map(|set| (set.name, set)).collect();
    let mut decided = FxHashSet::default();
    for opinion in prim.opinions() {
        for selection in selections(opinion) {
            if !decided.insert(selection.set) || selection.choice.is_empty() || is_expression(&selection.choice) {
                continue;
            }
            let finding = match by_name.get(&selection.set) {
                Some(set) => missing_choice(context, prim, opinion, selection, set),
                None => misspelt_set(prim, opinion, selection, &sets),
            };
            if let Some(finding) = finding
                && context.is_whole(prim)
            {
                context.report(finding.label("selects nothing"));
            }
        }
    }
}

fn selections(opinion: Opinion<'_>) -> &[VariantSelection] {
    opinion.spec.arcs.as_ref().map_or(&[], |arcs| &arcs.variant_selections)
}

fn missing_choice(
    context: &Context,
    prim: Prim,
    opinion: Opinion,
    selection: &VariantSelection,
    set: &VariantSet,
) -> Option<Finding> {
    let has_choice =
        |holder: &Opinion| holder.layer.data.prim_at(holder.spec.path.variant(set.name, selection.choice)).is_some();
    let is_there = set.holders.iter().any(has_choice);
    if is_there || set.selected.is_some_and(|selected| selected != selection.choice) {
        return None;
    }
    // A set inside a choice that the check has selected need not have what was selected with another choice in mind.
    let is_in_tried_choice = |opinion: Opinion| {
        opinion.selections().iter().any(|above| context.stage.selections().get(above.prim, above.set).is_some())
    };
    let is_tried = set.holders.iter().any(|&holder| is_in_tried_choice(holder));
    // A set without choices is one that another choice, or a stronger layer, is to fill.
    if set.holders.is_empty() || is_tried && !is_in_tried_choice(opinion) {
        return None;
    }
    let message = format!("the variant set `{}` has no choice `{}`", set.name, selection.choice);
    Some(RULE.in_spec(prim, opinion, selection.span, message).suggest(nearest(&selection.choice, set.choices())))
}

fn misspelt_set(prim: Prim, opinion: Opinion, selection: &VariantSelection, sets: &[VariantSet]) -> Option<Finding> {
    // Short and numbered names, such as `lod1` and `lod2`, are one letter apart on purpose.
    if selection.set.len() < 4 || selection.set.ends_with(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let is_meant =
        |set: &&VariantSet| is_one_slip(&set.name, &selection.set) && set.choices().contains(&selection.choice);
    let meant = sets.iter().find(is_meant)?;
    let message = format!("there is no variant set `{}`", selection.set);
    Some(RULE.in_spec(prim, opinion, selection.span, message).suggest(Some(meant.name)))
}
