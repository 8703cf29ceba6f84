//! Joining tensors.

use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|op: &ops::Cat, on, inputs, [out]| {
        let parts: Vec<_> = inputs.iter().filter(|part| !part.is_empty()).cloned().collect();
        aclnnCat(on, &parts, op.dim as i64, out)
    });
}
