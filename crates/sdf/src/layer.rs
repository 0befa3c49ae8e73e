use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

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

    /// The greatest of an array of integers, if it is seen without decoding them and none is negative.
    fn greatest_index(&self, _value: ValueRef) -> Option<u32> {
        None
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
        value.is_finite || self.decoder.is_plainly_finite(value)
    }

    /// See [`ValueDecoder::greatest_index`].
    pub fn greatest_index(&self, value: ValueRef) -> Option<u32> {
        self.decoder.greatest_index(value)
    }
}

/// Each spec is boxed, so that joining branches and growing move only pointers, and leave no large block behind.
type Specs = Vec<Box<PrimSpec>>;

/// Most layers are small, and would spend more on growing than on room for so many.
const USUAL_SPECS: usize = 14;

fn path_hasher(prims: &Specs) -> impl Fn(&PrimId) -> u64 {
    |id| FxBuildHasher.hash_one(prims[id.0 as usize].path)
}

/// What a reader fills.
pub struct LayerBuilder {
    prims: Specs,
    /// Hashed by the paths of the specs, which it does not repeat.
    by_path: HashTable<PrimId>,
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
        let (prims, by_path) = (Vec::with_capacity(USUAL_SPECS), HashTable::with_capacity(USUAL_SPECS));
        let mut builder = Self { prims, by_path, sublayers: Vec::new() };
        builder.push(Box::new(PrimSpec::new(path, Specifier::Def)));
        builder
    }

    /// Fails with the spec that already has this path. The caller lists the new one in its parent.
    pub fn add_prim(&mut self, spec: PrimSpec) -> Result<PrimId, PrimId> {
        match self.prim_at(spec.path) {
            Some(taken) => Err(taken),
            None => Ok(self.push(Box::new(spec))),
        }
    }

    /// Its path must be new.
    #[inline]
    fn push(&mut self, spec: Box<PrimSpec>) -> PrimId {
        let id = PrimId(self.prims.len() as u32);
        self.by_path.insert_unique(FxBuildHasher.hash_one(spec.path), id, path_hasher(&self.prims));
        self.prims.push(spec);
        id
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
        self.by_path.find(FxBuildHasher.hash_one(path), |&id| self.prim(id).path == path).copied()
    }

    /// Makes room for so many more specs.
    pub fn reserve(&mut self, prims: usize) {
        self.prims.reserve(prims);
        self.by_path.reserve(prims, path_hasher(&self.prims));
    }

    /// All specs, without the index that only building needs.
    pub fn into_branch(self) -> Branch {
        Branch(self.prims)
    }

    /// Appends the children of a branch to those of `parent`, with all below them. It is false, and changes nothing, if
    /// the branch is for another parent or a name is taken.
    pub fn adopt(&mut self, parent: PrimId, Branch(prims): Branch) -> bool {
        let is_taken = |child: &PrimId| self.prim_at(prims[child.0 as usize].path).is_some();
        if prims[0].path != self.prim(parent).path || prims[0].children.iter().any(is_taken) {
            return false;
        }
        let shift = self.prims.len() as u32 - 1;
        self.prim_mut(parent).children.extend(prims[0].children.iter().map(|child| PrimId(child.0 + shift)));
        for mut spec in prims.into_iter().skip(1) {
            for inner in spec.inner_specs_mut() {
                inner.0 += shift;
            }
            self.push(spec);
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
