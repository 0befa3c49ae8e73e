//! A layer with its sublayers, and the registry of all such stacks that a stage reaches.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::Span;
use usdlook_sdf::{LayerOffset, Path, PrimId, PrimSpec, Text};

use crate::few::Few;
use crate::limits::LAYERS_IN_STACK;
use crate::relocates::Relocates;
use crate::{
    Asset, CompositionError, CompositionErrorKind as Kind, Layer, LayerCache, LayerId, LimitExceeded, LoadError,
    ResolveError, SharedMap, Variables,
};

/// Above this many layers a stack gets an index; below it asking each layer is quicker.
const SCANNED_LAYERS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StackId(u32);

/// A spec, by the place of its layer in a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SpecRef {
    pub(crate) layer: u32,
    pub(crate) id: PrimId,
}

pub(crate) type Specs = Few<SpecRef>;

pub(crate) struct StackLayer {
    pub(crate) layer: Arc<Layer>,
    /// From this layer's time to that of the stack's root.
    pub(crate) offset: LayerOffset,
}

pub(crate) struct LayerStack {
    /// Strongest first.
    pub(crate) layers: Vec<StackLayer>,
    pub(crate) variables: Variables,
    pub(crate) relocates: Relocates,
    pub(crate) errors: Vec<CompositionError>,
    pub(crate) incomplete: bool,
    index: OnceLock<FxHashMap<Path, Specs>>,
    /// How often each layer is asked before the index pays. The stage of an edit asks for only a few prims.
    scans_before_index: usize,
    scans: AtomicUsize,
}

impl LayerStack {
    pub(crate) fn root(&self) -> &Arc<Layer> {
        &self.layers[0].layer
    }

    #[inline]
    pub(crate) fn layer(&self, spec: SpecRef) -> &StackLayer {
        &self.layers[spec.layer as usize]
    }

    pub(crate) fn spec(&self, spec: SpecRef) -> &PrimSpec {
        self.layer(spec).layer.data.prim(spec.id)
    }

    /// Strongest first.
    pub(crate) fn specs_at(&self, path: Path) -> Specs {
        if self.layers.len() > SCANNED_LAYERS
            && (self.index.get().is_some() || self.scans.fetch_add(1, Ordering::Relaxed) >= self.scans_before_index)
        {
            let index = self.index.get_or_init(|| index_specs(&self.layers));
            return index.get(&path).cloned().unwrap_or_default();
        }
        let mut specs = Specs::default();
        for (entry, layer) in self.layers.iter().zip(0..) {
            if let Some(id) = entry.layer.data.prim_at(path) {
                specs.push(SpecRef { layer, id });
            }
        }
        specs
    }
}

/// What to do with a layer that Pixar's library would reject.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RejectedLayers {
    /// Treat it as absent, as other USD tools do.
    #[default]
    Omit,
    /// Use every statement that could be read.
    Salvage,
}

pub(crate) struct Stacks {
    pub(crate) cache: Arc<LayerCache>,
    root: Asset,
    rejected: RejectedLayers,
    stacks: boxcar::Vec<LayerStack>,
    by_root: SharedMap<(LayerId, Variables), StackId>,
    /// Spares resolving an asset path again for each prim that repeats it.
    by_arc: SharedMap<(StackId, u32, Text), StackId>,
    pub(crate) exceeded: OnceLock<LimitExceeded>,
}

impl std::ops::Index<StackId> for Stacks {
    type Output = LayerStack;

    #[inline]
    fn index(&self, id: StackId) -> &LayerStack {
        &self.stacks[id.0 as usize]
    }
}

impl Stacks {
    pub(crate) fn new(cache: Arc<LayerCache>, root: Asset, rejected: RejectedLayers) -> Self {
        let (stacks, by_root, by_arc, exceeded) = Default::default();
        Self { cache, root, rejected, stacks, by_root, by_arc, exceeded }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &LayerStack> {
        self.stacks.iter().map(|(_, stack)| stack)
    }

    pub(crate) fn resolve(&self, anchor: &Asset, path: &str) -> Result<Asset, ResolveError> {
        self.cache.resolver().resolve_on_stage(&self.root, anchor, path)
    }

    pub(crate) fn exceed(&self, limit: LimitExceeded) {
        self.exceeded.get_or_init(|| limit);
    }

    pub(crate) fn omits(&self, layer: &Layer) -> bool {
        self.rejected == RejectedLayers::Omit && !layer.errors.is_empty()
    }

    /// The stack that a reference or payload authored in `spec` of the stack `from` leads to.
    pub(crate) fn follow(
        &self,
        from: StackId,
        spec: SpecRef,
        path: &Text,
        span: Span,
    ) -> Result<StackId, Box<CompositionError>> {
        let key = (from, spec.layer, path.clone());
        if let Some(known) = self.by_arc.get(&key) {
            return Ok(*known);
        }
        let layer = self.load(&self[from].layer(spec).layer, path, span)?;
        let id = self.rooted_at(layer, &self[from].variables);
        self.by_arc.insert(key, id);
        Ok(id)
    }

    fn load(&self, from: &Layer, authored: &Text, span: Span) -> Result<Arc<Layer>, Box<CompositionError>> {
        let fail = |kind, message| Box::new(CompositionError::new(kind, from.location(span), message));
        let asset = self.resolve(&from.anchor, authored).map_err(|error| {
            let ResolveError::UnmappedScheme(scheme) = &error;
            fail(Kind::UnmappedScheme(scheme.clone()), error.to_string())
        })?;
        match self.cache.load(&asset) {
            Ok(layer) if self.omits(&layer) => {
                Err(fail(Kind::RejectedLayer(layer), format!("`{authored}` is left out, because USD cannot read it")))
            }
            Ok(layer) => Ok(layer),
            Err(LoadError::Missing) => {
                let kind = Kind::MissingLayer { authored: authored.clone(), anchor: from.anchor.clone(), asset };
                Err(fail(kind, format!("the layer `{authored}` does not exist")))
            }
            Err(LoadError::ForeignFormat(format)) => {
                Err(fail(Kind::ForeignFormat(format), format!("`{authored}` needs a file format plugin")))
            }
        }
    }

    /// The stage's own stack is not the one that a reference to its root layer leads to, as in USD, where it also
    /// holds the session layer.
    pub(crate) fn of_stage(&self, root: Arc<Layer>) -> StackId {
        let variables = Variables::default().over(&root);
        StackId(self.stacks.push(self.build(root, variables)) as u32)
    }

    fn rooted_at(&self, root: Arc<Layer>, overrides: &Variables) -> StackId {
        let key = (root.id, overrides.over(&root));
        if let Some(known) = self.by_root.get(&key) {
            return *known;
        }
        let stack = self.build(root, key.1.clone());
        *self.by_root.entry(key).or_insert_with(|| StackId(self.stacks.push(stack) as u32))
    }

    fn build(&self, root: Arc<Layer>, variables: Variables) -> LayerStack {
        let mut errors = Vec::new();
        let mut layers = Vec::new();
        let mut sublayers_of: FxHashMap<*const Layer, Vec<(StackLayer, Span)>> = FxHashMap::default();
        let mut open: FxHashSet<*const Layer> = FxHashSet::default();
        let mut cycles = FxHashSet::default();
        // Depth first without recursion: `Err` marks the end of a layer's sublayers.
        let mut pending = vec![Ok(StackLayer { layer: root, offset: LayerOffset::IDENTITY })];
        while let Some(next) = pending.pop() {
            let entry = match next {
                Ok(entry) => entry,
                Err(finished) => {
                    open.remove(&finished);
                    continue;
                }
            };
            if layers.len() == LAYERS_IN_STACK {
                self.exceed(LimitExceeded::Layers);
                layers.truncate(1);
                break;
            }
            let key = Arc::as_ptr(&entry.layer);
            if !entry.layer.data.sublayers().is_empty() {
                open.insert(key);
                pending.push(Err(key));
                let sublayers =
                    sublayers_of.entry(key).or_insert_with(|| self.sublayers(&entry.layer, &variables, &mut errors));
                for (sublayer, span) in sublayers.iter().rev() {
                    if !open.contains(&Arc::as_ptr(&sublayer.layer)) {
                        let offset = entry.offset.after(sublayer.offset);
                        pending.push(Ok(StackLayer { layer: sublayer.layer.clone(), offset }));
                    } else if cycles.insert((key, *span)) {
                        let location = entry.layer.location(*span);
                        errors.push(CompositionError::invalid(location, "this sublayer leads back to itself"));
                    }
                }
            }
            layers.push(entry);
        }
        let incomplete = errors.iter().any(|error| !matches!(error.kind, Kind::Invalid))
            || layers.iter().any(|entry| !entry.layer.errors.is_empty() && entry.layer.data.prims().len() == 1);
        let relocates = Relocates::gather(layers.iter().map(|entry| &entry.layer), &mut errors);
        let specs: usize = layers.iter().map(|entry| entry.layer.data.prims().len()).sum();
        let (scans_before_index, (index, scans)) = (specs / layers.len().max(1), Default::default());
        LayerStack { layers, variables, relocates, errors, incomplete, index, scans_before_index, scans }
    }

    fn sublayers(
        &self,
        parent: &Layer,
        variables: &Variables,
        errors: &mut Vec<CompositionError>,
    ) -> Vec<(StackLayer, Span)> {
        let load = |sublayer: &usdlook_sdf::SubLayer| {
            let path = expand(variables, &sublayer.asset, parent, sublayer.span)?;
            if path.is_empty() {
                return Ok(None);
            }
            match self.load(parent, &path, sublayer.span) {
                Err(error) if matches!(error.kind, Kind::MissingLayer { .. }) && is_installed_schema(&path) => Ok(None),
                loaded => loaded.map(Some),
            }
        };
        let loaded: Vec<_> = parent.data.sublayers().par_iter().map(load).collect();
        let mut sublayers = Vec::new();
        for (sublayer, loaded) in parent.data.sublayers().iter().zip(loaded) {
            match loaded {
                Ok(Some(layer)) => {
                    let mut offset = checked_offset(sublayer.offset, parent, sublayer.span, errors);
                    offset.scale *= parent.time_codes_per_second() / layer.time_codes_per_second();
                    sublayers.push((StackLayer { layer, offset }, sublayer.span));
                }
                Ok(None) => {}
                Err(error) => errors.push(*error),
            }
        }
        sublayers
    }
}

/// Whether the path names a file such as `usdGeom/schema.usda`, which `usdGenSchema` finds in OpenUSD's installation.
/// Such a file holds only the classes that a schema inherits from, so a stage lacks nothing without it.
pub fn is_installed_schema(path: &str) -> bool {
    const LIBRARIES: [&str; 17] = [
        "usd",
        "usdGeom",
        "usdHydra",
        "usdLod",
        "usdLux",
        "usdMedia",
        "usdMtlx",
        "usdPhysics",
        "usdProc",
        "UsdProfiles",
        "usdRender",
        "usdRi",
        "usdSemantics",
        "usdShade",
        "usdSkel",
        "usdUI",
        "usdVol",
    ];
    path.strip_suffix("/schema.usda").is_some_and(|library| LIBRARIES.contains(&library))
}

fn index_specs(layers: &[StackLayer]) -> FxHashMap<Path, Specs> {
    let mut index: FxHashMap<Path, Specs> = FxHashMap::default();
    for (entry, layer) in layers.iter().zip(0..) {
        for (id, spec) in entry.layer.data.prims() {
            index.entry(spec.path).or_default().push(SpecRef { layer, id });
        }
    }
    index
}

/// `text` is an asset path or a variant's name.
pub(crate) fn expand<T: Clone + Deref<Target = str> + for<'t> From<&'t str>>(
    variables: &Variables,
    text: &T,
    layer: &Layer,
    span: Span,
) -> Result<T, Box<CompositionError>> {
    match variables.expand(text) {
        Ok(Cow::Borrowed(same)) if same.len() == text.len() => Ok(text.clone()),
        Ok(expanded) => Ok(T::from(&expanded)),
        Err(error) => {
            let message = format!("this expression has no value: {error}");
            Err(Box::new(CompositionError::invalid(layer.location(span), message)))
        }
    }
}

/// The offset, or none in place of one that cannot be undone.
pub(crate) fn checked_offset(
    offset: LayerOffset,
    layer: &Layer,
    span: Span,
    errors: &mut Vec<CompositionError>,
) -> LayerOffset {
    if offset.offset.is_finite() && offset.scale.is_finite() && offset.scale > 0.0 {
        return offset;
    }
    errors.push(CompositionError::invalid(layer.location(span), "a layer offset must be finite, with a scale above 0"));
    LayerOffset::IDENTITY
}
