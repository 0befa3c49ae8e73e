//! Matches one path pattern, such as `/World//Crate_*{isa:Mesh}`.

use usdlook_sdf::Path;
use usdlook_sdf::path_expression::{Pattern, Segment, Step};

use super::predicate::holds;
use crate::Prim;

/// Compiled globs that a thread keeps.
const MAX_COMPILED: usize = 1024;

/// How far the path to a prim has matched a pattern.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum MatchProgress {
    /// Nothing below the prim can match.
    Elsewhere,
    /// The pattern starts below the prim, at this path from it.
    StartsBelow(Path),
    /// For each number of steps from none on, whether they can end at the prim.
    Steps(Vec<bool>),
}

fn prim_prefix(pattern: &Pattern) -> Option<Path> {
    if pattern.property.is_some() { None } else { pattern.prefix.absolute() }
}

pub(super) fn matches(pattern: &Pattern, prim: Prim) -> bool {
    let Some(prefix) = prim_prefix(pattern).filter(|&prefix| prim.path().starts_with(prefix)) else { return false };
    steps_ending_at(pattern, prefix, prim, false).last() == Some(&true)
}

pub(super) fn progress_at(pattern: &Pattern, top: Prim) -> MatchProgress {
    let Some(prefix) = prim_prefix(pattern) else { return MatchProgress::Elsewhere };
    if top.path().starts_with(prefix) {
        return MatchProgress::Steps(steps_ending_at(pattern, prefix, top, true));
    }
    prefix.replace_prefix(top.path(), Path::root()).map_or(MatchProgress::Elsewhere, MatchProgress::StartsBelow)
}

/// For each number of steps from none on, whether they can take up the path from `prefix` to `prim`.
fn steps_ending_at(pattern: &Pattern, prefix: Path, prim: Prim, path_goes_on: bool) -> Vec<bool> {
    let mut below: Vec<Prim> = prim.ancestors().take(prim.path().prim_depth() - prefix.prim_depth()).collect();
    below.reverse();
    // A bare predicate after a stretch may also hold for the prim where the stretch began.
    let start = prim.ancestors().nth(below.len());
    // `reached[n]`: the steps so far can take up exactly `n` prims.
    let mut reached: Vec<bool> = (0..=below.len()).map(|taken| taken == 0).collect();
    let mut ending = vec![reached[below.len()]];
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
                        && !(is_inner && taken == below.len() && !path_goes_on);
                    (in_place || last.is_some_and(|last| before[last]))
                        && last.map(|last| below[last]).or(start).is_some_and(|prim| fits(segment, prim))
                }
            };
        }
        after_stretch = matches!(step, Step::Stretch);
        ending.push(reached[below.len()]);
    }
    ending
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
        if compiled.len() > MAX_COMPILED && !compiled.contains_key(glob) {
            compiled.clear();
        }
        let regex = compiled.entry(glob.to_owned()).or_insert_with(|| {
            let regex = glob.replace('.', "\\.").replace('?', ".").replace('*', ".*").replace("[!", "[^");
            regex_lite::Regex::new(&format!("^{regex}$")).ok()
        });
        regex.as_ref().map(|regex| regex.is_match(name))
    })
}
