//! One spec's part in a composed prim or property.

use std::sync::Arc;

use usdlook_diagnostic::{Location, Span};
use usdlook_sdf::{Element, LayerOffset, Path, PrimId, PrimSpec, PropertySpec, Token};

use crate::compose::{Graph, Node, NodeId};
use crate::layer_stack::{LayerStack, SpecRef};
use crate::{ArcKind, Layer, Selection, Variables};

/// A prim spec, and the way by which it reaches the stage.
#[derive(Clone, Copy)]
pub struct Opinion<'s> {
    pub layer: &'s Arc<Layer>,
    pub spec: &'s PrimSpec,
    pub(crate) place: SpecRef,
    pub(crate) stack: &'s LayerStack,
    pub(crate) graph: &'s Graph,
    pub(crate) node: NodeId,
}

impl<'s> Opinion<'s> {
    #[inline]
    pub(crate) fn new(graph: &'s Graph, node: NodeId, stack: &'s LayerStack, place: SpecRef) -> Self {
        let layer = &stack.layer(place).layer;
        Self { layer, spec: layer.data.prim(place.id), place, stack, graph, node }
    }

    pub fn id(self) -> PrimId {
        self.place.id
    }

    #[inline]
    fn node(self) -> &'s Node {
        &self.graph[self.node]
    }

    /// The arc that brings the spec in.
    pub fn arc(self) -> ArcKind {
        self.node().arc
    }

    /// The arcs from the spec up to the stage, each with the path that it points at.
    pub fn arcs(self) -> impl Iterator<Item = (ArcKind, Path)> + use<'s> {
        let below_root = self.graph.chain(self.node).filter(|&id| id != NodeId::ROOT);
        below_root.map(move |id| (self.graph[id].arc, self.graph.arc_target(id)))
    }

    /// The variant choices that the spec lies in, or that bring its layer in, outermost first. Their prims are the
    /// stage's, so a set above what a reference brings is left out.
    pub fn selections(self) -> Vec<Selection> {
        let prim = self.graph[NodeId::ROOT].site.path;
        let mut selections = Vec::new();
        // How far above the prim the arcs so far were authored.
        let mut reach = usize::MAX;
        let chain: Vec<NodeId> = self.graph.chain(self.node).filter(|&id| id != NodeId::ROOT).collect();
        for &id in chain.iter().rev() {
            let height = self.graph.depth_below_arc(id);
            match (self.graph.selection(id), prim.ancestors().nth(height)) {
                (Some((set, choice)), Some(prim)) if height <= reach => {
                    selections.push(Selection { prim, set, choice })
                }
                (Some(_), _) => {}
                (None, _) => reach = reach.min(height),
            }
        }
        selections
    }

    /// Whether the spec is in the stage's own layer stack.
    pub fn is_in_root_stack(self) -> bool {
        self.node().site.stack == self.graph[NodeId::ROOT].site.stack
    }

    /// Whether its layer stack lacks a sublayer, or has one that could not be read at all.
    pub fn stack_is_incomplete(self) -> bool {
        self.stack.incomplete
    }

    /// The specs that its layer stack has at `path`, strongest first.
    pub fn stack_specs_at(self, path: Path) -> impl Iterator<Item = (&'s Layer, &'s PrimSpec)> + use<'s> {
        let specs = self.stack.specs_at(path);
        (0..specs.len()).map(move |place| (&*self.stack.layer(specs[place]).layer, self.stack.spec(specs[place])))
    }

    /// Whether its layer stack has a spec at `path`, or arcs above there that may bring one.
    pub fn stack_may_have(self, path: Path) -> bool {
        let may_give = |spec: &PrimSpec| spec.path == path || spec.arcs.is_some() && !spec.path.is_root();
        path.ancestors().any(|above| self.stack.specs_at(above).iter().any(|&spec| may_give(self.stack.spec(spec))))
    }

    pub fn has_variant_sets(self) -> bool {
        self.spec.arcs.as_ref().is_some_and(|arcs| !arcs.variant_sets.is_empty())
    }

    /// The choices that the spec holds for a variant set.
    pub fn choices(self, set: Token) -> impl Iterator<Item = Token> + use<'s> {
        let sets = self.spec.arcs.iter().flat_map(|arcs| &arcs.variant_sets).filter(move |held| held.name == set);
        sets.flat_map(|held| &held.variants).filter_map(move |&variant| {
            match self.layer.data.prim(variant).path.element() {
                Element::Variant { choice, .. } => Some(choice),
                _ => None,
            }
        })
    }

    /// What a path authored beside this spec means on the stage; `None` if the arcs do not carry it there.
    #[inline]
    pub fn to_stage(self, path: Path) -> Option<Path> {
        self.node().to_root.forward(path)
    }

    /// Whether the arcs carry a path authored beside this spec to the stage.
    pub fn carries(self, path: Path) -> bool {
        self.node().to_root.carries(path)
    }

    /// How a path of the stage is written beside this spec.
    pub fn to_layer(self, path: Path) -> Option<Path> {
        self.node().to_root.backward(path)
    }

    /// From the layer's time to the stage's.
    pub fn offset(self) -> LayerOffset {
        self.node().to_root.offset().after(self.stack.layer(self.place).offset)
    }

    pub fn variables(self) -> &'s Variables {
        &self.stack.variables
    }

    /// The spec's header.
    pub fn location(self) -> Location {
        self.layer.location(self.spec.syntax.header)
    }

    #[inline]
    pub fn property(self, name: Token) -> Option<PropertyOpinion<'s>> {
        Some(PropertyOpinion { owner: self, spec: self.spec.properties.named(name)? })
    }

    #[inline]
    pub fn properties(self) -> impl ExactSizeIterator<Item = PropertyOpinion<'s>> + use<'s> {
        self.spec.properties.iter().map(move |spec| PropertyOpinion { owner: self, spec })
    }
}

#[derive(Clone, Copy)]
pub struct PropertyOpinion<'s> {
    pub owner: Opinion<'s>,
    pub spec: &'s PropertySpec,
}

impl PropertyOpinion<'_> {
    /// The spec's path in its layer.
    pub fn path(self) -> Path {
        self.owner.spec.path.property(self.spec.name)
    }

    pub fn at(self, span: Span) -> Location {
        self.owner.layer.location(span)
    }

    /// The property's name.
    pub fn location(self) -> Location {
        self.at(self.spec.name_span)
    }

    /// Whether both are one spec of one layer.
    pub fn is(self, other: PropertyOpinion) -> bool {
        std::ptr::eq(self.spec, other.spec)
    }
}
