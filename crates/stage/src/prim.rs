//! A composed prim.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use usdlook_diagnostic::Location;
use usdlook_sdf::{Element, Field, ListOpKind, Path, PrimSpec, PropertyKind, Specifier, Token, field};

use crate::compose::{Graph, NodeId, PrimIndex, variant_set_names};
use crate::layer_stack::SpecRef;
use crate::stage::PrimData;
use crate::tree::PrimKey;
use crate::{CompositionError, Opinion, Property, PropertyOpinion, Stage};

#[derive(Clone, Copy)]
pub struct Prim<'s> {
    pub(crate) stage: &'s Stage,
    pub(crate) data: &'s PrimData,
}

/// Rules go through these many times for each prim, and a closure in its place is not inlined.
struct Opinions<'s> {
    prim: Prim<'s>,
    places: std::slice::Iter<'s, (NodeId, SpecRef)>,
}

impl<'s> Iterator for Opinions<'s> {
    type Item = Opinion<'s>;

    #[inline(always)]
    fn next(&mut self) -> Option<Opinion<'s>> {
        Some(self.prim.opinion_at(*self.places.next()?))
    }
}

impl DoubleEndedIterator for Opinions<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        Some(self.prim.opinion_at(*self.places.next_back()?))
    }
}

/// A variant set as all of a prim's opinions give it.
pub struct VariantSet<'s> {
    pub name: Token,
    /// What composition chose, which need not be one of the choices.
    pub selected: Option<Token>,
    /// The specs that hold choices, strongest first.
    pub holders: Vec<Opinion<'s>>,
}

impl VariantSet<'_> {
    /// Each once, in authored order.
    pub fn choices(&self) -> Vec<Token> {
        let mut seen = FxHashSet::default();
        self.holders.iter().flat_map(|holder| holder.choices(self.name)).filter(|&choice| seen.insert(choice)).collect()
    }
}

impl<'s> Prim<'s> {
    pub fn stage(self) -> &'s Stage {
        self.stage
    }

    #[inline]
    pub(crate) fn graph(self) -> &'s Graph {
        &self.data.graph
    }

    pub(crate) fn index(self) -> PrimIndex<'s> {
        PrimIndex { graph: self.graph(), instanceable: self.data.instanceable }
    }

    #[inline]
    pub fn path(self) -> Path {
        self.data.path
    }

    pub fn name(self) -> Token {
        self.path().name()
    }

    /// Empty for a typeless prim.
    #[inline]
    pub fn type_name(self) -> Token {
        self.data.type_name
    }

    pub fn specifier(self) -> Specifier {
        self.data.specifier
    }

    /// An inactive prim has no children.
    #[inline]
    pub fn is_active(self) -> bool {
        self.data.active
    }

    /// Neither it nor an ancestor is only an `over`.
    pub fn is_defined(self) -> bool {
        self.data.defined
    }

    /// It or an ancestor is a `class`.
    pub fn is_abstract(self) -> bool {
        self.data.in_class
    }

    /// Active, defined and not abstract: what a renderer would visit.
    #[inline]
    pub fn is_concrete(self) -> bool {
        self.is_active() && self.is_defined() && !self.is_abstract()
    }

    #[inline]
    pub fn is_instance(self) -> bool {
        self.data.instanceable && self.is_active()
    }

    /// Whether an ancestor is an instance, so that no opinion from outside that instance's arcs counts here.
    pub fn is_instance_proxy(self) -> bool {
        self.data.in_instance
    }

    /// `None` for the pseudo-root.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        (self.data.key != PrimKey::PSEUDO_ROOT).then(|| self.stage.handle(self.data.parent))
    }

    /// This prim, then each ancestor up to a root prim.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |prim| prim.parent()).filter(|prim| prim.data.key != PrimKey::PSEUDO_ROOT)
    }

    #[inline]
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.stage.children_of(self)
    }

    pub fn child(self, name: Token) -> Option<Self> {
        self.stage.child_at(self, self.path().child(name))
    }

    /// As [`Stage::prim`], and quicker for a child or a sibling.
    pub fn prim_near(self, path: Path) -> Option<Self> {
        match path.parent() {
            Some(owner) if owner == self.path() => self.stage.child_at(self, path),
            Some(owner) if Some(owner) == self.path().parent() => self.stage.child_at(self.parent()?, path),
            _ => self.stage.prim(path),
        }
    }

    /// Whether each child consists of the children of this prim's specs that have its name, and of what their own arcs
    /// bring. Instancing, relocates and value clips change that.
    pub fn has_plain_children(self) -> bool {
        !self.is_instance() && !self.data.has_clips && !self.graph().has_relocates(&self.stage.stacks)
    }

    /// Whether one of its specs has at least so many children. Nothing is composed for this.
    #[inline]
    pub fn lists_children(self, count: u8) -> bool {
        self.data.listed_children >= count
    }

    /// Whether any of its specs has an arc, a variant set or a selection.
    #[inline]
    pub fn has_arcs(self) -> bool {
        self.data.has_arcs
    }

    /// This prim and all below it, parents first.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|prim| pending.extend(prim.children().rev())))
    }

    /// The header of the strongest spec.
    pub fn location(self) -> Location {
        match self.opinions().next() {
            Some(opinion) => opinion.location(),
            None => Location::whole(&self.stage.root_layer().source),
        }
    }

    /// The paths, in any layer, that the prim is composed from. Where an arc of an ancestor finds no spec for the prim,
    /// it may be left out.
    pub fn sites(self) -> impl Iterator<Item = Path> {
        self.graph().nodes.iter().map(|node| node.site.path)
    }

    /// What went wrong with the arcs authored for this prim.
    #[inline]
    pub fn errors(self) -> &'s [CompositionError] {
        self.data.rare.get().map_or(&[], |rare| &rare.errors)
    }

    fn opinions_of(self, node: NodeId) -> impl DoubleEndedIterator<Item = Opinion<'s>> {
        let graph = self.graph();
        let stack = &self.stage.stacks[graph[node].site.stack];
        graph[node].specs.iter().map(move |&place| Opinion::new(graph, node, stack, place))
    }

    #[inline]
    fn opinions_at(self, places: &'s [(NodeId, SpecRef)]) -> Opinions<'s> {
        Opinions { prim: self, places: places.iter() }
    }

    #[inline(always)]
    fn opinion_at(self, (node, place): (NodeId, SpecRef)) -> Opinion<'s> {
        let graph = self.graph();
        Opinion::new(graph, node, &self.stage.stacks[graph[node].site.stack], place)
    }

    /// The prim stack, strongest first.
    #[inline]
    pub fn opinions(self) -> impl DoubleEndedIterator<Item = Opinion<'s>> {
        self.opinions_at(&self.data.opinions)
    }

    /// The spec that an arc brings, if the prim has its values from nowhere else.
    pub fn only_spec_through_arc(self) -> Option<&'s PrimSpec> {
        match self.data.opinions[..] {
            [(node, place)] if node != NodeId::ROOT && !self.data.has_clips => {
                Some(self.opinion_at((node, place)).spec)
            }
            _ => None,
        }
    }

    /// The part of the prim stack that is weaker than `opinion`.
    #[inline]
    pub(crate) fn opinions_after(self, opinion: Opinion) -> impl DoubleEndedIterator<Item = Opinion<'s>> + use<'s> {
        let (places, own) = (&self.data.opinions, (opinion.node, opinion.place.layer));
        self.opinions_at(&places[places.partition_point(|&(node, place)| (node, place.layer) <= own)..])
    }

    /// Of an instance, the specs whose children are ignored, because no arc of the instance brings them.
    pub fn opinions_outside_instance(self) -> impl Iterator<Item = Opinion<'s>> {
        self.opinions().filter(move |opinion| self.is_instance() && !self.graph().is_direct(opinion.node))
    }

    /// The strongest opinion on a metadata field.
    pub fn metadata(self, name: Token) -> Option<(&'s Field, Opinion<'s>)> {
        if !self.data.has_metadata {
            return None;
        }
        self.opinions().find_map(|opinion| Some((field(&opinion.spec.metadata, name)?, opinion)))
    }

    pub fn text_metadata(self, name: Token) -> Option<Token> {
        self.metadata(name)?.0.value.typed()?.as_token()
    }

    /// The applied schemas that are authored.
    pub fn api_schemas(self) -> Vec<Token> {
        let mut names = Vec::new();
        for opinion in self.opinions().rev() {
            opinion.spec.api_schemas.apply(&mut names, |item| Some(item.value), |&name| name);
        }
        names
    }

    pub fn has_api(self, name: Token) -> bool {
        for op in self.opinions().map(|opinion| &opinion.spec.api_schemas) {
            let edits = || op.items.iter().filter(|item| item.value == name).map(|item| item.kind);
            if edits().any(|kind| !matches!(kind, ListOpKind::Delete | ListOpKind::Reorder)) {
                return true;
            }
            if op.explicit || edits().any(|kind| kind == ListOpKind::Delete) {
                break;
            }
        }
        false
    }

    /// An authored attribute or relationship.
    #[inline]
    pub fn property(self, name: Token) -> Option<Property<'s>> {
        if !self.data.names.may_have(name) {
            return None;
        }
        for &place in self.data.opinions.iter() {
            if let Some(strongest) = self.opinion_at(place).property(name) {
                return Some(Property { prim: self, strongest });
            }
        }
        None
    }

    #[inline]
    pub fn attribute(self, name: Token) -> Option<Property<'s>> {
        self.property(name).filter(|property| property.kind() == PropertyKind::Attribute)
    }

    #[inline]
    pub fn relationship(self, name: Token) -> Option<Property<'s>> {
        self.property(name).filter(|property| property.kind() == PropertyKind::Relationship)
    }

    /// Every authored property once, those of stronger specs first.
    pub fn properties(self) -> Vec<Property<'s>> {
        self.properties_where(|_| true).into_vec()
    }

    /// The authored properties whose names start with `prefix`.
    #[inline(always)]
    pub fn properties_in(self, prefix: &str) -> SmallVec<[Property<'s>; 4]> {
        if !self.data.names.may_have_prefix(prefix) {
            return SmallVec::new();
        }
        self.properties_where(|name| name.starts_with(prefix))
    }

    #[inline(always)]
    pub fn properties_where(self, wanted: impl Fn(Token) -> bool) -> SmallVec<[Property<'s>; 4]> {
        let mut found: SmallVec<[Property; 4]> = SmallVec::new();
        let mut specs_that_add = 0;
        for owner in self.opinions() {
            let earlier = found.len();
            for spec in owner.spec.properties.iter() {
                if wanted(spec.name) {
                    found.push(Property { prim: self, strongest: PropertyOpinion { owner, spec } });
                }
            }
            specs_that_add += usize::from(found.len() > earlier);
        }
        // Names cannot repeat within a spec.
        if specs_that_add > 1 {
            keep_strongest(&mut found);
        }
        found
    }

    pub fn variant_sets(self) -> Vec<VariantSet<'s>> {
        let graph = self.graph();
        let mut selected = FxHashMap::default();
        for node in &graph.nodes {
            if let Element::Variant { set, choice } = node.site.path.element() {
                selected.entry(set).or_insert(choice);
            }
        }
        let mut sets: Vec<VariantSet> = Vec::new();
        let mut index_of: FxHashMap<Token, usize> = FxHashMap::default();
        for id in graph.ids().filter(|&id| graph[id].contributes()) {
            // A spec's set counts only if its own node lists the name.
            let mut listed = FxHashSet::default();
            for name in variant_set_names(&self.stage.stacks[graph[id].site.stack], &graph[id].specs) {
                listed.insert(name);
                index_of.entry(name).or_insert_with(|| {
                    sets.push(VariantSet { name, selected: selected.get(&name).copied(), holders: Default::default() });
                    sets.len() - 1
                });
            }
            for opinion in self.opinions_of(id) {
                for held in opinion.spec.arcs.iter().flat_map(|arcs| &arcs.variant_sets) {
                    if !listed.contains(&held.name) {
                        continue;
                    }
                    let holders = &mut sets[index_of[&held.name]].holders;
                    if holders.last().is_none_or(|last| !std::ptr::eq(last.spec, opinion.spec)) {
                        holders.push(opinion);
                    }
                }
            }
        }
        sets
    }

    pub fn selected_variant(self, set: Token) -> Option<Token> {
        self.graph().nodes.iter().find_map(|node| match node.site.path.element() {
            Element::Variant { set: name, choice } if name == set => Some(choice),
            _ => None,
        })
    }
}

#[inline(never)]
fn keep_strongest(properties: &mut SmallVec<[Property; 4]>) {
    let mut seen = FxHashSet::default();
    properties.retain(|property| seen.insert(property.name()));
}

impl PartialEq for Prim<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.data, other.data)
    }
}

impl Eq for Prim<'_> {}

impl std::fmt::Debug for Prim<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path().fmt(f)
    }
}
