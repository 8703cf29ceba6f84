//! The forward kernel of attention, which keeps a running softmax over tiles of keys.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::heads::{Head, HeadsMut, MULTIPLY_ADDS_PER_PASS, fill_heads, in_runs};
use super::tile::{Block, KEYS, Operands, QUERIES, carve, finite_peak, minus_infinity, normaliser};
use crate::base::Result;
use crate::cpu::gemm::direct::{by_columns, multiply, transpose};
use crate::cpu::iterate::{Compute, Scratch};
use crate::cpu::simd::vector::{load, load_part, update};
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::Call;
use crate::ops::structs::Attention;

/// Up to this many queries would leave most lanes of a tile empty, and go one by one.
const FEW_QUERIES: usize = 3;

/// The result, the peaks and the totals.
type Outputs<'a, T> = [&'a HeadsMut<'a, T>; 3];

pub(super) fn run<T: Real + Compute>(op: &Attention, call: &mut Call<'_>) -> Result<()> {
    let operands = Operands::<T>::new(*op, call, 0)?;
    let [result, peaks, totals] = call.outputs();
    fill_heads(result, |result| {
        fill_heads(peaks, |peaks| fill_heads(totals, |totals| attend(&operands, [result, peaks, totals])))
    })
}

fn attend<T: Real + Compute>(operands: &Operands<'_, T>, outputs: Outputs<'_, T>) -> Result<()> {
    let Operands { batch, heads, queries, keys, .. } = *operands;
    let (depth, width) = (operands.query.width, operands.value.width);
    let per_query = keys.saturating_mul(depth + width);
    if queries <= FEW_QUERIES {
        return in_runs(batch * heads * queries, per_query.saturating_mul(MULTIPLY_ADDS_PER_PASS), &|items| {
            let mut space = Scratch::<T>::new(keys + width)?;
            for item in items {
                let (head, position) = ([item / queries / heads, item / queries % heads], item % queries);
                with_simd!(simd => attend_one(simd, operands, head, position, &mut space, outputs));
            }
            Ok(())
        });
    }
    let (blocks, lengths) = (queries.div_ceil(QUERIES), [depth, width, width, KEYS, KEYS].map(|rows| rows * QUERIES));
    in_runs(batch * heads * blocks, per_query.saturating_mul(queries.min(QUERIES)), &|items| {
        let mut space = Scratch::<T>::new(lengths.iter().sum())?;
        for item in items {
            let (head, first) = ([item / blocks / heads, item / blocks % heads], item % blocks * QUERIES);
            with_simd!(simd => attend_block(simd, operands, head, first, carve(&mut space, lengths), outputs));
        }
        Ok(())
    })
}

#[inline(always)]
fn attend_block<S: Simd, T: Real + Compute>(
    simd: S,
    operands: &Operands<'_, T>,
    head: Head,
    first: usize,
    [queries, sums, rows, tile, spare]: [&mut [T]; 5],
    outputs: Outputs<'_, T>,
) {
    let block @ Block { count, stride, .. } = operands.block::<S>(head, first);
    let width = operands.value.width;
    let sums = &mut sums[..width * stride];
    let (mut peaks, mut totals) = ([minus_infinity::<T>(); QUERIES], [T::ZERO; QUERIES]);
    operands.gather_scaled_queries(simd, block, queries);
    for keys in operands.tiles(block) {
        let tile = &mut tile[..keys.len() * stride];
        operands.scores(simd, block, keys.clone(), queries, tile, spare);
        let (mut decays, beta) = ([T::ZERO; QUERIES], if keys.start == 0 { T::ZERO } else { T::ONE });
        for (columns, seen) in operands.panels::<S>(block, keys.clone()) {
            exponentiate(simd, (&mut tile[..seen * stride], stride), columns, [&mut peaks, &mut totals, &mut decays]);
        }
        if keys.start > 0 {
            scale_columns::<S, T>(simd, sums, &decays[..stride]);
        }
        let (values, value_stride) = operands.value.rows(operands.shared(head), keys.start);
        for (columns, seen) in operands.panels::<S>(block, keys) {
            let (weights, sums) = ((&tile[columns.start..], stride), (&mut sums[columns.start..], stride));
            multiply(simd, [width, columns.len(), seen], by_columns(values, value_stride), weights, sums, beta);
        }
    }
    scale_columns::<S, T>(simd, sums, &totals.map(normaliser)[..stride]);
    transpose(simd, [width, count], (sums, stride), (rows, width));
    for (peak, total) in peaks.iter_mut().zip(&mut totals).take(count) {
        [*peak, *total] = statistics(*peak, *total);
    }
    // SAFETY: each block is computed once.
    unsafe {
        outputs[0].write(head, first, &rows[..count * width], width);
        outputs[1].write(head, first, &peaks[..count], 1);
        outputs[2].write(head, first, &totals[..count], 1);
    }
}

/// A query's peak and total as the op gives them.
#[inline(always)]
fn statistics<T: Real + Compute>(peak: T, total: T) -> [T; 2] {
    if total == T::ZERO { Attention::BLIND_STATISTICS.map(|limit| T::from_scalar(limit.into())) } else { [peak, total] }
}

#[inline(always)]
fn scale_columns<S: Simd, T: Real>(simd: S, matrix: &mut [T], factors: &[T]) {
    for row in matrix.chunks_exact_mut(factors.len()) {
        update::<S, T::Native<S>, 1>(
            simd,
            [factors],
            row,
            #[inline(always)]
            |element, [factor]| element * factor,
        );
    }
}

/// Turns scores into exponentials below the new `peaks`, with the `decays` by which earlier ones shrink.
#[inline(always)]
fn exponentiate<S: Simd, T: Real>(
    simd: S,
    (tile, stride): (&mut [T], usize),
    columns: Range<usize>,
    [peaks, totals, decays]: [&mut [T]; 3],
) {
    let (lanes, zero) = (T::Native::<S>::LEN, T::Native::<S>::splat(simd, T::ZERO));
    for at in columns.step_by(lanes) {
        let earlier: T::Native<S> = load(simd, peaks, at);
        let mut peak = earlier;
        for row in tile.chunks_exact(stride) {
            peak = peak.max(load::<S, T::Native<S>>(simd, row, at));
        }
        peak.store_slice(&mut peaks[at..at + lanes]);
        let shift = peak.simd_eq(T::Native::<S>::splat(simd, minus_infinity())).select(zero, peak);
        let mut total = zero;
        for row in tile.chunks_exact_mut(stride) {
            let weight = T::exp_vector::<S>(load::<S, T::Native<S>>(simd, row, at) - shift);
            weight.store_slice(&mut row[at..at + lanes]);
            total += weight;
        }
        let decay = T::exp_vector::<S>(earlier - shift);
        decay.store_slice(&mut decays[at..at + lanes]);
        load::<S, T::Native<S>>(simd, totals, at).mul_add(decay, total).store_slice(&mut totals[at..at + lanes]);
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd, T: Real>(simd: S, left: &[T], right: &[T]) -> T {
    let lanes = T::Native::<S>::LEN;
    let (left, right) = (left.chunks_exact(lanes), right.chunks_exact(lanes));
    let mut sum = T::Native::<S>::splat(simd, T::ZERO);
    if !left.remainder().is_empty() {
        sum = load_part::<S, T::Native<S>>(simd, left.remainder(), T::ZERO)
            * load_part::<S, T::Native<S>>(simd, right.remainder(), T::ZERO);
    }
    for (left, right) in left.zip(right) {
        sum = T::Native::<S>::from_slice(simd, left).mul_add(T::Native::<S>::from_slice(simd, right), sum);
    }
    sum.reduce_sum()
}

/// One query, as when decoding from a cache: it reads each key and value once, where it lies.
#[inline(always)]
fn attend_one<S: Simd, T: Real + Compute>(
    simd: S,
    operands: &Operands<'_, T>,
    head: Head,
    position: usize,
    space: &mut [T],
    outputs: Outputs<'_, T>,
) {
    let (query, shared, width) = (operands.query.row(head, position), operands.shared(head), operands.value.width);
    let [result, scores] = carve(space, [width, operands.visible(position + 1)]);
    let mask = operands.mask.as_ref().map(|mask| mask.row(head, position));
    let ((keys, key_stride), (values, value_stride)) = (operands.key.rows(shared, 0), operands.value.rows(shared, 0));
    let mut peak = minus_infinity::<T>();
    for (key, score) in scores.iter_mut().enumerate() {
        *score = dot(simd, query, &keys[key * key_stride..][..query.len()]) * operands.scale;
        if let Some(mask) = mask {
            *score = operands.masked(*score, mask[key.min(mask.len() - 1)]);
        }
        peak = if *score > peak { *score } else { peak };
    }

    let shift = T::Native::<S>::splat(simd, finite_peak(peak));
    update::<S, T::Native<S>, 0>(
        simd,
        [],
        scores,
        #[inline(always)]
        |score, []| T::exp_vector::<S>(score - shift),
    );
    let mut totals = T::Native::<S>::splat(simd, T::ZERO);
    for weights in scores.chunks(T::Native::<S>::LEN) {
        totals += load_part::<S, T::Native<S>>(simd, weights, T::ZERO);
    }
    result.fill(T::ZERO);
    // Four values at a time spare most loads and stores of the result.
    let (fours, rest) = scores.as_chunks::<4>();
    for (key, &[a, b, c, d]) in (0..).step_by(4).zip(fours) {
        let rows = &values[key * value_stride..];
        let rows = [rows, &rows[value_stride..], &rows[2 * value_stride..], &rows[3 * value_stride..]];
        update::<S, T::Native<S>, 4>(
            simd,
            rows,
            result,
            #[inline(always)]
            |sum, [w, x, y, z]| sum + w.mul_add(a, x.mul_add(b, y.mul_add(c, z * d))),
        );
    }
    for (key, &weight) in (4 * fours.len()..).zip(rest) {
        update::<S, T::Native<S>, 1>(
            simd,
            [&values[key * value_stride..]],
            result,
            #[inline(always)]
            |sum, [value]| value.mul_add(weight, sum),
        );
    }
    let total = totals.reduce_sum();
    let factor = normaliser(total);
    result.iter_mut().for_each(|element| *element *= factor);
    let [peak, total] = statistics(peak, total);
    // SAFETY: each query is computed once.
    unsafe {
        outputs[0].write(head, position, result, width);
        outputs[1].write(head, position, &[peak], 1);
        outputs[2].write(head, position, &[total], 1);
    }
}
