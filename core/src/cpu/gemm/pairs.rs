//! Products of bfloat16 matrices in AVX-512's own arithmetic, which takes two terms of a sum at a time.
//!
//! A pair of terms fills a float32, so it is tiled and packed as one, and only the micro-kernel knows better. The
//! instruction counts subnormal numbers as zero.

use std::arch::asm;
use std::arch::x86_64::__m512;

use fearless_simd::prelude::*;
use fearless_simd::{Avx512, f32x16};

use super::kernel::{Arithmetic, Patch, multiply_by};
use super::{Matrices, Narrow, Product, tile};
use crate::cpu::pool;
use crate::cpu::simd::{level, vectorize};

/// Whether the processor has the instruction, and is known to gain by it: AMD's, which alone have SSE4a.
pub(crate) fn is_available() -> bool {
    level().as_avx512().is_some() && is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("sse4a")
}

/// The bits of a bfloat16 matrix: `lanes` vectors of `terms` elements each.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub(crate) bits: &'a [u16],
    pub(crate) lanes: usize,
    pub(crate) terms: usize,
    pub(crate) lane_stride: usize,
    pub(crate) term_stride: usize,
}

impl Operand<'_> {
    fn pairs(&self) -> usize {
        self.terms.div_ceil(2)
    }

    /// The strides of lanes and of pairs, in a dense matrix of the pairs that is in the order of this one.
    fn paired_strides(&self) -> [usize; 2] {
        if self.term_stride == 1 { [self.pairs(), 1] } else { [1, self.lanes] }
    }

    /// Fills `run` from offset `at` of that matrix. An odd last term is paired with zero.
    fn fill(&self, at: usize, run: &mut [f32]) {
        if self.term_stride == 1 {
            let (lane, term, run) = (at / self.pairs(), at % self.pairs() * 2, bytemuck::cast_slice_mut(run));
            let (terms, padding) = run.split_at_mut(run.len().min(self.terms - term));
            terms.copy_from_slice(&self.bits[lane * self.lane_stride + term..][..terms.len()]);
            return padding.fill(0);
        }
        let (term, lane) = (at / self.lanes * 2, at % self.lanes);
        let low = &self.bits[term * self.term_stride + lane * self.lane_stride..];
        let high = (term + 1 < self.terms).then(|| &low[self.term_stride..]);
        let pair = |low: u16, high: u16| f32::from_bits(u32::from(high) << 16 | u32::from(low));
        match (high, self.lane_stride) {
            (Some(high), 1) => vectorize(
                #[inline(always)]
                || run.iter_mut().zip(low.iter().zip(high)).for_each(|(out, (&low, &high))| *out = pair(low, high)),
            ),
            (_, step) => (0..).zip(run).for_each(|(lane, out)| {
                *out = pair(low[lane * step], high.map_or(0, |high| high[lane * step]));
            }),
        }
    }
}

/// `c = alpha * a * transposed(b) + beta * c`, where nothing is empty. `space` holds a pair for every two terms of `a`.
pub(crate) fn multiply(a: Operand<'_>, b: Operand<'_>, [alpha, beta]: [f32; 2], space: &mut [f32], c: &mut [f32]) {
    let (m, n, k) = (a.lanes, b.lanes, a.pairs());
    assert!(is_available() && a.terms == b.terms && k > 0 && space.len() == m * k && !c.is_empty() && c.len() == m * n);
    let run = if a.term_stride == 1 { k } else { m };
    let per_task = pool::items_per_task(space.len() / run, run) * run;
    pool::for_each_chunk(space, per_task, |task, runs| {
        (task * per_task..).step_by(run).zip(runs.chunks_exact_mut(run)).for_each(|(at, run)| a.fill(at, run));
    });
    let [row_stride, col_stride] = a.paired_strides();
    let a = Matrices { data: &*space, batch_stride: 0, row_stride, col_stride };
    let [col_stride, row_stride] = b.paired_strides();
    let b = Narrow { widen: &|at, run| b.fill(at, run), row_stride, col_stride };
    tile::multiply_narrow(&Product { batch: 1, m, n, k, a, b, alpha, beta, bias: None }, Some(multiply_patch), c);
}

/// # Safety
/// As for [`multiply_by`].
unsafe fn multiply_patch(patch: &Patch<f32>) {
    let simd = level().as_avx512().expect("the processor was asked");
    // SAFETY: the caller's promise.
    unsafe { multiply_by::<Avx512, f32, DotPairs>(simd, patch) }
}

struct DotPairs;

impl Arithmetic<Avx512, f32> for DotPairs {
    #[inline(always)]
    unsafe fn add_products(left: f32x16<Avx512>, right: f32x16<Avx512>, sums: f32x16<Avx512>) -> f32x16<Avx512> {
        // SAFETY: the caller's promise.
        f32x16::simd_from(sums.simd, unsafe { dot_pairs(left.into(), right.into(), sums.into()) })
    }
}

/// In assembly, since the intrinsic is not inlined into code that is compiled for AVX-512 without it.
///
/// # Safety
/// The processor must have the instruction.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn dot_pairs(left: __m512, right: __m512, mut sums: __m512) -> __m512 {
    // SAFETY: the caller's promise, and it touches only these registers.
    unsafe {
        asm!("vdpbf16ps {}, {}, {}", inout(zmm_reg) sums, in(zmm_reg) left, in(zmm_reg) right, options(pure, nomem, nostack));
    }
    sums
}
