//! Where a graph selects variants, by the name of the set.
//!
//! Each set of a prim adds a node to its graph, so searching the graph for each set would cost their number squared.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usdlook_sdf::{Element, Path, Token, VariantSelection};

use super::{Composer, Graph, NodeId};
use crate::layer_stack::{SpecRef, expand};

/// The selections for one path, in the node `top` and those below it. It follows the graph as that grows.
pub(super) struct SelectionIndex<'a> {
    pub(super) top: NodeId,
    pub(super) path: Path,
    /// What each node that has a name for the path calls it.
    names: FxHashMap<NodeId, Path>,
    /// Those of one node are in order of strength.
    by_set: FxHashMap<Token, Candidates<'a>>,
    /// How many nodes the graph had at the last update.
    node_count: usize,
}

type Candidates<'a> = SmallVec<[Candidate<'a>; 1]>;

#[derive(Clone, Copy)]
struct Candidate<'a> {
    node: NodeId,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    /// The node is the variant arc to this choice. That beats all selections which are still to be followed.
    Made(Token),
    /// The choice is one of the stage's own selections.
    Stage(Token),
    Authored(SpecRef, &'a VariantSelection),
}

impl<'a> SelectionIndex<'a> {
    pub(super) fn new(composer: &Composer<'a>, graph: &Graph, top: NodeId, path: Path) -> Self {
        let (names, by_set) = Default::default();
        let mut index = Self { top, path, names, by_set, node_count: graph.nodes.len() };
        for id in graph.subtree(top) {
            index.add_node(composer, graph, id, &mut |_| {});
        }
        index
    }

    /// Takes in the nodes that the graph has gained, and calls `on_selection` with each set that they select in.
    pub(super) fn update(&mut self, composer: &Composer<'a>, graph: &Graph, mut on_selection: impl FnMut(Token)) {
        // Parents precede their children.
        for id in self.node_count..graph.nodes.len() {
            self.add_node(composer, graph, NodeId(id as u32), &mut on_selection);
        }
        self.node_count = graph.nodes.len();
    }

    fn add_node(&mut self, composer: &Composer<'a>, graph: &Graph, id: NodeId, on_selection: &mut impl FnMut(Token)) {
        let node = &graph[id];
        let name = if id == self.top {
            Some(self.path)
        } else {
            self.names.get(&node.parent).and_then(|&above| node.to_parent.backward(above))
        };
        let Some(name) = name else { return };
        self.names.insert(id, name);

        let mut add = |set, source| {
            self.by_set.entry(set).or_default().push(Candidate { node: id, source });
            on_selection(set);
        };
        if let Some((set, choice)) = graph.selection(id)
            && graph.arc_target(id).without_variants() == name
        {
            add(set, Source::Made(choice));
        }
        if node.site.stack == composer.root_stack {
            for (set, choice) in composer.selections.on_prim(name) {
                add(set, Source::Stage(choice));
            }
        }
        let stack = &composer.stacks[node.site.stack];
        let path = with_variants_of(node.site.path, name);
        let specs = if path == { node.site.path } { node.specs.clone() } else { stack.specs_at(path) };
        for &spec in specs.iter() {
            for selection in stack.spec(spec).arcs.iter().flat_map(|arcs| &arcs.variant_selections) {
                add(selection.set, Source::Authored(spec, selection));
            }
        }
    }

    /// The strongest selection that counts.
    pub(super) fn selection(&self, composer: &Composer, graph: &Graph, set: Token) -> Option<Token> {
        let mut candidates = self.by_set.get(&set)?.clone();
        let is_made = |candidate: &Candidate| matches!(candidate.source, Source::Made(_));
        let by_strength =
            |a: &Candidate, b: &Candidate| is_made(b).cmp(&is_made(a)).then_with(|| graph.compare(a.node, b.node));
        // The strongest nearly always counts, and sorting would compare siblings, which takes a search.
        while let Some(strongest) = (0..candidates.len()).min_by(|&a, &b| by_strength(&candidates[a], &candidates[b])) {
            if let Some(choice) = self.choice_of(composer, graph, candidates.remove(strongest)) {
                return Some(choice);
            }
        }
        None
    }

    /// `None` if the node has no say, or if the choice is an expression without a value.
    fn choice_of(&self, composer: &Composer, graph: &Graph, candidate: Candidate) -> Option<Token> {
        let (node, name) = (&graph[candidate.node], self.names[&candidate.node]);
        match candidate.source {
            Source::Made(choice) => Some(choice),
            Source::Stage(choice) => (candidate.node == NodeId::ROOT || node.speaks_at(name)).then_some(choice),
            Source::Authored(spec, selection) => {
                if !node.speaks_at(with_variants_of(node.site.path, name)) {
                    return None;
                }
                let stack = &composer.stacks[node.site.stack];
                let choice = expand(&stack.variables, &selection.choice, &stack.layer(spec).layer, selection.span);
                choice.map_err(|error| composer.errors.borrow_mut().push(*error)).ok()
            }
        }
    }
}

/// Mappings know nothing of variants, so this puts those that a node's own path has back into a mapped `path`.
fn with_variants_of(own: Path, path: Path) -> Path {
    let variant = own.ancestors().find(|ancestor| matches!(ancestor.element(), Element::Variant { .. }));
    variant.and_then(|variant| path.replace_prefix(variant.without_variants(), variant)).unwrap_or(path)
}
