//! The micro-kernel: a few rows of `A` times a few vectors' width of `B`, summed in registers.

use std::slice;

use fearless_simd::prelude::*;

use crate::cpu::simd::Real;
use crate::cpu::simd::vector::{load_part, prefetch, store_part};

/// The most rows that one call computes.
pub(in crate::cpu) const ROWS: usize = 6;

/// The most vectors per row: the sums take 24 of 32 registers, or 12 of 16.
#[inline(always)]
const fn vectors<S: Simd>() -> usize {
    if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") { 4 } else { 2 }
}

/// The most columns that one call computes.
#[inline(always)]
pub(in crate::cpu) const fn panel_width<S: Simd, T: Real>() -> usize {
    vectors::<S>() * T::Native::<S>::LEN
}

/// `C = alpha * A * B + beta * C + bias` on `rows` by `columns` elements.
pub(in crate::cpu) struct Patch<T> {
    pub(in crate::cpu) rows: usize,
    pub(in crate::cpu) columns: usize,
    pub(in crate::cpu) depth: usize,
    pub(in crate::cpu) a: *const T,
    pub(in crate::cpu) a_row_stride: usize,
    pub(in crate::cpu) a_col_stride: usize,
    /// Rows of adjacent elements, readable up to a whole number of vectors.
    pub(in crate::cpu) b: *const T,
    pub(in crate::cpu) b_stride: usize,
    pub(in crate::cpu) c: *mut T,
    pub(in crate::cpu) c_stride: usize,
    pub(in crate::cpu) alpha: T,
    pub(in crate::cpu) beta: T,
    pub(in crate::cpu) bias: Option<*const T>,
}

/// What adds the products of two vectors' elements to a vector of sums.
pub(super) trait Arithmetic<S: Simd, T: Real> {
    /// # Safety
    /// The processor must have the instruction.
    unsafe fn add_products(left: T::Native<S>, right: T::Native<S>, sums: T::Native<S>) -> T::Native<S>;
}

struct MultiplyAdd;

impl<S: Simd, T: Real> Arithmetic<S, T> for MultiplyAdd {
    #[inline(always)]
    unsafe fn add_products(left: T::Native<S>, right: T::Native<S>, sums: T::Native<S>) -> T::Native<S> {
        left.mul_add(right, sums)
    }
}

/// # Safety
/// The patch must be neither empty nor too large, its matrices must be valid, and nothing else may access its `C`.
#[inline(always)]
pub(in crate::cpu) unsafe fn multiply<S: Simd, T: Real>(simd: S, patch: &Patch<T>) {
    // SAFETY: the caller's promise, and `simd` stands for the instruction.
    unsafe { multiply_by::<S, T, MultiplyAdd>(simd, patch) }
}

/// # Safety
/// As for [`multiply`], and the processor must have the arithmetic.
#[inline(always)]
pub(super) unsafe fn multiply_by<S: Simd, T: Real, A: Arithmetic<S, T>>(simd: S, patch: &Patch<T>) {
    macro_rules! with_vectors {
        ($count:literal) => {
            match patch.rows {
                ..=2 => sized::<S, T, A, 2, $count>,
                ..=4 => sized::<S, T, A, 4, $count>,
                _ => sized::<S, T, A, ROWS, $count>,
            }
        };
    }
    let kernel = match patch.columns.div_ceil(T::Native::<S>::LEN) {
        1 => with_vectors!(1),
        count if const { vectors::<S>() > 2 } && count == 3 => with_vectors!(3),
        count if const { vectors::<S>() > 2 } && count == 4 => with_vectors!(4),
        _ => with_vectors!(2),
    };
    // SAFETY: the caller's promise.
    unsafe { kernel(simd, patch) }
}

/// # Safety
/// As for [`multiply_by`], with `M` or `M - 1` rows and exactly `N` vectors.
unsafe fn sized<S: Simd, T: Real, A: Arithmetic<S, T>, const M: usize, const N: usize>(simd: S, patch: &Patch<T>) {
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe {
            let sums = accumulate::<S, T, A, M, N>(simd, patch);
            let lanes = T::Native::<S>::LEN;
            if patch.rows == M && patch.columns == N * lanes {
                return store_whole(simd, patch, sums);
            }
            // Only this copy is indexed at run time, so the sums themselves stay in registers.
            let mut copy = [[T::Native::<S>::splat(simd, T::ZERO); N]; M];
            for row in 0..M {
                for index in 0..N {
                    copy[row][index] = sums[row][index] * patch.alpha;
                }
            }
            store_edge(simd, patch, copy.as_flattened(), N);
        },
    );
}

#[inline(always)]
unsafe fn accumulate<S: Simd, T: Real, A: Arithmetic<S, T>, const M: usize, const N: usize>(
    simd: S,
    patch: &Patch<T>,
) -> [[T::Native<S>; N]; M] {
    let width = T::Native::<S>::LEN;
    let zero = T::Native::<S>::splat(simd, T::ZERO);
    let mut sums = [[zero; N]; M];
    // A missing row repeats the last one, and is not stored.
    let mut row_offsets: [usize; M] = std::array::from_fn(|row| row * patch.a_row_stride);
    row_offsets[M - 1] = (patch.rows - 1) * patch.a_row_stride;
    for row in 0..M {
        prefetch(patch.c.wrapping_add(row * patch.c_stride), N * width);
    }
    let (mut a, mut b) = (patch.a, patch.b);
    for _ in 0..patch.depth {
        let mut terms = [zero; N];
        for (index, term) in terms.iter_mut().enumerate() {
            // SAFETY: `b` is a row of the patch's `B`.
            *term = T::Native::<S>::from_slice(simd, unsafe { slice::from_raw_parts(b.add(index * width), width) });
        }
        for row in 0..M {
            // SAFETY: `a` is a column of the patch's `A`.
            let factor = T::Native::<S>::splat(simd, unsafe { *a.add(row_offsets[row]) });
            for index in 0..N {
                // SAFETY: the caller's promise.
                sums[row][index] = unsafe { A::add_products(factor, terms[index], sums[row][index]) };
            }
        }
        (a, b) = (a.wrapping_add(patch.a_col_stride), b.wrapping_add(patch.b_stride));
    }
    sums
}

/// An element of `C` from its scaled sum. Both ways of storing use this, so they round alike.
#[inline(always)]
fn finished<S: Simd, T: Real>(simd: S, scaled: T::Native<S>, bias: T::Native<S>, beta: T, old: &[T]) -> T::Native<S> {
    if beta == T::ZERO {
        scaled + bias
    } else {
        load_part::<S, T::Native<S>>(simd, old, T::ZERO).mul_add(beta, scaled + bias)
    }
}

#[inline(always)]
unsafe fn store_whole<S: Simd, T: Real, const M: usize, const N: usize>(
    simd: S,
    patch: &Patch<T>,
    sums: [[T::Native<S>; N]; M],
) {
    let (&Patch { c, c_stride, alpha, beta, bias, .. }, width) = (patch, T::Native::<S>::LEN);
    let mut biases = [T::Native::<S>::splat(simd, T::ZERO); N];
    if let Some(bias) = bias {
        for (index, vector) in biases.iter_mut().enumerate() {
            // SAFETY: the bias has a value for each column.
            *vector =
                T::Native::<S>::from_slice(simd, unsafe { slice::from_raw_parts(bias.add(index * width), width) });
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        for index in 0..N {
            // SAFETY: these elements are in the patch's `C`.
            let out = unsafe { slice::from_raw_parts_mut(c.add(row * c_stride + index * width), width) };
            finished(simd, sums[index] * alpha, biases[index], beta, out).store_slice(out);
        }
    }
}

/// Stores scaled sums, with so many `vectors` for each row, into a patch that lacks a row or some lanes.
#[inline(never)]
unsafe fn store_edge<S: Simd, T: Real>(simd: S, patch: &Patch<T>, scaled: &[T::Native<S>], vectors: usize) {
    let (&Patch { rows, columns, c, c_stride, beta, bias, .. }, width) = (patch, T::Native::<S>::LEN);
    simd.vectorize(
        #[inline(always)]
        || {
            for index in 0..vectors {
                let (start, len) = (index * width, width.min(columns - index * width));
                let bias: T::Native<S> = match bias {
                    // SAFETY: the bias has a value for each column.
                    Some(bias) => load_part(simd, unsafe { slice::from_raw_parts(bias.add(start), len) }, T::ZERO),
                    None => T::Native::<S>::splat(simd, T::ZERO),
                };
                for row in 0..rows {
                    // SAFETY: these elements are in the patch's `C`.
                    let out = unsafe { slice::from_raw_parts_mut(c.add(row * c_stride + start), len) };
                    store_part(simd, finished(simd, scaled[row * vectors + index], bias, beta, out), out);
                }
            }
        },
    );
}
