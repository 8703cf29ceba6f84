//! Dropout.

use mindtorch::DType;
use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::registry::kernel;
use crate::launch::MAX_RANK;

/// A dropout mask has one bit per element, in blocks of this many.
const MASK_BLOCK: usize = 128;

pub(super) fn register() {
    kernel(|op: &ops::Dropout, on, inputs, [out]| {
        on.require_layer_input(out)?;
        let out = &if (1..=MAX_RANK).contains(&out.rank()) { out.clone() } else { out.as_shape([out.numel()]) };
        let sizes: Vec<i64> = out.shape().iter().map(|&size| size as i64).collect();
        // Backward is this op again with the same seed, so the mask is not kept.
        let mask = on.scratch([out.numel().next_multiple_of(MASK_BLOCK) / 8], DType::UInt8)?;
        aclnnDropoutGenMaskV2(on, &sizes, op.p, op.seed, 0, out.dtype, &mask)?;
        aclnnDropoutDoMask(on, &on.reshaped(&inputs[0], out.shape().clone())?, &mask, op.p, out)
    });
}
