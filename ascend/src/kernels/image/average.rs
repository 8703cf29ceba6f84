//! Average pooling.

use mindtorch::internal::ops::{Adaptive, Average, Resample, ResampleBackward};

use super::window::{signed, undilated};
use crate::aclnn::*;
use crate::error::Result;
use crate::kernels::matrix_unit::{decline_rejected, matrix_kernel};
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

pub(super) fn register() {
    matrix_kernel(|Resample(pool): &Resample<Average>, on, inputs, [out], cube| {
        let [size, stride, padding, _] = undilated(on, &pool.sliding, &inputs[0])?;
        let (ceil, padded, divisor) = (pool.sliding.ceil_mode, pool.count_include_pad, pool.divisor.unwrap_or(0));
        let input = &inputs[0];
        decline_rejected(aclnnAvgPool2d(on, input, &size, &stride, &padding, ceil, padded, divisor, cube, out))
    });
    matrix_kernel(|ResampleBackward { kind: pool, .. }: &ResampleBackward<Average>, on, inputs, [out], cube| {
        let [size, stride, padding, _] = undilated(on, &pool.sliding, &inputs[0])?;
        let (ceil, padded, divisor) = (pool.sliding.ceil_mode, pool.count_include_pad, pool.divisor.unwrap_or(0));
        let (grad, input) = (&inputs[0], &stand_in(on, out)?);
        decline_rejected(aclnnAvgPool2dBackward(
            on, grad, input, &size, &stride, &padding, ceil, padded, divisor, cube, out,
        ))
    });
    kernel(|Resample(pool): &Resample<Adaptive>, on, inputs, [out]| {
        on.require_layer_input(&inputs[0])?;
        aclnnAdaptiveAvgPool2d(on, &inputs[0], &signed(pool.size), out)
    });
    kernel(|_: &ResampleBackward<Adaptive>, on, inputs, [out]| {
        on.require_layer_input(&inputs[0])?;
        aclnnAdaptiveAvgPool2dBackward(on, &inputs[0], &stand_in(on, out)?, out)
    });
}

/// For the forward input, which a backward operator wants for its shape alone.
fn stand_in(on: &Launcher, gradient: &View) -> Result<View> {
    on.scratch(gradient.shape().clone(), gradient.dtype)
}
