//! Products with a single row or column, which read the matrix once, in the order of its memory.

use std::borrow::Cow;

use fearless_simd::prelude::*;

use super::{Matrices, Product};
use crate::cpu::pool;
use crate::cpu::simd::vector::{MAX_LANES, load, load_part, update};
use crate::cpu::simd::{Real, with_simd};

/// Runs of the matrix that are read side by side.
const STREAMS: usize = 8;
/// Terms that one accumulator takes before it is added to the total, which limits the rounding error.
const CHUNK: usize = 256;
/// Results that are summed at once, within the first-level cache.
pub(in crate::cpu) const BLOCK: usize = 1024;

/// Computes a checked product that is not empty, unless its shape or strides do not suit this path.
pub(super) fn try_multiply<T: Real>(product: &Product<T>, c: &mut [T]) -> bool {
    let Product { m, n, k, a, b, alpha, .. } = *product;
    // Either way, result `i` is row `i` of `matrix` times the one row of `vector`.
    let (matrix, vector, len) = match (m, n) {
        (_, 1) => (a, b.transposed(), m),
        (1, _) => (b.transposed(), a, n),
        _ => return false,
    };
    if matrix.col_stride != 1 && matrix.row_stride != 1 {
        return false;
    }
    let part_len =
        results_per_task(c.len(), k, matrix.col_stride == 1, if matrix.col_stride == 1 { STREAMS } else { MAX_LANES });
    pool::for_each_chunk(c, part_len, |task, mut part| {
        let mut at = task * part_len;
        let mut sums = vec![T::ZERO; BLOCK.min(len).min(part.len())];
        while !part.is_empty() {
            let (batch, first) = (at / len, at % len);
            let sums = &mut sums[..BLOCK.min(len - first).min(part.len())];
            let rows = matrix.starting_at(batch, first, 0);
            let vector: Cow<[T]> = match vector.col_stride {
                1 => vector.data[vector.offset(batch, 0, 0)..][..k].into(),
                _ => (0..k).map(|column| vector.data[vector.offset(batch, 0, column)]).collect(),
            };
            with_simd!(simd => match rows.col_stride {
                1 => dot_rows(simd, rows, &vector, sums),
                _ => add_columns(simd, rows, &vector, sums),
            });
            for (index, (out, &sum)) in part.iter_mut().zip(&*sums).enumerate() {
                *out = product.combine(alpha * sum, *out, if n == 1 { 0 } else { first + index });
            }
            (at, part) = (at + sums.len(), &mut part[sums.len()..]);
        }
    });
    true
}

#[inline(always)]
fn dot_rows<S: Simd, T: Real>(simd: S, matrix: Matrices<T>, vector: &[T], sums: &mut [T]) {
    let row = |row: usize| &matrix.data[row * matrix.row_stride..];
    let (most, rest) = sums.split_at_mut(sums.len() / STREAMS * STREAMS);
    in_streams(
        most,
        #[inline(always)]
        |rows| dots::<S, T, STREAMS>(simd, rows.map(row), vector),
    );
    for (index, sum) in (most.len()..).zip(rest) {
        [*sum] = dots(simd, [row(index)], vector);
    }
}

/// How many of `rows` to put in a task. The prefetcher takes long to get going, so tasks are few, unless they are long.
pub(in crate::cpu) fn rows_per_task(rows: usize, len: usize) -> usize {
    const LONG: usize = 1 << 20;
    pool::items_per_task(rows, len).max(rows.div_ceil(pool::get_num_threads()).min(LONG / len))
}

/// [`rows_per_task`] in multiples of `granule`. Unless each result's terms are `adjacent`, the task reads a piece of
/// every run of the matrix, and those pieces must not be short.
pub(in crate::cpu) fn results_per_task(results: usize, terms: usize, adjacent: bool, granule: usize) -> usize {
    let least = if adjacent { 0 } else { results.div_ceil(pool::get_num_threads()).min(BLOCK) };
    rows_per_task(results.div_ceil(granule), granule * terms).max(least.div_ceil(granule)) * granule
}

/// Has `compute` give `N` results at a time. Their rows lie far apart, which gives the prefetcher long runs to follow.
#[inline(always)]
pub(in crate::cpu) fn in_streams<T: Copy, const N: usize>(results: &mut [T], compute: impl Fn([usize; N]) -> [T; N]) {
    let (len, gap) = (results.len(), results.len().div_ceil(N));
    for first in 0..gap {
        let mut rows = [0; N];
        for (stream, row) in rows.iter_mut().enumerate() {
            *row = (first + stream * gap).min(len - 1);
        }
        for (stream, &result) in compute(rows).iter().enumerate() {
            results[rows[stream]] = result;
        }
    }
}

#[inline(always)]
fn dots<S: Simd, T: Real, const N: usize>(simd: S, rows: [&[T]; N], vector: &[T]) -> [T; N] {
    let (width, len) = (T::Native::<S>::LEN, vector.len());
    let zeros = [T::Native::<S>::splat(simd, T::ZERO); N];
    let rows = rows.map(|row| &row[..len]);
    let whole = len - len % width;
    let mut totals = zeros;
    for start in (0..whole).step_by(CHUNK * width) {
        let mut sums = zeros;
        for at in (start..whole.min(start + CHUNK * width)).step_by(width) {
            let x: T::Native<S> = load(simd, vector, at);
            for row in 0..N {
                sums[row] = x.mul_add(load::<S, T::Native<S>>(simd, rows[row], at), sums[row]);
            }
        }
        for row in 0..N {
            totals[row] += sums[row];
        }
    }
    let mut results = [T::ZERO; N];
    for row in 0..N {
        if whole < len {
            let x: T::Native<S> = load_part(simd, &vector[whole..], T::ZERO);
            totals[row] = x.mul_add(load_part::<S, T::Native<S>>(simd, &rows[row][whole..], T::ZERO), totals[row]);
        }
        results[row] = totals[row].reduce_sum();
    }
    results
}

#[inline(always)]
fn add_columns<S: Simd, T: Real>(simd: S, matrix: Matrices<T>, vector: &[T], totals: &mut [T]) {
    totals.fill(T::ZERO);
    let mut sums = vec![T::ZERO; totals.len()];
    for (chunk, factors) in vector.chunks(CHUNK * STREAMS).enumerate() {
        let column = |index: usize| &matrix.data[(chunk * CHUNK * STREAMS + index) * matrix.col_stride..];
        let (groups, rest) = factors.as_chunks::<STREAMS>();
        for (group, &factors) in groups.iter().enumerate() {
            add_scaled(simd, std::array::from_fn(|stream| column(group * STREAMS + stream)), factors, &mut sums);
        }
        for (index, &factor) in rest.iter().enumerate() {
            add_scaled(simd, [column(groups.len() * STREAMS + index)], [factor], &mut sums);
        }
        totals.iter_mut().zip(&mut sums).for_each(|(total, sum)| *total += std::mem::take(sum));
    }
}

#[inline(always)]
fn add_scaled<S: Simd, T: Real, const N: usize>(simd: S, columns: [&[T]; N], factors: [T; N], sums: &mut [T]) {
    update(
        simd,
        columns,
        sums,
        #[inline(always)]
        |sum: T::Native<S>, columns| {
            let mut group = columns[0] * factors[0];
            for index in 1..N {
                group = columns[index].mul_add(factors[index], group);
            }
            sum + group
        },
    );
}
