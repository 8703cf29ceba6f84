//! The transforms between pixels or taps and points, on vectors that run across channels.
//!
//! Each is given along one axis. The gradient of the weight uses the transposes of two of them.

use fearless_simd::prelude::*;

use crate::cpu::simd::Real;

pub(super) const POINTS: usize = 16;

type Vector<S, T> = <T as SimdFloatElement>::Native<S>;

/// Applies a transform down the columns of a square, and then along its rows.
#[inline(always)]
fn both_ways<V: Copy, const FROM: usize, const TO: usize>(
    square: [[V; FROM]; FROM],
    transform: impl Fn([V; FROM]) -> [V; TO],
) -> [[V; TO]; TO] {
    let (mut halfway, mut result) = ([[square[0][0]; FROM]; TO], [[square[0][0]; TO]; TO]);
    for column in 0..FROM {
        let mut line = square[0];
        for row in 0..FROM {
            line[row] = square[row][column];
        }
        let line = transform(line);
        for row in 0..TO {
            halfway[row][column] = line[row];
        }
    }
    for row in 0..TO {
        result[row] = transform(halfway[row]);
    }
    result
}

/// Declares functions that transform a square of vectors, each from its formula for one line.
macro_rules! transforms {
    ($($(#[$doc:meta])* $name:ident: $from:literal => $to:literal, |$line:pat_param, $half:pat_param| $result:expr;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub(super) fn $name<S: Simd, T: Real>(square: [[Vector<S, T>; $from]; $from]) -> [[Vector<S, T>; $to]; $to] {
            let $half = T::ONE / (T::ONE + T::ONE);
            both_ways(square, #[inline(always)] |$line| $result)
        }
    )+};
}

transforms! {
    from_inputs: 4 => 4, |[a, b, c, d], _| [a - c, b + c, c - b, b - d];
    from_taps: 3 => 4, |[a, b, c], half| [a, (a + c + b) * half, (a + c - b) * half, c];
    to_outputs: 4 => 2, |[a, b, c, d], _| [a + b + c, b - c - d];
    /// The transpose of [`to_outputs`].
    from_grads: 2 => 4, |[a, b], _| [a, a + b, a - b, -b];
    /// The transpose of [`from_taps`].
    to_taps: 4 => 3, |[a, b, c, d], half| [a + (b + c) * half, (b - c) * half, d + (b + c) * half];
}

/// The vectors that start at `row * steps[0] + column * steps[1]`.
#[inline(always)]
pub(super) fn read<S: Simd, T: Real, const N: usize>(
    simd: S,
    source: &[T],
    steps: [usize; 2],
) -> [[Vector<S, T>; N]; N] {
    let lanes = Vector::<S, T>::LEN;
    assert!((N - 1) * (steps[0] + steps[1]) + lanes <= source.len());
    let mut square = [[Vector::<S, T>::splat(simd, T::ZERO); N]; N];
    for (row, vectors) in square.iter_mut().enumerate() {
        for (column, vector) in vectors.iter_mut().enumerate() {
            let at = row * steps[0] + column * steps[1];
            // SAFETY: the furthest was checked.
            *vector = Vector::<S, T>::from_slice(simd, unsafe { source.get_unchecked(at..at + lanes) });
        }
    }
    square
}

/// Stores the vectors row by row, `step` apart.
#[inline(always)]
pub(super) fn write<S: Simd, T: Real, const N: usize>(square: [[Vector<S, T>; N]; N], target: &mut [T], step: usize) {
    let lanes = Vector::<S, T>::LEN;
    assert!((N * N - 1) * step + lanes <= target.len());
    for (index, vector) in square.as_flattened().iter().enumerate() {
        // SAFETY: the furthest was checked.
        vector.store_slice(unsafe { target.get_unchecked_mut(index * step..index * step + lanes) });
    }
}

/// Whether every lane of every vector is finite, among the first `channels` lanes.
#[inline(always)]
pub(super) fn are_finite<S: Simd, T: Real>(simd: S, vectors: &[T], channels: usize) -> bool {
    let mut total = Vector::<S, T>::splat(simd, T::ZERO);
    for vector in vectors.chunks_exact(Vector::<S, T>::LEN) {
        total += Vector::<S, T>::from_slice(simd, vector) * T::ZERO;
    }
    total.as_slice()[..channels].iter().all(|&lane| lane == T::ZERO)
}
