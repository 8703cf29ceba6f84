//! Convolution of volumes.

use mindtorch::internal::ops::{VolumeConvolution, Whole, WholeBackward};

use super::window::{gradient_target, per_axis};
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::{decline_rejected, matrix_kernel};
use crate::launch::{Launcher, View};

pub(super) fn register() {
    matrix_kernel(|Whole { kind: op, .. }: &Whole<VolumeConvolution>, on, inputs, [out], cube| {
        let (input, weight, bias, transposed) = (&inputs[0], &inputs[1], inputs.get(2), op.output_padding.is_some());
        let [stride, padding, dilation, extra] = geometry(on, op, input, weight)?;
        decline_rejected(aclnnConvolution(
            on, input, weight, bias, &stride, &padding, &dilation, transposed, &extra, op.groups, out, cube,
        ))
    });
    matrix_kernel(
        |WholeBackward { kind: op, wanted }: &WholeBackward<VolumeConvolution>,
         on,
         inputs,
         outputs: [&View; 3],
         cube| {
            let (grad, input, weight, transposed) = (&inputs[0], &inputs[1], &inputs[2], op.output_padding.is_some());
            let [stride, padding, dilation, extra] = geometry(on, op, input, weight)?;
            let target = |which: usize, shape| gradient_target(on, wanted[which], outputs[which], shape);
            let (bias_shape, bias_sizes) = ([grad.size(1)].into(), [grad.size(1) as i64]);
            let targets = [target(0, input.shape())?, target(1, weight.shape())?, target(2, &bias_shape)?];
            let ([of_input, of_weight, of_bias], sizes, groups) =
                (targets.each_ref().map(Some), Some(&bias_sizes[..]), op.groups as i32);
            decline_rejected(aclnnConvolutionBackward(
                on, grad, input, weight, sizes, &stride, &padding, &dilation, transposed, &extra, groups, wanted, cube,
                of_input, of_weight, of_bias,
            ))
        },
    );
}

/// Stride, padding, dilation and output padding, if they are within the limits that CANN documents for a 910B.
fn geometry(on: &Launcher, op: &VolumeConvolution, input: &View, weight: &View) -> Result<[Vec<i64>; 4]> {
    on.require_layer_input(input)?;
    let [stride, padding, dilation, extra] =
        [&op.stride[..], &op.padding, &op.dilation, op.output_padding.as_deref().unwrap_or(&[0])].map(per_axis);
    let fits = stride.iter().all(|&step| step <= 63)
        && padding.iter().chain(&dilation).all(|&length| length <= 255)
        && weight.shape()[2..].iter().all(|&size| size <= 255)
        && input.shape().iter().chain(weight.shape().iter()).all(|&size| size <= 1_000_000)
        && op.groups <= 65535;
    if fits { Ok([stride, padding, dilation, extra]) } else { Err(Error::NotApplicable) }
}
