//! Softmax and its logarithm.

use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::registry::kernel;
use crate::launch::DTypes;

pub(super) fn register() {
    kernel(|op: &ops::Softmax<false>, on, inputs, [out]| aclnnSoftmax(on, &inputs[0], op.dim as i64, out));
    kernel(|op: &ops::Softmax<true>, on, inputs, [out]| aclnnLogSoftmax(on, &inputs[0], op.dim as i64, out));
    kernel(|op: &ops::SoftmaxBackward<false>, on, inputs, [out]| {
        DTypes::NARROW_FLOATS.require(out.dtype)?;
        aclnnSoftmaxBackward(on, &inputs[0], &inputs[1], op.dim as i64, out)
    });
    kernel(|op: &ops::SoftmaxBackward<true>, on, inputs, [out]| {
        DTypes::NARROW_FLOATS.require(out.dtype)?;
        aclnnLogSoftmaxBackward(on, &inputs[0], &inputs[1], op.dim as i64, out)
    });
}
