//! Variant arcs. The strongest selection anywhere in the graph chooses, even one weaker than the set.

use rustc_hash::FxHashMap;
use usdlook_sdf::{Element, Path, Token};

use super::graph::Site;
use super::indexer::{Indexer, NewArc, compose_list};
use super::selection_index::SelectionIndex;
use super::{ArcKind, NodeId};
use crate::layer_stack::{LayerStack, SpecRef};
use crate::mapping::Mapping;

#[derive(Clone, Copy)]
struct VariantSet {
    node: NodeId,
    /// The node's own path, or for the target of an arc one of its ancestors.
    owner: Path,
    name: Token,
    order: u32,
}

#[derive(Default)]
pub(super) struct PendingVariants<'a> {
    /// Weakest first when `sorted`.
    waiting: Vec<VariantSet>,
    sorted: bool,
    owners: Vec<Owner<'a>>,
}

/// A prim whose sets have been tried.
struct Owner<'a> {
    selections: SelectionIndex<'a>,
    /// The sets that were tried in vain, by name. A variant that is added later may bring their selection.
    unselected: FxHashMap<Token, Vec<VariantSet>>,
}

pub(crate) fn variant_set_names(stack: &LayerStack, specs: &[SpecRef]) -> impl Iterator<Item = Token> {
    compose_list(stack, specs, |arcs| &arcs.variant_set_names).into_iter().map(|(item, _)| item.value)
}

impl Indexer<'_> {
    pub(super) fn schedule_variants(&mut self, id: NodeId, with_ancestors: bool) {
        if self.frame.is_some() {
            return;
        }
        let (node, stack) = (&self.graph[id], self.stack(id));
        let mut schedule = |owner, specs: &[SpecRef]| {
            for (order, name) in (0..).zip(variant_set_names(stack, specs)) {
                self.variants.waiting.push(VariantSet { node: id, owner, name, order });
                self.variants.sorted = false;
            }
        };
        if node.contributes() {
            schedule(node.site.path, &node.specs);
        }
        if !with_ancestors {
            return;
        }
        for owner in node.site.path.ancestors().skip(1).filter(|&owner| !owner.is_root() && node.speaks_at(owner)) {
            schedule(owner, &stack.specs_at(owner));
            // The sets above a selection were settled when it was made.
            if matches!(owner.element(), Element::Variant { .. }) {
                break;
            }
        }
    }

    /// Tries the strongest waiting set. False when none waits.
    pub(super) fn add_next_variant(&mut self) -> bool {
        self.retry_newly_selected();
        if !std::mem::replace(&mut self.variants.sorted, true) && self.variants.waiting.len() > 1 {
            let mut rank = vec![0; self.graph.nodes.len()];
            for (place, id) in self.graph.subtree(NodeId::ROOT).enumerate() {
                rank[id.0 as usize] = place;
            }
            self.variants.waiting.sort_by_key(|set| {
                let own = set.owner == { self.graph[set.node].site.path };
                std::cmp::Reverse((own, rank[set.node.0 as usize], set.owner.element_count(), set.order))
            });
        }
        let Some(set) = self.variants.waiting.pop() else { return false };
        if !self.graph[set.node].speaks_at(set.owner) {
            return true;
        }
        let owner = self.owner_of(set);
        let Owner { selections, unselected } = &mut self.variants.owners[owner];
        // Sets wait for a selection only in indexes that are up to date, so this finds none for them.
        selections.update(self.composer, &self.graph, |_| {});
        match selections.selection(self.composer, &self.graph, set.name) {
            Some(choice) if !choice.is_empty() => _ = self.add_variant(set, choice),
            _ => unselected.entry(set.name).or_default().push(set),
        }
        true
    }

    /// Lets the unselected sets wait again that the latest nodes have a selection for.
    fn retry_newly_selected(&mut self) {
        let PendingVariants { waiting, sorted, owners } = &mut self.variants;
        for Owner { selections, unselected } in owners {
            if unselected.is_empty() {
                continue;
            }
            selections.update(self.composer, &self.graph, |name| {
                if let Some(sets) = unselected.remove(&name) {
                    waiting.extend(sets);
                    *sorted = false;
                }
            });
        }
    }

    fn add_variant(&mut self, set: VariantSet, choice: Token) -> Option<NodeId> {
        let (graph, site) = (&self.graph, self.graph[set.node].site);
        let path = site.path.replace_prefix(set.owner, set.owner.variant(set.name, choice))?;
        let with_ancestors = set.owner != { site.path };
        let is_own_class =
            |id: NodeId| graph[id].arc.is_class() && graph.depth_below_arc(id) == 0 && !graph[id].is_inert();
        let skips_duplicates = with_ancestors && graph.chain(set.node).any(is_own_class);
        let arc = NewArc::new(ArcKind::Variant, set.node, Site { path, ..site }, Mapping::default(), set.order);
        self.add(NewArc { authored_depth: Some(set.owner.prim_depth()), with_ancestors, skips_duplicates, ..arc })
    }

    /// The index in `owners` of the prim that has the set, as the highest node that has a name for it sees it.
    fn owner_of(&mut self, set: VariantSet) -> usize {
        let graph = &self.graph;
        let (mut top, mut path) = (set.node, set.owner.without_variants());
        while let Some((parent, mapped)) =
            graph.parent(top).and_then(|parent| Some((parent, graph[top].to_parent.forward(path)?)))
        {
            (top, path) = (parent, mapped);
        }
        let owners = &mut self.variants.owners;
        if let Some(known) =
            owners.iter().rposition(|owner| (owner.selections.top, owner.selections.path) == (top, path))
        {
            return known;
        }
        let selections = SelectionIndex::new(self.composer, graph, top, path);
        owners.push(Owner { selections, unselected: FxHashMap::default() });
        owners.len() - 1
    }
}
