//! What the recurrent kernels share: a weight that is packed once for all steps, and the cutting of the batch.

use fearless_simd::prelude::*;

use super::heads::MULTIPLY_ADDS_PER_PASS;
use crate::base::Result;
use crate::cpu::gemm::direct::{by_rows, multiply_into};
use crate::cpu::gemm::kernel::panel_width;
use crate::cpu::gemm::{Matrices, Product, gemm, pack};
use crate::cpu::iterate::Scratch;
use crate::cpu::iterate::Values;
use crate::cpu::pool;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::vector::MAX_LANES;
use crate::cpu::simd::{Real, with_simd};
use crate::ops::structs::Recurrence;

/// Fewer steps than this do not repay packing the weight.
const STEPS_TO_PACK: usize = 3;
/// A weight up to this size stays in each core's own cache.
const CACHED_BYTES: usize = 1 << 20;
/// Fewer rows than this leave the multiply-add units waiting for the weight.
const ROWS_PER_TASK: usize = 4;
/// A multiple of every panel width.
const BAND: usize = 64;

/// The `depth` by `width` matrix that each step multiplies by.
pub(super) struct StepWeight<'a, T> {
    matrix: Matrices<'a, T>,
    packed: Option<Scratch<T>>,
    depth: usize,
    width: usize,
    /// Samples are independent, so a task takes this many through all steps without waiting for another.
    pub(super) rows_per_task: usize,
    /// Where one task has the whole batch, threads share the columns of each product instead.
    columns_per_task: usize,
}

impl<'a, T: Real> StepWeight<'a, T> {
    pub(super) fn new(matrix: Matrices<'a, T>, [depth, width]: [usize; 2], [steps, batch]: [usize; 2]) -> Result<Self> {
        let mut weight = Self { matrix, packed: None, depth, width, rows_per_task: batch, columns_per_task: width };
        if steps < STEPS_TO_PACK {
            return Ok(weight);
        }
        let mut packed = Scratch::new(depth * width.next_multiple_of(MAX_LANES))?;
        with_simd!(simd => pack::panels(simd, matrix, depth, width, &mut packed));
        let per_row = (depth * width).div_ceil(MULTIPLY_ADDS_PER_PASS);
        if size_of_val(&*packed) <= CACHED_BYTES && batch >= 2 * ROWS_PER_TASK {
            let worthwhile = pool::items_per_task(batch, per_row.saturating_mul(steps));
            weight.rows_per_task = worthwhile.max(batch.div_ceil(pool::get_num_threads())).max(ROWS_PER_TASK);
        } else {
            let per_band = (batch.max(ROWS_PER_TASK) * BAND).saturating_mul(depth) / MULTIPLY_ADDS_PER_PASS;
            weight.columns_per_task = pool::items_per_task(width.div_ceil(BAND), per_band) * BAND;
        }
        Ok(Self { packed: Some(packed), ..weight })
    }

    /// `result = rows * weight + beta * result`
    pub(super) fn multiply(&self, rows: &[T], result: &mut [T], beta: T) {
        let Self { depth, width, columns_per_task, .. } = *self;
        let (count, a) = (rows.len() / depth, by_rows(rows, depth));
        let Some(packed) = &self.packed else {
            let (b, alpha) = (self.matrix, T::ONE);
            return gemm(&Product { batch: 1, m: count, n: width, k: depth, a, b, alpha, beta, bias: None }, result);
        };
        assert_eq!(result.len(), count * width);
        let result = SharedPtr::new(result);
        pool::run(width.div_ceil(columns_per_task), &|task| {
            let columns = task * columns_per_task..width.min((task + 1) * columns_per_task);
            // SAFETY: each task has its own columns.
            with_simd!(simd => unsafe { self.multiply_panels(simd, (a, count), packed, columns, &result, beta) });
        });
    }

    /// # Safety
    /// Nothing else may access these `columns` of `count` rows of `result`.
    #[inline(always)]
    unsafe fn multiply_panels<S: Simd>(
        &self,
        simd: S,
        (a, count): (Matrices<'_, T>, usize),
        packed: &[T],
        columns: std::ops::Range<usize>,
        result: &SharedPtr<'_, T>,
        beta: T,
    ) {
        let panel = panel_width::<S, T>();
        for start in columns.clone().step_by(panel) {
            let own = panel.min(columns.end - start);
            let b = (&packed[start * self.depth..], own.next_multiple_of(T::Native::<S>::LEN));
            let c = (result.matrix(start, (count, own), self.width), self.width);
            // SAFETY: the caller's promise.
            unsafe { multiply_into(simd, [count, own, self.depth], a, b, c, beta) };
        }
    }
}

/// What a pass through the sequence reads, in either direction.
pub(super) struct Pass<'a, T> {
    pub(super) op: Recurrence,
    pub(super) inputs: &'a [Values<'a, T>],
    pub(super) weight: &'a StepWeight<'a, T>,
    pub(super) batch: usize,
    pub(super) size: usize,
    pub(super) width: usize,
}

/// Cuts `[steps, batch, width]` into each task's rows of each step.
pub(super) fn by_task<T>(mut data: &mut [T], [steps, batch]: [usize; 2], rows_per_task: usize) -> Vec<Vec<&mut [T]>> {
    let width = data.len() / (steps * batch);
    let mut tasks: Vec<_> = (0..batch.div_ceil(rows_per_task)).map(|_| Vec::with_capacity(steps)).collect();
    for _ in 0..steps {
        for (first, task) in (0..batch).step_by(rows_per_task).zip(&mut tasks) {
            let (rows, rest) = data.split_at_mut(rows_per_task.min(batch - first) * width);
            task.push(rows);
            data = rest;
        }
    }
    tasks
}

/// The first `N` runs of `size` elements.
#[inline(always)]
pub(super) fn runs<T, const N: usize>(row: &[T], size: usize) -> [&[T]; N] {
    std::array::from_fn(|run| &row[run * size..][..size])
}

/// Sets each vector of `result` to a formula of its old value, and of the vectors at its place in the named slices.
macro_rules! set {
    ($simd:ident, $result:expr, |$old:pat_param $(, $source:ident)*| $compute:expr) => {
        $crate::cpu::simd::vector::update::<S, T::Native<S>, _>(
            $simd, [$(&$source[..]),*], $result, #[inline(always)] |$old, [$($source),*]| $compute,
        )
    };
}

pub(super) use set;
