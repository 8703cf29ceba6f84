//! Products with a large float16 or bfloat16 matrix, which is widened in the cache and never whole.

use half::{bf16, f16};

use super::half_vector::{add_runs, dot_runs};
use crate::base::{DType, Result};
use crate::cpu::gemm::direct::by_rows;
use crate::cpu::gemm::matvec::rows_per_task;
use crate::cpu::gemm::{Narrow, Product, gemm_narrow};
use crate::cpu::iterate::{Compute, Scratch, Values};
use crate::cpu::lanes::transpose;
use crate::cpu::pool;
use crate::cpu::simd::Half;
use crate::dispatch::View;

/// With this many columns or fewer on the right, a tall matrix on the left is the one that counts.
const THIN: usize = 128;
/// A matrix with fewer elements than this stays in the cache when it is copied whole.
const LARGE: usize = 1 << 16;
/// The fewest adjacent elements that are worth a call to widen them.
const RUN: usize = 32;
/// So many vectors pass over a matrix, one after another, sooner than it is packed.
const FEW_ROWS: usize = 3;
/// Results that are summed at once where the matrix's columns are adjacent, within the first-level cache.
const BLOCK: usize = 1024;

/// Whether so many rows meet a matrix's elements as they are read. Without an instruction for it, that takes a small
/// float16 through a subnormal float32.
pub(super) fn can_stream(rows: usize, dtype: DType) -> bool {
    rows <= FEW_ROWS && !(dtype == DType::Float16 && crate::cpu::denormal::flushes_denormals())
}

/// `[m, k]` times a large `[k, n]`, which is the product asked for or its transpose.
pub(super) struct HalfProduct<'a> {
    other: View<'a>,
    large: View<'a>,
    transposed: bool,
    m: usize,
    n: usize,
    k: usize,
    /// The large matrix's steps between terms and between columns. One of them is 1.
    strides: [usize; 2],
}

impl<'a> HalfProduct<'a> {
    pub(super) fn new(left: View<'a>, right: View<'a>) -> Option<Self> {
        let (DType::Float16 | DType::BFloat16, &[rows, k], &[_, columns]) =
            (left.dtype, &left.shape()[..], &right.shape()[..])
        else {
            return None;
        };
        let transposed = columns <= THIN.min(rows / 4).min(k / 8);
        let ((other, m), (large, n)) =
            if transposed { ((right, columns), (left, rows)) } else { ((left, rows), (right, columns)) };
        let strides = &large.data().layout().strides;
        let strides = [strides[usize::from(transposed)], strides[usize::from(!transposed)]];
        let in_runs = (strides[0] == 1 && k >= RUN) || (strides[0] != 1 && strides[1] == 1 && n >= RUN);
        (m > 0 && k.saturating_mul(n) >= LARGE && in_runs).then_some(Self {
            other,
            large,
            transposed,
            m,
            n,
            k,
            strides,
        })
    }

    /// `results = alpha * product + beta * results`, where a zero `beta` ignores what they hold.
    pub(super) fn add_to(&self, alpha: f32, beta: f32, results: &mut [f32]) -> Result<()> {
        let (&Self { m, n, k, strides: [row_stride, col_stride], .. }, dtype) = (self, self.large.dtype);
        let order = if self.transposed { [1, 0] } else { [0, 1] };
        let other = Values::<f32>::through(self.other, &self.other.data().layout().permuted(&order))?;
        let (bytes, first) = (self.large.elements::<u8>(), self.large.data().layout().offset);
        let widen = |at: usize, run: &mut [f32]| f32::load(dtype, bytes, first + at, 1, run);
        let (a, b) = (by_rows(&other, k), Narrow { widen: &widen, row_stride, col_stride });
        let product = Product { batch: 1, m, n, k, a, b, alpha, beta, bias: None };
        let streams = can_stream(m, dtype);
        if !streams && !self.transposed {
            gemm_narrow(&product, results);
            return Ok(());
        }
        let mut sums = Scratch::new(m * n)?;
        if streams {
            let stream = if dtype == DType::Float16 { Self::stream::<f16> } else { Self::stream::<bf16> };
            other.chunks_exact(k).zip(sums.chunks_exact_mut(n)).for_each(|(vector, sums)| stream(self, vector, sums));
        } else {
            gemm_narrow(&Product { alpha: 1.0, beta: 0.0, ..product }, &mut sums);
        }
        if self.transposed && m > 1 {
            let turned = std::mem::replace(&mut sums, Scratch::new(m * n)?);
            transpose(&turned, m, n, n, &mut sums);
        }
        let add =
            |(result, &sum): (&mut f32, &f32)| *result = alpha * sum + if beta == 0.0 { 0.0 } else { beta * *result };
        results.iter_mut().zip(&*sums).for_each(add);
        Ok(())
    }

    /// Multiplies a vector with the large matrix's elements as they are read.
    fn stream<H: Half + bytemuck::Pod + Sync>(&self, vector: &[f32], results: &mut [f32]) {
        let (elements, [term_step, column_step]) =
            (&self.large.elements::<H>()[self.large.data().layout().offset..], self.strides);
        let per_task = rows_per_task(self.n.div_ceil(RUN), RUN * self.k) * RUN;
        pool::for_each_chunk(results, per_task, |task, results| {
            let elements = &elements[task * per_task * column_step..];
            if term_step != 1 {
                let blocks = (0..).step_by(BLOCK).zip(results.chunks_mut(BLOCK));
                return blocks.for_each(|(first, results)| add_runs(&elements[first..], term_step, vector, results));
            }
            #[cfg(target_arch = "aarch64")]
            if self.large.dtype == DType::BFloat16
                && super::half_vector::dot_bf16_runs(bytemuck::cast_slice(elements), column_step, vector, results)
            {
                return;
            }
            dot_runs(elements, column_step, vector, results);
        });
    }
}
