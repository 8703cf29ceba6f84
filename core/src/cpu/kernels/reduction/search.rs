//! The kernel for `searchsorted`.

use std::cmp::Ordering;

use super::order::COST;
use crate::base::Result;
use crate::cpu::iterate::{Compute, Values, fill_output, with_compute};
use crate::cpu::{pool, register};
use crate::dispatch::Call;
use crate::ops::structs::SearchSorted;

/// PyTorch's order of probes, which decides the answer where there are NaNs.
fn search_lane<C: Compute>(sorted: &[C], value: C, right: bool) -> usize {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = low.midpoint(high);
        let order = sorted[middle].partial_cmp(&value);
        let goes_before = order == Some(Ordering::Greater) || (!right && order == Some(Ordering::Equal));
        (low, high) = if goes_before { (low, middle) } else { (middle + 1, high) };
    }
    low
}

fn search<C: Compute>(op: &SearchSorted, call: &mut Call<'_>) -> Result<()> {
    let (sorted, values) = (Values::<C>::of(call.input(0))?, Values::<C>::of(call.input(1))?);
    let [length, own_length] = [0, 1].map(|input| call.input(input).shape().last().copied().unwrap_or(1));
    let per_row = if call.input(0).shape().len() == 1 { values.len() } else { own_length };
    let part_len = pool::items_per_task(values.len(), COST);
    fill_output(call.output(), |results: &mut [i64]| {
        pool::for_each_chunk(results, part_len, |index, part| {
            for (at, result) in (index * part_len..).zip(part) {
                *result = search_lane(&sorted[at / per_row * length..][..length], values[at], op.right) as i64;
            }
        });
        Ok(())
    })
}

pub(super) fn register_kernels() {
    register(|op: &SearchSorted, call| with_compute!(call.input(0).dtype, C => search::<C>(op, call)));
}
