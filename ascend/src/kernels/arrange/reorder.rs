//! Reversing dimensions.

use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|op: &ops::Flip, on, inputs, [out]| {
        aclnnFlip(on, &inputs[0], &op.dims.iter().map(|&dim| dim as i64).collect::<Vec<_>>(), out)
    });
}
