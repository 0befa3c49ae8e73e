//! The stage under the variant choices that are not selected.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use usdlook_sdf::{Path, Token};

use crate::{Asset, Prim, Selection, Stage};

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

/// Tries each choice of each set once, and not every combination of them.
struct Search<'s> {
    stage: &'s Stage,
    scope: ChoiceScope,
    pending: VecDeque<Vec<Selection>>,
    /// A prim, one of its sets, and the layer and spec that hold choices of it.
    queued: FxHashSet<(Path, Token, Asset, Path)>,
}

impl Stage {
    /// This stage under each other choice of the sets in `scope`, and of the sets that those choices bring.
    pub fn alternatives(&self, scope: ChoiceScope) -> impl Iterator<Item = Alternative> {
        let mut search = Search { stage: self, scope, pending: VecDeque::new(), queued: FxHashSet::default() };
        search.queue_above(self, &[]);
        if let ChoiceScope::Subtree(top) = scope {
            for prim in self.prim(top).into_iter().flat_map(Prim::descendants) {
                search.queue(prim, &[]);
            }
        }
        search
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

impl Search<'_> {
    fn queue_above(&mut self, stage: &Stage, selections: &[Selection]) {
        let (ChoiceScope::Prim(path) | ChoiceScope::Subtree(path)) = self.scope;
        for prim in path.ancestors().filter_map(|above| stage.prim(above)) {
            self.queue(prim, selections);
        }
    }

    /// `selections` lead to the stage that `prim` is on.
    fn queue(&mut self, prim: Prim, selections: &[Selection]) {
        for set in prim.variant_sets() {
            let mut choices = FxHashSet::default();
            for holder in &set.holders {
                if !self.queued.insert((prim.path(), set.name, holder.layer.asset.clone(), holder.spec.path)) {
                    continue;
                }
                for choice in holder.choices(set.name) {
                    if Some(choice) != set.selected && choices.insert(choice) {
                        let selection = Selection { prim: prim.path(), set: set.name, choice };
                        self.pending.push_back([selections, &[selection]].concat());
                    }
                }
            }
        }
    }
}

impl Iterator for Search<'_> {
    type Item = Alternative;

    fn next(&mut self) -> Option<Alternative> {
        let selections = self.pending.pop_front()?;
        let alternative = Alternative { stage: self.stage.with_selections(&selections), selections };
        self.queue_above(&alternative.stage, &alternative.selections);
        if let ChoiceScope::Subtree(top) = self.scope {
            for prim in alternative.chosen_prims(top) {
                self.queue(prim, &alternative.selections);
            }
        }
        Some(alternative)
    }
}
