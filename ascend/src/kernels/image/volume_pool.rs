//! Pools of volumes. The gradient of a maximum is a scatter.

use mindtorch::DType::Int32;
use mindtorch::internal::ops::{Cells, VolumeMax, VolumeMean, Whole, WholeBackward};

use super::window::{per_axis, require_countable};
use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|op: &VolumeMax, on, inputs, [out, indices]| {
        let input = &inputs[0];
        require_countable(on, input)?;
        decline_rejected(on.writing(indices, Int32, &[], |indices| match &op.cells {
            Cells::Adaptive(size) => aclnnAdaptiveMaxPool3d(on, input, &per_axis(size), out, indices),
            Cells::Sliding(_, pool) if pool.dilation.iter().any(|&gap| gap != 1) => Err(Error::NotApplicable),
            Cells::Sliding(size, pool) => {
                let [size, stride, padding] = window(size, &pool.stride, &pool.padding);
                aclnnMaxPool3dWithArgmax(on, input, &size, &stride, &padding, &[1; 3], pool.ceil_mode, out, indices)
            }
        }))
    });
    kernel(|op: &Whole<VolumeMean>, on, inputs, [out]| {
        let input = &inputs[0];
        require_countable(on, input)?;
        decline_rejected(match &op.kind {
            Cells::Adaptive(size) => aclnnAdaptiveAvgPool3d(on, input, &per_axis(size), out),
            Cells::Sliding(size, pool) => {
                let [size, stride, padding] = window(size, &pool.stride, &pool.padding);
                let (ceil, padded, divisor) =
                    (pool.ceil_mode, pool.count_include_pad, pool.divisor_override.unwrap_or(0));
                aclnnAvgPool3d(on, input, &size, &stride, &padding, ceil, padded, divisor, out)
            }
        })
    });
    kernel(|op: &WholeBackward<VolumeMean>, on, inputs, [out]| {
        let (grad, input) = (&inputs[0], &inputs[1]);
        require_countable(on, input).and(on.require_layer_input(grad))?;
        decline_rejected(match &op.kind {
            Cells::Adaptive(_) => aclnnAdaptiveAvgPool3dBackward(on, grad, input, out),
            Cells::Sliding(size, pool) => {
                let [size, stride, padding] = window(size, &pool.stride, &pool.padding);
                // The forward operator refuses this, and the backward one does not check.
                if size.iter().zip(&input.shape()[2..]).any(|(&size, &length)| size > length as i64) {
                    return Err(Error::NotApplicable);
                }
                let (ceil, padded, divisor) =
                    (pool.ceil_mode, pool.count_include_pad, pool.divisor_override.unwrap_or(0));
                aclnnAvgPool3dBackward(on, grad, input, &size, &stride, &padding, ceil, padded, divisor, out)
            }
        })
    });
}

/// Without a stride, the window moves by its size.
fn window(size: &[i64], stride: &[i64], padding: &[i64]) -> [Vec<i64>; 3] {
    [size, if stride.is_empty() { size } else { stride }, padding].map(per_axis)
}
