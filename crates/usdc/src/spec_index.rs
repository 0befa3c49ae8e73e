//! Finds the spec of a prim by its path, and that of a property by its prim and its name.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use usdlook_sdf::{Path, Token};

use crate::tables::{Crate, Spec, spec_kind};
use crate::{Error, Result, damaged};

const END: u32 = u32::MAX;

/// Above this many properties those of a prim are found through an index.
const SCANNED_PROPERTIES: usize = 16;

type Listed = SmallVec<[(Token, Spec); SCANNED_PROPERTIES]>;

/// The spec of a prim, a variant or a variant set, and the way to those of its properties.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub spec: Spec,
    last_property: u32,
}

pub(crate) struct SpecIndex<'a> {
    file: &'a Crate,
    /// The specs that are not those of properties.
    owners: FxHashMap<Path, u32>,
    /// For the path of an owner, by its place in the table of paths, the spec of its last property.
    last_properties: Vec<u32>,
    /// For the spec of a property, its name and the previous one of its prim.
    properties: Vec<(Token, u32)>,
}

pub(crate) fn two_specs(path: Path) -> Error {
    damaged(format!("two specs have the path `{path}`"))
}

fn no_spec(path: Path) -> Error {
    damaged(format!("`{path}` is listed but has no spec"))
}

impl<'a> SpecIndex<'a> {
    pub(crate) fn new(file: &'a Crate) -> Result<Self> {
        let prims = file.specs.iter().filter(|spec| spec.kind == spec_kind::PRIM).count();
        let mut owners = FxHashMap::with_capacity_and_hasher(prims + 1, FxBuildHasher);
        let (mut last_properties, mut properties) = (vec![END; file.paths.len()], Vec::with_capacity(file.specs.len()));
        for (spec, place) in file.specs.iter().zip(0..) {
            let node = file.paths.node(spec.path)?.ok_or_else(|| damaged("a spec has no path"))?;
            let (path, property) = node.path.split();
            let mut previous = END;
            if property.is_some() {
                previous = std::mem::replace(&mut last_properties[file.paths.owner_of(node)? as usize], place);
            } else if owners.insert(path, place).is_some() {
                return Err(two_specs(path));
            }
            properties.push((property.unwrap_or_default(), previous));
        }
        Ok(Self { file, owners, last_properties, properties })
    }

    /// How many paths that are not those of properties have a spec, at most.
    pub(crate) fn owner_count(&self) -> usize {
        self.owners.len()
    }

    pub(crate) fn owner(&self, path: Path) -> Result<Owner> {
        let spec = self.file.specs[*self.owners.get(&path).ok_or_else(|| no_spec(path))? as usize];
        Ok(Owner { spec, last_property: self.last_properties[spec.path as usize] })
    }

    /// The specs of the properties of a prim that have these names, in their order and each once.
    pub(crate) fn properties(&self, prim: Path, owner: Owner, names: &[Token]) -> Result<Listed> {
        let mut unlisted: SmallVec<[(Token, Option<Spec>); SCANNED_PROPERTIES]> = SmallVec::new();
        let mut place = owner.last_property;
        while let Some(&(name, previous)) = self.properties.get(place as usize) {
            unlisted.push((name, Some(self.file.specs[place as usize])));
            place = previous;
        }
        let index: Option<FxHashMap<Token, usize>> =
            (unlisted.len() > SCANNED_PROPERTIES).then(|| unlisted.iter().map(|entry| entry.0).zip(0..).collect());
        let find = |unlisted: &[(Token, _)], name| match &index {
            Some(index) => index.get(&name).copied(),
            None => unlisted.iter().position(|entry| entry.0 == name),
        };
        let mut listed = Listed::new();
        for &name in names {
            let place = find(&unlisted, name).ok_or_else(|| no_spec(prim.property(name)))?;
            if let Some(spec) = unlisted[place].1.take() {
                listed.push((name, spec));
            }
        }
        for (place, &(name, left_over)) in unlisted.iter().enumerate() {
            if left_over.is_some() && find(&unlisted, name) != Some(place) {
                return Err(two_specs(prim.property(name)));
            }
        }
        Ok(listed)
    }
}
