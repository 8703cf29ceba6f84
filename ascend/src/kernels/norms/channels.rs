//! Group and batch norm, which want one dtype throughout and so run in float32.

use mindtorch::DType::Float32;
use mindtorch::Shape;
use mindtorch::internal::ops::{BatchNorm, GroupNorm, Normalize, NormalizeBackward};

use super::fused::Operands;
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

pub(super) fn register() {
    kernel(|op: &Normalize<GroupNorm>, on, inputs, [out, mean, rstd]| {
        if op.eps <= 0.0 {
            return Err(Error::NotApplicable);
        }
        let norm = Operands::forward(on, op, inputs)?;
        let ([batch, channels, plane, _], groups) = (norm.planes().map(|size| size as i64), op.kind.groups as i64);
        let (input, weight, bias) = (widened(on, &inputs[0], norm.planes())?, Some(&norm.weight), Some(&norm.bias));
        on.writing(&out.as_shape(norm.planes()), Float32, &[], |out| {
            aclnnGroupNorm(on, &input, weight, bias, batch, channels, plane, groups, op.eps, out, mean, rstd)
        })
    });
    kernel(|op: &NormalizeBackward<GroupNorm>, on, inputs, outputs| {
        let norm = Operands::backward(on, op, inputs)?;
        let ([batch, channels, plane, _], groups) = (norm.planes().map(|size| size as i64), op.norm.kind.groups as i64);
        let (grad, input) = (widened(on, &inputs[0], norm.planes())?, widened(on, &inputs[1], norm.planes())?);
        norm.gradients(on, &input, outputs, |gradients| {
            let ([of_input, of_weight, of_bias], weight) = (gradients.map(Some), Some(&norm.weight));
            decline_rejected(aclnnGroupNormBackward(
                on, &grad, &input, &inputs[2], &inputs[3], weight, batch, channels, plane, groups, &op.wanted,
                of_input, of_weight, of_bias,
            ))
        })
    });
    kernel(|op: &Normalize<BatchNorm>, on, inputs, [out, mean, variance]| {
        require_saved_variance(on, &op.kind)?;
        let (norm, training) = (Operands::forward(on, op, inputs)?, op.kind.training);
        // Core updates the running statistics, so in training the operator gets stand-ins.
        let running = |from_end: usize, neutral: i64| match training {
            true => on.full(mean.shape().clone(), neutral, Float32),
            false => on.duplicate(&inputs[inputs.len() - from_end], Float32),
        };
        let (running, input) = ([running(2, 0)?, running(1, 1)?], widened(on, &inputs[0], norm.planes())?);
        on.writing(&out.as_shape(norm.planes()), Float32, &[], |out| {
            let (weight, bias, [first, second]) = (Some(&norm.weight), Some(&norm.bias), running.each_ref().map(Some));
            aclnnBatchNorm(on, &input, weight, bias, first, second, training, 0.0, op.eps, out, mean, variance)
        })?;
        if training { Ok(()) } else { on.copy(mean, &running[0]).and_then(|()| on.copy(variance, &running[1])) }
    });
    kernel(|op: &NormalizeBackward<BatchNorm>, on, inputs, outputs| {
        require_saved_variance(on, &op.norm.kind)?;
        let (norm, training) = (Operands::backward(on, op, inputs)?, op.norm.kind.training);
        let (grad, input) = (widened(on, &inputs[0], norm.planes())?, widened(on, &inputs[1], norm.planes())?);
        let (weight, mean, variance) = (Some(&norm.weight), Some(&inputs[2]), Some(&inputs[3]));
        norm.gradients(on, &input, outputs, |gradients| {
            let [of_input, of_weight, of_bias] = gradients.map(Some);
            aclnnBatchNormBackward(
                on,
                &grad,
                &input,
                weight,
                mean,
                variance,
                mean,
                variance,
                training,
                op.norm.eps,
                &op.wanted,
                of_input,
                of_weight,
                of_bias,
            )
        })
    });
}

fn widened(on: &Launcher, view: &View, shape: impl Into<Shape>) -> Result<View> {
    on.reshaped(&*on.cast(view, Float32)?, shape)
}

fn require_saved_variance(on: &Launcher, norm: &BatchNorm) -> Result<()> {
    if norm.training && on.card.chip.may_be_like_a_950() { Err(Error::NotApplicable) } else { Ok(()) }
}
