//! The micro-kernel whose vectors run across output channels: a matrix product that finds `A` through two tables.

use std::slice;

use fearless_simd::prelude::*;

use super::blocks::Place;
use super::geometry::even_share;
use crate::cpu::gemm::kernel::{ROWS, panel_width};
use crate::cpu::simd::Real;
use crate::cpu::simd::vector::{load, load_part};

/// The most terms that are summed in registers, so that their rows of `B` stay in the first-level cache.
const DEPTH: usize = 128;

/// Row `row.to` of `C` gains the sum over `i` of `a[row.from + terms[i]]` times row `i` of `B`.
#[derive(Clone, Copy)]
pub(super) struct Indirect<'a, T> {
    pub(super) a: &'a [T],
    pub(super) rows: &'a [Place],
    pub(super) terms: &'a [usize],
    pub(super) b: &'a [T],
    /// The length of a row of `B` or `C`: whole vectors, and at most a panel.
    pub(super) width: usize,
    /// If present, the rows start from these values, filled up with zeros, and not from what `C` holds.
    pub(super) initial: Option<&'a [T]>,
}

#[inline(always)]
pub(super) fn multiply<S: Simd, T: Real>(simd: S, product: Indirect<T>, c: &mut [T]) {
    let kernel = match product.width / T::Native::<S>::LEN {
        1 => sized::<S, T, 1>,
        3 if const { panel_width::<S, T>() > 2 * T::Native::<S>::LEN } => sized::<S, T, 3>,
        4 if const { panel_width::<S, T>() > 2 * T::Native::<S>::LEN } => sized::<S, T, 4>,
        _ => sized::<S, T, 2>,
    };
    assert_reach(product.rows, product.terms, 1, product.a.len());
    let len = product.terms.len();
    let depth = even_share(len.max(1), DEPTH);
    for start in (0..len.max(1)).step_by(depth) {
        let (terms, b) = (&product.terms[start..len.min(start + depth)], &product.b[start * product.width..]);
        // SAFETY: the reach was checked.
        unsafe { kernel(simd, Indirect { terms, b, initial: product.initial.filter(|_| start == 0), ..product }, c) };
    }
}

/// Checks that `run` elements at any place's offset plus any term's lie within `len`.
#[inline(always)]
pub(super) fn assert_reach(places: &[Place], terms: &[usize], run: usize, len: usize) {
    let furthest = places.iter().fold(0, |most, place| place.from.max(most));
    assert!(terms.is_empty() || furthest + terms.iter().fold(0, |most, &term| term.max(most)) + run <= len);
}

/// # Safety
/// Each row's offset plus each term's must lie in `a`.
unsafe fn sized<S: Simd, T: Real, const N: usize>(simd: S, product: Indirect<T>, c: &mut [T]) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (lanes, Indirect { a, terms, initial, .. }) = (T::Native::<S>::LEN, product);
            let (b, mut base) = (&product.b[..terms.len() * N * lanes], [T::Native::<S>::splat(simd, T::ZERO); N]);
            for (base, part) in base.iter_mut().zip(initial.unwrap_or_default().chunks(lanes)) {
                *base = load_part(simd, part, T::ZERO);
            }
            for rows in product.rows.chunks(ROWS) {
                // A missing row repeats the last one, and is not stored.
                let mut starts = [a.as_ptr(); ROWS];
                for (row, start) in starts.iter_mut().enumerate() {
                    *start = start.wrapping_add(rows[row.min(rows.len() - 1)].from);
                }
                // SAFETY: the caller's promise, and `b` has a row for each term.
                let sums = unsafe { accumulate::<S, T, N>(simd, starts, terms, b.as_ptr()) };
                for (row, sums) in sums.iter().enumerate() {
                    let Some(place) = rows.get(row) else { continue };
                    let out = &mut c[place.to * N * lanes..][..N * lanes];
                    for index in 0..N {
                        let old = if initial.is_some() { base[index] } else { load(simd, out, index * lanes) };
                        (old + sums[index]).store_slice(&mut out[index * lanes..][..lanes]);
                    }
                }
            }
        },
    );
}

#[inline(always)]
unsafe fn accumulate<S: Simd, T: Real, const N: usize>(
    simd: S,
    starts: [*const T; ROWS],
    terms: &[usize],
    mut b: *const T,
) -> [[T::Native<S>; N]; ROWS] {
    let (lanes, zeros) = (T::Native::<S>::LEN, [T::Native::<S>::splat(simd, T::ZERO); N]);
    let mut sums = [zeros; ROWS];
    for &term in terms {
        let mut factors = zeros;
        for factor in &mut factors {
            // SAFETY: `b` has `N` vectors for each term.
            *factor = T::Native::<S>::from_slice(simd, unsafe { slice::from_raw_parts(b, lanes) });
            b = b.wrapping_add(lanes);
        }
        for (sums, start) in sums.iter_mut().zip(starts) {
            // SAFETY: each start plus each term lies in `A`.
            let value = T::Native::<S>::splat(simd, unsafe { *start.add(term) });
            for index in 0..N {
                sums[index] = value.mul_add(factors[index], sums[index]);
            }
        }
    }
    sums
}
