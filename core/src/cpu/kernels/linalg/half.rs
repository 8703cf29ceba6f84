//! Products with a large float16 or bfloat16 matrix, which is widened in the cache and never whole.

use half::{bf16, f16};

use super::half_vector::{add_runs, dot_runs};
use crate::base::{DType, Layout, Result};
use crate::cpu::gemm::direct::by_rows;
use crate::cpu::gemm::matvec::{BLOCK, results_per_task};
#[cfg(target_arch = "x86_64")]
use crate::cpu::gemm::pairs;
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
        let (&Self { m, n, k, .. }, dtype) = (self, self.large.dtype);
        let streams = can_stream(m, dtype);
        if !streams && !self.transposed {
            return self.add_packed(alpha, beta, results);
        }
        let mut sums = Scratch::new(m * n)?;
        if streams {
            let stream = if dtype == DType::Float16 { Self::stream::<f16> } else { Self::stream::<bf16> };
            let other = Values::<f32>::through(self.other, &self.other_layout())?;
            other.chunks_exact(k).zip(sums.chunks_exact_mut(n)).for_each(|(vector, sums)| stream(self, vector, sums));
        } else {
            self.add_packed(1.0, 0.0, &mut sums)?;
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

    /// The other matrix as `[m, k]`.
    fn other_layout(&self) -> Layout {
        self.other.data().layout().permuted(if self.transposed { &[1, 0] } else { &[0, 1] })
    }

    /// [`Self::add_to`] for `[m, n]` results, with the large matrix packed a block at a time.
    fn add_packed(&self, alpha: f32, beta: f32, results: &mut [f32]) -> Result<()> {
        let (&Self { m, n, k, strides: [row_stride, col_stride], .. }, dtype) = (self, self.large.dtype);
        let (layout, first) = (self.other_layout(), self.large.data().layout().offset);
        #[cfg(target_arch = "x86_64")]
        if dtype == DType::BFloat16 && pairs::is_available() {
            let operand = |bits, lanes, lane_stride, term_stride| pairs::Operand {
                bits,
                lanes,
                terms: k,
                lane_stride,
                term_stride,
            };
            let a = operand(&self.other.elements()[layout.offset..], m, layout.strides[0], layout.strides[1]);
            let b = operand(&self.large.elements()[first..], n, col_stride, row_stride);
            pairs::multiply(a, b, [alpha, beta], &mut Scratch::new(m * k.div_ceil(2))?, results);
            return Ok(());
        }
        let (other, bytes) = (Values::<f32>::through(self.other, &layout)?, self.large.elements::<u8>());
        let widen = |at: usize, run: &mut [f32]| f32::load(dtype, bytes, first + at, 1, run);
        let (a, b) = (by_rows(&other, k), Narrow { widen: &widen, row_stride, col_stride });
        gemm_narrow(&Product { batch: 1, m, n, k, a, b, alpha, beta, bias: None }, results);
        Ok(())
    }

    /// Multiplies a vector with the large matrix's elements as they are read.
    fn stream<H: Half + bytemuck::Pod + Sync>(&self, vector: &[f32], results: &mut [f32]) {
        let (elements, [term_step, column_step]) =
            (&self.large.elements::<H>()[self.large.data().layout().offset..], self.strides);
        let per_task = results_per_task(self.n, self.k, term_step == 1, RUN);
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
