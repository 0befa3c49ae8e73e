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

/// What is known of one path of the file.
#[derive(Clone, Copy)]
struct Entry {
    /// Those of its spec; [`END`] if it has none.
    fields: u32,
    kind: u32,
    /// The path of the last property of a prim, or of the previous property of the same prim.
    link: u32,
}

/// The spec of a prim, a variant or a variant set, and the way to those of its properties.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub spec: Spec,
    last_property: u32,
}

/// It is in the order of the table of paths, where a prim's properties lie together. OpenUSD sorts the specs by name.
pub(crate) struct SpecIndex<'a> {
    file: &'a Crate,
    entries: Vec<Entry>,
    /// The places of the paths that have a spec and are not those of properties.
    owners: FxHashMap<Path, u32>,
}

pub(crate) fn two_specs(path: Path) -> Error {
    damaged(format!("two specs have the path `{path}`"))
}

fn no_spec(path: Path) -> Error {
    damaged(format!("`{path}` is listed but has no spec"))
}

impl<'a> SpecIndex<'a> {
    pub(crate) fn new(file: &'a Crate) -> Result<Self> {
        let path_at = |index: u32| file.paths.get(index)?.ok_or_else(|| damaged("a spec has no path"));
        let (mut entries, mut prims) = (vec![Entry { fields: END, kind: 0, link: END }; file.paths.len()], 1);
        for &Spec { path, fields, kind } in &file.specs {
            if std::mem::replace(&mut entries[path as usize], Entry { fields, kind, link: END }).fields != END {
                return Err(two_specs(path_at(path)?));
            }
            prims += usize::from(kind == spec_kind::PRIM);
        }
        let mut owners = FxHashMap::with_capacity_and_hasher(prims, FxBuildHasher);
        for (node, index) in file.paths.0.iter().zip(0..) {
            if entries[index as usize].fields == END {
                continue;
            }
            if let Some(node) = *node
                && node.path.split().1.is_some()
            {
                let owner = &mut entries[file.paths.owner_of(node)? as usize];
                entries[index as usize].link = std::mem::replace(&mut owner.link, index);
            } else if owners.insert(path_at(index)?, index).is_some() {
                return Err(two_specs(path_at(index)?));
            }
        }
        Ok(Self { file, entries, owners })
    }

    /// How many paths that are not those of properties have a spec, at most.
    pub(crate) fn owner_count(&self) -> usize {
        self.owners.len()
    }

    pub(crate) fn owner(&self, path: Path) -> Result<Owner> {
        let index = *self.owners.get(&path).ok_or_else(|| no_spec(path))?;
        let Entry { fields, kind, link } = self.entries[index as usize];
        Ok(Owner { spec: Spec { path: index, fields, kind }, last_property: link })
    }

    /// The specs of the properties of a prim that have these names, in their order and each once.
    pub(crate) fn properties(&self, prim: Path, owner: Owner, names: &[Token]) -> Result<Listed> {
        let mut unlisted: SmallVec<[(Token, Option<Spec>); SCANNED_PROPERTIES]> = SmallVec::new();
        let mut path = owner.last_property;
        while let Some(&Entry { fields, kind, link }) = self.entries.get(path as usize) {
            let name = self.file.paths.node(path)?.and_then(|node| node.path.split().1).unwrap_or_default();
            unlisted.push((name, Some(Spec { path, fields, kind })));
            path = link;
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
