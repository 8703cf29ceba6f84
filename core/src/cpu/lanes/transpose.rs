//! The transposing copy.

use bytemuck::NoUninit;
use fearless_simd::prelude::*;

use super::Number;
use crate::cpu::pool;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::vector::{prefetch, transpose_square};
use crate::cpu::simd::with_simd;

/// The side of a block that stays in the cache between being read and being written.
const BLOCK: usize = 64;

/// Writes the transpose of a `rows` by `columns` matrix, whose rows are `stride` apart, to the contiguous `dst`.
pub(crate) fn transpose<T: NoUninit + Send + Sync>(
    src: &[T],
    rows: usize,
    columns: usize,
    stride: usize,
    dst: &mut [T],
) {
    assert_eq!(dst.len(), rows * columns);
    if dst.is_empty() {
        return;
    }
    assert!((rows - 1) * stride + columns <= src.len());
    let dst = SharedPtr::new(dst);
    let row_blocks = rows.div_ceil(BLOCK);
    let blocks = row_blocks * columns.div_ceil(BLOCK);
    let per_task = pool::items_per_task(blocks, rows.min(BLOCK) * columns.min(BLOCK));
    pool::run(blocks.div_ceil(per_task), &|task| {
        for block in task * per_task..blocks.min((task + 1) * per_task) {
            let (row, column) = (block % row_blocks * BLOCK, block / row_blocks * BLOCK);
            let size = (BLOCK.min(rows - row), BLOCK.min(columns - column));
            // SAFETY: the block lies in both matrices, and no other task has it. The elements have no padding and are
            // only moved, so any type of their size and alignment can stand in for them.
            unsafe {
                let from = src.as_ptr().add(row * stride + column);
                let to = dst.matrix(column * rows + row, (size.1, size.0), rows);
                if stride > BLOCK {
                    (0..size.0).for_each(|row| prefetch(from.add(row * stride), size.1));
                }
                if rows > BLOCK {
                    (0..size.1).for_each(|column| prefetch(to.add(column * rows), size.0));
                }
                match (size_of::<T>(), align_of::<T>()) {
                    (4, 4) => vector_block::<f32>((from.cast(), stride), (to.cast(), rows), size),
                    (8, 8) => vector_block::<f64>((from.cast(), stride), (to.cast(), rows), size),
                    _ => scalar_block((from, stride), (to, rows), size),
                }
            }
        }
    });
}

/// # Safety
/// As for [`transpose_block`].
unsafe fn vector_block<T: Number>(src: (*const T, usize), dst: (*mut T, usize), size: (usize, usize)) {
    // SAFETY: the caller's promise.
    with_simd!(simd => unsafe { transpose_block::<_, T::Vector<_>>(simd, src, dst, size) });
}

/// Transposes `rows` by `columns` elements on this thread. Each matrix is an address and the distance between its rows.
///
/// # Safety
/// Both matrices must be valid, and apart.
#[inline(always)]
pub(in crate::cpu) unsafe fn transpose_block<S: Simd, V: SimdBase<S>>(
    simd: S,
    src: (*const V::Element, usize),
    dst: (*mut V::Element, usize),
    (rows, columns): (usize, usize),
) {
    if rows.min(columns) < V::LEN {
        // SAFETY: the caller's promise.
        return unsafe { scalar_block(src, dst, (rows, columns)) };
    }
    // The last square of each direction overlaps the one before it.
    for row in (0..rows).step_by(V::LEN) {
        for column in (0..columns).step_by(V::LEN) {
            let (row, column) = (row.min(rows - V::LEN), column.min(columns - V::LEN));
            // SAFETY: the square lies in both matrices.
            unsafe {
                let (from, to) = (src.0.add(row * src.1 + column), dst.0.add(column * dst.1 + row));
                transpose_square::<S, V>(simd, (from, src.1), (to, dst.1));
            }
        }
    }
}

/// # Safety
/// As for [`transpose_block`].
unsafe fn scalar_block<T: Copy>(src: (*const T, usize), dst: (*mut T, usize), (rows, columns): (usize, usize)) {
    for column in 0..columns {
        for row in 0..rows {
            // SAFETY: the caller's promise.
            unsafe { *dst.0.add(column * dst.1 + row) = *src.0.add(row * src.1 + column) };
        }
    }
}
