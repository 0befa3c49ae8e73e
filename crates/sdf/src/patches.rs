//! The specs of a text layer with some prims replaced or added, so that an edit need not parse the others again.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::{Location, SourceFile, Span};

use crate::shift::shift_prim;
use crate::{DecodeError, LayerData, Path, PrimId, PrimSpec, Value, ValueRef};

/// One prim with all below it, as a layer of its own that holds nothing else but the way there.
pub struct Excerpt {
    pub prim: Path,
    pub source: Arc<SourceFile>,
    pub data: LayerData,
}

/// The texts of the base and of the excerpts are numbered end to end, so a span tells which it is in.
#[derive(Clone)]
pub struct Patches {
    base: Arc<dyn AsRef<LayerData> + Send + Sync>,
    /// A replaced spec keeps its id, and added ones follow those of the base.
    specs: FxHashMap<PrimId, Arc<PrimSpec>>,
    added: FxHashMap<Path, PrimId>,
    /// Each with the number of its first byte.
    excerpts: Vec<(u32, Arc<Excerpt>)>,
    end: usize,
}

impl Patches {
    /// `base` was read from a text of `length` bytes.
    pub fn new(base: Arc<dyn AsRef<LayerData> + Send + Sync>, length: usize) -> Self {
        Self { base, specs: FxHashMap::default(), added: FxHashMap::default(), excerpts: Vec::new(), end: length }
    }

    /// Takes the prim of an excerpt, which must have every spec that the layer has there. A new one comes last among
    /// its siblings. `None` if its parent is missing, or if spans cannot reach so far.
    pub fn with(&self, excerpt: &Arc<Excerpt>) -> Option<Self> {
        let end = self.end + excerpt.source.text().len();
        let start = u32::try_from(end).and(u32::try_from(self.end)).ok()?;
        let parent = self.prim_at(excerpt.prim.parent()?)?;
        let mut patches = Self { end, ..self.clone() };
        patches.excerpts.push((start, excerpt.clone()));

        let mut ids = Vec::new();
        for (_, spec) in excerpt.data.prims() {
            let free = PrimId(patches.len() as u32);
            ids.push(self.prim_at(spec.path).unwrap_or_else(|| *patches.added.entry(spec.path).or_insert(free)));
        }
        for (id, spec) in excerpt.data.prims().filter(|(_, spec)| spec.path.starts_with(excerpt.prim)) {
            let mut spec = spec.clone();
            for inner in spec.inner_specs_mut() {
                *inner = ids[inner.0 as usize];
            }
            shift_prim(&mut spec, start);
            patches.specs.insert(ids[id.0 as usize], Arc::new(spec));
        }
        if self.prim_at(excerpt.prim).is_none() {
            let mut spec = self.prim(parent).clone();
            spec.children.push(patches.prim_at(excerpt.prim)?);
            patches.specs.insert(parent, Arc::new(spec));
        }
        Some(patches)
    }

    pub(crate) fn base(&self) -> &LayerData {
        (*self.base).as_ref()
    }

    pub(crate) fn len(&self) -> usize {
        self.base().prims().len() + self.added.len()
    }

    pub(crate) fn prim(&self, id: PrimId) -> &PrimSpec {
        self.specs.get(&id).map_or_else(|| self.base().prim(id), Arc::as_ref)
    }

    pub(crate) fn prim_at(&self, path: Path) -> Option<PrimId> {
        self.base().prim_at(path).or_else(|| self.added.get(&path).copied())
    }

    /// The excerpt that a span is in, and the span there. `None` for one of the base.
    fn in_excerpt(&self, span: Span) -> Option<(&Excerpt, Span)> {
        let (start, excerpt) =
            self.excerpts[..self.excerpts.partition_point(|(start, _)| *start <= span.start)].last()?;
        Some((excerpt, Span { start: span.start - start, end: span.end - start }))
    }

    pub(crate) fn value(&self, value: ValueRef) -> Result<Value, DecodeError> {
        match self.in_excerpt(value.span()) {
            Some((excerpt, span)) => excerpt.data.value(ValueRef::in_text(value.form, value.len, span)),
            None => self.base().value(value),
        }
    }

    /// The place of a span in the text of its excerpt. `None` for one of the base.
    pub fn location(&self, span: Span) -> Option<Location> {
        self.in_excerpt(span).map(|(excerpt, span)| Location::new(&excerpt.source, span))
    }
}
