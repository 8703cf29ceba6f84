//! Matrix products for the inside of a fused kernel: on one thread, between operands that lie where they are.

use fearless_simd::prelude::*;

use super::Matrices;
use super::kernel::{self, Patch, ROWS, panel_width};
use crate::cpu::simd::Real;

/// One matrix whose rows have adjacent elements and start `row_stride` apart.
pub(in crate::cpu) fn by_rows<T>(data: &[T], row_stride: usize) -> Matrices<'_, T> {
    Matrices { data, batch_stride: 0, row_stride, col_stride: 1 }
}

/// The transpose of [`by_rows`].
pub(in crate::cpu) fn by_columns<T>(data: &[T], col_stride: usize) -> Matrices<'_, T> {
    Matrices { data, batch_stride: 0, row_stride: 1, col_stride }
}

/// `C = A * B + beta * C` on `rows` by `columns` elements, with `depth` terms in each sum. None of the three is 0.
///
/// `B` and `C` come with their row strides. Each row of `B` must be readable up to a whole number of vectors.
#[inline(always)]
pub(in crate::cpu) fn multiply<S: Simd, T: Real>(
    simd: S,
    [rows, columns, depth]: [usize; 3],
    a: Matrices<'_, T>,
    (b, b_stride): (&[T], usize),
    (c, c_stride): (&mut [T], usize),
    beta: T,
) {
    assert!((rows - 1) * c_stride + columns <= c.len());
    // SAFETY: `C` lies within a slice that is borrowed mutably.
    unsafe { multiply_into(simd, [rows, columns, depth], a, (b, b_stride), (c.as_mut_ptr(), c_stride), beta) }
}

/// [`multiply`] into a `C` whose rows other threads have parts of.
///
/// # Safety
/// The elements of `C` must be valid, and nothing else may access them.
#[inline(always)]
pub(in crate::cpu) unsafe fn multiply_into<S: Simd, T: Real>(
    simd: S,
    [rows, columns, depth]: [usize; 3],
    a: Matrices<'_, T>,
    (b, b_stride): (&[T], usize),
    (c, c_stride): (*mut T, usize),
    beta: T,
) {
    let padded = columns.next_multiple_of(T::Native::<S>::LEN);
    assert!((rows - 1) * a.row_stride + (depth - 1) * a.col_stride < a.data.len());
    assert!((depth - 1) * b_stride + padded <= b.len());
    let panel = panel_width::<S, T>();
    for column in (0..columns).step_by(panel) {
        let mut row = 0;
        while row < rows {
            // Two strips of four rows keep the multiply-add units busier than one of six and one of two.
            let height = if matches!(rows - row, 7 | 8) { 4 } else { ROWS.min(rows - row) };
            let patch = Patch {
                rows: height,
                columns: panel.min(columns - column),
                depth,
                a: a.data[row * a.row_stride..].as_ptr(),
                a_row_stride: a.row_stride,
                a_col_stride: a.col_stride,
                b: b[column..].as_ptr(),
                b_stride,
                c: c.wrapping_add(row * c_stride + column),
                c_stride,
                alpha: T::ONE,
                beta,
                bias: None,
            };
            // SAFETY: the assertions keep the patch within `A` and `B`, and the caller vouches for `C`.
            unsafe { kernel::multiply(simd, &patch) };
            row += height;
        }
    }
}

/// `dst[column * dst_stride + row] = src[row * src_stride + column]` for a matrix that is not empty.
#[inline(always)]
pub(in crate::cpu) fn transpose<S: Simd, T: Real>(
    simd: S,
    [rows, columns]: [usize; 2],
    (src, src_stride): (&[T], usize),
    (dst, dst_stride): (&mut [T], usize),
) {
    assert!((rows - 1) * src_stride + columns <= src.len() && (columns - 1) * dst_stride + rows <= dst.len());
    let (from, to) = ((src.as_ptr(), src_stride), (dst.as_mut_ptr(), dst_stride));
    // SAFETY: the assertion keeps both matrices within their slices.
    unsafe { crate::cpu::lanes::transpose_block::<S, T::Native<S>>(simd, from, to, (rows, columns)) };
}
