//! Variant arcs. The strongest selection anywhere in the graph chooses, even one weaker than the set.

use smallvec::SmallVec;
use usdlook_sdf::{Element, Path, Token};

use super::graph::Site;
use super::indexer::{Indexer, NewArc, compose_list};
use super::{ArcKind, NodeId};
use crate::layer_stack::{LayerStack, SpecRef, expand};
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
pub(super) struct PendingVariants {
    /// Weakest first when `sorted`.
    waiting: Vec<VariantSet>,
    sorted: bool,
    /// Tried in vain; the next variant that is added may bring their selection.
    unselected: Vec<VariantSet>,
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
        match self.selection(set).filter(|choice| !choice.is_empty()) {
            Some(choice) if self.add_variant(set, choice).is_some() => {
                self.variants.sorted &= self.variants.unselected.is_empty();
                self.variants.waiting.append(&mut self.variants.unselected);
            }
            Some(_) => {}
            None => self.variants.unselected.push(set),
        }
        true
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

    fn selection(&self, set: VariantSet) -> Option<Token> {
        let graph = &self.graph;
        let (mut top, mut path) = (set.node, set.owner.without_variants());
        while let Some((parent, mapped)) =
            graph.parent(top).and_then(|parent| Some((parent, graph[top].to_parent.forward(path)?)))
        {
            (top, path) = (parent, mapped);
        }
        let sites = self.sites_of(top, path);
        let already_made = sites.iter().find_map(|&(id, path)| {
            let (name, choice) = graph.selection(id)?;
            (name == set.name && graph.arc_target(id).without_variants() == path).then_some(choice)
        });
        already_made.or_else(|| sites.iter().find_map(|&(id, path)| self.authored_selection(id, path, set.name)))
    }

    /// Each node from `top` down that has a name for `path`, with that name, strongest first.
    fn sites_of(&self, top: NodeId, path: Path) -> SmallVec<[(NodeId, Path); 8]> {
        let mut sites = SmallVec::new();
        let mut pending: SmallVec<[(NodeId, Path); 8]> = smallvec::smallvec![(top, path)];
        while let Some((id, path)) = pending.pop() {
            sites.push((id, path));
            let siblings = pending.len();
            pending.extend(
                self.graph.children(id).filter_map(|child| Some((child, self.graph[child].to_parent.backward(path)?))),
            );
            pending[siblings..].reverse();
        }
        sites
    }

    fn authored_selection(&self, id: NodeId, path: Path, set: Token) -> Option<Token> {
        let (node, stack) = (&self.graph[id], self.stack(id));
        if node.site.stack == self.composer.root_stack
            && (id == NodeId::ROOT || node.speaks_at(path))
            && let Some(choice) = self.composer.selections.get(path, set)
        {
            return Some(choice);
        }
        // Mappings know nothing of variants, so put back those that the node's own path has.
        let variant = node.site.path.ancestors().find(|ancestor| matches!(ancestor.element(), Element::Variant { .. }));
        let path = variant.and_then(|variant| path.replace_prefix(variant.without_variants(), variant)).unwrap_or(path);
        if !node.speaks_at(path) {
            return None;
        }
        stack.specs_at(path).iter().find_map(|&spec| {
            let selection =
                stack.spec(spec).arcs.as_ref()?.variant_selections.iter().find(|selection| selection.set == set)?;
            let choice = expand(&stack.variables, &selection.choice, &stack.layer(spec).layer, selection.span);
            choice.map_err(|error| self.report(*error)).ok()
        })
    }
}
