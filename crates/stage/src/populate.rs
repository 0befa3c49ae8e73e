//! Composes a whole stage, and refuses early one that would multiply past the limit.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::limits::COMPOSED_PRIMS;
use crate::{LimitExceeded, Prim, Stage};

/// A stage that has grown this large has its final size worked out before it grows further.
const PRIMS_BEFORE_COUNTING: usize = 300_000;

impl Stage {
    /// Composes every prim that is not composed yet.
    pub fn populate(&self) -> Result<(), LimitExceeded> {
        self.pseudo_root().populate()
    }

    fn compose_below(&self, prim: Prim, most: usize) {
        if self.composed() > most {
            return;
        }
        let below = |&id: &u32| self.compose_below(self.handle(id), most);
        match self.children_of(prim) {
            [] => {}
            [only] => below(only),
            children => children.par_iter().for_each(below),
        }
    }
}

impl Prim<'_> {
    /// Composes every prim below this one.
    pub fn populate(self) -> Result<(), LimitExceeded> {
        let (stage, most) = (self.stage, self.stage.composed() + PRIMS_BEFORE_COUNTING);
        stage.compose_below(self, most);
        if stage.composed() > most {
            if count_below(self, &mut FxHashMap::default()) > COMPOSED_PRIMS {
                stage.stacks.exceed(LimitExceeded::Prims);
                return Err(LimitExceeded::Prims);
            }
            stage.compose_below(self, usize::MAX);
        }
        stage.exceeded().map_or(Ok(()), Err)
    }
}

/// Prims whose children come from the same specs have as many descendants, so only one of them is walked.
fn count_below(prim: Prim, counted: &mut FxHashMap<Vec<usize>, usize>) -> usize {
    let parents = prim.opinions().filter(|opinion| !opinion.spec.children.is_empty());
    let key: Vec<usize> = parents.map(|opinion| std::ptr::from_ref(opinion.spec).addr()).collect();
    if key.is_empty() || !prim.is_active() {
        return 0;
    }
    if let Some(&count) = counted.get(&key) {
        return count;
    }
    let mut count = 0;
    for child in prim.children() {
        count += 1 + count_below(child, counted);
        if count > COMPOSED_PRIMS {
            break;
        }
    }
    counted.insert(key, count);
    count
}
