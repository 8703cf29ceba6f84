//! Sharing out a weight's gradient by the terms of its sums, where the weight is too small to share out.

use std::ops::Range;

use crate::base::Result;
use crate::cpu::iterate::Scratch;
use crate::cpu::pool;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::Real;

/// Slices are added until there are this many units of work. It is fixed, so that no result depends on the threads.
pub(super) const UNITS: usize = 16;

/// The part of `items` that one of `slices` has.
pub(super) fn share(slice: usize, slices: usize, items: usize) -> Range<usize> {
    slice * items / slices..(slice + 1) * items / slices
}

/// Has `fill` write a result for each slice, one after another, and adds them up in that order.
pub(super) fn sum<T: Real>(slices: usize, out: &mut [T], fill: &dyn Fn(&SharedPtr<'_, T>) -> Result<()>) -> Result<()> {
    if slices == 1 {
        return fill(&SharedPtr::new(out));
    }
    let (len, per_task) = (out.len(), pool::items_per_task(out.len(), slices));
    let mut results = Scratch::new(slices * len)?;
    fill(&SharedPtr::new(&mut results))?;
    pool::for_each_chunk(out, per_task, |task, totals| {
        totals.copy_from_slice(&results[task * per_task..][..totals.len()]);
        for terms in results.chunks_exact(len).skip(1) {
            totals.iter_mut().zip(&terms[task * per_task..]).for_each(|(total, &term)| *total += term);
        }
    });
    Ok(())
}
