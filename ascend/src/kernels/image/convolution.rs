//! Convolution.

use mindtorch::internal::ops::{Convolution, ConvolutionBackward, ConvolutionWeightGrad};

use super::window::{geometry, signed};
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::{decline_rejected, matrix_kernel};
use crate::launch::{Launcher, View};

const MOST_GROUPS: usize = 65535;

pub(super) fn register() {
    matrix_kernel(|op: &Convolution, on, inputs, [out], cube| {
        on.require_layer_input(&inputs[0])?;
        let ([_, stride, padding, dilation], groups) = (geometry(&op.window), groups(op.groups)?.into());
        let (transposed, extra) = (op.output_padding.is_some(), signed(op.output_padding.unwrap_or_default()));
        let (input, weight, bias) = (&inputs[0], &inputs[1], inputs.get(2));
        decline_rejected(aclnnConvolution(
            on, input, weight, bias, &stride, &padding, &dilation, transposed, &extra, groups, out, cube,
        ))
    });
    matrix_kernel(|op: &ConvolutionBackward, on, inputs, outputs, cube| {
        // Whoever avoids that kernel means to avoid the operator.
        if on.card.settings.disables("convolution_weight_grad") {
            return Err(Error::NotApplicable);
        }
        let (weight, input) = (op.wanted[0].then(|| &inputs[1]), inputs.last().filter(|_| op.wanted[1]));
        gradients(on, op, &inputs[0], [input, weight], outputs, cube)
    });
    matrix_kernel(|&ConvolutionWeightGrad { window, groups }: &ConvolutionWeightGrad, on, inputs, [out], cube| {
        let convolution = Convolution { window, groups, output_padding: None };
        let shapes = [inputs[1].shape().clone(), out.shape().clone()];
        let op = ConvolutionBackward { convolution, shapes, wanted: [false, true, false] };
        gradients(on, &op, &inputs[0], [Some(&inputs[1]), None], [out; 3], cube)
    });
}

/// Writes the wanted `outputs`. As from torch_npu, the operator gets every tensor, needed or not.
fn gradients(
    on: &Launcher,
    op: &ConvolutionBackward,
    grad: &View,
    saved: [Option<&View>; 2],
    outputs: [&View; 3],
    cube: i8,
) -> Result<()> {
    on.require_layer_input(grad)?;
    if op.shapes[0].contains(&0) {
        return Err(Error::NotApplicable);
    }
    let Convolution { window, output_padding, .. } = op.convolution;
    let ([_, stride, padding, dilation], groups) = (geometry(&window), groups(op.convolution.groups)?);
    let (transposed, extra) = (output_padding.is_some(), signed(output_padding.unwrap_or_default()));
    let shapes = [op.shapes[0].clone(), op.shapes[1].clone(), [grad.size(1)].into()];
    let operand =
        |which: usize| saved[which].cloned().map_or_else(|| on.full(shapes[which].clone(), 0, grad.dtype), Ok);
    let target = |which: usize| match op.wanted[which] {
        true => Ok(outputs[which].clone()),
        false => on.scratch(shapes[which].clone(), grad.dtype),
    };
    let (input, weight, targets) = (operand(0)?, operand(1)?, [target(0)?, target(1)?, target(2)?]);
    let (bias_shape, [of_input, of_weight, of_bias]) = ([grad.size(1) as i64], targets.each_ref().map(Some));
    let bias_shape = Some(&bias_shape[..]);
    decline_rejected(aclnnConvolutionBackward(
        on, grad, &input, &weight, bias_shape, &stride, &padding, &dilation, transposed, &extra, groups, &op.wanted,
        cube, of_input, of_weight, of_bias,
    ))
}

fn groups(count: usize) -> Result<i32> {
    if count <= MOST_GROUPS { Ok(count as i32) } else { Err(Error::NotApplicable) }
}
