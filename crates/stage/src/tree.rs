//! The prims of a stage that have been composed so far. Finding one takes no lock.
//!
//! Whoever first asks for the children of a prim decides how they are kept. A walk asks for all, and they are stored
//! side by side. An edit or a trial of a variant asks for one by name, and then each is stored by itself.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use once_cell::race::OnceBox;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use usdlook_sdf::{Element, Path};

use crate::compose::ChildName;
use crate::limits::{COMPOSED_DEPTH, COMPOSED_PRIMS};
use crate::stage::PrimData;
use crate::{LimitExceeded, Prim, SharedMap, Stage};

/// Fewer siblings than this are not worth spreading over threads.
const PARALLEL_SIBLINGS: usize = 256;
const SIBLINGS_IN_SHARE: usize = 24;
/// Above this many siblings, one is found through an index.
const SCANNED_SIBLINGS: usize = 8;

/// Where a prim is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PrimKey {
    family: u32,
    index: u32,
}

impl PrimKey {
    pub(crate) const PSEUDO_ROOT: Self = Self::alone(0);

    const fn alone(family: u32) -> Self {
        Self { family, index: 0 }
    }
}

/// How the children of a prim are kept.
pub(crate) enum Children {
    None,
    Family(u32),
    /// With their place among the tree's lists, once all have been asked for.
    OneByOne(OnceLock<u32>),
}

/// All children of a prim, or one prim by itself.
struct Family {
    prims: Box<[PrimData]>,
    by_path: OnceBox<FxHashMap<Path, u32>>,
}

pub(crate) struct Tree {
    families: boxcar::Vec<Family>,
    /// The family of each prim that was composed by itself.
    singles: SharedMap<Path, u32>,
    /// For a prim with such children, the families of them all.
    lists: boxcar::Vec<Box<[u32]>>,
    count: AtomicUsize,
}

/// The children of one prim.
#[derive(Clone, Copy)]
enum Siblings<'s> {
    Together(&'s [PrimData]),
    Apart(&'s [u32]),
}

impl Family {
    fn new(prims: Vec<PrimData>) -> Self {
        Self { prims: prims.into(), by_path: OnceBox::new() }
    }

    fn find(&self, path: Path) -> Option<u32> {
        let mut paths = self.prims.iter().map(|prim| prim.path).zip(0..);
        if self.prims.len() <= SCANNED_SIBLINGS {
            return paths.find(|&(own, _)| own == path).map(|(_, index)| index);
        }
        self.by_path.get_or_init(|| Box::new(paths.collect())).get(&path).copied()
    }
}

impl Tree {
    pub(crate) fn new(pseudo_root: PrimData) -> Self {
        let (singles, lists, count) = Default::default();
        Self { families: boxcar::vec![Family::new(vec![pseudo_root])], singles, lists, count }
    }
}

impl<'s> Prim<'s> {
    #[inline]
    fn known_children(self) -> Option<&'s Children> {
        if self.data.is_leaf { Some(&Children::None) } else { self.data.children.get() }
    }

    /// The children if they have all been composed together, and else none.
    pub fn composed_children(self) -> impl Iterator<Item = Self> {
        let prims = match self.known_children() {
            Some(&Children::Family(family)) => &*self.stage.tree.families[family as usize].prims,
            _ => &[],
        };
        prims.iter().map(move |data| Prim { stage: self.stage, data })
    }

    /// Whether it is known to have no children, without any being composed.
    #[inline]
    pub(crate) fn is_leaf(self) -> bool {
        matches!(self.known_children(), Some(Children::None))
    }
}

impl Stage {
    #[inline]
    pub(crate) fn handle(&self, key: PrimKey) -> Prim<'_> {
        Prim { stage: self, data: &self.tree.families[key.family as usize].prims[key.index as usize] }
    }

    /// How many prims have been composed so far.
    pub fn composed(&self) -> usize {
        self.tree.count.load(Ordering::Relaxed)
    }

    pub fn prim(&self, path: Path) -> Option<Prim<'_>> {
        let Some(parent) = path.parent() else { return Some(self.pseudo_root()) };
        if !path.is_prim() || path.element_count() > COMPOSED_DEPTH {
            return None;
        }
        self.child_at(self.prim(parent)?, path)
    }

    /// `path` is that of a child of `parent`.
    pub(crate) fn child_at<'s>(&'s self, parent: Prim<'s>, path: Path) -> Option<Prim<'s>> {
        let Element::Prim(name) = path.element() else { return None };
        let exists = || parent.is_active() && parent.index().has_child(name, &self.stacks);
        let children = match parent.known_children() {
            Some(children) => children,
            None if exists() => parent.data.children.get_or_init(|| Children::OneByOne(OnceLock::new())),
            None => return None,
        };
        let key = match *children {
            Children::None => return None,
            Children::Family(family) => PrimKey { family, index: self.tree.families[family as usize].find(path)? },
            Children::OneByOne(_) => match self.single(path) {
                Some(family) => PrimKey::alone(family),
                None if exists() => PrimKey::alone(self.add_single(parent, name.into())?),
                None => return None,
            },
        };
        Some(self.handle(key))
    }

    #[inline]
    pub(crate) fn children_of<'s>(
        &'s self,
        parent: Prim<'s>,
    ) -> impl DoubleEndedIterator<Item = Prim<'s>> + ExactSizeIterator {
        let siblings = match parent.known_children().unwrap_or_else(|| self.add_family(parent)) {
            Children::None => Siblings::Apart(&[]),
            &Children::Family(family) => Siblings::Together(&self.tree.families[family as usize].prims),
            Children::OneByOne(list) => {
                let list = list.get().unwrap_or_else(|| self.add_list(parent, list));
                Siblings::Apart(&self.tree.lists[*list as usize])
            }
        };
        let count = match siblings {
            Siblings::Together(prims) => prims.len(),
            Siblings::Apart(families) => families.len(),
        };
        (0..count as u32).map(move |index| match siblings {
            Siblings::Together(prims) => Prim { stage: self, data: &prims[index as usize] },
            Siblings::Apart(families) => self.handle(PrimKey::alone(families[index as usize])),
        })
    }

    /// Threads that get here together each compose the children, since waiting for another could deadlock the pool.
    fn add_family<'s>(&'s self, parent: Prim<'s>) -> &'s Children {
        let prims = self.map_child_names(parent, |name| self.compose(parent, name));
        parent.data.children.get_or_init(|| match prims.is_empty() {
            true => Children::None,
            false => Children::Family(self.store(prims)),
        })
    }

    fn add_list<'s>(&self, parent: Prim, list: &'s OnceLock<u32>) -> &'s u32 {
        let known_or_new =
            |child: ChildName| self.single(parent.path().child(child.name)).or_else(|| self.add_single(parent, child));
        let families = self.map_child_names(parent, known_or_new);
        list.get_or_init(|| self.tree.lists.push(families.into()) as u32)
    }

    fn single(&self, path: Path) -> Option<u32> {
        self.tree.singles.get(&path).map(|family| *family)
    }

    fn add_single(&self, parent: Prim, name: ChildName) -> Option<u32> {
        let prim = self.compose(parent, name)?;
        Some(*self.tree.singles.entry(prim.path).or_insert_with(|| self.store(vec![prim])))
    }

    fn store(&self, mut prims: Vec<PrimData>) -> u32 {
        let earlier = self.tree.count.fetch_add(prims.len(), Ordering::Relaxed);
        if earlier + prims.len() > COMPOSED_PRIMS {
            self.stacks.exceed(LimitExceeded::Prims);
        }
        let with_places = |family: usize| {
            for (prim, index) in prims.iter_mut().zip(0..) {
                (prim.key, prim.number) = (PrimKey { family: family as u32, index }, earlier as u32 + index + 1);
            }
            Family::new(prims)
        };
        self.tree.families.push_with(with_places) as u32
    }

    /// `make` gives `None` only once the stage is past a limit.
    fn map_child_names<T: Send>(&self, parent: Prim, make: impl Fn(ChildName) -> Option<T> + Sync) -> Vec<T> {
        if !parent.is_active() {
            return Vec::new();
        }
        let names = parent.index().child_names(&self.stacks);
        let make = |(place, name)| make(ChildName { name, place });
        if names.len() < PARALLEL_SIBLINGS {
            let mut made = Vec::with_capacity(names.len());
            made.extend(names.into_iter().enumerate().map_while(make));
            return made;
        }
        // Each may have a file to read, so a share that is left to one thread must be small.
        let shares = names.into_par_iter().enumerate().with_min_len(SIBLINGS_IN_SHARE).with_max_len(SIBLINGS_IN_SHARE);
        let made: Vec<Option<T>> = shares.map(make).collect();
        made.into_iter().map_while(|made| made).collect()
    }
}
