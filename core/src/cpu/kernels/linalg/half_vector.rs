//! A vector times a float16 or bfloat16 matrix, whose elements are widened in registers as they stream by.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use crate::cpu::gemm::matvec::in_streams;
use crate::cpu::simd::{Half, with_simd};

/// Runs of the matrix that are read side by side.
const STREAMS: usize = 4;

/// Result `i` is `vector` times the run that starts at `i * step`.
pub(super) fn dot_runs<H: Half>(matrix: &[H], step: usize, vector: &[f32], results: &mut [f32]) {
    with_simd!(simd => in_streams(results, #[inline(always)] |rows| dots(simd, (matrix, step), rows, vector)));
}

/// [`dot_runs`] in the processor's own bfloat16 arithmetic, if it has that. It tells whether it has.
#[cfg(target_arch = "aarch64")]
pub(super) fn dot_bf16_runs(matrix: &[half::bf16], step: usize, vector: &[f32], results: &mut [f32]) -> bool {
    use std::arch::aarch64::{vaddq_f32, vaddvq_f32, vdupq_n_f32};

    use half::bf16;

    #[target_feature(enable = "neon,bf16")]
    fn dots(runs: [&[bf16]; STREAMS], vector: &[bf16]) -> [f32; STREAMS] {
        let (groups, mut sums) = (pairs(vector), [[vdupq_n_f32(0.0); 2]; STREAMS]);
        let whole = runs.map(|run| &pairs(run)[..groups.len()]);
        for (at, factors) in groups.iter().enumerate() {
            for (sums, run) in sums.iter_mut().zip(whole) {
                for part in 0..2 {
                    sums[part] = crate::cpu::simd::neon::dot_bf16(sums[part], run[at][part], factors[part]);
                }
            }
        }
        std::array::from_fn(|run| {
            let rest = (16 * groups.len()..vector.len()).map(|at| runs[run][at].widened() * vector[at].widened());
            vaddvq_f32(vaddq_f32(sums[run][0], sums[run][1])) + rest.sum::<f32>()
        })
    }

    if !std::arch::is_aarch64_feature_detected!("bf16") {
        return false;
    }
    let mut narrow = vec![bf16::ZERO; vector.len()];
    bf16::narrow(vector, &mut narrow);
    // SAFETY: the feature was detected.
    in_streams(results, |rows| unsafe { dots(rows.map(|row| &matrix[row * step..]), &narrow) });
    true
}

/// Two vectors' worth of elements, whose sums do not wait for each other.
fn pairs<T>(elements: &[T]) -> &[[[T; 8]; 2]] {
    elements.as_chunks().0.as_chunks().0
}

#[inline(always)]
fn dots<S: Simd, H: Half>(
    simd: S,
    (matrix, step): (&[H], usize),
    rows: [usize; STREAMS],
    vector: &[f32],
) -> [f32; STREAMS] {
    let groups = pairs(vector);
    let run = |stream: usize| &pairs(&matrix[rows[stream] * step..])[..groups.len()];
    let runs = [run(0), run(1), run(2), run(3)];
    let mut sums = [[f32x8::splat(simd, 0.0); 2]; STREAMS];
    for (at, factors) in groups.iter().enumerate() {
        for part in 0..2 {
            let factors = f32x8::from_slice(simd, &factors[part]);
            for stream in 0..STREAMS {
                sums[stream][part] = H::load(simd, &runs[stream][at][part]).mul_add(factors, sums[stream][part]);
            }
        }
    }
    let (mut results, done) = ([0.0; STREAMS], groups.as_flattened().as_flattened().len());
    for stream in 0..STREAMS {
        results[stream] = (sums[stream][0] + sums[stream][1]).reduce_sum();
        for at in done..vector.len() {
            results[stream] += matrix[rows[stream] * step + at].widened() * vector[at];
        }
    }
    results
}

/// The results are the sum of the runs that start at each `i * step`, times element `i` of `vector`.
pub(super) fn add_runs<H: Half>(matrix: &[H], step: usize, vector: &[f32], results: &mut [f32]) {
    results.fill(0.0);
    let (groups, rest) = vector.as_chunks::<STREAMS>();
    for (group, &factors) in groups.iter().enumerate() {
        let runs = std::array::from_fn(|stream| &matrix[(group * STREAMS + stream) * step..]);
        with_simd!(simd => add_scaled(simd, runs, factors, results));
    }
    for (index, &factor) in (groups.len() * STREAMS..).zip(rest) {
        with_simd!(simd => add_scaled(simd, [&matrix[index * step..]], [factor], results));
    }
}

#[inline(always)]
fn add_scaled<S: Simd, H: Half, const N: usize>(simd: S, runs: [&[H]; N], factors: [f32; N], sums: &mut [f32]) {
    let (groups, rest) = sums.as_chunks_mut::<8>();
    let whole = runs.map(|run| &run.as_chunks().0[..groups.len()]);
    for (at, sums) in groups.iter_mut().enumerate() {
        let mut terms = H::load(simd, &whole[0][at]) * factors[0];
        for run in 1..N {
            terms = H::load(simd, &whole[run][at]).mul_add(factors[run], terms);
        }
        (f32x8::from_slice(simd, sums) + terms).store_slice(sums);
    }
    for (at, sum) in (groups.as_flattened().len()..).zip(rest) {
        *sum += runs.iter().zip(factors).map(|(run, factor)| run[at].widened() * factor).sum::<f32>();
    }
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;
    use crate::cpu::simd::testing::{for_each_level, noise};

    fn assert_agrees_with_float64<H: Half + Into<f64>>(from_f32: fn(f32) -> H) {
        for (rows, columns) in [(1, 1), (3, 7), (4, 16), (9, 41), (67, 130)] {
            let step = columns + 3;
            let matrix: Vec<H> = noise(rows * step, 1).into_iter().map(from_f32).collect();
            let (along, down) = (noise::<f32>(columns, 2), noise::<f32>(rows, 3));
            let element = |row: usize, column: usize| -> f64 { matrix[row * step + column].into() };
            let (mut dots, mut sums) = (vec![f32::NAN; rows], vec![f32::NAN; columns]);
            dot_runs(&matrix, step, &along, &mut dots);
            add_runs(&matrix, step, &down, &mut sums);
            for (row, got) in dots.into_iter().enumerate() {
                let exact: f64 = (0..columns).map(|column| element(row, column) * f64::from(along[column])).sum();
                assert!((f64::from(got) - exact).abs() < 1e-5, "row {row} of {rows} by {columns}");
            }
            for (column, got) in sums.into_iter().enumerate() {
                let exact: f64 = (0..rows).map(|row| element(row, column) * f64::from(down[row])).sum();
                assert!((f64::from(got) - exact).abs() < 1e-5, "column {column} of {rows} by {columns}");
            }
        }
    }

    #[test]
    fn products_agree_with_float64_in_every_instruction_set() {
        for_each_level(|| {
            assert_agrees_with_float64(f16::from_f32);
            assert_agrees_with_float64(bf16::from_f32);
        });
    }
}
