use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::{Field, Patches, Path, PrimId, PrimSpec, PropertySpec, Specifier, SubLayer, Token, Value, ValueRef, field};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(pub String);

/// Turns the [`ValueRef`]s of one layer into values.
pub trait ValueDecoder: Send + Sync {
    fn decode(&self, value: ValueRef) -> Result<Value, DecodeError>;

    /// Whether a value is seen to hold only finite numbers without being decoded. False says nothing.
    fn is_plainly_finite(&self, _value: ValueRef) -> bool {
        false
    }
}

/// The specs of one layer, immutable, and numbered.
pub struct LayerData {
    specs: LayerBuilder,
    decoder: Box<dyn ValueDecoder>,
    /// With these, `specs` and `decoder` are unused.
    patches: Option<Box<Patches>>,
}

impl From<Patches> for LayerData {
    fn from(patches: Patches) -> Self {
        Self { patches: Some(Box::new(patches)), ..LayerBuilder::default().finish_without_values() }
    }
}

impl LayerData {
    pub fn patches(&self) -> Option<&Patches> {
        self.patches.as_deref()
    }

    #[inline]
    pub fn prim(&self, id: PrimId) -> &PrimSpec {
        match &self.patches {
            None => self.specs.prim(id),
            Some(patches) => patches.prim(id),
        }
    }

    #[inline]
    pub fn prim_at(&self, path: Path) -> Option<PrimId> {
        match &self.patches {
            None => self.specs.prim_at(path),
            Some(patches) => patches.prim_at(path),
        }
    }

    /// The pseudo-root, then every prim and variant spec, parents first.
    pub fn prims(&self) -> impl ExactSizeIterator<Item = (PrimId, &PrimSpec)> {
        let count = self.patches().map_or(self.specs.prims.len(), Patches::len);
        (0..count as u32).map(|index| (PrimId(index), self.prim(PrimId(index))))
    }

    /// In authored order.
    #[inline]
    pub fn properties(&self, id: PrimId) -> &[PropertySpec] {
        &self.prim(id).properties
    }

    #[inline]
    pub fn property(&self, id: PrimId, name: Token) -> Option<&PropertySpec> {
        self.prim(id).properties.named(name)
    }

    pub fn sublayers(&self) -> &[SubLayer] {
        &self.patches().map_or(self, Patches::base).specs.sublayers
    }

    /// A field of the layer's own metadata.
    pub fn field(&self, name: Token) -> Option<&Field> {
        field(&self.prim(PrimId::ROOT).metadata, name)
    }

    pub fn value(&self, value: ValueRef) -> Result<Value, DecodeError> {
        match &self.patches {
            None => self.decoder.decode(value),
            Some(patches) => patches.value(value),
        }
    }

    /// See [`ValueDecoder::is_plainly_finite`].
    pub fn is_plainly_finite(&self, value: ValueRef) -> bool {
        self.decoder.is_plainly_finite(value)
    }
}

/// Each spec is boxed, so that joining branches and growing move only pointers, and leave no large block behind.
type Specs = Vec<Box<PrimSpec>>;

/// What a reader fills.
pub struct LayerBuilder {
    prims: Specs,
    by_path: FxHashMap<Path, PrimId>,
    pub sublayers: Vec<SubLayer>,
}

impl Default for LayerBuilder {
    fn default() -> Self {
        Self::below(Path::root())
    }
}

impl LayerBuilder {
    /// For some children of the spec at `path`, which takes the place of the pseudo-root. See [`Self::adopt`].
    pub fn below(path: Path) -> Self {
        Self {
            prims: vec![Box::new(PrimSpec::new(path, Specifier::Def))],
            by_path: FxHashMap::from_iter([(path, PrimId::ROOT)]),
            sublayers: Vec::new(),
        }
    }

    /// Fails with the spec that already has this path. The caller lists the new one in its parent.
    pub fn add_prim(&mut self, spec: PrimSpec) -> Result<PrimId, PrimId> {
        match self.by_path.entry(spec.path) {
            Entry::Occupied(taken) => Err(*taken.get()),
            Entry::Vacant(free) => {
                let id = *free.insert(PrimId(self.prims.len() as u32));
                self.prims.push(Box::new(spec));
                Ok(id)
            }
        }
    }

    #[inline]
    pub fn prim(&self, id: PrimId) -> &PrimSpec {
        &self.prims[id.0 as usize]
    }

    #[inline]
    pub fn prim_mut(&mut self, id: PrimId) -> &mut PrimSpec {
        &mut self.prims[id.0 as usize]
    }

    #[inline]
    pub fn prim_at(&self, path: Path) -> Option<PrimId> {
        self.by_path.get(&path).copied()
    }

    /// In the order of their ids. The caller keeps their paths.
    pub fn prims_mut(&mut self) -> &mut [Box<PrimSpec>] {
        &mut self.prims
    }

    /// Makes room for so many more specs.
    pub fn reserve(&mut self, prims: usize) {
        self.prims.reserve(prims);
        self.by_path.reserve(prims);
    }

    /// All specs, without the index that only building needs.
    pub fn into_branch(self) -> Branch {
        Branch(self.prims)
    }

    /// Appends the children of a branch to those of `parent`, with all below them. It is false, and changes nothing, if
    /// the branch is for another parent or a name is taken.
    pub fn adopt(&mut self, parent: PrimId, Branch(prims): Branch) -> bool {
        let is_taken = |child: &PrimId| self.by_path.contains_key(&prims[child.0 as usize].path);
        if prims[0].path != self.prim(parent).path || prims[0].children.iter().any(is_taken) {
            return false;
        }
        let shift = self.prims.len() as u32 - 1;
        self.prim_mut(parent).children.extend(prims[0].children.iter().map(|child| PrimId(child.0 + shift)));
        for mut spec in prims.into_iter().skip(1) {
            for inner in spec.inner_specs_mut() {
                inner.0 += shift;
            }
            self.by_path.insert(spec.path, PrimId(self.prims.len() as u32));
            self.prims.push(spec);
        }
        true
    }

    /// Gives a spec all its properties, whose names must differ.
    pub fn set_properties(&mut self, id: PrimId, properties: impl IntoIterator<Item = PropertySpec>) {
        self.prim_mut(id).properties = properties.into_iter().collect();
    }

    pub fn finish(self, decoder: Box<dyn ValueDecoder>) -> LayerData {
        LayerData { specs: self, decoder, patches: None }
    }

    /// For a layer that has no attribute values.
    pub fn finish_without_values(self) -> LayerData {
        self.finish(Box::new(NoValues))
    }
}

/// Sibling specs that were read apart from their layer, after a stand-in for their parent.
pub struct Branch(Specs);

impl Branch {
    pub fn spec_count(&self) -> usize {
        self.0.len() - 1
    }
}

struct NoValues;

impl ValueDecoder for NoValues {
    fn decode(&self, _: ValueRef) -> Result<Value, DecodeError> {
        Err(DecodeError("the layer has no values".into()))
    }
}
