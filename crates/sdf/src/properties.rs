//! The properties of one spec, and how they are found by name.

use std::ops::{BitOrAssign, Deref};

use rustc_hash::FxHashMap;
use thin_vec::ThinVec;

use crate::{PropertySpec, Token};

/// Above this many properties a spec gets an index; below it a scan is quicker.
const SCANNED_PROPERTIES: usize = 32;

/// A set of names that may claim one that it lacks, but never denies one that it has. Most names that rules ask for
/// are absent, which this tells without a search.
#[derive(Clone, Copy, Debug, Default)]
pub struct NameFilter(u64);

impl NameFilter {
    /// So many bits stand for first letters, and the others for hashes.
    const INITIALS: u8 = 16;

    #[inline]
    fn initial_bit(text: &str) -> u64 {
        1 << (text.bytes().next().unwrap_or(0) % Self::INITIALS)
    }

    #[inline]
    fn hash_bit(name: Token) -> u64 {
        let free = u64::from(64 - Self::INITIALS);
        1 << (u64::from(Self::INITIALS) + (((name.text_hash() & 0xffff) * free) >> 16))
    }

    #[inline]
    fn insert(&mut self, name: Token) {
        self.0 |= Self::initial_bit(&name) | Self::hash_bit(name);
    }

    #[inline]
    pub fn may_have(self, name: Token) -> bool {
        self.0 & Self::hash_bit(name) != 0
    }

    #[inline]
    pub fn may_have_prefix(self, prefix: &str) -> bool {
        prefix.is_empty() || self.0 & Self::initial_bit(prefix) != 0
    }
}

impl BitOrAssign for NameFilter {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The properties of a spec in authored order. Their names differ.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    specs: ThinVec<PropertySpec>,
    names: NameFilter,
    index: Option<Box<FxHashMap<Token, u32>>>,
}

impl Properties {
    pub fn with_capacity(count: usize) -> Self {
        Self { specs: ThinVec::with_capacity(count), ..Self::default() }
    }

    /// Its name must be new.
    #[inline]
    pub fn push(&mut self, spec: PropertySpec) {
        self.names.insert(spec.name);
        self.specs.push(spec);
        if self.specs.len() > SCANNED_PROPERTIES {
            self.extend_index();
        }
    }

    fn extend_index(&mut self) {
        let index = self.index.get_or_insert_default();
        for place in index.len()..self.specs.len() {
            index.insert(self.specs[place].name, place as u32);
        }
    }

    #[inline]
    pub fn names(&self) -> NameFilter {
        self.names
    }

    #[inline]
    pub fn named(&self, name: Token) -> Option<&PropertySpec> {
        if !self.names.may_have(name) {
            return None;
        }
        match &self.index {
            None => self.specs.iter().find(|spec| spec.name == name),
            Some(index) => Some(&self.specs[*index.get(&name)? as usize]),
        }
    }

    /// The caller keeps their names.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut PropertySpec> {
        self.specs.iter_mut()
    }
}

impl FromIterator<PropertySpec> for Properties {
    fn from_iter<I: IntoIterator<Item = PropertySpec>>(specs: I) -> Self {
        let specs = specs.into_iter();
        let mut properties = Self::with_capacity(specs.size_hint().0);
        for spec in specs {
            properties.push(spec);
        }
        properties
    }
}

impl Deref for Properties {
    type Target = [PropertySpec];

    #[inline]
    fn deref(&self) -> &[PropertySpec] {
        &self.specs
    }
}
