//! The backward kernel of attention, which recomputes each tile of weights from the saved statistics.
//!
//! One task owns a head of key and value, so their gradients are summed in a fixed order.

use fearless_simd::prelude::*;

use super::attention_forward::dot;
use super::heads::{Head, Heads, HeadsMut, fill_heads, in_runs};
use super::tile::{Block, KEYS, Operands, QUERIES, carve, finite_peak, normaliser};
use crate::base::Result;
use crate::cpu::gemm::direct::{by_columns, by_rows, multiply, transpose};
use crate::cpu::gemm::kernel::ROWS;
use crate::cpu::iterate::{Compute, Scratch, Values};
use crate::cpu::simd::vector::{MAX_LANES, load, update};
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::Call;
use crate::ops::structs::AttentionBackward;

struct Saved<'a, T> {
    grad: Heads<'a, T>,
    result: Heads<'a, T>,
    peaks: Values<'a, T>,
    totals: Values<'a, T>,
    operands: Operands<'a, T>,
}

pub(super) fn run<T: Real + Compute>(op: &AttentionBackward, call: &mut Call<'_>) -> Result<()> {
    let saved = Saved::<T> {
        grad: Heads::new(call.input(0))?,
        result: Heads::new(call.input(1))?,
        peaks: Values::of(call.input(2))?,
        totals: Values::of(call.input(3))?,
        operands: Operands::new(op.0, call, 4)?,
    };
    let [query, key, value] = call.outputs();
    fill_heads(query, |query| {
        fill_heads(key, |key| fill_heads(value, |value| saved.differentiate([query, key, value])))
    })
}

impl<T: Real + Compute> Saved<'_, T> {
    fn differentiate(&self, [of_query, of_key, of_value]: [&HeadsMut<'_, T>; 3]) -> Result<()> {
        let Operands { batch, heads, group, queries, keys, .. } = self.operands;
        let (depth, width, shared_heads) = (self.operands.query.width, self.operands.value.width, heads / group);
        let [deep, wide] = [depth, width].map(|size| size.next_multiple_of(MAX_LANES));
        let lengths = [deep, deep, deep, wide, wide, KEYS, KEYS].map(|rows| rows * QUERIES);
        let cost = (group * queries).saturating_mul(keys).saturating_mul(3 * depth + 2 * width);
        in_runs(batch * shared_heads, cost, &|items| {
            let (mut space, mut sums) =
                (Scratch::<T>::new(lengths.iter().sum())?, Scratch::<T>::new(keys * (depth + width))?);
            space.fill(T::ZERO);
            for item in items {
                let shared = [item / shared_heads, item % shared_heads];
                sums.fill(T::ZERO);
                let (key_sums, value_sums) = sums.split_at_mut(keys * depth);
                for head in shared[1] * group..(shared[1] + 1) * group {
                    for first in (0..queries).step_by(QUERIES) {
                        let (space, sums) = (carve(&mut space, lengths), [&mut *key_sums, &mut *value_sums]);
                        with_simd!(simd => self.block(simd, [shared[0], head], first, space, sums, of_query));
                    }
                }
                // SAFETY: each head of key and value is computed once.
                unsafe {
                    of_key.write(shared, 0, key_sums, depth);
                    of_value.write(shared, 0, value_sums, width);
                }
            }
            Ok(())
        })
    }

    /// Writes the gradient of a block of queries, and adds its share to those of all keys and values.
    #[inline(always)]
    fn block<S: Simd>(
        &self,
        simd: S,
        head: Head,
        first: usize,
        [queries, query_rows, query_sums, grads, grad_rows, weights, slopes]: [&mut [T]; 7],
        [key_sums, value_sums]: [&mut [T]; 2],
        of_query: &HeadsMut<'_, T>,
    ) {
        let operands = &self.operands;
        let block @ Block { count, stride, .. } = operands.block::<S>(head, first);
        let (depth, width, shared) = (operands.query.width, operands.value.width, operands.shared(head));
        let [deep, wide] = [depth, width].map(|size| size.next_multiple_of(MAX_LANES));
        operands.gather_scaled_queries(simd, block, queries);
        block.gather(simd, &self.grad, grads);
        let [mut shifts, mut factors, mut means] = [[T::ZERO; QUERIES]; 3];
        for at in 0..count {
            let statistic = (head[0] * operands.heads + head[1]) * operands.queries + first + at;
            let (query, grad) = (operands.query.row(head, first + at), self.grad.row(head, first + at));
            (shifts[at], factors[at]) = (finite_peak(self.peaks[statistic]), normaliser(self.totals[statistic]));
            means[at] = dot(simd, grad, self.result.row(head, first + at));
            update::<S, T::Native<S>, 1>(
                simd,
                [query],
                &mut query_rows[at * deep..][..depth],
                #[inline(always)]
                |_, [query]| query * operands.scale,
            );
            grad_rows[at * wide..][..width].copy_from_slice(grad);
        }
        let (lanes, zero) = (T::Native::<S>::LEN, T::Native::<S>::splat(simd, T::ZERO));
        for keys in operands.tiles(block) {
            let (height, start) = (keys.len(), keys.start);
            let (weights, slopes) = (&mut weights[..height * stride], &mut slopes[..height * stride]);
            operands.scores(simd, block, keys.clone(), queries, weights, slopes);
            let ((values, value_stride), (key_rows, key_stride)) =
                (operands.value.rows(shared, start), operands.key.rows(shared, start));
            let beta = if start == 0 { T::ZERO } else { T::ONE };
            for (columns, seen) in operands.panels::<S>(block, keys) {
                let (b, c) = ((&grads[columns.start..], stride), (&mut slopes[columns.start..], stride));
                multiply(simd, [seen, columns.len(), width], by_rows(values, value_stride), b, c, T::ZERO);
                for at in columns.clone().step_by(lanes) {
                    let (shift, factor): (T::Native<S>, T::Native<S>) =
                        (load(simd, &shifts, at), load(simd, &factors, at));
                    let mean: T::Native<S> = load(simd, &means, at);
                    for (row, at) in (at..height * stride).step_by(stride).enumerate() {
                        let (mut weight, mut slope) = (zero, zero);
                        if row < seen {
                            weight = T::exp_vector::<S>(load::<S, T::Native<S>>(simd, weights, at) - shift) * factor;
                            slope = weight * (load::<S, T::Native<S>>(simd, slopes, at) - mean);
                        }
                        weight.store_slice(&mut weights[at..at + lanes]);
                        slope.store_slice(&mut slopes[at..at + lanes]);
                    }
                }
                let (b, c) = ((&slopes[columns.start..], stride), (&mut query_sums[columns.start..], stride));
                multiply(simd, [depth, columns.len(), seen], by_columns(key_rows, key_stride), b, c, beta);
            }
            for row in (0..height).step_by(2 * ROWS) {
                let (rows, skipped) = ((2 * ROWS).min(height - row), operands.first_seeing(block, start + row));
                let (a, c) =
                    (by_rows(&weights[row * stride + skipped..], stride), &mut value_sums[(start + row) * width..]);
                multiply(
                    simd,
                    [rows, width, count - skipped],
                    a,
                    (&grad_rows[skipped * wide..], wide),
                    (c, width),
                    T::ONE,
                );
                let (a, c) =
                    (by_rows(&slopes[row * stride + skipped..], stride), &mut key_sums[(start + row) * depth..]);
                multiply(
                    simd,
                    [rows, depth, count - skipped],
                    a,
                    (&query_rows[skipped * deep..], deep),
                    (c, depth),
                    T::ONE,
                );
            }
        }
        let rows = &mut queries[..count * depth];
        transpose(simd, [depth, count], (query_sums, stride), (rows, depth));
        rows.iter_mut().for_each(|element| *element *= operands.scale);
        // SAFETY: each block is computed once.
        unsafe { of_query.write(head, first, rows, depth) };
    }
}
