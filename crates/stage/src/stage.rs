//! The composed scene.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use usdlook_sdf::{Element, Path, Specifier, Token, token};

use crate::compose::{Composer, NodeId, PrimIndex};
use crate::layer_stack::{SpecRef, StackId, Stacks};
use crate::limits::{COMPOSED_ARCS, COMPOSED_DEPTH, COMPOSED_PRIMS};
use crate::{
    ArcKind, Asset, CompositionError, Layer, LayerCache, LimitExceeded, LoadError, Prim, Property, RejectedLayers,
    ResolveError, Resolver, Selection, Selections, SharedMap,
};

/// Fewer siblings than this are not worth spreading over threads.
const PARALLEL_SIBLINGS: usize = 256;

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
    pub(crate) index: PrimIndex,
    /// The specs of the nodes that speak, strongest first.
    pub(crate) opinions: SmallVec<[(NodeId, SpecRef); 1]>,
    pub(crate) parent: u32,
    pub(crate) type_name: Token,
    /// The type and all its bases; empty unless USD knows it.
    pub(crate) lineage: &'static [Token],
    pub(crate) specifier: Specifier,
    pub(crate) active: bool,
    pub(crate) defined: bool,
    pub(crate) in_class: bool,
    pub(crate) in_instance: bool,
    pub(crate) errors: Box<[CompositionError]>,
    pub(crate) clips: OnceLock<Box<[crate::value::ClipSet]>>,
    children: OnceLock<Box<[u32]>>,
}

pub struct Stage {
    pub(crate) stacks: Arc<Stacks>,
    root_stack: StackId,
    selections: Selections,
    prims: boxcar::Vec<PrimData>,
    by_path: SharedMap<Path, u32>,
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
        let index = Composer::new(&stacks, root_stack, &selections).pseudo_root();
        let root = PrimData {
            opinions: index.graph.opinions().collect(),
            index,
            lineage: &[],
            parent: 0,
            type_name: Token::default(),
            specifier: Specifier::Def,
            active: true,
            defined: true,
            in_class: false,
            in_instance: false,
            errors: Box::default(),
            clips: OnceLock::new(),
            children: OnceLock::new(),
        };
        let by_path = SharedMap::from_iter([(Path::root(), 0)]);
        Self { stacks, root_stack, selections, prims: boxcar::vec![root], by_path, arcs: 0.into() }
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
        let mut seen = FxHashSet::default();
        let all = self.stacks.iter().flat_map(|stack| &stack.layers).map(|entry| &entry.layer);
        let mut layers: Vec<_> = all.filter(|layer| seen.insert(layer.id)).cloned().collect();
        layers.sort_by(|a, b| a.asset.cmp(&b.asset));
        layers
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
        self.handle(0)
    }

    #[inline]
    pub(crate) fn handle(&self, id: u32) -> Prim<'_> {
        Prim { stage: self, id, data: &self.prims[id as usize] }
    }

    /// How many prims have been composed so far.
    pub fn composed(&self) -> usize {
        self.prims.count() - 1
    }

    pub fn prim(&self, path: Path) -> Option<Prim<'_>> {
        if let Some(id) = self.by_path.get(&path) {
            return Some(self.handle(*id));
        }
        let Element::Prim(name) = path.element() else { return None };
        let parent = self.prim(path.parent().filter(|_| path.element_count() <= COMPOSED_DEPTH)?)?;
        let exists = parent.data.children.get().is_none()
            && parent.is_active()
            && parent.data.index.has_child(name, &self.stacks);
        // Another thread may have listed the children since the first look.
        let id = if exists { self.compose(parent, name) } else { self.by_path.get(&path).map(|id| *id) };
        id.map(|id| self.handle(id))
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

    pub(crate) fn children_of<'s>(&'s self, parent: Prim<'s>) -> &'s [u32] {
        if let Some(children) = parent.data.children.get() {
            return children;
        }
        let names = if parent.is_active() { parent.data.index.child_names(&self.stacks) } else { Vec::new() };
        let compose = |&name: &Token| self.compose(parent, name);
        let children: Vec<u32> = match names.len() < PARALLEL_SIBLINGS {
            true => names.iter().filter_map(compose).collect(),
            false => names.par_iter().with_min_len(PARALLEL_SIBLINGS / 8).filter_map(compose).collect(),
        };
        parent.data.children.get_or_init(|| children.into())
    }

    fn compose(&self, parent: Prim, name: Token) -> Option<u32> {
        if parent.path().element_count() >= COMPOSED_DEPTH {
            self.stacks.exceed(LimitExceeded::Depth);
        }
        if self.exceeded().is_some() {
            return None;
        }
        let (index, errors) =
            Composer::new(&self.stacks, self.root_stack, &self.selections).child(&parent.data.index, name);
        let (path, arcs) = (index.graph.nodes[0].site.path, index.graph.nodes.len() - 1);
        let data = self.describe(parent, index, errors);
        let id = *self.by_path.entry(path).or_insert_with(|| self.prims.push(data) as u32);
        if id as usize > COMPOSED_PRIMS {
            self.stacks.exceed(LimitExceeded::Prims);
        } else if arcs > 0 && self.arcs.fetch_add(arcs, Ordering::Relaxed) > COMPOSED_ARCS {
            self.stacks.exceed(LimitExceeded::Arcs);
        }
        Some(id)
    }

    fn describe(&self, parent: Prim, index: PrimIndex, errors: Vec<CompositionError>) -> PrimData {
        let graph = &index.graph;
        let (mut type_name, mut active, mut specifier, mut inherited_class) = (None, None, None, false);
        let opinions: SmallVec<_> = graph.opinions().collect();
        for &(id, place) in &opinions {
            let spec = self.stacks[graph[id].site.stack].spec(place);
            type_name =
                type_name.or(Some(spec.type_name).filter(|&name| !name.is_empty() && name != token!("__AnyType__")));
            active = active.or(spec.active);
            // Inheriting from a class does not make a prim one, unless nothing else defines it.
            let inherits = || graph.chain(id).any(|id| graph[id].arc == ArcKind::Inherit && !graph[id].ancestral);
            match spec.specifier {
                Specifier::Over => {}
                Specifier::Class if inherits() => inherited_class = true,
                defining => specifier = specifier.or(Some(defining)),
            }
        }
        let specifier = specifier.unwrap_or(if inherited_class { Specifier::Class } else { Specifier::Over });
        PrimData {
            parent: parent.id,
            opinions,
            type_name: type_name.unwrap_or_default(),
            lineage: type_name.map_or(&[], |name| crate::schema::lineage(name, self.root_layer())),
            specifier,
            active: active.unwrap_or(true),
            defined: parent.data.defined && specifier != Specifier::Over,
            in_class: parent.data.in_class || specifier == Specifier::Class,
            in_instance: parent.data.in_instance || parent.data.index.instanceable,
            errors: errors.into(),
            clips: OnceLock::new(),
            children: OnceLock::new(),
            index,
        }
    }
}
