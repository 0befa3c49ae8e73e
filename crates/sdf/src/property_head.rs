//! The name and the type of a property, kept once for all the specs that have them.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::trie::{Link, find_or_add};
use crate::{Token, ValueType};

const TRIES: usize = 512;
const FORKS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PropertyKind {
    Attribute,
    Relationship,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PropertyHead {
    pub name: Token,
    pub kind: PropertyKind,
    /// As authored, with its `[]`; empty for a relationship.
    pub type_name: Token,
    /// `None` for a relationship and for a type that USD does not know.
    pub ty: Option<ValueType>,
}

/// Equal for equal heads, and compared without reading them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct HeadId(usize);

struct Entry {
    head: PropertyHead,
    forks: [Link<Entry>; FORKS],
}

static TABLE: [Link<Entry>; TRIES] = [const { Link::new() }; TRIES];

impl PropertyHead {
    /// Like a name, it then lives as long as the process.
    pub fn intern(self) -> &'static Self {
        let hash = FxBuildHasher.hash_one((self.name, self.type_name)) as usize;
        let leak = || -> &'static Entry {
            crate::interned::count(size_of::<Entry>());
            Box::leak(Box::new(Entry { head: self, forks: Default::default() }))
        };
        &find_or_add(&TABLE[hash % TRIES], hash / TRIES, |entry| &entry.forks, |entry| entry.head == self, leak).head
    }

    /// The head must be [interned](Self::intern), as that of a spec is.
    #[inline]
    pub fn id(&'static self) -> HeadId {
        HeadId(std::ptr::from_ref(self).addr())
    }
}
