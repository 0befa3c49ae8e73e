//! Relocate arcs: the prim at a target takes its opinions from the arcs above the source.

use super::graph::Site;
use super::indexer::{Indexer, NewArc};
use super::{ArcKind, NodeId};
use crate::CompositionError;
use crate::mapping::Mapping;

impl Indexer<'_> {
    fn is_relocation_source(&self, id: NodeId) -> bool {
        !self.graph[id].is_inert() && self.stack(id).relocates.is_source(self.graph[id].site.path)
    }

    pub(super) fn is_relocated_away(&self) -> bool {
        self.graph.ids().any(|id| self.is_relocation_source(id))
    }

    pub(super) fn add_relocation(&mut self, id: NodeId) {
        let (site, stack) = (self.graph[id].site, self.stack(id));
        let Some((source, location)) = stack.relocates.source_of(site.path) else { return };
        if self.graph[id].is_inert() && self.graph.depth_below_arc(id) > 0 {
            return;
        }
        // What the target's ancestors bring to it is replaced; only their variants may still override.
        let replaced: Vec<_> =
            self.graph.children(id).filter(|&child| self.graph[child].arc != ArcKind::Variant).collect();
        for child in replaced {
            self.graph.cull_subtree(child);
        }
        // The arcs below already map through the relocates, so this one maps nothing.
        let arc = NewArc::new(ArcKind::Relocate, id, Site { path: source, ..site }, Mapping::default(), 0);
        let Some(added) = self.add(NewArc { speaks: false, with_ancestors: true, ..arc }) else { return };
        for &spec in stack.specs_at(source).iter() {
            let at = stack.layer(spec).layer.location(stack.spec(spec).syntax.header);
            let mut error =
                CompositionError::invalid(at, format!("opinions at `{source}` are ignored, because it is relocated"));
            error.diagnostic = error.diagnostic.related(location.clone(), "relocated here");
            self.report(error);
        }
        // What a deeper layer stack relocates elsewhere must not arrive here as well.
        let mut pending: Vec<_> = self.graph.children(added).collect();
        while let Some(below) = pending.pop() {
            match self.graph[below].arc {
                ArcKind::Relocate => {}
                _ if self.is_relocation_source(below) => self.graph.cull_subtree(below),
                _ => pending.extend(self.graph.children(below)),
            }
        }
    }

    /// Marks the source in the layer stack above too, for classes to be implied through.
    pub(super) fn imply_relocation(&mut self, id: NodeId) {
        let parent = self.graph[id].parent;
        let Some(above) = self.graph.parent(parent) else { return };
        let Some(path) = self.graph[parent].to_parent.forward(self.graph[id].site.path) else { return };
        let site = Site { path, ..self.graph[above].site };
        if !self
            .graph
            .children(above)
            .any(|child| self.graph[child].arc == ArcKind::Relocate && self.graph[child].site == site)
        {
            let arc = NewArc::new(ArcKind::Relocate, above, site, Mapping::default(), 0);
            self.add(NewArc { origin: id, speaks: false, ..arc });
        }
    }
}
