//! The name and the type of a property, kept once for all the specs that have them.

use std::hash::BuildHasher;

use once_cell::race::OnceRef;
use rustc_hash::FxBuildHasher;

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

/// Entries form tries on their hashes, as those of tokens do.
struct Entry {
    head: PropertyHead,
    forks: [OnceRef<'static, Entry>; FORKS],
}

static TABLE: [OnceRef<'static, Entry>; TRIES] = [const { OnceRef::new() }; TRIES];

impl PropertyHead {
    /// Like a name, it then lives as long as the process. Equal heads get one address.
    pub fn intern(self) -> &'static Self {
        let hash = FxBuildHasher.hash_one((self.name, self.type_name)) as usize;
        let (mut link, mut route) = (&TABLE[hash % TRIES], hash / TRIES);
        loop {
            let entry = link.get_or_init(|| {
                crate::interned::count(size_of::<Entry>());
                Box::leak(Box::new(Entry { head: self, forks: Default::default() }))
            });
            if entry.head == self {
                return &entry.head;
            }
            (link, route) = (&entry.forks[route % FORKS], route / FORKS);
        }
    }
}
