//! Composes a whole stage, and refuses early one that would multiply past the limit.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use smallvec::SmallVec;

use crate::layer_stack::StackId;
use crate::limits::COMPOSED_PRIMS;
use crate::{LimitExceeded, Opinion, Prim, SpecId, Stage, for_each_in_shares};

/// A stage that has grown by this much has its final size worked out before it grows further.
const PRIMS_BEFORE_COUNTING: usize = 300_000;

type Choose<'a, 's> = dyn Fn(Prim<'s>) -> Option<Vec<Prim<'s>>> + Sync + 'a;

/// How far a walk goes.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Everything,
    UpToInstances,
}

/// Equal for the instances that have the same prims inside.
#[derive(PartialEq, Eq, Hash)]
pub struct Prototype(Vec<(StackId, SpecId)>);

impl Stage {
    /// Composes every prim that is not composed yet.
    pub fn populate(&self) -> Result<(), LimitExceeded> {
        self.pseudo_root().populate()
    }

    /// Composes every prim, unless they are very many: then it gives false, and refuses the stage only if it is too
    /// large even with each prototype counted once.
    pub fn populate_if_few(&self) -> Result<bool, LimitExceeded> {
        let are_few = self.populate_some(&|_| None).is_some();
        if !are_few {
            Census::new(Reach::UpToInstances).admit(self.pseudo_root());
        }
        self.exceeded().map_or(Ok(are_few), Err)
    }

    /// Composes the stage, but of a prim's children only those that `choose` gives, if it gives any. The result is how
    /// many more prims would still be few; `None` if it has stopped short, since they are very many already.
    pub fn populate_some<'s>(&'s self, choose: &Choose<'_, 's>) -> Option<usize> {
        self.compose_below(self.pseudo_root(), Reach::Everything, self.few(), choose);
        self.few().checked_sub(self.composed())
    }

    /// Prims that the root layer spells out are no sign of multiplying.
    fn few(&self) -> usize {
        PRIMS_BEFORE_COUNTING.max(2 * self.root_layer().data.prims().len())
    }

    fn compose_below<'s>(&self, prim: Prim<'s>, reach: Reach, most: usize, choose: &Choose<'_, 's>) {
        if prim.is_leaf() || self.composed() > most {
            return;
        }
        let below = |child: Prim<'s>| {
            if reach == Reach::Everything || !child.is_instance() {
                self.compose_below(child, reach, most, choose);
            }
        };
        match choose(prim) {
            Some(chosen) => chosen.into_par_iter().for_each(below),
            None => {
                let inner: SmallVec<[Prim; 1]> = prim.children().filter(|child| !child.is_leaf()).collect();
                match inner[..] {
                    [] => {}
                    [only] => below(only),
                    _ => for_each_in_shares(inner.par_iter().copied(), below),
                }
            }
        }
    }
}

impl Prim<'_> {
    /// Composes every prim below this one.
    pub fn populate(self) -> Result<(), LimitExceeded> {
        if !self.compose_few() {
            Census::new(Reach::Everything).admit(self);
            self.stage.compose_below(self, Reach::Everything, usize::MAX, &|_| None);
        }
        self.stage.exceeded().map_or(Ok(()), Err)
    }

    /// Composes the prims below this one, down to the instances among them.
    pub fn populate_up_to_instances(self) -> Result<(), LimitExceeded> {
        self.stage.compose_below(self, Reach::UpToInstances, usize::MAX, &|_| None);
        self.stage.exceeded().map_or(Ok(()), Err)
    }

    /// False if it stops short.
    fn compose_few(self) -> bool {
        let stage = self.stage;
        let most = stage.composed() + stage.few();
        stage.compose_below(self, Reach::Everything, most, &|_| None);
        stage.composed() <= most
    }

    /// Of an instance.
    pub fn prototype(self) -> Prototype {
        let inside = self.opinions().filter(|opinion| self.graph().is_direct(opinion.node));
        Prototype(inside.map(|opinion| (self.graph()[opinion.node].site.stack, opinion.spec_id())).collect())
    }
}

/// Counts prims without composing them all.
struct Census {
    reach: Reach,
    /// Prims whose children come from the same specs have as many descendants, so only one of them is walked.
    counted: FxHashMap<Vec<SpecId>, usize>,
    prototypes: FxHashSet<Prototype>,
    in_prototypes: usize,
}

impl Census {
    fn new(reach: Reach) -> Self {
        Self { reach, counted: FxHashMap::default(), prototypes: FxHashSet::default(), in_prototypes: 0 }
    }

    fn admit(mut self, top: Prim) {
        if self.below(top) + self.in_prototypes > COMPOSED_PRIMS {
            top.stage.stacks.exceed(LimitExceeded::Prims);
        }
    }

    fn below(&mut self, prim: Prim) -> usize {
        if self.reach == Reach::UpToInstances && prim.is_instance() {
            if self.prototypes.insert(prim.prototype()) {
                self.in_prototypes += self.children(prim);
            }
            return 0;
        }
        let key: Vec<SpecId> =
            prim.opinions().filter(|opinion| !opinion.spec.children.is_empty()).map(Opinion::spec_id).collect();
        if key.is_empty() || !prim.is_active() {
            return 0;
        }
        let count = self.counted.get(&key).copied().unwrap_or_else(|| self.children(prim));
        self.counted.insert(key, count);
        count
    }

    fn children(&mut self, prim: Prim) -> usize {
        let mut count = 0;
        for child in prim.children() {
            count += 1 + self.below(child);
            if count + self.in_prototypes > COMPOSED_PRIMS {
                break;
            }
        }
        count
    }
}
