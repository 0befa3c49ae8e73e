//! References and payloads.

use usdlook_diagnostic::{Span, nearest};
use usdlook_sdf::{LayerOffset, ListItem, Path, PrimId, Reference, Text};

use super::graph::Site;
use super::indexer::{Indexer, NewArc};
use super::{ArcKind, NodeId};
use crate::layer_stack::{LayerStack, SpecRef, checked_offset, expand};
use crate::mapping::Mapping;
use crate::{Asset, CompositionError, CompositionErrorKind, Layer};

/// How many prims a missing target is compared with, for a suggestion.
const MAX_SIBLINGS: usize = 100;

/// An arc whose target must turn out to exist, which variants can decide only at the end.
pub(super) struct TargetCheck<'a> {
    node: NodeId,
    layer: &'a Layer,
    span: Span,
}

struct Authored<'a> {
    item: &'a ListItem<Reference>,
    spec: SpecRef,
    /// With its variables filled in.
    asset: Text,
}

impl<'a> Indexer<'a> {
    pub(super) fn add_references(&mut self, id: NodeId, kind: ArcKind) {
        if self.graph[id].contributes() {
            for (order, authored) in (0..).zip(self.compose_references(id, kind)) {
                if let Err(error) = self.add_reference(id, kind, order, &authored) {
                    self.report(*error);
                }
            }
        }
    }

    fn compose_references(&self, id: NodeId, kind: ArcKind) -> Vec<Authored<'a>> {
        let stack = self.stack(id);
        let mut list = Vec::new();
        for &spec in self.graph[id].specs.iter().rev() {
            let Some(arcs) = &stack.spec(spec).arcs else { continue };
            let translate = |item: &'a ListItem<Reference>| {
                let asset = expand(&stack.variables, &item.value.asset, &stack.layer(spec).layer, item.span);
                let asset = asset.map_err(|error| self.report(*error)).ok()?;
                // An expression that gives nothing drops the arc; it does not make it internal.
                (asset.is_empty() == item.value.asset.is_empty()).then_some(Authored { item, spec, asset })
            };
            let op = if kind == ArcKind::Reference { &arcs.references } else { &arcs.payloads };
            op.apply(&mut list, translate, |authored| self.identity(stack, authored));
        }
        list
    }

    /// Two layers may spell one asset differently, and one spelling may mean two assets.
    fn identity(
        &self,
        stack: &LayerStack,
        authored: &Authored,
    ) -> (Result<Asset, Text>, Option<Path>, [u64; 2], String) {
        let Reference { prim, offset, custom_data, .. } = &authored.item.value;
        let anchor = &stack.layer(authored.spec).layer.anchor;
        let asset =
            (!authored.asset.is_empty()).then(|| self.composer.stacks.resolve(anchor, &authored.asset).ok()).flatten();
        let custom_data = if custom_data.is_empty() { String::new() } else { format!("{custom_data:?}") };
        (
            asset.ok_or_else(|| authored.asset.clone()),
            *prim,
            [offset.offset.to_bits(), offset.scale.to_bits()],
            custom_data,
        )
    }

    fn add_reference(
        &mut self,
        id: NodeId,
        kind: ArcKind,
        order: u32,
        authored: &Authored<'a>,
    ) -> Result<(), Box<CompositionError>> {
        let (stacks, from) = (self.composer.stacks, self.graph[id].site.stack);
        let entry = stacks[from].layer(authored.spec);
        let (layer, span, reference) = (entry.layer.as_ref(), authored.item.span, &authored.item.value);
        if reference.prim.is_some_and(|path| !path.is_prim() || path.has_variant()) {
            return Err(CompositionError::invalid(
                layer.location(span),
                format!("a {} must point at a prim", kind.name()),
            )
            .into());
        }
        let own_offset = checked_offset(reference.offset, layer, span, &mut self.composer.errors.borrow_mut());
        let mut offset = entry.offset.after(own_offset);
        let internal = authored.asset.is_empty();
        let stack = if internal { from } else { stacks.follow(from, authored.spec, &authored.asset, span)? };
        let target = stacks[stack].root();
        if !internal {
            offset.scale *= layer.time_codes_per_second() / target.time_codes_per_second();
        }
        let Some(path) = reference.prim.or_else(|| target.default_prim()) else {
            let name = if internal { "this layer".into() } else { format!("`{}`", authored.asset) };
            let message = format!("the {} names no prim, and {name} has no `defaultPrim`", kind.name());
            return Err(CompositionError::new(unresolved_in(&stacks[stack]), layer.location(span), message).into());
        };
        let mapping = self.arc_mapping(id, path, offset);
        let mapping = if internal { mapping.with_root_identity() } else { mapping };
        let arc = NewArc::new(kind, id, Site { stack, path }, mapping, order);
        if let Some(node) =
            self.add(NewArc { with_ancestors: path.prim_depth() > 1, authored: Some((layer, span)), ..arc })
        {
            self.target_checks.push(TargetCheck { node, layer, span });
        }
        Ok(())
    }

    /// Maps the target of an arc onto the node that authors it, and on through that layer stack's relocates.
    pub(super) fn arc_mapping(&self, id: NodeId, target: Path, offset: LayerOffset) -> Mapping {
        let here = self.graph[id].site.path.without_variants();
        self.stack(id).relocates.mapping_below(here).after(&Mapping::new([(target, Some(here))], offset))
    }

    pub(super) fn check_targets(&self) {
        for &TargetCheck { node, layer, span } in &self.target_checks {
            let (path, stack) = (self.graph[node].site.path, self.stack(node));
            let found = self.graph.subtree(node).any(|id| !self.graph[id].specs.is_empty());
            // Outside the prim's own graph, a variant that is not chosen yet may still supply a nested target.
            if found || self.graph[node].culled || self.frame.is_some() && path.prim_depth() > 1 {
                continue;
            }
            let message = format!("the {} points at `{path}`, which does not exist there", self.graph[node].arc.name());
            let mut error = CompositionError::new(unresolved_in(stack), layer.location(span), message);
            let data = &stack.root().data;
            let siblings = path.parent().and_then(|parent| data.prim_at(parent)).unwrap_or(PrimId::ROOT);
            let names =
                data.prim(siblings).children.iter().take(MAX_SIBLINGS).map(|&child| data.prim(child).path.name());
            let meant = nearest(&path.name(), names).map(|name| data.prim(siblings).path.child(name));
            error.diagnostic = error.diagnostic.suggest(meant);
            self.report(error);
        }
    }
}

/// A target that is missing from a damaged layer is the damage's doing.
fn unresolved_in(stack: &LayerStack) -> CompositionErrorKind {
    match stack.layers.iter().find(|entry| !entry.layer.errors.is_empty()) {
        Some(entry) => CompositionErrorKind::RejectedLayer(entry.layer.clone()),
        None => CompositionErrorKind::UnresolvedPrim,
    }
}
