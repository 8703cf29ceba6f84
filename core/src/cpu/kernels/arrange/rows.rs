//! The rows of a contiguous result.

use crate::cpu::pool;

/// Calls `write` with the number and the contents of each row of `length` elements, in parallel.
pub(super) fn for_each_row<W: Send>(elements: &mut [W], length: usize, write: impl Fn(usize, &mut [W]) + Sync) {
    let per_task = pool::items_per_task(elements.len() / length, length + 8);
    pool::for_each_chunk(elements, per_task * length, |task, rows| {
        (task * per_task..).zip(rows.chunks_exact_mut(length)).for_each(|(number, row)| write(number, row));
    });
}
