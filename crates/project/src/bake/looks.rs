//! Sorts the prims of a Material by how they look, over all its versions.

use rustc_hash::FxHashMap;
use usdlook_edit::BakeUse;
use usdlook_sdf::Path;
use usdlook_stage::Selection;

use super::job::{Job, Outcome};

/// Gives the looks, each as its surface in each version, and the look of each use. The commonest look comes first, and
/// there is always one.
pub(super) fn sort_into_looks(outcomes: &[Outcome]) -> (Vec<Vec<Option<usize>>>, Vec<Option<usize>>) {
    let (mut looks, mut look_of_use) = (Vec::<Vec<Option<usize>>>::new(), Vec::new());
    let mut known = FxHashMap::default();
    for index in 0..outcomes[0].of_use.len() {
        let own: Vec<Option<usize>> = outcomes.iter().map(|each| Some(each.of_use[index].as_ref()?.0)).collect();
        if own.iter().all(Option::is_none) {
            look_of_use.push(None);
            continue;
        }
        let place = *known.entry(own.clone()).or_insert_with(|| {
            let fits =
                |look: &Vec<Option<usize>>| look.iter().zip(&own).all(|(a, b)| a == b || a.is_none() || b.is_none());
            looks.iter().position(fits).unwrap_or(looks.len())
        });
        if place == looks.len() {
            looks.push(own);
        } else {
            looks[place].iter_mut().zip(own).for_each(|(surface, own)| *surface = surface.or(own));
        }
        look_of_use.push(Some(place));
    }
    if looks.is_empty() {
        return (vec![vec![None; outcomes.len()]], look_of_use);
    }
    let mut counts = vec![0_usize; looks.len()];
    look_of_use.iter().flatten().for_each(|&look| counts[look] += 1);
    let commonest = (0..looks.len()).rev().max_by_key(|&look| counts[look]).unwrap_or(0);
    looks[..=commonest].rotate_right(1);
    for look in look_of_use.iter_mut().flatten().filter(|look| **look <= commonest) {
        *look = (*look + 1) % (commonest + 1);
    }
    (looks, look_of_use)
}

/// An instance is bound as a whole where all its parts follow its binding and have one look.
pub(super) fn bake_uses(job: &Job, look_of_use: &[Option<usize>], material: usize) -> Vec<BakeUse> {
    let with_looks = || job.uses().zip(look_of_use).filter_map(|((_, each), &look)| Some((each, look?)));
    let mut whole: FxHashMap<(Path, &[Selection]), Option<usize>> = FxHashMap::default();
    for (each, look) in with_looks() {
        if let Some(instance) = each.instance {
            let shared = whole.entry((instance, &each.selections)).or_insert(Some(look));
            if *shared != Some(look) || !each.follows_instance {
                *shared = None;
            }
        }
    }
    let mut uses = Vec::new();
    for (each, look) in with_looks() {
        let instance = each.instance.filter(|&instance| whole[&(instance, &each.selections[..])].is_some());
        let (selections, bound_at) = (each.selections.clone(), instance.unwrap_or(each.part));
        uses.push(BakeUse { selections, part: each.part, bound_at, material, look });
    }
    uses
}
