//! Convolution. The input's gradient is a transposed convolution, and the bias's a sum.

use mindtorch::internal::ops;

use super::window::{geometry, signed};
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::{decline_rejected, matrix_kernel};

const MOST_GROUPS: usize = 65535;

pub(super) fn register() {
    matrix_kernel(|op: &ops::Convolution, on, inputs, [out], cube| {
        on.require_layer_input(&inputs[0])?;
        let ([_, stride, padding, dilation], groups) = (geometry(&op.window), groups(op.groups)?.into());
        let (transposed, extra) = (op.output_padding.is_some(), signed(op.output_padding.unwrap_or_default()));
        let (input, weight, bias) = (&inputs[0], &inputs[1], inputs.get(2));
        decline_rejected(aclnnConvolution(
            on, input, weight, bias, &stride, &padding, &dilation, transposed, &extra, groups, out, cube,
        ))
    });
    matrix_kernel(|op: &ops::ConvolutionWeightGrad, on, inputs, [out], cube| {
        inputs.iter().try_for_each(|input| on.require_layer_input(input))?;
        let ([_, stride, padding, dilation], groups) = (geometry(&op.window), groups(op.groups)?);
        // The operator wants the weight for its shape alone.
        let (grad, input, weight) = (&inputs[0], &inputs[1], &on.full(out.shape().clone(), 0, out.dtype)?);
        let wanted = [false, true, false];
        decline_rejected(aclnnConvolutionBackward(
            on,
            grad,
            input,
            weight,
            None,
            &stride,
            &padding,
            &dilation,
            false,
            &[0, 0],
            groups,
            &wanted,
            cube,
            None,
            Some(out),
            None,
        ))
    });
}

fn groups(count: usize) -> Result<i32> {
    if count <= MOST_GROUPS { Ok(count as i32) } else { Err(Error::NotApplicable) }
}
