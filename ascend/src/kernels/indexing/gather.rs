//! Reading and writing element by element along a dimension.

use mindtorch::internal::ops::{self, Combine};

use super::index::require_wide_sums;
use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::bounds::check_positions;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|op: &ops::Gather, on, inputs, [out]| {
        check_positions::<ops::Gather>(on, &inputs[1], inputs[0].size(op.dim))?;
        aclnnGather(on, &inputs[0], op.dim as i64, &inputs[1], out)
    });
    kernel(|op: &ops::Scatter, on, inputs, [out]| {
        let combine = match op.combine {
            _ if inputs[2].is_empty() => return Ok(()),
            Combine::Replace => 0,
            Combine::Add => require_wide_sums(out).map(|()| 1)?,
            Combine::Multiply => 2,
            Combine::Maximum | Combine::Minimum => return Err(Error::Unsupported("CANN scatters no extremes")),
        };
        let index = &inputs[2];
        check_positions::<ops::Scatter>(on, index, out.size(op.dim))?;
        // CANN's shortcut for an index that is expanded in its last dimension misreads the other strides, and cannot
        // multiply. torch_npu passes such an index as it is, and has that bug.
        let is_expanded = index.layout.strides.last() == Some(&0);
        let index = if is_expanded { &on.duplicate(index, index.dtype)? } else { index };
        aclnnInplaceScatter(on, out, op.dim as i64, index, &inputs[1], combine)
    });
}
