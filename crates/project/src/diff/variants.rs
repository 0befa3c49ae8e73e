//! Compares each variant choice that is not selected, on the part of the scene that the choice can change.

use std::collections::{HashMap, HashSet};

use usdlook_material::is_material;
use usdlook_sdf::{Element, Path, Token};
use usdlook_stage::{OpenSet, Prim, SearchPlan, Selection, Stage, Trial, Untried, VariantSearch};

use super::change::Kind;
use super::compare::{Comparer, Comparison, Found, User};
use super::gather::Gathered;
use super::settings::Setting;
use super::sides::Side;
use super::snapshot::Snapshot;

/// Each prim that a change reaches counts. Sets within sets multiply, and a few layers can nest them without end.
const PLAN: SearchPlan = SearchPlan { on_every_prim: true, pairs: false, max_nesting: 15 };

/// What is known of the choices of two stages before they are tried.
#[derive(Default)]
struct Offers {
    /// The choices of the old side and of the new.
    choices: [HashSet<Selection>; 2],
    /// For each prim that has sets on both sides, what they can change: the prim, or the Material that holds it.
    tops: HashMap<Path, Path>,
}

struct ChoiceComparer<'a> {
    comparer: &'a Comparer<'a>,
    stages: [&'a Stage; 2],
    /// The Materials that differ as the scene is selected, which they do outside the prim of a choice too.
    changed: HashMap<Path, &'a Found>,
    /// The prims that have each Material as the scene is selected.
    users: &'a HashMap<Path, Vec<User>>,
}

/// Gives the sets at which the search stopped short.
pub(super) fn compare_unselected(
    comparer: &Comparer,
    sides: [&Side; 2],
    snapshots: [&Snapshot; 2],
    selected: &Comparison,
    gathered: &mut Gathered,
) -> Vec<Untried> {
    let [Some(old), Some(new)] = sides.map(|side| side.stage.as_ref()) else { return Vec::new() };
    let changed = selected.found.iter().filter_map(|found| Some((found.material?, found))).collect();
    let choices = ChoiceComparer { comparer, stages: [old, new], changed, users: &selected.users };
    let search = VariantSearch::new(PLAN);
    let (offers, open) = open_sets(&search, [old, new], snapshots);
    let (results, untried) = search.run(offers, open, |search, offers, trial| {
        let (found, nested) = choices.compare(search, offers, trial);
        ((trial.selections.clone(), found), nested)
    });
    for (selections, all_found) in results {
        for found in &all_found {
            gathered.add(found, &selections);
        }
    }
    untried
}

/// The sets of the prims that both sides have. A set that has been selected from outside stays so.
fn open_sets(search: &VariantSearch, stages: [&Stage; 2], snapshots: [&Snapshot; 2]) -> (Offers, Vec<OpenSet>) {
    let mut offers = Offers::default();
    let mut open = Vec::new();
    for side in [1, 0] {
        let mut prims: Vec<Prim> = snapshots[side].with_variants.clone();
        prims.retain(|prim| stages[1 - side].prim(prim.path()).is_some());
        for prim in &prims {
            let top = prim.ancestors().filter(|&above| is_material(above)).last().unwrap_or(*prim);
            offers.tops.entry(prim.path()).or_insert(top.path());
        }
        let mut of_side = search.open_sets(prims, None);
        of_side.retain(|set| stages[side].selections().get(set.prim, set.name()).is_none());
        open.append(&mut of_side);
    }
    // Each trial meets the set of its own choice again, which is not open and may have any number of choices.
    let is_open: HashSet<(Path, Token)> = open.iter().map(|set| (set.prim, set.name())).collect();
    for (stage, choices) in stages.iter().zip(&mut offers.choices) {
        for prim in offers.tops.keys().filter_map(|&path| stage.prim(path)) {
            for set in prim.variant_sets().into_iter().filter(|set| is_open.contains(&(prim.path(), set.name))) {
                choices.extend(set.choices().into_iter().map(|choice| Selection {
                    prim: prim.path(),
                    set: set.name,
                    choice,
                }));
            }
        }
    }
    (offers, open)
}

impl ChoiceComparer<'_> {
    /// Gives the differences, and the sets that the choice brings to light.
    fn compare(
        &self,
        search: &VariantSearch,
        offers: &Offers,
        trial: &Trial,
    ) -> (Vec<Found>, Option<(Offers, Vec<OpenSet>)>) {
        let choice = trial.choice();
        let top = offers.tops.get(&choice.prim).copied().unwrap_or(choice.prim);
        let is_offered = offers.choices.each_ref().map(|choices| choices.contains(&choice));
        let chosen = [0, 1].map(|side| {
            // A side that lacks the choice stays as it is selected.
            let count = trial.selections.len() - usize::from(!is_offered[side]);
            self.stages[side].with_selections(&trial.selections[..count])
        });
        let stages = chosen.each_ref();
        let snapshots = stages.map(|stage| Snapshot::of(Some(stage), top));
        let Comparison { mut found, users } = self.comparer.compare(snapshots.each_ref());
        for found in &mut found {
            let others = found.material.and_then(|material| self.users.get(&material)).into_iter().flatten();
            found.users.extend(others.filter(|user| !user.prim.starts_with(top)));
        }
        if is_offered != [true; 2] {
            return (Vec::from_iter(added_or_removed(choice, is_offered, stages, found)), None);
        }
        for (material, users) in users {
            if !material.starts_with(top)
                && let Some(Found { differences, subjects, .. }) = self.changed.get(&material)
            {
                found.push(Found {
                    differences: differences.clone(),
                    subjects: *subjects,
                    material: Some(material),
                    users,
                });
            }
        }
        let (offers, open) = open_sets(search, stages, snapshots.each_ref());
        (found, (!open.is_empty()).then_some((offers, open)))
    }
}

/// One change for a choice that only one side has, if it has a look of its own.
fn added_or_removed(
    selection: Selection,
    is_offered: [bool; 2],
    stages: [&Stage; 2],
    found: Vec<Found>,
) -> Option<Found> {
    let Selection { prim, set, choice } = selection;
    let widest = found.iter().max_by_key(|found| found.users.len())?.subjects;
    let (mut settings, mut subjects) = ([None, None], [None, None]);
    for side in [0, 1] {
        if !is_offered[side] {
            continue;
        }
        let mut opinions = stages[side].prim(prim).into_iter().flat_map(Prim::opinions);
        let spec = opinions.find(|opinion| opinion.spec.path.element() == Element::Variant { set, choice });
        settings[side] = Some(Setting::new(Kind::Variant, choice.to_string(), spec.map(|spec| spec.location())));
        subjects[side] = widest[side];
    }
    Some(Found {
        differences: vec![(set.to_string(), settings)],
        subjects,
        material: found.iter().filter(|found| found.subjects == widest).find_map(|found| found.material),
        users: found.into_iter().flat_map(|found| found.users).collect(),
    })
}
