//! Group and batch norm.
//!
//! Group norm runs in float32, because its operator would round the statistics to a half input's dtype. Batch norm takes
//! its input as it is, and the rest in float32, as under autocast.

use mindtorch::DType::Float32;
use mindtorch::internal::ops::{BatchNorm, GroupNorm, Normalize, NormalizeBackward};

use super::fused::Shapes;
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

/// PyTorch's default. It has no effect, since core updates the running statistics and the operator gets none.
const MOMENTUM: f64 = 0.1;

pub(super) fn register() {
    kernel(|op: &Normalize<GroupNorm>, on, inputs, [out, mean, rstd]| {
        if op.eps <= 0.0 {
            return Err(Error::NotApplicable);
        }
        let shapes = Shapes::channels(on, op, &inputs[0])?;
        let (input, affine) = (shapes.values(on, &inputs[0], Float32)?, shapes.affine(on, op, inputs, Some(Float32))?);
        let ([batch, channels, plane, groups], [weight, bias]) =
            (group_sizes(&op.kind, &input), affine.each_ref().map(Option::as_ref));
        on.writing(&out.as_shape(shapes.input), Float32, &[], |out| {
            aclnnGroupNorm(on, &input, weight, bias, batch, channels, plane, groups, op.eps, out, mean, rstd)
        })
    });
    kernel(|op: &NormalizeBackward<GroupNorm>, on, inputs, outputs| {
        let shapes = Shapes::channels(on, &op.norm, &inputs[1])?;
        let (grad, input) = (shapes.values(on, &inputs[0], Float32)?, shapes.values(on, &inputs[1], Float32)?);
        let weight = shapes.or_ones(on, shapes.parameter(on, inputs.get(4), Some(Float32))?, Float32)?;
        let ([batch, channels, plane, groups], weight) = (group_sizes(&op.norm.kind, &input), Some(&weight));
        shapes.gradients(on, Float32, outputs, |[of_input, of_weight, of_bias]| {
            decline_rejected(aclnnGroupNormBackward(
                on, &grad, &input, &inputs[2], &inputs[3], weight, batch, channels, plane, groups, &op.wanted,
                of_input, of_weight, of_bias,
            ))
        })
    });
    kernel(|op: &Normalize<BatchNorm>, on, inputs, [out, mean, variance]| {
        require_saved_variance(on, &op.kind)?;
        let (shapes, training) = (Shapes::channels(on, op, &inputs[0])?, op.kind.training);
        let (input, affine) =
            (shapes.values(on, &inputs[0], out.dtype)?, shapes.affine(on, op, inputs, Some(Float32))?);
        // Copies, since the operator may write them.
        let given = |from_end: usize| (!training).then(|| on.duplicate(&inputs[inputs.len() - from_end], Float32));
        let (running, out) = ([given(2).transpose()?, given(1).transpose()?], out.as_shape(shapes.input));
        let [[weight, bias], [first, second]] = [&affine, &running].map(|pair| pair.each_ref().map(Option::as_ref));
        aclnnBatchNorm(on, &input, weight, bias, first, second, training, MOMENTUM, op.eps, &out, mean, variance)?;
        running.iter().flatten().zip([mean, variance]).try_for_each(|(given, repeated)| on.copy(repeated, given))
    });
    kernel(|op: &NormalizeBackward<BatchNorm>, on, inputs, outputs| {
        require_saved_variance(on, &op.norm.kind)?;
        let (shapes, dtype) = (Shapes::channels(on, &op.norm, &inputs[1])?, inputs[1].dtype);
        let (grad, input) = (shapes.values(on, &inputs[0], dtype)?, shapes.values(on, &inputs[1], dtype)?);
        let weight = shapes.parameter(on, inputs.get(4), Some(Float32))?;
        // The statistics are the running ones in evaluation, and the saved ones in training.
        let (weight, mean, var) = (weight.as_ref(), Some(&inputs[2]), Some(&inputs[3]));
        let (training, eps, wanted) = (op.norm.kind.training, op.norm.eps, &op.wanted);
        shapes.gradients(on, dtype, outputs, |[of_input, of_weight, of_bias]| {
            aclnnBatchNormBackward(
                on, &grad, &input, weight, mean, var, mean, var, training, eps, wanted, of_input, of_weight, of_bias,
            )
        })
    });
}

/// The samples, the channels, the elements of a plane, and the groups.
fn group_sizes(norm: &GroupNorm, input: &View) -> [i64; 4] {
    [input.size(0), input.size(1), input.shape()[2..].iter().product(), norm.groups].map(|size| size as i64)
}

fn require_saved_variance(on: &Launcher, norm: &BatchNorm) -> Result<()> {
    if norm.training && on.card.chip.may_be_like_a_950() { Err(Error::NotApplicable) } else { Ok(()) }
}
