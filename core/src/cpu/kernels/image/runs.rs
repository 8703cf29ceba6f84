//! Reading evenly spaced elements as vectors, along a row or across planes.

use fearless_simd::prelude::*;

use crate::cpu::simd::Real;
use crate::cpu::simd::vector::{MAX_LANES, load, load_part, store_part, transpose_square};

/// Elements `0`, `step`, `2 * step`... of `source`. Lanes past its end are zero.
#[inline(always)]
pub(super) fn load_every<S: Simd, T: Real>(simd: S, source: &[T], step: usize) -> T::Native<S> {
    let first: T::Native<S> = load_part(simd, source, T::ZERO);
    match step {
        1 => first,
        2 => {
            first
                .deinterleave(load_part::<S, T::Native<S>>(
                    simd,
                    &source[source.len().min(T::Native::<S>::LEN)..],
                    T::ZERO,
                ))
                .0
        }
        _ => {
            let mut lanes = T::Native::<S>::splat(simd, T::ZERO);
            lanes.as_mut_slice().iter_mut().zip(source.iter().step_by(step)).for_each(|(lane, &value)| *lane = value);
            lanes
        }
    }
}

/// Fills `run` with elements `0`, `step`, `2 * step`... of `source`.
#[inline(always)]
pub(super) fn copy_every<S: Simd, T: Real>(simd: S, source: &[T], step: usize, run: &mut [T]) {
    let lanes = T::Native::<S>::LEN;
    let Some(last) = run.len().checked_sub(lanes) else {
        return store_part(simd, load_every::<S, T>(simd, source, step), run);
    };
    // The last vector overlaps the one before it.
    let mut at = 0;
    while at < last {
        load_every::<S, T>(simd, &source[at * step..], step).store_slice(&mut run[at..at + lanes]);
        at += lanes;
    }
    load_every::<S, T>(simd, &source[last * step..], step).store_slice(&mut run[last..]);
}

/// Fills vector `i` of `pixels` with element `i` of each of the planes, which start `pitch` apart.
///
/// A lane beyond the planes that the caller means gets whatever follows them, or zero past the end.
#[inline(always)]
pub(super) fn interleave<S: Simd, T: Real>(simd: S, planes: &[T], pitch: usize, pixels: &mut [T]) {
    let lanes = T::Native::<S>::LEN;
    let mut spare = [T::ZERO; MAX_LANES * MAX_LANES];
    for (index, square) in pixels.chunks_mut(lanes * lanes).enumerate() {
        let (first, is_whole) = (index * lanes, square.len() == lanes * lanes);
        if first + (lanes - 1) * pitch + lanes > planes.len() {
            for (at, value) in square.iter_mut().enumerate() {
                *value = planes.get(first + at / lanes + at % lanes * pitch).copied().unwrap_or(T::ZERO);
            }
            continue;
        }
        let to = if is_whole { square.as_mut_ptr() } else { spare.as_mut_ptr() };
        // SAFETY: the reach was checked, and either target holds a square.
        unsafe { transpose_square::<S, T::Native<S>>(simd, (planes.as_ptr().add(first), pitch), (to, lanes)) };
        for pixel in 0..lanes - 1 {
            if !is_whole && pixel < square.len() / lanes {
                load::<S, T::Native<S>>(simd, &spare, pixel * lanes).store_slice(&mut square[pixel * lanes..][..lanes]);
            }
        }
    }
}
