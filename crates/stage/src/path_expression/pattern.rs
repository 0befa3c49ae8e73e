//! Matches one path pattern, such as `/World//Crate_*{isa:Mesh}`.

use usdlook_sdf::path_expression::{Pattern, Segment, Step};

use super::predicate::holds;
use crate::Prim;

pub(super) fn matches(pattern: &Pattern, prim: Prim) -> bool {
    let prefix = pattern.prefix.absolute().filter(|&prefix| prim.path().starts_with(prefix));
    let Some(prefix) = prefix.filter(|_| pattern.property.is_none()) else { return false };
    let mut below: Vec<Prim> = prim.ancestors().take(prim.path().prim_depth() - prefix.prim_depth()).collect();
    below.reverse();
    // A bare predicate after a stretch may also hold for the prim where the stretch began.
    let start = prim.ancestors().nth(below.len());
    // `reached[n]`: the steps so far can take up exactly `n` prims.
    let mut reached: Vec<bool> = (0..=below.len()).map(|taken| taken == 0).collect();
    let mut after_stretch = false;
    let last_stretch = pattern.steps.iter().rposition(|step| matches!(step, Step::Stretch));
    for (place, step) in pattern.steps.iter().enumerate() {
        // Between an earlier name and a later stretch, Pixar tries that only where the path goes on.
        let is_inner = place > 1 && Some(place) < last_stretch;
        let before = reached.clone();
        for taken in 0..=below.len() {
            let last = taken.checked_sub(1);
            reached[taken] = match step {
                Step::Stretch => before[taken] || last.is_some_and(|last| reached[last]),
                Step::Name(segment) => {
                    let in_place = after_stretch
                        && segment.glob.is_empty()
                        && before[taken]
                        && !(is_inner && taken == below.len());
                    (in_place || last.is_some_and(|last| before[last]))
                        && last.map(|last| below[last]).or(start).is_some_and(|prim| fits(segment, prim))
                }
            };
        }
        after_stretch = matches!(step, Step::Stretch);
    }
    reached[below.len()]
}

fn fits(segment: &Segment, prim: Prim) -> bool {
    (segment.glob.is_empty() || glob_matches(&segment.glob, &prim.name()) == Some(true))
        && segment.predicate.as_ref().is_none_or(|predicate| holds(predicate, prim))
}

/// Whether all of `name` fits; `None` for a malformed glob.
pub(super) fn glob_matches(glob: &str, name: &str) -> Option<bool> {
    if !glob.contains(['*', '?', '[']) {
        return Some(glob == name);
    }
    thread_local! {
        static COMPILED: std::cell::RefCell<rustc_hash::FxHashMap<String, Option<regex_lite::Regex>>> = Default::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled.entry(glob.to_owned()).or_insert_with(|| {
            let regex = glob.replace('.', "\\.").replace('?', ".").replace('*', ".*").replace("[!", "[^");
            regex_lite::Regex::new(&format!("^{regex}$")).ok()
        });
        regex.as_ref().map(|regex| regex.is_match(name))
    })
}
