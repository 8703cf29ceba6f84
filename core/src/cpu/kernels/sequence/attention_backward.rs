//! The backward kernel of attention, which recomputes each tile of weights from the saved statistics.
//!
//! One task owns a head of key and value, so their gradients are summed in a fixed order.

use fearless_simd::prelude::*;

use super::attention_forward::dot;
use super::heads::{Head, Heads, HeadsMut, fill_heads, in_runs};
use super::product::{by_columns, by_rows, multiply, transpose};
use super::tile::{Block, KEYS, Operands, QUERIES, carve, finite_peak, normaliser};
use crate::base::Result;
use crate::cpu::iterate::{Compute, Scratch, Values};
use crate::cpu::simd::vector::{MAX_LANES, update};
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
        for keys in operands.tiles(block) {
            let (height, start) = (keys.len(), keys.start);
            let (weights, slopes) = (&mut weights[..height * stride], &mut slopes[..height * stride]);
            operands.scores(simd, block, keys, queries, weights, slopes);
            let (values, value_stride) = operands.value.rows(shared, start);
            multiply(
                simd,
                [height, stride, width],
                by_rows(values, value_stride),
                (grads, stride),
                (slopes, stride),
                T::ZERO,
            );
            for (weights, slopes) in weights.chunks_exact_mut(stride).zip(slopes.chunks_exact_mut(stride)) {
                update::<S, T::Native<S>, 2>(
                    simd,
                    [&shifts, &factors],
                    weights,
                    #[inline(always)]
                    |score, [shift, factor]| T::exp_vector::<S>(score - shift) * factor,
                );
                update::<S, T::Native<S>, 2>(
                    simd,
                    [weights, &means],
                    slopes,
                    #[inline(always)]
                    |slope, [weight, mean]| weight * (slope - mean),
                );
            }
            let (of_values, of_keys) =
                ((&mut value_sums[start * width..], width), (&mut key_sums[start * depth..], depth));
            multiply(simd, [height, width, count], by_rows(weights, stride), (grad_rows, wide), of_values, T::ONE);
            multiply(simd, [height, depth, count], by_rows(slopes, stride), (query_rows, deep), of_keys, T::ONE);
            let ((keys, key_stride), beta) =
                (operands.key.rows(shared, start), if start == 0 { T::ZERO } else { T::ONE });
            multiply(
                simd,
                [depth, stride, height],
                by_columns(keys, key_stride),
                (slopes, stride),
                (query_sums, stride),
                beta,
            );
        }
        let rows = &mut queries[..count * depth];
        transpose(simd, [depth, count], (query_sums, stride), (rows, depth));
        rows.iter_mut().for_each(|element| *element *= operands.scale);
        // SAFETY: each block is computed once.
        unsafe { of_query.write(head, first, rows, depth) };
    }
}
