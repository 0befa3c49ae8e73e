//! Runs the tasks of one graph, and adds the arcs that they find.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;
use usdlook_diagnostic::Span;
use usdlook_sdf::{Arcs, Element, ListItem, ListOp, Path};

use super::graph::Site;
use super::references::TargetCheck;
use super::tasks::{Task, Tasks};
use super::variants::PendingVariants;
use super::{ArcKind, ChildName, Graph, NodeId};
use crate::layer_stack::{LayerStack, SpecRef, StackId, Stacks};
use crate::limits::{ARCS_OF_PRIM, SUBROOT_ARC_NESTING};
use crate::mapping::Mapping;
use crate::{CompositionError, Layer, LimitExceeded, Selections};

/// What an arc costs, where one task or one implied class costs 1.
const STEPS_OF_ARC: usize = 8;

/// Classes in a cycle can imply one another without end, and each implied arc searches the whole graph.
const STEPS_OF_IMPLIED_ARC: usize = 512;

/// A finished graph.
#[derive(Clone, Copy)]
pub(crate) struct PrimIndex<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) instanceable: bool,
}

/// Composes one prim, with all the graphs that its arcs need on the way.
pub(crate) struct Composer<'a> {
    pub(super) stacks: &'a Stacks,
    pub(super) root_stack: StackId,
    pub(super) selections: &'a Selections,
    pub(super) errors: RefCell<Vec<CompositionError>>,
    work: Cell<usize>,
}

impl<'a> Composer<'a> {
    pub(crate) fn new(stacks: &'a Stacks, root_stack: StackId, selections: &'a Selections) -> Self {
        Self { stacks, root_stack, selections, errors: RefCell::default(), work: Cell::new(0) }
    }

    pub(crate) fn pseudo_root(&self) -> Graph {
        Graph::new(Site { stack: self.root_stack, path: Path::root() }, self.stacks)
    }

    /// Also gives whether the child is instanceable.
    pub(crate) fn child(self, parent: PrimIndex, name: ChildName) -> (Graph, bool, Vec<CompositionError>) {
        let mut graph = parent.graph.descend(name, parent.instanceable, self.stacks);
        if self.may_gain_arcs(&graph) {
            graph = Indexer::run(&self, graph, None);
        }
        graph.finish();
        let instanceable = self.is_instanceable(&graph);
        (graph, instanceable, self.errors.into_inner())
    }

    /// False for most prims, which have only the arcs of their ancestors.
    fn may_gain_arcs(&self, graph: &Graph) -> bool {
        graph.nodes.iter().any(|node| {
            let stack = &self.stacks[node.site.stack];
            !stack.relocates.is_empty() || node.specs.iter().any(|&spec| stack.spec(spec).arcs.is_some())
        })
    }

    /// Counts steps against the limit, since some tangles of classes imply one another without end. False past any limit.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.work.set(self.work.get() + steps);
        if self.work.get() > ARCS_OF_PRIM * STEPS_OF_ARC {
            self.stacks.exceed(LimitExceeded::ArcsOfPrim);
        }
        self.stacks.exceeded.get().is_none()
    }

    fn is_instanceable(&self, graph: &Graph) -> bool {
        let speaking = || graph.subtree(NodeId::ROOT).filter(|&id| graph[id].contributes());
        let authored = |id: NodeId| {
            graph[id].specs.iter().find_map(|&spec| self.stacks[graph[id].site.stack].spec(spec).instanceable)
        };
        graph.nodes.len() > 1
            && speaking().find_map(authored) == Some(true)
            && graph.ids().any(|id| !graph[id].culled && !graph[id].specs.is_empty() && graph.is_direct(id))
    }

    /// The graph of an arc's target, with all that the target's ancestors bring to it.
    fn with_ancestors(&self, site: Site, speaks: bool, frame: &Frame) -> Graph {
        let is_start = |path: &Path| !matches!(path.element(), Element::Prim(_));
        let start = site.path.ancestors().find(is_start).unwrap_or(site.path);
        let mut graph = Graph::new(Site { path: start, ..site }, self.stacks);
        if !start.is_root() {
            graph = Indexer::run(self, graph, Some(frame));
        }
        for element in site.path.elements().skip(start.element_count()) {
            let Element::Prim(name) = element else { continue };
            graph = graph.descend(name.into(), self.is_instanceable(&graph), self.stacks);
            if !speaks && graph[NodeId::ROOT].site == site {
                graph[NodeId::ROOT].make_inert();
            }
            graph = Indexer::run(self, graph, Some(frame));
        }
        graph
    }
}

/// The graph that waits for the one being built, which will hang under `parent`.
pub(super) struct Frame<'a> {
    graph: &'a Graph,
    parent: NodeId,
    pub(super) arc: ArcKind,
    target: Path,
    skips_duplicates: bool,
    outer: Option<&'a Frame<'a>>,
    depth: usize,
}

pub(super) struct NewArc<'a> {
    pub(super) kind: ArcKind,
    pub(super) parent: NodeId,
    pub(super) origin: NodeId,
    pub(super) site: Site,
    pub(super) to_parent: Mapping,
    pub(super) order: u32,
    /// The parent's depth, unless the arc is authored on one of its ancestors.
    pub(super) authored_depth: Option<usize>,
    pub(super) speaks: bool,
    pub(super) with_ancestors: bool,
    pub(super) skips_duplicates: bool,
    pub(super) authored: Option<(&'a Layer, Span)>,
}

impl NewArc<'_> {
    pub(super) fn new(kind: ArcKind, parent: NodeId, site: Site, to_parent: Mapping, order: u32) -> Self {
        let (speaks, with_ancestors, skips_duplicates) = (true, false, false);
        let (origin, authored_depth, authored) = (parent, None, None);
        Self {
            kind,
            parent,
            origin,
            site,
            to_parent,
            order,
            authored_depth,
            speaks,
            with_ancestors,
            skips_duplicates,
            authored,
        }
    }
}

pub(super) struct Indexer<'a> {
    pub(super) composer: &'a Composer<'a>,
    pub(super) graph: Graph,
    /// `None` for the prim's own graph. Variants and specializes wait until they are part of that one.
    pub(super) frame: Option<&'a Frame<'a>>,
    pub(super) tasks: Tasks,
    pub(super) variants: PendingVariants<'a>,
    pub(super) target_checks: SmallVec<[TargetCheck<'a>; 2]>,
}

impl<'a> Indexer<'a> {
    fn run(composer: &'a Composer<'a>, graph: Graph, frame: Option<&'a Frame<'a>>) -> Graph {
        let (tasks, variants, target_checks) = Default::default();
        let mut indexer = Self { composer, graph, frame, tasks, variants, target_checks };
        if indexer.is_relocated_away() {
            indexer.graph.cull_subtree(NodeId::ROOT);
            return indexer.graph;
        }
        for id in indexer.graph.ids() {
            indexer.schedule_authored(id);
            indexer.schedule_variants(id, false);
        }
        while composer.spend(1) {
            match indexer.tasks.pop(&indexer.graph) {
                Some(Task::Relocation(id)) => indexer.add_relocation(id),
                Some(Task::ImpliedRelocation(id)) => indexer.imply_relocation(id),
                Some(Task::References(id)) => indexer.add_references(id, ArcKind::Reference),
                Some(Task::Payloads(id)) => indexer.add_references(id, ArcKind::Payload),
                Some(Task::Inherits(id)) => indexer.add_classes(id, ArcKind::Inherit),
                Some(Task::Specializes(id)) => indexer.add_classes(id, ArcKind::Specialize),
                Some(Task::HoistSpecializes(id)) => indexer.hoist_specializes(id),
                Some(Task::ImpliedClasses(id)) => indexer.imply_classes(id),
                None if indexer.add_next_variant() => {}
                None => break,
            }
        }
        indexer.check_targets();
        indexer.graph
    }

    pub(super) fn stack(&self, id: NodeId) -> &'a LayerStack {
        &self.composer.stacks[self.graph[id].site.stack]
    }

    pub(super) fn report(&self, error: CompositionError) {
        self.composer.errors.borrow_mut().push(error);
    }

    fn schedule_authored(&mut self, id: NodeId) {
        let stack = self.stack(id);
        if !stack.relocates.is_empty() {
            self.tasks.push(Task::Relocation(id));
        }
        if !self.graph[id].contributes() {
            return;
        }
        for arcs in self.graph[id].specs.iter().filter_map(|&spec| stack.spec(spec).arcs.as_deref()) {
            let found = [
                (&arcs.references.items.len(), Task::References(id)),
                (&arcs.payloads.items.len(), Task::Payloads(id)),
                (&arcs.inherits.items.len(), Task::Inherits(id)),
                (&arcs.specializes.items.len(), Task::Specializes(id)),
            ];
            found.into_iter().filter(|(count, _)| **count > 0).for_each(|(_, task)| self.tasks.push(task));
        }
    }

    /// Adds the arc and schedules what follows from it. Gives no node for a cycle, a duplicate or a limit.
    pub(super) fn add(&mut self, arc: NewArc<'a>) -> Option<NodeId> {
        let composer = self.composer;
        let depth = self.frame.map_or(0, |frame| frame.depth + 1);
        if depth > SUBROOT_ARC_NESTING {
            composer.stacks.exceed(LimitExceeded::ArcNesting);
        } else if self.graph.nodes.len() > ARCS_OF_PRIM {
            composer.stacks.exceed(LimitExceeded::ArcsOfPrim);
        }
        if !composer.spend(if arc.origin == arc.parent { STEPS_OF_ARC / 2 } else { STEPS_OF_IMPLIED_ARC }) {
            return None;
        }
        let complain = |problem: &str| {
            let Some((layer, span)) = arc.authored else { return };
            let message = format!("this {} arc to `{}` {problem}", arc.kind.name(), { arc.site.path });
            self.report(CompositionError::invalid(layer.location(span), message));
        };
        if self.closes_cycle(&arc) {
            complain("leads back to itself: it forms a cycle");
            return None;
        }
        let skips_duplicates = arc.skips_duplicates || self.frame.is_some_and(|frame| frame.skips_duplicates);
        let uses = |graph: &Graph, site| graph.nodes.iter().any(|node| node.site == site && !node.is_inert());
        if skips_duplicates && self.seen_from_frames(arc.parent, arc.site).any(|(graph, _, site)| uses(graph, site)) {
            return None;
        }
        let mut added = if arc.with_ancestors {
            let (graph, parent, target, outer) = (&self.graph, arc.parent, arc.site.path, self.frame);
            let frame = Frame { graph, parent, arc: arc.kind, target, skips_duplicates, outer, depth };
            composer.with_ancestors(arc.site, arc.speaks, &frame)
        } else {
            Graph::new(arc.site, composer.stacks)
        };
        let top = &mut added[NodeId::ROOT];
        if top.culled {
            complain("points at a prim that is relocated away");
        }
        if !arc.speaks {
            top.make_inert();
        }
        (top.arc, top.parent, top.origin, top.to_parent, top.order) =
            (arc.kind, arc.parent, arc.origin, arc.to_parent, u16::try_from(arc.order).unwrap_or(u16::MAX));
        top.authored_depth = arc.authored_depth.unwrap_or(self.graph[arc.parent].site.path.prim_depth()) as u16;
        let id = self.graph.graft(added);
        self.schedule_implied(id);
        if arc.with_ancestors {
            for below in (id.0..self.graph.nodes.len() as u32).map(NodeId) {
                self.schedule_variants(below, true);
            }
        } else {
            self.schedule_authored(id);
            self.schedule_variants(id, false);
        }
        if arc.kind == ArcKind::Relocate {
            self.tasks.push(Task::ImpliedRelocation(id));
        }
        Some(id)
    }

    /// This graph and each that waits for it, with the node that the arc would be under and the site it would have.
    fn seen_from_frames(&self, parent: NodeId, site: Site) -> impl Iterator<Item = (&Graph, NodeId, Site)> {
        let views = std::iter::successors(Some((&self.graph, parent, site, self.frame)), |&(graph, _, site, frame)| {
            let frame = frame?;
            // This graph may be that of an ancestor of the target, still on its way down.
            let path = frame.target.replace_prefix(graph[NodeId::ROOT].site.path, site.path).unwrap_or(frame.target);
            Some((frame.graph, frame.parent, Site { path, ..site }, frame.outer))
        });
        views.map(|(graph, parent, site, _)| (graph, parent, site))
    }

    /// The kinds of the arcs from `id` up to the prim's own root.
    pub(super) fn arcs_above(&self, id: NodeId) -> impl Iterator<Item = ArcKind> {
        let own = |graph: &'_ Graph, id| {
            graph.chain(id).map(|id| graph[id].arc).filter(|&arc| arc != ArcKind::Root).collect::<SmallVec<[_; 8]>>()
        };
        let frames = std::iter::successors(self.frame, |frame| frame.outer);
        own(&self.graph, id)
            .into_iter()
            .chain(frames.flat_map(move |frame| [frame.arc].into_iter().chain(own(frame.graph, frame.parent))))
    }

    fn closes_cycle(&self, arc: &NewArc) -> bool {
        let implied_class = arc.kind.is_class() && arc.origin != arc.parent;
        // A class implied onto a relocation source only passes through.
        if arc.kind == ArcKind::Variant
            || implied_class && self.arcs_above(arc.parent).find(|kind| !kind.is_class()) == Some(ArcKind::Relocate)
        {
            return false;
        }
        self.seen_from_frames(arc.parent, arc.site).any(|(graph, parent, site)| {
            graph.chain(parent).map(|id| graph[id].site).any(|above| {
                above.stack == site.stack && (above.path.starts_with(site.path) || site.path.starts_with(above.path))
            })
        })
    }
}

/// The list that the specs of one site compose to, each item with the spec that gave it.
pub(super) fn compose_list<'a, T: Copy + Eq + std::hash::Hash>(
    stack: &'a LayerStack,
    specs: &[SpecRef],
    list: impl Fn(&'a Arcs) -> &'a ListOp<T>,
) -> Vec<(&'a ListItem<T>, SpecRef)> {
    let mut items = Vec::new();
    for &spec in specs.iter().rev() {
        if let Some(arcs) = &stack.spec(spec).arcs {
            list(arcs).apply(&mut items, |item| Some((item, spec)), |entry| entry.0.value);
        }
    }
    items
}
