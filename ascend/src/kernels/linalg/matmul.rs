//! Matrix products: the direct call, then core's folding into `mm` and `bmm`, then one call per matrix.
//!
//! The matrix unit takes only floats; for other dtypes these decline, and core multiplies and sums on the card.

use mindtorch::DType::{Float16, Float32};
use mindtorch::Scalar;
use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::error::{Error, OrInstead, Result};
use crate::kernels::matrix_unit::{decline_rejected, matrix_kernel};
use crate::launch::{DTypes, Launcher, Number, View};
use crate::single_op;

/// The most dimensions that `aclnnMatmul` takes.
const MATMUL_RANK: usize = 6;

pub(super) fn register() {
    matrix_kernel(|_: &ops::Matmul, on, inputs, [out], cube| product(on, matmul, inputs, out, cube));
    matrix_kernel(|_: &ops::BroadcastBmm, on, inputs, [out], cube| product(on, matmul, inputs, out, cube));
    matrix_kernel(|_: &ops::Mm, on, inputs, [out], cube| product(on, mm, inputs, out, cube));
    matrix_kernel(|_: &ops::Bmm, on, inputs, [out], cube| product(on, bmm, inputs, out, cube));
    matrix_kernel(|op: &ops::Addmm, on, inputs, [out], cube| {
        DTypes::NARROW_FLOATS.require(out.dtype)?;
        // CANN drops a term whose factor is merely small, and reads the addend if both factors are 0.
        let is_small = |factor: Scalar| (factor.to_f64() as f32).abs() <= f32::EPSILON;
        if inputs[1].is_empty() || is_small(op.beta) || is_small(op.alpha) {
            return Err(Error::NotApplicable);
        }
        let [beta, alpha] = [op.beta, op.alpha].map(|factor| Number::operand(factor, out.dtype));
        on.writing(out, out.dtype, &[&inputs[0]], |out| {
            decline_rejected(aclnnAddmm(on, &inputs[0], &inputs[1], &inputs[2], beta, alpha, out, cube))
        })
    });
}

fn product(
    on: &Launcher,
    multiply: fn(&Launcher, &View, &View, &View, i8) -> Result<()>,
    factors: &[View],
    out: &View,
    cube: i8,
) -> Result<()> {
    if factors[0].is_empty() {
        return on.fill(out, 0);
    }
    DTypes::NARROW_FLOATS.require(out.dtype)?;
    if out.dtype == Float32 && on.card.chip.multiplies_only_float16() && on.require_aclnn().is_ok() {
        let (a, b) = (on.cast(&factors[0], Float16)?, on.cast(&factors[1], Float16)?);
        return on.writing(out, Float16, &[], |out| multiply(on, &a, &b, out, cube));
    }
    multiply(on, &factors[0], &factors[1], out, cube)
}

fn matmul(on: &Launcher, a: &View, b: &View, out: &View, cube: i8) -> Result<()> {
    match (a.rank(), b.rank()) {
        // The dot product's result has no dimension, which descriptors here never describe.
        (1, 1) => matmul(on, &a.unsqueezed(0), &b.unsqueezed(1), &out.as_shape([1, 1]), cube),
        (..=MATMUL_RANK, ..=MATMUL_RANK) => decline_rejected(aclnnMatmul(on, a, b, out, cube)),
        _ => Err(Error::NotApplicable),
    }
}

fn mm(on: &Launcher, a: &View, b: &View, out: &View, cube: i8) -> Result<()> {
    aclnnMm(on, a, b, out, cube)
        .or_instead(|| aclnnMatmul(on, a, b, out, cube))
        .or_instead(|| single_op::matmul(on, a, b, out))
}

fn bmm(on: &Launcher, a: &View, b: &View, out: &View, cube: i8) -> Result<()> {
    decline_rejected(aclnnBatchMatMul(on, a, b, out, cube)).or_instead(|| {
        (0..out.shape()[0]).try_for_each(|batch| {
            on.scoped(|| mm(on, &a.selected(0, batch), &b.selected(0, batch), &out.selected(0, batch), cube))
        })
    })
}
