//! Spreads siblings over the thread pool.

use rayon::prelude::*;

/// Left to itself, rayon makes about two shares for each thread, and the others then wait for the last to be done.
const MIN_SHARES: usize = 64;

/// Visits the items on all threads, in shares so small that they finish together.
pub fn for_each_in_shares<T: Send>(items: impl IndexedParallelIterator<Item = T>, visit: impl Fn(T) + Send + Sync) {
    let share = items.len().div_ceil(MIN_SHARES).max(1);
    items.with_max_len(share).for_each(visit);
}
