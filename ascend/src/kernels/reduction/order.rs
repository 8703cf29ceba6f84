//! Sorting. Top-k decomposes into it, because CANN's operator does not promise an order of ties.

use mindtorch::DType::{Bool, Int32, Int64, UInt8};
use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::registry::kernel;
use crate::launch::DTypes;

pub(super) fn register() {
    kernel(|op: &ops::Sort, on, inputs, [values, indices]| {
        let length = inputs[0].shape().last().copied().unwrap_or(1);
        if length == 1 {
            return on.copy(values, &inputs[0]).and_then(|()| on.fill(indices, 0));
        }
        DTypes::NARROW_FLOATS.and(&[Bool, UInt8, Int32, Int64]).require(values.dtype)?;
        let lines = [values.numel() / length, length];
        let input = on.reshaped(&inputs[0], lines)?;
        aclnnSort(on, &input, true, 1, op.descending, &values.as_shape(lines), &indices.as_shape(lines))
    });
}
