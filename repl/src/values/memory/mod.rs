//! Frees a script's cycles, and stops the script before the memory is full.

mod room;
mod trace;

use std::cell::RefCell;
use std::collections::HashSet;

use mindtorch::internal::{Tracer, WeakLink};
use mindtorch::internal::{release_cached_memory, set_reclaimer, spend_memory, take_spent_memory, tensor_bytes};

use super::Result;
use crate::fault::fail;
use room::Room;
pub(crate) use trace::{suspect, suspect_stored};

/// How many bytes a script may allocate between two reviews.
const REVIEW_AFTER: usize = 4 << 20;
/// What a statement is taken to allocate besides its lists, texts and tensors.
const PER_STATEMENT: usize = 256;
/// How far tensors and suspects must grow at least before the next collection.
const LEAST_GROWTH: (usize, usize) = (64 << 20, 1000);

/// What one interpreter knows of its values.
#[derive(Default)]
pub(crate) struct Heap {
    /// Every cycle passes through one of these.
    suspects: Vec<WeakLink>,
    /// How many there were when the dead were last struck off.
    living: usize,
    /// The bytes of tensors and the number of suspects at which to collect.
    collect_at: (usize, usize),
    /// How many bytes may be allocated before the system is asked again.
    allowance: usize,
    /// The size of the process when a script was last stopped.
    stopped_at: usize,
}

thread_local! {
    /// That of the script which this thread is running.
    static HEAP: RefCell<Option<Heap>> = const { RefCell::new(None) };
}

fn with_heap<T>(visit: impl FnOnce(&mut Heap) -> T) -> Option<T> {
    HEAP.with_borrow_mut(|heap| heap.as_mut().map(visit))
}

impl Heap {
    /// Makes this the heap of the values that `run` makes.
    pub fn during<T>(&mut self, run: impl FnOnce() -> T) -> T {
        set_reclaimer(|| collect_cycles() > 0);
        if self.collect_at == (0, 0) {
            self.plan_collection(0);
        }
        let enclosing = HEAP.replace(Some(std::mem::take(self)));
        let result = run();
        *self = HEAP.replace(enclosing).unwrap_or_default();
        result
    }

    /// Spaces collections so that their cost, of which `work` was the last, stays in proportion to the script's.
    fn plan_collection(&mut self, work: usize) {
        let (bytes, count) = (tensor_bytes(), self.suspects.len());
        let more_bytes = LEAST_GROWTH.0.max(bytes / 2).max(work.saturating_mul(128));
        self.collect_at = (bytes.saturating_add(more_bytes), count + LEAST_GROWTH.1.max(count).max(work / 8));
    }

    fn strike_off_dead(&mut self) {
        let mut seen = HashSet::new();
        self.suspects.retain(|suspect| suspect.address().is_some_and(|address| seen.insert(address)));
        self.living = self.suspects.len();
    }

    fn is_due(&mut self) -> bool {
        if self.suspects.len() > 2 * self.living {
            self.strike_off_dead();
        }
        tensor_bytes() > self.collect_at.0 || self.living > self.collect_at.1
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        Tracer::collect(&self.suspects, usize::MAX);
    }
}

fn add_suspect(link: impl FnOnce() -> Option<WeakLink>) {
    with_heap(|heap| heap.suspects.extend(link()));
}

/// Frees the cycles that nothing holds, and gives how many values that was.
pub(crate) fn collect_cycles() -> usize {
    let Some(suspects) = with_heap(|heap| std::mem::take(&mut heap.suspects)) else { return 0 };
    // The collector's own records must fit too.
    let limit =
        (suspects.len() > 10_000).then(Room::now).flatten().map_or(usize::MAX, |room| room.free / 256 + 100_000);
    let collection = Tracer::collect(&suspects, limit);
    with_heap(|heap| {
        heap.suspects.extend(suspects);
        heap.strike_off_dead();
        heap.plan_collection(collection.work);
    });
    collection.freed
}

/// Comes between statements.
#[inline]
pub(crate) fn check_memory() -> Result<()> {
    if spend_memory(PER_STATEMENT) < REVIEW_AFTER { Ok(()) } else { review(0) }
}

/// Comes before an allocation that may be large. A collection may follow, but no script's code.
#[inline]
pub(crate) fn make_room(bytes: usize) -> Result<()> {
    if spend_memory(bytes) < REVIEW_AFTER { Ok(()) } else { review(bytes) }
}

#[cold]
fn review(wanted: usize) -> Result<()> {
    let spent = take_spent_memory();
    if with_heap(Heap::is_due) == Some(true) {
        collect_cycles();
    }
    let is_allowed = |heap: &mut Heap| heap.allowance.checked_sub(spent).map(|left| heap.allowance = left).is_some();
    if with_heap(is_allowed) != Some(false) || has_room(wanted) {
        return Ok(());
    }
    collect_cycles();
    release_cached_memory();
    if has_room(wanted) {
        return Ok(());
    }
    with_heap(|heap| heap.stopped_at = Room::now().map_or(0, |room| room.used));
    fail!(
        "the memory is full; is there a list that only grows, or a sum such as `total = total + loss`, which keeps \
         every step's graph unless it adds `loss.item()`?"
    )
}

/// Asks the system, and renews the allowance.
fn has_room(wanted: usize) -> bool {
    let stopped_at = with_heap(|heap| heap.stopped_at).unwrap_or(0);
    let spare = room::spare(wanted, stopped_at);
    // What is spent is an estimate.
    with_heap(|heap| heap.allowance = spare.unwrap_or(0) / 4);
    spare.is_some()
}
