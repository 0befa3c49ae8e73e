//! The stage under each variant choice that can change a prim, for a caller that may stop early.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use usdlook_sdf::Path;

use crate::{Prim, SearchPlan, Selection, Stage, Trial, VariantSearch};

/// Whose variant sets a search tries.
#[derive(Clone, Copy)]
pub enum ChoiceScope {
    /// Those that can change this prim: its own and its ancestors'.
    Prim(Path),
    /// Those of its descendants too.
    Subtree(Path),
}

/// A lazy stage that differs from the searched one by some selections.
pub struct Alternative {
    pub stage: Stage,
    /// The last is the choice that is tried. Those before it bring its set onto the stage.
    pub selections: Vec<Selection>,
}

struct Alternatives<'s> {
    stage: &'s Stage,
    scope: ChoiceScope,
    search: VariantSearch,
    pending: VecDeque<Trial>,
}

impl Stage {
    /// This stage under each other choice of the sets in `scope`, and of the sets that those choices bring. They are
    /// made one at a time, and the search has no limit of its own.
    pub fn alternatives(&self, scope: ChoiceScope) -> impl Iterator<Item = Alternative> {
        let search = VariantSearch::new(SearchPlan { on_every_prim: true, pairs: false, max_nesting: usize::MAX });
        let mut alternatives = Alternatives { stage: self, scope, search, pending: VecDeque::new() };
        let below = match scope {
            ChoiceScope::Prim(_) => Vec::new(),
            ChoiceScope::Subtree(top) => self.prim(top).into_iter().flat_map(Prim::descendants).collect(),
        };
        alternatives.queue(self, below, &[]);
        alternatives
    }
}

impl Alternative {
    /// The prims at or below `top` of which the tried choice says something, parents first.
    pub fn chosen_prims(&self, top: Path) -> Vec<Prim<'_>> {
        let Some(tried) = self.selections.last() else { return Vec::new() };
        let start = if tried.prim.starts_with(top) { tried.prim } else { top };
        let mut prims = Vec::new();
        let mut pending: Vec<Prim> = self.stage.prim(start).into_iter().collect();
        while let Some(prim) = pending.pop() {
            prims.push(prim);
            let mut seen = FxHashSet::default();
            for opinion in prim.opinions().filter(|opinion| opinion.selections().contains(tried)) {
                for &child in &opinion.spec.children {
                    let name = opinion.layer.data.prim(child).path.name();
                    if seen.insert(name) {
                        pending.extend(prim.child(name));
                    }
                }
            }
        }
        prims
    }
}

impl Alternatives<'_> {
    /// Queues the sets of the prim in scope, of those above it, and of `below`. `selections` lead to their `stage`.
    fn queue<'s>(&mut self, stage: &'s Stage, below: Vec<Prim<'s>>, selections: &[Selection]) {
        let (ChoiceScope::Prim(path) | ChoiceScope::Subtree(path)) = self.scope;
        let above = path.ancestors().filter_map(|above| stage.prim(above));
        let open = self.search.open_sets(above.chain(below), None);
        self.pending.extend(self.search.trials(selections, open));
    }
}

impl Iterator for Alternatives<'_> {
    type Item = Alternative;

    fn next(&mut self) -> Option<Alternative> {
        let selections = self.pending.pop_front()?.selections;
        let alternative = Alternative { stage: self.stage.with_selections(&selections), selections };
        let below = match self.scope {
            ChoiceScope::Prim(_) => Vec::new(),
            ChoiceScope::Subtree(top) => alternative.chosen_prims(top),
        };
        self.queue(&alternative.stage, below, &alternative.selections);
        Some(alternative)
    }
}
