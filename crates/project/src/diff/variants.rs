//! Compares each variant choice that is not selected, on the part of the scene that the choice can change.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use usdlook_material::is_material;
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Selection, Stage};

use super::change::Kind;
use super::compare::{Comparer, Comparison, Found, User};
use super::gather::Gathered;
use super::settings::Setting;
use super::snapshot::{Side, Snapshot};

/// Sets within sets multiply, and a few layers can nest them without end.
const MAX_NESTED: usize = 16;

/// A choice that is still to be compared.
struct Choice {
    /// The choice itself comes last, after those that bring its set into being.
    selections: Vec<Selection>,
    /// The choice's prim, or the Material that holds it.
    root: Path,
    is_offered: [bool; 2],
    /// The address of a spec that holds the set, as another choice above it may bring in another set of the same name.
    holder: usize,
}

/// What a comparison as selected says of Materials, which holds outside the prim of a choice too.
struct Outside<'a> {
    changed: HashMap<Path, &'a Found>,
    users: &'a HashMap<Path, Vec<User>>,
}

pub(super) fn compare_unselected(
    comparer: &Comparer,
    sides: [&Side; 2],
    snapshots: [&Snapshot; 2],
    selected: &Comparison,
    gathered: &mut Gathered,
) {
    let [Some(old), Some(new)] = sides.map(|side| side.stage.as_ref()) else { return };
    let changed = selected.found.iter().filter_map(|found| Some((found.material?, found))).collect();
    let outside = Outside { changed, users: &selected.users };
    let (mut level, mut tried) = (choices([old, new], snapshots, &[]), HashSet::new());
    for _ in 0..MAX_NESTED {
        level.retain(|choice| tried.insert((choice.selections.last().copied(), choice.holder)));
        let results: Vec<_> = level.par_iter().map(|choice| choice.compare(comparer, [old, new], &outside)).collect();
        let mut next = Vec::new();
        for (choice, (found, nested)) in level.iter().zip(results) {
            found.iter().for_each(|found| gathered.add(found, &choice.selections));
            next.extend(nested);
        }
        level = next;
    }
}

/// A lazy stage with these selections too; `None` without any.
pub(super) fn with_selections(stage: &Stage, selections: &[Selection]) -> Option<Stage> {
    let (first, rest) = selections.split_first()?;
    Some(rest.iter().fold(stage.with_selection(*first), |stage, &selection| stage.with_selection(selection)))
}

/// The choices that the snapshots do not show on both sides. A set that has been selected from outside stays so.
fn choices(stages: [&Stage; 2], snapshots: [&Snapshot; 2], selections: &[Selection]) -> Vec<Choice> {
    let (mut found, mut listed) = (Vec::new(), HashSet::new());
    for prim in snapshots.into_iter().rev().flat_map(|snapshot| &snapshot.with_variants) {
        let [Some(old), Some(new)] = stages.map(|stage| stage.prim(prim.path())) else { continue };
        let root = prim.ancestors().filter(|&above| is_material(above)).last().unwrap_or(*prim).path();
        let sets = [old, new].map(|prim| prim.variant_sets());
        for set in
            prim.variant_sets().iter().filter(|set| prim.stage().selections().get(prim.path(), set.name).is_none())
        {
            let namesakes = sets.each_ref().map(|sets| sets.iter().find(|other| other.name == set.name));
            let offered: [HashSet<Token>; 2] = namesakes.map(|set| set.iter().flat_map(|set| set.choices()).collect());
            for holder in &set.holders {
                for choice in holder.choices(set.name) {
                    let selection = Selection { prim: prim.path(), set: set.name, choice };
                    let is_offered = offered.each_ref().map(|offered| offered.contains(&choice));
                    let mut offering =
                        namesakes.iter().zip(is_offered).filter_map(|(set, offers)| set.filter(|_| offers));
                    if offering.any(|set| set.selected != Some(choice)) && listed.insert(selection) {
                        let holder = std::ptr::from_ref(holder.spec).addr();
                        found.push(Choice {
                            selections: [selections, &[selection]].concat(),
                            root,
                            is_offered,
                            holder,
                        });
                    }
                }
            }
        }
    }
    found
}

impl Choice {
    /// Gives the differences, and the choices that this one brings to light.
    fn compare(&self, comparer: &Comparer, stages: [&Stage; 2], outside: &Outside) -> (Vec<Found>, Vec<Choice>) {
        // A side that lacks the choice stays as it is selected.
        let chosen = [0, 1].map(|side| {
            with_selections(
                stages[side],
                &self.selections[..self.selections.len() - usize::from(!self.is_offered[side])],
            )
        });
        let stages = [0, 1].map(|side| chosen[side].as_ref().unwrap_or(stages[side]));
        let snapshots = stages.map(|stage| Snapshot::of(Some(stage), self.root));
        let Comparison { mut found, users } = comparer.compare(snapshots.each_ref());
        for found in &mut found {
            let others = found.material.and_then(|material| outside.users.get(&material)).into_iter().flatten();
            found.users.extend(others.filter(|user| !user.prim.starts_with(self.root)));
        }
        if self.is_offered != [true; 2] {
            return (self.added_or_removed(stages, found).into_iter().collect(), Vec::new());
        }
        let bound = users.into_iter().filter(|(material, _)| !material.starts_with(self.root));
        found.extend(bound.filter_map(|(material, users)| {
            let Found { differences, subjects, .. } = outside.changed.get(&material)?;
            Some(Found { differences: differences.clone(), subjects: *subjects, material: Some(material), users })
        }));
        (found, choices(stages, snapshots.each_ref(), &self.selections))
    }

    /// One change for a choice that only one side has, if it has a look of its own.
    fn added_or_removed(&self, stages: [&Stage; 2], found: Vec<Found>) -> Option<Found> {
        let Selection { prim, set, choice } = *self.selections.last()?;
        let subjects = found.iter().max_by_key(|found| found.users.len())?.subjects;
        let settings = [0, 1].map(|side| {
            let is_choice = |path: Path| path.element() == usdlook_sdf::Element::Variant { set, choice };
            let spec = stages[side].prim(prim)?.opinions().find(|opinion| is_choice(opinion.spec.path));
            self.is_offered[side]
                .then(|| Setting::new(Kind::Variant, choice.to_string(), spec.map(|spec| spec.location())))
        });
        Some(Found {
            differences: vec![(set.to_string(), settings)],
            subjects: [0, 1].map(|side| subjects[side].filter(|_| self.is_offered[side])),
            material: found.iter().find_map(|found| found.material.filter(|_| found.subjects == subjects)),
            users: found.into_iter().flat_map(|found| found.users).collect(),
        })
    }
}
