//! Layer and RMS norm, which take a weight in the input's dtype or in float32, and keep statistics in float32.

use mindtorch::DType::Float32;
use mindtorch::internal::ops::{LayerNorm, Normalize, NormalizeBackward, RmsNorm};

use super::fused::Shapes;
use crate::aclnn::*;
use crate::error::Result;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

pub(super) fn register() {
    kernel(|op: &Normalize<LayerNorm>, on, inputs, [out, mean, rstd]| {
        let shapes = Shapes::trailing(on, op, &inputs[0])?;
        let (input, [weight, bias]) = (shapes.values(on, &inputs[0], out.dtype)?, shapes.affine(on, op, inputs, None)?);
        let [mean, rstd] = [mean, rstd].map(|statistic| statistic.as_shape(shapes.statistics.clone()));
        let out = out.as_shape(shapes.input.clone());
        aclnnLayerNorm(on, &input, &normalized(&shapes), weight.as_ref(), bias.as_ref(), op.eps, &out, &mean, &rstd)
    });
    kernel(|op: &NormalizeBackward<LayerNorm>, on, inputs, outputs| {
        let (shapes, dtype) = (Shapes::trailing(on, &op.norm, &inputs[1])?, inputs[1].dtype);
        let (grad, input) = (shapes.values(on, &inputs[0], dtype)?, shapes.values(on, &inputs[1], dtype)?);
        let statistic = |position: usize| on.reshaped(&inputs[position], shapes.statistics.clone());
        let (mean, rstd, sizes) = (statistic(2)?, statistic(3)?, normalized(&shapes));
        let weight = shapes.or_ones(on, shapes.parameter(on, inputs.get(4), None)?, dtype)?;
        // No gradient depends on the bias's values, so the weight stands in for it.
        let (weight, bias) = (Some(&weight), Some(&weight));
        shapes.gradients(on, dtype, outputs, |[of_input, of_weight, of_bias]| {
            aclnnLayerNormBackward(
                on, &grad, &input, &sizes, &mean, &rstd, weight, bias, &op.wanted, of_input, of_weight, of_bias,
            )
        })
    });
    kernel(|op: &Normalize<RmsNorm>, on, inputs, [out, _, rstd]| {
        let shapes = Shapes::trailing(on, op, &inputs[0])?;
        let weight = rms_weight(on, &shapes, &inputs[0], inputs.get(1))?;
        let (input, rstd) = (shapes.values(on, &inputs[0], out.dtype)?, rstd.as_shape(shapes.statistics));
        aclnnRmsNorm(on, &input, &weight, op.eps, &out.as_shape(shapes.input), &rstd)
    });
    kernel(|op: &NormalizeBackward<RmsNorm>, on, inputs, outputs| {
        let (shapes, dtype) = (Shapes::trailing(on, &op.norm, &inputs[1])?, inputs[1].dtype);
        let weight = rms_weight(on, &shapes, &inputs[1], inputs.get(4))?;
        let (grad, input) = (shapes.values(on, &inputs[0], dtype)?, shapes.values(on, &inputs[1], dtype)?);
        let rstd = on.reshaped(&inputs[3], shapes.statistics.clone())?;
        shapes.gradients(on, dtype, outputs, |[of_input, of_weight, _]| {
            // This operator always writes both.
            let of_input = of_input.cloned().map_or_else(|| on.scratch(shapes.input.clone(), dtype), Ok)?;
            let of_weight = of_weight.cloned().map_or_else(|| on.scratch(shapes.weight.clone(), Float32), Ok)?;
            aclnnRmsNormGrad(on, &grad, &input, &rstd, &weight, &of_input, &of_weight)
        })
    });
}

fn normalized(shapes: &Shapes) -> Vec<i64> {
    shapes.weight.iter().map(|&size| size as i64).collect()
}

/// Older chips take only a weight of the input's dtype.
fn rms_weight(on: &Launcher, shapes: &Shapes, input: &View, given: Option<&View>) -> Result<View> {
    if given.is_some_and(|weight| weight.dtype != input.dtype) {
        on.require_transformer_kernels()?;
    }
    shapes.or_ones(on, shapes.parameter(on, given, None)?, input.dtype)
}
