//! Spreads the reading of one large file over threads of its own.
//!
//! The thread pool cannot do this. Its threads wait for a layer that another is reading, and a reader that waited for
//! the pool would meanwhile take up a job that needs that very layer.

use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, Scope, ScopedJoinHandle};

/// Starting a thread costs about as much as reading this much.
const MIN_BYTES_FOR_THREAD: usize = 512 << 10;

/// How many threads are worth it for so many bytes.
pub fn threads_for(bytes: usize) -> usize {
    if bytes < 2 * MIN_BYTES_FOR_THREAD {
        return 1;
    }
    rayon::current_num_threads().min(bytes / MIN_BYTES_FOR_THREAD)
}

/// In a virtual machine, Linux often queues a new thread behind its maker while another core is idle, and takes longer
/// to notice than a layer takes to read. So the helper gets a turn at once, and uses it to leave the maker's core.
#[cfg(target_os = "linux")]
fn start_helper<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> std::io::Result<ScopedJoinHandle<'scope, T>> {
    use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};
    let makers_core = sched_getcpu();
    let helper = Builder::new().spawn_scoped(scope, move || {
        if sched_getcpu() == makers_core
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(makers_core);
            // This fails where there is no other core, and the helper then stays.
            let _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
        work()
    });
    std::thread::yield_now();
    helper
}

#[cfg(not(target_os = "linux"))]
fn start_helper<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> std::io::Result<ScopedJoinHandle<'scope, T>> {
    Builder::new().spawn_scoped(scope, work)
}

/// The results of `work`, in the order of the jobs. The calling thread is one of the `threads`.
pub fn map_on_threads<Job, Done: Send>(
    threads: usize,
    jobs: impl Iterator<Item = Job> + Send,
    work: impl Fn(Job) -> Done + Sync,
) -> Vec<Done> {
    let jobs = Mutex::new(jobs.enumerate());
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let take_jobs = || {
        let mut done = Vec::new();
        while let Some((place, job)) = next_job() {
            done.push((place, work(job)));
        }
        done
    };
    let mut done = std::thread::scope(|scope| {
        // Where the system refuses a thread, the others do its share.
        let helpers: Vec<_> = (1..threads).flat_map(|_| start_helper(scope, take_jobs)).collect();
        let mut done = take_jobs();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}

/// The results of both, which run at once if there are several `threads`.
pub fn join_on_threads<A, B: Send>(threads: usize, first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    if threads == 1 {
        return (first(), second());
    }
    std::thread::scope(|scope| {
        let helper = start_helper(scope, &second);
        let first = first();
        match helper {
            Ok(helper) => (first, helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            Err(_) => (first, second()),
        }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_the_order_of_their_jobs() {
        let squares: Vec<u64> = (0..10_000).map(|number| number * number).collect();
        assert_eq!(super::map_on_threads(4, 0..10_000_u64, |number| number * number), squares);
    }
}
