//! Max pooling.

use mindtorch::DType::{Float32, Int32};
use mindtorch::internal::ops::{Adaptive, MaxPool, MaxPoolBackward, Sliding};

use super::window::{signed, undilated};
use crate::aclnn::*;
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|MaxPool(pool): &MaxPool<Sliding>, on, inputs, [out, indices]| {
        let ([size, stride, padding, dilation], input) = (undilated(on, pool, &inputs[0])?, &inputs[0]);
        on.writing(indices, Int32, &[], |indices| {
            let ceil = pool.ceil_mode;
            decline_rejected(aclnnMaxPool2dWithIndices(
                on, input, &size, &stride, &padding, &dilation, ceil, out, indices,
            ))
        })
    });
    kernel(|MaxPoolBackward(pool): &MaxPoolBackward<Sliding>, on, inputs, [out]| {
        let [size, stride, padding, dilation] = undilated(on, pool, &inputs[1])?;
        let (grad, input, indices) =
            (on.cast(&inputs[0], Float32)?, on.cast(&inputs[1], Float32)?, on.cast(&inputs[2], Int32)?);
        on.writing(out, Float32, &[], |out| {
            decline_rejected(aclnnMaxPool2dWithIndicesBackward(
                on,
                &grad,
                &input,
                &indices,
                &size,
                &stride,
                &padding,
                &dilation,
                pool.ceil_mode,
                out,
            ))
        })
    });
    kernel(|MaxPool(pool): &MaxPool<Adaptive>, on, inputs, [out, indices]| {
        on.require_layer_input(&inputs[0])?;
        aclnnAdaptiveMaxPool2d(on, &inputs[0], &signed(pool.size), out, indices)
    });
}
