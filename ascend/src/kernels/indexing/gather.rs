//! Reading and writing element by element along a dimension.

use mindtorch::internal::ops::{self, Combine};

use crate::aclnn::*;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|op: &ops::Gather, on, inputs, [out]| aclnnGather(on, &inputs[0], op.dim as i64, &inputs[1], out));
    kernel(|op: &ops::Scatter, on, inputs, [out]| {
        let combine = match op.combine {
            _ if inputs[2].is_empty() => return Ok(()),
            Combine::Replace => 0,
            Combine::Add => 1,
            Combine::Multiply => 2,
        };
        aclnnInplaceScatter(on, out, op.dim as i64, &inputs[2], &inputs[1], combine)
    });
}
