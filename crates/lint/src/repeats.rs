//! On a very large stage, finds the instances whose insides would be judged just as another's are.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_material::{Binding, Bindings, Purpose};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Collection, LimitExceeded, MatchProgress, Membership, Prim, Prototype, Stage};

use crate::context::Root;

#[derive(Default)]
pub(crate) struct Repeats(FxHashSet<Path>);

/// All that the prims inside an instance take from outside themselves.
#[derive(PartialEq, Eq, Hash)]
struct Surroundings {
    prototype: Prototype,
    is_concrete: bool,
    bound: Winners,
    /// What a prim gets that a collection leaves out. `None` where no collection tells the insides apart.
    bound_above: Option<Winners>,
    collections: Vec<(BindingKey, Members)>,
    primvars: Vec<Token>,
}

/// The winning binding for each visual purpose.
type Winners = [Option<BindingEffect>; 3];

/// A path as an instance sees it.
#[derive(PartialEq, Eq, Hash)]
enum Seen {
    /// From the instance.
    Inside(Path),
    Outside(Path),
}

#[derive(PartialEq, Eq, Hash)]
struct BindingEffect {
    material: Seen,
    stronger_than_descendants: bool,
}

/// A collection binding, which its place and name rank among the others.
#[derive(PartialEq, Eq, Hash)]
struct BindingKey {
    relationship: Seen,
    effect: BindingEffect,
}

/// What decides which prims of an instance a collection holds.
#[derive(PartialEq, Eq, Hash)]
enum Members {
    Named { holds_instance: bool, paths: Vec<(Path, Membership)> },
    Matched(Vec<MatchProgress>),
}

/// The collection bindings that have been met, by the prims whose insides they can tell apart.
#[derive(Default)]
struct BoundCollections<'s> {
    all: Vec<(Binding<'s>, Collection)>,
    /// For each prim, the paths at or below it that collections name, by the index of the collection.
    named_below: FxHashMap<Path, Vec<(usize, Path, Membership)>>,
    /// Those with an expression, by the prim that binds them.
    with_expression: FxHashMap<Path, Vec<usize>>,
}

impl Seen {
    fn from(instance: Prim, path: Path) -> Self {
        path.replace_prefix(instance.path(), Path::root()).map_or(Self::Outside(path), Self::Inside)
    }
}

impl BindingEffect {
    fn on(instance: Prim, binding: &Binding) -> Self {
        let material = Seen::from(instance, binding.material.path);
        Self { material, stronger_than_descendants: binding.stronger_than_descendants }
    }
}

impl<'s> BoundCollections<'s> {
    /// Takes in the collections that `prim`, whose bindings these are, binds itself.
    fn add(&mut self, prim: Prim<'s>, bindings: &Bindings<'s>) {
        for (_, binding) in bindings.own(prim) {
            let Some(binding) = binding else { continue };
            let Some(target) = binding.collection else { continue };
            let Some(collection) = Collection::at(prim.stage(), target.path) else { continue };
            let index = self.all.len();
            for (path, membership) in collection.named_paths() {
                for above in path.ancestors().take_while(|above| above.starts_with(prim.path())) {
                    self.named_below.entry(above).or_default().push((index, path, membership));
                }
            }
            if collection.roots().is_none() {
                self.with_expression.entry(prim.path()).or_default().push(index);
            }
            self.all.push((*binding, collection));
        }
    }

    /// The collections that may hold some prims of the instance and not others.
    fn dividing(&self, instance: Prim<'s>) -> Vec<(BindingKey, Members)> {
        let key = |binding: &Binding| BindingKey {
            relationship: Seen::from(instance, binding.relationship.path()),
            effect: BindingEffect::on(instance, binding),
        };
        let mut dividing = Vec::new();
        let named = self.named_below.get(&instance.path()).map_or(&[][..], Vec::as_slice);
        for of_one in named.chunk_by(|a, b| a.0 == b.0) {
            let (binding, collection) = &self.all[of_one[0].0];
            let mut paths = Vec::new();
            for &(_, path, membership) in of_one {
                paths.extend(path.replace_prefix(instance.path(), Path::root()).map(|inside| (inside, membership)));
            }
            paths.sort();
            dividing.push((key(binding), Members::Named { holds_instance: collection.contains(instance), paths }));
        }
        for &index in instance.path().ancestors().filter_map(|above| self.with_expression.get(&above)).flatten() {
            let (binding, collection) = &self.all[index];
            dividing.push((key(binding), Members::Matched(collection.progress_at(instance).unwrap_or_default())));
        }
        dividing
    }
}

impl Surroundings {
    /// `above` is the instance's parent with its bindings.
    fn of<'s>(
        instance: Prim<'s>,
        bindings: &Bindings<'s>,
        above: (Prim<'s>, &Bindings<'s>),
        collections: &BoundCollections<'s>,
    ) -> Self {
        let winners = |(prim, bindings): (Prim<'s>, &Bindings<'s>)| {
            Purpose::VISUAL.map(|purpose| Some(BindingEffect::on(instance, &bindings.resolve(prim, purpose)?.binding)))
        };
        let collections = collections.dividing(instance);
        let primvars = instance.ancestors().flat_map(|prim| prim.properties_in("primvars:"));
        Self {
            prototype: instance.prototype(),
            is_concrete: instance.is_concrete(),
            bound: winners((instance, bindings)),
            bound_above: (!collections.is_empty()).then(|| winners(above)),
            collections,
            primvars: primvars.map(|primvar| primvar.name()).collect(),
        }
    }
}

impl Repeats {
    /// Composes the stage, but for the insides of the repeats and for the settled materials of libraries.
    pub(crate) fn populate(root: &Root, stage: &Stage) -> Result<Self, LimitExceeded> {
        let mut repeats = Self::default();
        let left_out = AtomicUsize::new(0);
        let room = stage.populate_some(&|prim| {
            root.use_libraries(prim);
            let unsettled = root.unsettled_children(prim)?;
            left_out.fetch_add(unsettled.left_out, Ordering::Relaxed);
            Some(unsettled.children)
        });
        // What is settled depends on the order of the stages, so it must not decide whether this one is large.
        if room.is_some_and(|room| room >= left_out.into_inner()) || stage.populate_if_few()? {
            return stage.exceeded().map_or(Ok(repeats), Err);
        }
        let mut seen = FxHashSet::default();
        let mut collections = BoundCollections::default();
        let mut tops = vec![(stage.pseudo_root(), Bindings::default())];
        while !tops.is_empty() {
            tops.par_iter().try_for_each(|(top, _)| top.populate_up_to_instances())?;
            let mut pending = std::mem::take(&mut tops);
            pending.reverse();
            while let Some((prim, above)) = pending.pop() {
                let siblings = pending.len();
                for child in prim.children().filter(|child| child.is_instance() || child.children().len() > 0) {
                    let bindings = above.enter(child);
                    collections.add(child, &bindings);
                    if !child.is_instance() {
                        pending.push((child, bindings));
                    } else if seen.insert(Surroundings::of(child, &bindings, (prim, &above), &collections)) {
                        tops.push((child, bindings));
                    } else {
                        repeats.0.insert(child.path());
                    }
                }
                pending[siblings..].reverse();
            }
        }
        Ok(repeats)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, prim: Prim) -> bool {
        prim.is_instance() && self.0.contains(&prim.path())
    }

    /// `top` and the prims below it with their bindings, parents first, leaving out the insides of repeats.
    pub(crate) fn walk<'s>(
        &self,
        top: Prim<'s>,
        bindings: Bindings<'s>,
    ) -> impl Iterator<Item = (Prim<'s>, Bindings<'s>)> {
        self.walk_some(top, bindings, |_| None)
    }

    /// As [`Self::walk`], but of a prim's children only those that `choose` gives, if it gives any.
    pub(crate) fn walk_some<'s>(
        &self,
        top: Prim<'s>,
        bindings: Bindings<'s>,
        choose: impl Fn(Prim<'s>) -> Option<Vec<Prim<'s>>>,
    ) -> impl Iterator<Item = (Prim<'s>, Bindings<'s>)> {
        let mut pending = vec![(top, bindings)];
        std::iter::from_fn(move || {
            let (prim, bindings) = pending.pop()?;
            if !self.contains(prim) {
                let enter = |child| (child, bindings.enter(child));
                match choose(prim) {
                    Some(chosen) => pending.extend(chosen.into_iter().rev().map(enter)),
                    None => pending.extend(prim.children().rev().map(enter)),
                }
            }
            Some((prim, bindings))
        })
    }
}
