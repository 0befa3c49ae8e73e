//! The composed scene.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use once_cell::race::OnceBox;
use rustc_hash::FxHashSet;
use usdlook_schema::Schema;
use usdlook_sdf::{NameFilter, Path, Specifier, Token, token};

use crate::compose::{ChildName, Composer, Graph, NodeId};
use crate::few::Few;
use crate::layer_stack::{SpecRef, StackId, Stacks};
use crate::limits::{COMPOSED_ARCS, COMPOSED_DEPTH};
use crate::tree::{Children, PrimKey, Tree};
use crate::{
    ArcKind, Asset, CompositionError, Layer, LayerCache, LimitExceeded, LoadError, Prim, Property, RejectedLayers,
    ResolveError, Resolver, Selection, Selections,
};

#[derive(Clone, Debug, Default)]
pub struct StageOptions {
    pub rejected: RejectedLayers,
    pub selections: Selections,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The layer's errors say why.
    #[error("USD cannot read this layer")]
    Rejected(Arc<Layer>),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
}

pub(crate) struct PrimData {
    pub(crate) graph: Graph,
    pub(crate) instanceable: bool,
    /// The specs of the nodes that speak, strongest first.
    pub(crate) opinions: Few<(NodeId, SpecRef)>,
    /// The names of the properties in those specs.
    pub(crate) names: NameFilter,
    pub(crate) path: Path,
    /// These two are set when the prim is stored. A stage numbers its prims in that order.
    pub(crate) key: PrimKey,
    pub(crate) number: u32,
    pub(crate) parent: PrimKey,
    pub(crate) type_name: Token,
    /// The type that it counts as, if USD knows one.
    pub(crate) schema: Option<&'static Schema>,
    pub(crate) specifier: Specifier,
    pub(crate) active: bool,
    pub(crate) defined: bool,
    pub(crate) in_class: bool,
    pub(crate) in_instance: bool,
    /// Whether all prims above it [only group](Prim::only_groups) their children.
    pub(crate) in_groups: bool,
    /// Whether any of its specs has a composition field, metadata, or value clips at or above it.
    pub(crate) has_arcs: bool,
    pub(crate) has_metadata: bool,
    pub(crate) has_clips: bool,
    /// The most children that one of its specs has, up to 255.
    pub(crate) listed_children: u8,
    /// Then `children` is never filled, which would take two atomic writes.
    pub(crate) is_leaf: bool,
    pub(crate) rare: OnceBox<RareData>,
    pub(crate) children: OnceLock<Children>,
}

/// What few prims have.
#[derive(Default)]
pub(crate) struct RareData {
    pub(crate) errors: Vec<CompositionError>,
    pub(crate) clips: OnceBox<Vec<crate::value::ClipSet>>,
}

pub struct Stage {
    pub(crate) stacks: Arc<Stacks>,
    root_stack: StackId,
    selections: Selections,
    pub(crate) tree: Tree,
    arcs: AtomicUsize,
}

impl Stage {
    /// Composes every prim, on all threads.
    pub fn open(cache: &Arc<LayerCache>, root: &Asset, options: StageOptions) -> Result<Self, OpenError> {
        let stage = Self::open_lazy(cache, root, options)?;
        stage.populate()?;
        Ok(stage)
    }

    /// Composes prims only as they are asked for. Past a limit they go missing, and [`Self::exceeded`] says so.
    pub fn open_lazy(cache: &Arc<LayerCache>, root: &Asset, options: StageOptions) -> Result<Self, OpenError> {
        let layer = cache.load(root)?;
        let stacks = Stacks::new(cache.clone(), root.clone(), options.rejected);
        if stacks.omits(&layer) {
            return Err(OpenError::Rejected(layer));
        }
        let root_stack = stacks.of_stage(layer);
        let stage = Self::new(Arc::new(stacks), root_stack, options.selections);
        stage.exceeded().map_or(Ok(stage), |limit| Err(limit.into()))
    }

    /// A lazy stage over the same layers, with one more selection.
    pub fn with_selection(&self, selection: Selection) -> Self {
        self.with_selections(&[selection])
    }

    /// Likewise with several. Of two for one set, the later counts.
    pub fn with_selections(&self, more: &[Selection]) -> Self {
        let mut selections = self.selections.clone();
        for &selection in more {
            selections.insert(selection);
        }
        Self::new(self.stacks.clone(), self.root_stack, selections)
    }

    fn new(stacks: Arc<Stacks>, root_stack: StackId, selections: Selections) -> Self {
        let graph = Composer::new(&stacks, root_stack, &selections).pseudo_root();
        let root = PrimData {
            specifier: Specifier::Def,
            type_name: Token::default(),
            schema: None,
            active: true,
            defined: true,
            in_class: false,
            ..PrimData::new(&stacks, root_stack, None, graph, false, Vec::new())
        };
        Self { stacks, root_stack, selections, tree: Tree::new(root), arcs: 0.into() }
    }

    pub fn exceeded(&self) -> Option<LimitExceeded> {
        self.stacks.exceeded.get().copied()
    }

    pub fn cache(&self) -> &Arc<LayerCache> {
        &self.stacks.cache
    }

    pub fn resolver(&self) -> &Resolver {
        self.stacks.cache.resolver()
    }

    /// Where `path`, authored in the layer at `anchor`, leads on this stage.
    pub fn resolve(&self, anchor: &Asset, path: &str) -> Result<Asset, ResolveError> {
        self.stacks.resolve(anchor, path)
    }

    pub fn selections(&self) -> &Selections {
        &self.selections
    }

    pub fn root_layer(&self) -> &Arc<Layer> {
        self.stacks[self.root_stack].root()
    }

    /// The root layer and its sublayers, strongest first.
    pub fn layer_stack(&self) -> impl Iterator<Item = &Arc<Layer>> {
        self.stacks[self.root_stack].layers.iter().map(|entry| &entry.layer)
    }

    /// Every layer that composition has reached so far, here or under other selections, in the order of their names.
    pub fn layers(&self) -> Vec<Arc<Layer>> {
        let mut layers: Vec<_> = self.unsorted_layers().cloned().collect();
        layers.sort_by(|a, b| a.asset.cmp(&b.asset));
        layers
    }

    /// The same, in an order that may differ from run to run.
    pub fn unsorted_layers(&self) -> impl Iterator<Item = &Arc<Layer>> {
        let mut seen = FxHashSet::default();
        let all = self.stacks.iter().flat_map(|stack| &stack.layers).map(|entry| &entry.layer);
        all.filter(move |layer| seen.insert(layer.id))
    }

    /// What is wrong with the sublayers and relocates of the layer stacks reached so far, in no fixed order.
    pub fn layer_stack_errors(&self) -> impl Iterator<Item = &CompositionError> {
        self.stacks.iter().flat_map(|stack| &stack.errors)
    }

    /// Every error of the stage, each once, in order of file and place.
    pub fn errors(&self) -> Vec<&CompositionError> {
        let mut errors: Vec<_> = self.traverse().flat_map(Prim::errors).collect();
        errors.extend(self.layer_stack_errors());
        fn key<'a>(error: &&'a CompositionError) -> impl Ord + use<'a> {
            let diagnostic = &error.diagnostic;
            (diagnostic.location.file.path(), diagnostic.location.span, &diagnostic.message)
        }
        errors.sort_by_key(key);
        errors.dedup_by(|a, b| key(a) == key(b));
        errors
    }

    pub fn pseudo_root(&self) -> Prim<'_> {
        self.handle(PrimKey::PSEUDO_ROOT)
    }

    pub fn property(&self, path: Path) -> Option<Property<'_>> {
        self.prim(path.parent().filter(|_| path.is_property())?)?.property(path.name())
    }

    pub fn default_prim(&self) -> Option<Prim<'_>> {
        self.prim(self.root_layer().default_prim()?)
    }

    /// Every prim, parents first: overs, classes, inactive prims and the insides of instances too.
    pub fn traverse(&self) -> impl Iterator<Item = Prim<'_>> {
        self.pseudo_root().descendants().skip(1)
    }

    /// `None` past a limit.
    pub(crate) fn compose(&self, parent: Prim, name: ChildName) -> Option<PrimData> {
        if parent.path().element_count() >= COMPOSED_DEPTH {
            self.stacks.exceed(LimitExceeded::Depth);
        }
        if self.exceeded().is_some() {
            return None;
        }
        let (graph, instanceable, errors) =
            Composer::new(&self.stacks, self.root_stack, &self.selections).child(parent.index(), name);
        let arcs = graph.nodes.len() - 1;
        if arcs > 0 && self.arcs.fetch_add(arcs, Ordering::Relaxed) > COMPOSED_ARCS {
            self.stacks.exceed(LimitExceeded::Arcs);
        }
        Some(PrimData::new(&self.stacks, self.root_stack, Some(parent), graph, instanceable, errors))
    }
}

impl PrimData {
    fn new(
        stacks: &Stacks,
        root_stack: StackId,
        parent: Option<Prim>,
        graph: Graph,
        instanceable: bool,
        errors: Vec<CompositionError>,
    ) -> Self {
        let (mut type_name, mut active, mut specifier, mut inherited_class) = (None, None, None, false);
        let (mut names, mut has_arcs, mut has_metadata) = (NameFilter::default(), false, false);
        let mut listed_children = 0;
        let opinions = graph.opinions();
        for &(id, place) in opinions.iter() {
            let spec = stacks[graph[id].site.stack].spec(place);
            if type_name.is_none() && !spec.type_name.is_empty() && spec.type_name != token!("__AnyType__") {
                type_name = Some(spec.type_name);
            }
            active = active.or(spec.active);
            names |= spec.properties.names();
            listed_children = spec.children.len().max(listed_children);
            has_arcs |= spec.arcs.is_some();
            has_metadata |= !spec.metadata.is_empty();
            // Inheriting from a class does not make a prim one, unless nothing else defines it.
            let inherits = || graph.chain(id).any(|id| graph[id].arc == ArcKind::Inherit && !graph[id].ancestral);
            match spec.specifier {
                Specifier::Over => {}
                Specifier::Class if inherits() => inherited_class = true,
                defining => specifier = specifier.or(Some(defining)),
            }
        }
        let specifier = specifier.unwrap_or(if inherited_class { Specifier::Class } else { Specifier::Over });
        let is_leaf = listed_children == 0 && !graph.has_relocates(stacks);
        Self {
            opinions,
            names,
            path: graph[NodeId::ROOT].site.path,
            key: PrimKey::PSEUDO_ROOT,
            number: 0,
            parent: parent.map_or(PrimKey::PSEUDO_ROOT, |parent| parent.data.key),
            type_name: type_name.unwrap_or_default(),
            schema: type_name.and_then(|name| crate::schema::of_type(name, stacks[root_stack].root())),
            specifier,
            active: active.unwrap_or(true),
            defined: parent.is_none_or(Prim::is_defined) && specifier != Specifier::Over,
            in_class: parent.is_some_and(Prim::is_abstract) || specifier == Specifier::Class,
            in_instance: parent.is_some_and(|parent| parent.data.in_instance || parent.data.instanceable),
            in_groups: parent.is_none_or(|parent| parent.data.in_groups && parent.only_groups()),
            has_arcs,
            has_metadata,
            has_clips: graph.nodes.iter().any(|node| node.has_clips),
            listed_children: listed_children.min(u8::MAX.into()) as u8,
            rare: match errors.is_empty() {
                true => OnceBox::new(),
                false => OnceBox::with_value(Box::new(RareData { errors, clips: OnceBox::new() })),
            },
            is_leaf,
            children: OnceLock::new(),
            graph,
            instanceable,
        }
    }
}
