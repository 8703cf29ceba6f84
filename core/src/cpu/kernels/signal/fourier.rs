//! Fourier transforms, row by row.
//!
//! They are all computed in `f64`, so that `rustfft` is compiled once.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice_mut;
use num_complex::Complex64;
use parking_lot::Mutex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};

use crate::base::{Layout, Result, error};
use crate::cpu::iterate::{Compute, Scratch, offsets};
use crate::cpu::{pool, register};
use crate::dispatch::Call;
use crate::ops::structs::{Fourier, Transform};

#[derive(Clone)]
enum Plan {
    Complex(Arc<dyn Fft<f64>>),
    FromReal(Arc<dyn RealToComplex<f64>>),
    ToReal(Arc<dyn ComplexToReal<f64>>),
}

impl Plan {
    /// The latest plans are kept. A planner would keep one for every length that it ever met.
    fn of(op: &Fourier) -> Result<Self> {
        const KEPT: usize = 16;
        type Key = (std::mem::Discriminant<Transform>, usize);
        static PLANS: Mutex<VecDeque<(Key, Plan)>> = Mutex::new(VecDeque::new());
        let (key, mut plans) = ((std::mem::discriminant(&op.transform), op.length), PLANS.lock());
        if let Some((_, plan)) = plans.iter().find(|(other, _)| *other == key) {
            return Ok(plan.clone());
        }
        // A planner aborts if it cannot allocate its tables, so a length beyond the memory is refused here.
        drop(Scratch::<Complex64>::new(op.length.saturating_mul(4))?);
        let plan = match op.transform {
            Transform::Forward => Self::Complex(FftPlanner::new().plan_fft_forward(op.length)),
            Transform::Inverse => Self::Complex(FftPlanner::new().plan_fft_inverse(op.length)),
            Transform::FromReal { .. } => Self::FromReal(RealFftPlanner::new().plan_fft_forward(op.length)),
            Transform::ToReal { .. } => Self::ToReal(RealFftPlanner::new().plan_fft_inverse(op.length)),
        };
        plans.truncate(KEPT - 1);
        plans.push_front((key, plan.clone()));
        Ok(plan)
    }

    fn scratch_length(&self) -> usize {
        match self {
            Self::Complex(plan) => plan.get_inplace_scratch_len(),
            Self::FromReal(plan) => plan.get_scratch_len(),
            Self::ToReal(plan) => plan.get_scratch_len(),
        }
    }

    /// Transforms `row`, which it spoils, into `result`.
    fn run(&self, op: &Fourier, row: &mut [f64], result: &mut [f64], scratch: &mut [Complex64]) -> Result<()> {
        let scale_mirrored = |half: &mut [f64]| {
            if let Transform::FromReal { mirrored } | Transform::ToReal { mirrored } = op.transform {
                half[2..2 * op.length.div_ceil(2)].iter_mut().for_each(|part| *part *= mirrored);
            }
        };
        let outcome = match self {
            Self::Complex(plan) => {
                result.copy_from_slice(row);
                plan.process_with_scratch(cast_slice_mut(result), scratch);
                Ok(())
            }
            Self::FromReal(plan) => {
                plan.process_with_scratch(row, cast_slice_mut(result), scratch).map(|()| scale_mirrored(result))
            }
            Self::ToReal(plan) => {
                scale_mirrored(row);
                // A term that is its own mirror image adds only its real part.
                row[1] = 0.0;
                if op.length.is_multiple_of(2) {
                    row[op.length + 1] = 0.0;
                }
                plan.process_with_scratch(cast_slice_mut(row), result, scratch)
            }
        };
        result.iter_mut().for_each(|part| *part *= op.scale);
        outcome.map_err(|cause| error!(Backend, "{cause}"))
    }
}

fn fourier(op: &Fourier, call: &mut Call<'_>) -> Result<()> {
    let (input, plan, (rank, result_shape)) = (call.input(0), Plan::of(op)?, op.rows());
    let (dtype, bytes, layout) = (input.dtype, input.elements::<u8>(), input.data().layout());
    let batch = layout.rank() - rank;
    let starts = Layout::from_dims(layout.dims().take(batch), layout.offset);
    let row = Layout::from_dims(layout.dims().skip(batch), 0);
    let (width, row_bytes) = (result_shape.numel(), result_shape.numel() * dtype.itemsize());
    let rows_per_task = pool::items_per_task(starts.numel(), width * 8);
    let transform_rows = |first: usize, results: &mut [u8]| -> Result<()> {
        let (mut values, mut result) = (Scratch::<f64>::new(row.numel())?, Scratch::<f64>::new(width)?);
        let (mut part, mut scratch) = (Scratch::<f64>::new(row.shape[0])?, Scratch::new(plan.scratch_length())?);
        for (start, target) in offsets(&starts).skip(first).zip(results.chunks_mut(row_bytes)) {
            if rank == 1 || row.is_contiguous() {
                f64::load(dtype, bytes, start, row.strides[rank - 1], &mut values);
            } else {
                for side in 0..2 {
                    f64::load(dtype, bytes, start + side * row.strides[1], row.strides[0], &mut part);
                    values.chunks_mut(2).zip(part.iter()).for_each(|(pair, &value)| pair[side] = value);
                }
            }
            plan.run(op, &mut values, &mut result, &mut scratch)?;
            f64::store(&result, dtype, target, 0, 1);
        }
        Ok(())
    };
    let failure = OnceLock::new();
    let results = &mut call.output().into_elements::<u8>()[..starts.numel() * row_bytes];
    pool::for_each_chunk(results, rows_per_task * row_bytes, |task, results| {
        if let Err(problem) = transform_rows(task * rows_per_task, results) {
            failure.get_or_init(|| problem);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

pub(super) fn register_kernels() {
    register(fourier);
}
