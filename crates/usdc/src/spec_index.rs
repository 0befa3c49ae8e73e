//! Finds the spec of a prim by its path, and that of a property by its prim and its name.

use rustc_hash::FxHashMap;
use usdlook_sdf::{Path, Token};

use crate::tables::{Crate, Spec, spec_kind};
use crate::{Error, Result, damaged};

const END: u32 = u32::MAX;

/// The specs at and directly below the path of a prim, a variant or a variant set.
#[derive(Clone, Copy)]
struct Entry {
    spec: u32,
    /// The last of its properties in the file. Each leads to the one before it.
    last_property: u32,
}

/// The spec of a prim, a variant or a variant set, and the way to those of its properties.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub spec: Spec,
    last_property: u32,
}

pub(crate) struct SpecIndex<'a> {
    file: &'a Crate,
    owners: FxHashMap<Path, Entry>,
    /// For the spec of a property, that of the previous one of its prim.
    previous: Vec<u32>,
}

pub(crate) fn two_specs(path: Path) -> Error {
    damaged(format!("two specs have the path `{path}`"))
}

fn no_spec(path: Path) -> Error {
    damaged(format!("`{path}` is listed but has no spec"))
}

impl<'a> SpecIndex<'a> {
    pub(crate) fn new(file: &'a Crate) -> Result<Self> {
        let mut index = Self { file, owners: FxHashMap::default(), previous: vec![END; file.specs.len()] };
        index.owners.reserve(file.specs.iter().filter(|spec| spec.kind == spec_kind::PRIM).count());
        for (spec, place) in file.specs.iter().zip(0..) {
            let (path, property) = index.path_of(*spec)?;
            let owner = index.owners.entry(path).or_insert(Entry { spec: END, last_property: END });
            if property.is_some() {
                index.previous[place as usize] = std::mem::replace(&mut owner.last_property, place);
            } else if std::mem::replace(&mut owner.spec, place) != END {
                return Err(two_specs(path));
            }
        }
        Ok(index)
    }

    fn path_of(&self, spec: Spec) -> Result<(Path, Option<Token>)> {
        Ok(self.file.paths.node(spec.path)?.ok_or_else(|| damaged("a spec has no path"))?.path.split())
    }

    /// How many paths that are not those of properties have a spec, at most.
    pub(crate) fn owner_count(&self) -> usize {
        self.owners.len()
    }

    pub(crate) fn owner(&self, path: Path) -> Result<Owner> {
        let entry = self.owners.get(&path).ok_or_else(|| no_spec(path))?;
        let spec = *self.file.specs.get(entry.spec as usize).ok_or_else(|| no_spec(path))?;
        Ok(Owner { spec, last_property: entry.last_property })
    }

    /// The specs of the properties of a prim that have these names, in their order and each once.
    pub(crate) fn properties(&self, prim: Path, owner: Owner, names: &[Token]) -> Result<Vec<(Token, Spec)>> {
        let mut found = FxHashMap::with_capacity_and_hasher(names.len(), <_>::default());
        let mut place = owner.last_property;
        while let Some(&spec) = self.file.specs.get(place as usize) {
            let name = self.path_of(spec)?.1.unwrap_or_default();
            if found.insert(name, Some(spec)).is_some() {
                return Err(two_specs(prim.property(name)));
            }
            place = self.previous[place as usize];
        }
        let mut listed = Vec::with_capacity(names.len());
        for &name in names {
            let spec = found.get_mut(&name).ok_or_else(|| no_spec(prim.property(name)))?;
            listed.extend(spec.take().map(|spec| (name, spec)));
        }
        Ok(listed)
    }
}
