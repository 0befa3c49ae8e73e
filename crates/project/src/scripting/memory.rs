//! How much memory a script has taken. Rhai limits each value, but not their sum, nor what closures hold.

use std::cell::Cell;

/// Asking the system costs as much as dozens of operations, and each of those can add only one value of limited size.
const OPERATIONS_BETWEEN_LOOKS: u64 = 128;

pub(super) struct MemoryMeter {
    /// The resident size of the process at which the script has used up its share.
    ceiling: Cell<u64>,
}

fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

impl MemoryMeter {
    pub(super) fn new(max_bytes: u64) -> Self {
        Self { ceiling: resident_bytes().saturating_add(max_bytes).into() }
    }

    pub(super) fn is_exceeded(&self, operations: u64) -> bool {
        operations.is_multiple_of(OPERATIONS_BETWEEN_LOOKS) && resident_bytes() > self.ceiling.get()
    }

    /// What a command takes belongs to the scene, which has limits of its own.
    pub(super) fn uncounted<T>(&self, command: impl FnOnce() -> T) -> T {
        let before = resident_bytes();
        let result = command();
        self.ceiling.set(self.ceiling.get().saturating_add(resident_bytes()).saturating_sub(before));
        result
    }
}
