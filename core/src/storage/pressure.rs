//! What an interpreter needs in order to free memory in time, and to stop before it runs out.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::base::{ErrorKind, Result};

/// Smaller tensors are left out of [`tensor_bytes`], which spares small ops two atomic operations.
const SMALLEST_COUNTED: usize = 16 << 10;

static TENSOR_BYTES: AtomicUsize = AtomicUsize::new(0);
static RECLAIMER: OnceLock<fn() -> bool> = OnceLock::new();

thread_local! {
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

/// Notes that this thread has allocated about `bytes`, and gives the total since [`take_spent_memory`].
#[inline]
pub fn spend_memory(bytes: usize) -> usize {
    let total = SPENT.get().saturating_add(bytes);
    SPENT.set(total);
    total
}

/// Gives this thread's total, and starts it anew.
pub fn take_spent_memory() -> usize {
    SPENT.take()
}

/// The memory of all tensors but small ones, on the host and on cards.
pub fn tensor_bytes() -> usize {
    TENSOR_BYTES.load(Relaxed)
}

#[inline]
pub(super) fn note_allocated(bytes: usize) {
    spend_memory(bytes);
    if bytes >= SMALLEST_COUNTED {
        TENSOR_BYTES.fetch_add(bytes, Relaxed);
    }
}

#[inline]
pub(super) fn note_freed(bytes: usize) {
    if bytes >= SMALLEST_COUNTED {
        TENSOR_BYTES.fetch_sub(bytes, Relaxed);
    }
}

/// Has `reclaim` called before an allocation fails. It says whether it freed anything. Only the first call counts.
pub fn set_reclaimer(reclaim: fn() -> bool) {
    RECLAIMER.get_or_init(|| reclaim);
}

/// Tries once more if the memory was full and some has been reclaimed.
#[inline]
pub(super) fn reclaiming<T>(allocate: impl Fn() -> Result<T>) -> Result<T> {
    allocate().or_else(|error| {
        let is_full = error.kind() == ErrorKind::OutOfMemory;
        if is_full && RECLAIMER.get().is_some_and(|reclaim| reclaim()) { allocate() } else { Err(error) }
    })
}
