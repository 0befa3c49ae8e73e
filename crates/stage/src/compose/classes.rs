//! Inherits and specializes. A class stays live across references: each layer stack above the one that authors the
//! arc gets an implied arc to its own copy of the class.

use smallvec::SmallVec;
use usdlook_sdf::{Element, LayerOffset, Path};

use super::graph::Site;
use super::indexer::{Indexer, NewArc, compose_list};
use super::tasks::Task;
use super::{ArcKind, NodeId};
use crate::CompositionError;
use crate::mapping::Mapping;

type Nodes = SmallVec<[NodeId; 4]>;

impl<'a> Indexer<'a> {
    pub(super) fn add_classes(&mut self, id: NodeId, kind: ArcKind) {
        if !self.graph[id].contributes() {
            return;
        }
        let stack = self.stack(id);
        let classes = compose_list(stack, &self.graph[id].specs, |arcs| match kind {
            ArcKind::Inherit => &arcs.inherits,
            _ => &arcs.specializes,
        });
        for (order, (item, spec)) in (0..).zip(classes) {
            let layer = stack.layer(spec).layer.as_ref();
            if !item.value.is_prim() || item.value.has_variant() {
                self.report(CompositionError::invalid(layer.location(item.span), "a class must be a prim"));
                continue;
            }
            let mapping = self.arc_mapping(id, item.value, LayerOffset::IDENTITY).with_root_identity();
            let arc = NewArc::new(kind, id, self.graph[id].site, mapping, order);
            self.add_class(NewArc { authored: Some((layer, item.span)), ..arc });
        }
    }

    /// Finds the class's site from the arc's mapping. The site that `arc` comes with is one not to repeat.
    fn add_class(&mut self, arc: NewArc<'a>) -> Option<NodeId> {
        let here = self.graph[arc.parent].site;
        let site = Site { path: class_path(here.path, &arc.to_parent)?, ..here };
        let is_at_top = arc.parent == NodeId::ROOT && self.frame.is_none();
        if let Some(existing) = self.find_child(arc.parent, site, arc.kind, &arc.to_parent, arc.origin) {
            // A specialize displaces the class that a weaker arc has implied at the same site.
            let origin = self.graph[existing].origin;
            let both_implied = arc.origin != arc.parent && origin != arc.parent;
            let competes = is_at_top && both_implied && arc.kind == ArcKind::Specialize;
            if !competes || self.graph.compare(arc.origin, origin).is_ge() {
                return Some(existing);
            }
            for id in self.graph.subtree(existing).collect::<Nodes>() {
                self.graph[id].make_inert();
            }
        }
        // An implied class that lands where it already is stays in the graph, silent, only to be implied further.
        let speaks = site != here && site != arc.site;
        if arc.kind == ArcKind::Specialize && !is_at_top {
            let placeholder = self.add(NewArc { site, speaks: false, ..arc })?;
            let hoists = self.frame.is_none() && !self.passes_through_relocation(placeholder);
            return hoists.then(|| self.hoist(placeholder)).flatten().or(Some(placeholder));
        }
        let with_ancestors = speaks && site.path.prim_depth() > 1;
        self.add(NewArc { site, speaks, with_ancestors, skips_duplicates: speaks, ..arc })
    }

    fn find_child(
        &self,
        parent: NodeId,
        site: Site,
        kind: ArcKind,
        mapping: &Mapping,
        origin: NodeId,
    ) -> Option<NodeId> {
        let graph = &self.graph;
        // Under a relocation source different classes can have one site, so there the arc is what identifies them.
        if self.arcs_above(parent).next() == Some(ArcKind::Relocate) {
            let depth = graph.depth_below_arc(origin);
            return graph.children(parent).find(|&child| {
                let node = &graph[child];
                node.arc == kind && node.to_parent == *mapping && graph.depth_below_arc(node.origin) == depth
            });
        }
        graph.children(parent).find(|&child| graph[child].site == site)
    }

    fn class_children(&self, id: NodeId) -> Nodes {
        self.graph.children(self.graph.hoisted(id)).filter(|&child| self.graph[child].arc.is_class()).collect()
    }

    pub(super) fn schedule_implied(&mut self, id: NodeId) {
        let node = &self.graph[id];
        // A placeholder is implied further only once it is hoisted.
        let is_placeholder = node.arc == ArcKind::Specialize && node.parent != NodeId::ROOT && self.frame.is_none();
        if is_placeholder && !self.passes_through_relocation(id) {
            return;
        }
        if self.graph[id].arc.is_class() {
            self.tasks.push(Task::ImpliedClasses(self.implied_start(id)));
        } else if !self.class_children(id).is_empty() {
            self.tasks.push(Task::ImpliedClasses(id));
        }
        let brings_specializes =
            self.graph.subtree(id).skip(1).any(|below| self.graph[below].arc == ArcKind::Specialize);
        if self.frame.is_none() && brings_specializes {
            self.tasks.push(Task::HoistSpecializes(id));
        }
    }

    /// The node whose classes move on as one unit with the class `id`.
    fn implied_start(&self, mut id: NodeId) -> NodeId {
        while self.graph[id].arc.is_class() {
            let class;
            (id, class) = self.graph.hierarchy_foot(id);
            if self.graph[id].arc.is_class() && self.graph[class].site.path.starts_with(self.graph.arc_target(id)) {
                break;
            }
        }
        id
    }

    pub(super) fn imply_classes(&mut self, id: NodeId) {
        let Some(parent) = self.graph.parent(id) else { return };
        // Global classes lie outside what a reference maps, and still cross it.
        let transfer = self.graph[id].to_parent.with_root_identity();
        self.imply_hierarchy(parent, id, transfer);
    }

    fn imply_hierarchy(&mut self, destination: NodeId, start: NodeId, transfer: Mapping) {
        struct Step {
            class: NodeId,
            destination: NodeId,
            transfer: Mapping,
        }
        let steps_for = |indexer: &mut Self, source, mut destination: NodeId, mut transfer: Mapping| {
            while indexer.graph[destination].arc == ArcKind::Relocate {
                indexer.tasks.push(Task::ImpliedClasses(destination));
                transfer = indexer.graph[destination].to_parent.with_root_identity().after(&transfer);
                destination = indexer.graph[destination].parent;
            }
            let classes = indexer.class_children(source).into_iter().rev();
            classes.map(move |class| Step { class, destination, transfer: transfer.clone() })
        };
        // The classes of a class were implied along with it, unless they are authored further down in namespace.
        let depth = self.graph[start].arc.is_class().then(|| self.graph.depth_below_arc(start));
        let first = steps_for(self, start, destination, transfer);
        let mut steps: Vec<Step> = first.filter(|step| Some(self.graph.depth_below_arc(step.class)) != depth).collect();
        while let Some(Step { class, destination, transfer }) = steps.pop().filter(|_| self.composer.spend(1)) {
            let node = self.graph[class].clone();
            let mapping = transfer.after(&node.to_parent.after(&transfer.inverse())).with_root_identity();
            let destination = self.graph.hoisted(destination);
            let same = |child: &NodeId| self.graph[*child].origin == class && self.graph[*child].to_parent == mapping;
            let known = self.graph.children(destination).filter(|&child| !self.graph.is_hoisted(child)).find(same);
            let arc = NewArc {
                origin: class,
                ..NewArc::new(node.arc, destination, node.site, mapping.clone(), node.order.into())
            };
            if let Some(implied) = known.or_else(|| self.add_class(arc))
                && !self.class_children(class).is_empty()
            {
                let inner = mapping.inverse().after(&transfer.after(&node.to_parent));
                steps.extend(steps_for(self, class, implied, inner));
            }
        }
    }

    fn passes_through_relocation(&self, id: NodeId) -> bool {
        let (node, parent) = (&self.graph[id], &self.graph[self.graph[id].parent]);
        node.origin != node.parent && parent.arc == ArcKind::Relocate && parent.site == node.site
    }

    pub(super) fn hoist_specializes(&mut self, top: NodeId) {
        let live = |&id: &NodeId| !self.graph.chain(id).any(|above| self.passes_through_relocation(above));
        let specializes = self.graph.subtree(top).filter(|&id| self.graph[id].arc == ArcKind::Specialize);
        for placeholder in specializes.filter(live).collect::<Nodes>() {
            self.hoist(placeholder);
        }
    }

    fn hoist(&mut self, placeholder: NodeId) -> Option<NodeId> {
        let node = self.graph[placeholder].clone();
        let to_root = node.to_root.whole();
        if let Some(existing) = self.find_child(NodeId::ROOT, node.site, node.arc, &to_root, placeholder) {
            self.tasks.push(Task::ImpliedClasses(self.implied_start(placeholder)));
            return Some(existing);
        }
        let arc = NewArc::new(node.arc, NodeId::ROOT, node.site, to_root, node.order.into());
        let with_ancestors = node.site.path.prim_depth() > 1;
        self.add(NewArc { origin: placeholder, with_ancestors, skips_duplicates: true, ..arc })
    }
}

/// Where the class of the prim at `path` is. A class beside a prim inside a variant is in that variant too.
fn class_path(path: Path, mapping: &Mapping) -> Option<Path> {
    let class = mapping.backward(path.without_variants())?;
    let variant = path.ancestors().find(|ancestor| matches!(ancestor.element(), Element::Variant { .. }));
    variant.and_then(|variant| class.replace_prefix(variant.without_variants(), variant)).or(Some(class))
}
