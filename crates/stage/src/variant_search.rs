//! The search through the variant choices that are not selected.
//!
//! Trying every combination would cost the product of the sets' sizes. So each choice is tried once, with the other
//! sets as they are selected, and then the sets that it brings onto the stage. Pairs of choices are tried on request.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::Location;
use usdlook_sdf::{Path, Token};

use crate::{ArcKind, Opinion, Prim, Selection, SpecId, VariantSet};

/// On how many prims that change something inside an asset its sets are tried again.
const MAX_OVERRIDING_USERS: usize = 64;
/// How many pairs of choices, neither of them selected, are tried on one prim.
const MAX_PAIRS: usize = 1024;
/// After so many trials, the stages of those that lead to no further trial are freed.
const TRIALS_PER_BATCH: usize = 256;

/// How far a search goes.
#[derive(Clone, Copy)]
pub struct SearchPlan {
    /// Whether an asset's sets are tried on every prim that uses it. If not, they are tried on one, and on those that
    /// change something inside it.
    pub on_every_prim: bool,
    /// Whether each pair of choices of two sets of one prim is tried too.
    pub pairs: bool,
    /// How many selections may be needed to bring a set onto the stage.
    pub max_nesting: usize,
}

/// Why some choices were not tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SearchLimit {
    OverridingUsers,
    Pairs,
    Nesting(usize),
}

/// A set at which a search stopped short.
#[derive(Clone)]
pub struct Untried {
    pub limit: SearchLimit,
    pub prim: Path,
    pub set: Token,
    /// The spec that holds the set, and its path in its layer.
    pub location: Location,
    pub spec: Path,
}

/// Selections to try.
pub struct Trial {
    /// The last is the choice that is tried. Those before it bring its set onto the stage, or pair with it.
    pub selections: Vec<Selection>,
    /// The rank of the tried set, if the choice is still to be paired with others.
    rank_to_pair: Option<usize>,
}

/// The choices that one spec holds for a set of one prim, and that may be worth a trial.
pub struct OpenSet {
    key: SetKey,
    pub prim: Path,
    selected: Option<Token>,
    /// The selected one may be among them.
    choices: Vec<Token>,
    /// Whether the set has been tried by itself, and is open only to pair with the choice that led here.
    is_pair: bool,
    location: Location,
    spec: Path,
}

/// Sets with the same key are tried once.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SetKey {
    holder: SpecId,
    name: Token,
    context: SetContext,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum SetContext {
    Prim(Path),
    /// The stronger specs that can change what the choices do. None for a plain use of an asset.
    Users(Vec<SpecId>),
}

/// A set whose choices have been handed out.
struct Listed {
    /// Its place among all that have.
    rank: usize,
    selected: Option<Token>,
    choices: Vec<Token>,
}

pub struct VariantSearch {
    plan: SearchPlan,
    listed: FxHashMap<SetKey, Listed>,
    /// The sets that the trials of the present level have led to. Those trials must not see one another's.
    newly_listed: FxHashMap<SetKey, Listed>,
    overriding_users: FxHashMap<(SpecId, Token), usize>,
    pairs: FxHashMap<Path, usize>,
    untried: Vec<Untried>,
    noted: FxHashSet<(SearchLimit, SpecId, Token)>,
}

impl OpenSet {
    pub fn name(&self) -> Token {
        self.key.name
    }

    fn other_choices(&self) -> impl Iterator<Item = Token> {
        self.choices.iter().copied().filter(|&choice| Some(choice) != self.selected)
    }
}

impl Trial {
    pub fn choice(&self) -> Selection {
        self.selections[self.selections.len() - 1]
    }
}

impl VariantSearch {
    pub fn new(plan: SearchPlan) -> Self {
        let (listed, newly_listed, overriding_users, pairs, untried, noted) = Default::default();
        Self { plan, listed, newly_listed, overriding_users, pairs, untried, noted }
    }

    /// What is still to be tried on `prims`, which are on the stage of `trial`, or else on the one that is searched.
    /// Of the prims that share a set, the first is taken.
    pub fn open_sets<'s>(&self, prims: impl IntoIterator<Item = Prim<'s>>, trial: Option<&Trial>) -> Vec<OpenSet> {
        let mut open = Vec::new();
        let mut seen = FxHashSet::default();
        for prim in prims {
            let has_room_for_pairs = self.pairs.get(&prim.path()).is_none_or(|&count| count <= MAX_PAIRS);
            for set in prim.variant_sets() {
                for &holder in &set.holders {
                    let key = self.key(prim, set.name, holder);
                    let listed = self.listed.get(&key);
                    let choices = match (listed, trial) {
                        (None, _) if seen.insert(key.clone()) => holder.choices(set.name).collect(),
                        (Some(listed), Some(trial)) if has_room_for_pairs => choices_to_pair(trial, prim, &set, listed),
                        _ => continue,
                    };
                    if listed.is_none() || !choices.is_empty() {
                        open.push(OpenSet {
                            key,
                            prim: prim.path(),
                            selected: set.selected,
                            choices,
                            is_pair: listed.is_some(),
                            location: holder.location(),
                            spec: holder.spec.path,
                        });
                    }
                }
            }
        }
        open
    }

    fn key(&self, prim: Prim, name: Token, holder: Opinion) -> SetKey {
        let context = if self.plan.on_every_prim {
            SetContext::Prim(prim.path())
        } else {
            SetContext::Users(users(prim, holder))
        };
        SetKey { holder: holder.spec_id(), name, context }
    }

    /// Hands out the trials for sets that are open under `selections`, as far as the limits allow.
    pub fn trials(&mut self, selections: &[Selection], open: Vec<OpenSet>) -> Vec<Trial> {
        let trials = self.hand_out(selections, open);
        self.listed.extend(self.newly_listed.drain());
        trials
    }

    fn next_rank(&self) -> usize {
        self.listed.len() + self.newly_listed.len()
    }

    fn hand_out(&mut self, selections: &[Selection], open: Vec<OpenSet>) -> Vec<Trial> {
        let mut trials = Vec::new();
        let mut queued = FxHashSet::default();
        for set in open {
            let rank = self.next_rank();
            if !set.is_pair && !self.list(&set, selections.len()) {
                continue;
            }
            for choice in set.other_choices() {
                let selection = Selection { prim: set.prim, set: set.key.name, choice };
                if !queued.insert(selection) {
                    continue;
                }
                if set.is_pair && !self.count_pair(&set) {
                    break;
                }
                let rank_to_pair = (self.plan.pairs && !set.is_pair).then_some(rank);
                trials.push(Trial { selections: [selections, &[selection]].concat(), rank_to_pair });
            }
        }
        trials
    }

    /// Says whether the set is new, and within the limits.
    fn list(&mut self, set: &OpenSet, nesting: usize) -> bool {
        if self.listed.contains_key(&set.key) || self.newly_listed.contains_key(&set.key) {
            return false;
        }
        let has_users = matches!(&set.key.context, SetContext::Users(users) if !users.is_empty());
        if has_users {
            let count = self.overriding_users.entry((set.key.holder, set.key.name)).or_default();
            if *count == MAX_OVERRIDING_USERS {
                self.note_untried(set, SearchLimit::OverridingUsers);
                return false;
            }
            *count += 1;
        }
        if nesting > self.plan.max_nesting {
            self.note_untried(set, SearchLimit::Nesting(self.plan.max_nesting));
            return false;
        }
        let listed = Listed { rank: self.next_rank(), selected: set.selected, choices: set.choices.clone() };
        self.newly_listed.insert(set.key.clone(), listed);
        true
    }

    /// Says whether the set's prim may have one more pair tried.
    fn count_pair(&mut self, set: &OpenSet) -> bool {
        let count = self.pairs.entry(set.prim).or_default();
        *count += 1;
        if *count == MAX_PAIRS + 1 {
            self.note_untried(set, SearchLimit::Pairs);
            return false;
        }
        *count <= MAX_PAIRS
    }

    fn note_untried(&mut self, set: &OpenSet, limit: SearchLimit) {
        if set.other_choices().next().is_some() && self.noted.insert((limit, set.key.holder, set.key.name)) {
            let location = set.location.clone();
            self.untried.push(Untried { limit, prim: set.prim, set: set.key.name, location, spec: set.spec });
        }
    }

    /// Runs all trials, on all threads, and gives their results in a fixed order, fewest selections first.
    ///
    /// `try_choice` is given the state of the stage that the trial differs from by one selection: `start`, or what an
    /// earlier call gave along with the sets that it found open.
    pub fn run<State: Send + Sync, Found: Send>(
        mut self,
        start: State,
        open: Vec<OpenSet>,
        try_choice: impl Fn(&Self, &Arc<State>, &Trial) -> (Found, Option<(State, Vec<OpenSet>)>) + Sync,
    ) -> (Vec<Found>, Vec<Untried>) {
        let mut results = Vec::new();
        let mut level = self.jobs(start, &[], open);
        while !level.is_empty() {
            self.listed.extend(self.newly_listed.drain());
            for batch in std::mem::take(&mut level).chunks(TRIALS_PER_BATCH) {
                let outcomes: Vec<_> = batch.par_iter().map(|(state, trial)| try_choice(&self, state, trial)).collect();
                for ((_, trial), (found, next)) in batch.iter().zip(outcomes) {
                    results.push(found);
                    if let Some((state, open)) = next {
                        level.extend(self.jobs(state, &trial.selections, open));
                    }
                }
            }
        }
        (results, self.untried)
    }

    /// The trials for the sets that are open on one stage, each with the state of that stage.
    fn jobs<State>(&mut self, state: State, selections: &[Selection], open: Vec<OpenSet>) -> Vec<(Arc<State>, Trial)> {
        let state = Arc::new(state);
        self.hand_out(selections, open).into_iter().map(|trial| (state.clone(), trial)).collect()
    }
}

/// The choices of a set of `prim`, which has been tried by itself, to try together with the choice of `trial`.
fn choices_to_pair(trial: &Trial, prim: Prim, set: &VariantSet, listed: &Listed) -> Vec<Token> {
    let Some(rank) = trial.rank_to_pair else { return Vec::new() };
    let is_settled = trial.selections.iter().any(|made| made.prim == prim.path() && made.set == set.name);
    if trial.choice().prim != prim.path() || is_settled {
        return Vec::new();
    }
    let others = listed.choices.iter().copied().filter(|&choice| Some(choice) != set.selected);
    if listed.rank < rank {
        // Each pair is tried from the side of the set that was listed later.
        others.take(MAX_PAIRS + 1).collect()
    } else {
        // The tried choice may itself select another in this set, and so hide the first.
        others.filter(|&choice| Some(choice) == listed.selected).collect()
    }
}

/// What sets `prim` apart from other users of the asset that `holder` is in: the stronger specs, in no variant, that can
/// hide or cause a fault of a choice. Prims with the same result share one trial of each choice.
fn users(prim: Prim, holder: Opinion) -> Vec<SpecId> {
    let mut users = Vec::new();
    for opinion in prim.opinions().take_while(|opinion| opinion.spec_id() != holder.spec_id()) {
        if can_affect_choices(opinion) && opinion.arcs().all(|(kind, _)| kind != ArcKind::Variant) {
            users.push(opinion.spec_id());
        }
    }
    users
}

fn can_affect_choices(opinion: Opinion) -> bool {
    !opinion.spec.children.is_empty()
        || opinion.has_variant_sets()
        || opinion.properties().any(|property| !only_places_or_hides(property.spec.name))
}

/// Whether a property says only where or when its prim is drawn, as those of each placed copy of an asset do.
pub fn only_places_or_hides(name: Token) -> bool {
    name.starts_with("xformOp") || name == "visibility" || name == "purpose"
}

impl fmt::Display for Untried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = self.set;
        match self.limit {
            SearchLimit::OverridingUsers => write!(
                f,
                "the choices of `{set}` are tried on only {MAX_OVERRIDING_USERS} of the prims that override what is inside"
            ),
            SearchLimit::Pairs => {
                write!(f, "only {MAX_PAIRS} pairs of choices of `{set}` and the other sets of its prim are tried")
            }
            SearchLimit::Nesting(limit) => {
                write!(f, "the choices of `{set}` are not tried, as it lies inside more than {limit} other choices")
            }
        }
    }
}
