//! Copying operands into the order in which the micro-kernel reads them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::direct::by_columns;
use super::kernel::{ROWS, panel_width};
use super::{Matrices, Narrow};
use crate::cpu::lanes::transpose_block;
use crate::cpu::simd::Real;
use crate::cpu::simd::vector::{load, load_part, prefetch};

/// How many runs ahead to prefetch: short runs far apart are a pattern that processors do not follow by themselves.
const AHEAD: usize = 8;

/// Copies `depth` by `width` elements of `B` into panels, each stored row by row and padded to whole vectors.
#[inline(always)]
pub(in crate::cpu) fn panels<S: Simd, T: Real>(simd: S, b: Matrices<T>, depth: usize, width: usize, packed: &mut [T]) {
    let (lanes, panel) = (T::Native::<S>::LEN, panel_width::<S, T>());
    let packed = &mut packed[..depth * width.next_multiple_of(lanes)];
    assert!(b.holds(1, depth, width));
    if b.col_stride == 1 {
        return panels_from_rows(simd, b, depth, width, packed);
    }
    for (start, packed) in (0..width).step_by(panel).zip(packed.chunks_mut(panel * depth)) {
        let (b, columns) = (b.starting_at(0, 0, start), panel.min(width - start));
        let stride = columns.next_multiple_of(lanes);
        // Stale padding could be subnormal, which is slow to multiply.
        if columns < stride {
            packed.fill(T::ZERO);
        }
        if b.row_stride == 1 {
            let (from, to) = ((b.data.as_ptr(), b.col_stride), (packed.as_mut_ptr(), stride));
            // SAFETY: `b` holds the panel, and `packed` has `depth` rows of `stride`.
            unsafe { transpose_block::<S, T::Native<S>>(simd, from, to, (columns, depth)) };
            continue;
        }
        for (row, out) in packed.chunks_exact_mut(stride).enumerate() {
            for (column, out) in out[..columns].iter_mut().enumerate() {
                *out = b.data[b.offset(0, row, column)];
            }
        }
    }
}

#[inline(always)]
fn panels_from_rows<S: Simd, T: Real>(simd: S, b: Matrices<T>, depth: usize, width: usize, packed: &mut [T]) {
    let (lanes, panel) = (T::Native::<S>::LEN, panel_width::<S, T>());
    let whole = width / panel * panel;
    let last_stride = (width - whole).next_multiple_of(lanes);
    for row in 0..depth {
        let (source, rest) = b.data[row * b.row_stride..][..width].split_at(whole);
        for (index, source) in source.chunks_exact(panel).enumerate() {
            prefetch(source.as_ptr().wrapping_add(AHEAD * b.row_stride), panel);
            let out = &mut packed[(index * depth + row) * panel..][..panel];
            for (vector, out) in out.chunks_exact_mut(lanes).enumerate() {
                load::<S, T::Native<S>>(simd, source, vector * lanes).store_slice(out);
            }
        }
        for (part, out) in rest.chunks(lanes).zip(packed[whole * depth + row * last_stride..].chunks_exact_mut(lanes)) {
            load_part::<S, T::Native<S>>(simd, part, T::ZERO).store_slice(out);
        }
    }
}

/// [`panels`] for a narrow `B`, which is widened by way of `spare`, of at least one panel.
#[inline(never)]
pub(super) fn narrow_panels<S: Simd, T: Real>(
    simd: S,
    b: Narrow<T>,
    terms: Range<usize>,
    columns: Range<usize>,
    spare: &mut [T],
    packed: &mut [T],
) {
    let (lanes, panel, depth, width) = (T::Native::<S>::LEN, panel_width::<S, T>(), terms.len(), columns.len());
    let first = terms.start * b.row_stride + columns.start * b.col_stride;
    simd.vectorize(
        #[inline(always)]
        || {
            if b.row_stride == 1 {
                for (start, packed) in (0..width).step_by(panel).zip(packed.chunks_mut(panel * depth)) {
                    let runs = &mut spare[..panel.min(width - start) * depth];
                    for (column, run) in (start..).zip(runs.chunks_exact_mut(depth)) {
                        (b.widen)(first + column * b.col_stride, run);
                    }
                    panels(simd, by_columns(runs, depth), depth, runs.len() / depth, packed);
                }
                return;
            }
            let piece = spare.len() / panel * panel;
            for (row, start) in (0..depth).flat_map(|row| (0..width).step_by(piece).map(move |start| (row, start))) {
                let run = &mut spare[..piece.min(width - start)];
                (b.widen)(first + row * b.row_stride + start, run);
                for (column, values) in (start..).step_by(panel).zip(run.chunks(panel)) {
                    let out = &mut packed[column * depth + row * values.len().next_multiple_of(lanes)..];
                    for (part, out) in values.chunks(lanes).zip(out.chunks_exact_mut(lanes)) {
                        load_part::<S, T::Native<S>>(simd, part, T::ZERO).store_slice(out);
                    }
                }
            }
        },
    );
}

/// Copies `rows` by `depth` elements of `A` into strips of [`ROWS`] rows, each stored column by column.
pub(super) fn strips<T: Real>(a: Matrices<T>, rows: usize, depth: usize, packed: &mut [T]) {
    let packed = packed.as_chunks_mut::<ROWS>().0;
    let whole = if a.row_stride == 1 { rows / ROWS } else { 0 };
    for column in 0..depth {
        let source = &a.data[column * a.col_stride..];
        prefetch(source.as_ptr().wrapping_add(2 * AHEAD * a.col_stride), rows);
        for (strip, values) in source[..whole * ROWS].as_chunks().0.iter().enumerate() {
            packed[strip * depth + column] = *values;
        }
        for row in whole * ROWS..rows {
            packed[row / ROWS * depth + column][row % ROWS] = source[row * a.row_stride];
        }
    }
}
