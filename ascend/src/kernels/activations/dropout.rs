//! Dropout.

use mindtorch::DType;
use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::registry::kernel;

/// A dropout mask has one bit per element, in blocks of this many.
const MASK_BLOCK: usize = 128;

pub(super) fn register() {
    kernel(|op: &ops::Dropout, on, inputs, [out]| {
        on.require_layer_input(out)?;
        // Backward is this op again with the same seed, so the mask is not kept.
        let flat = [out.numel()];
        let mask = on.scratch([out.numel().next_multiple_of(MASK_BLOCK) / 8], DType::UInt8)?;
        aclnnDropout(on, &on.reshaped(&inputs[0], flat)?, op.p, true, op.seed, 0, &out.as_shape(flat), &mask)
    });
}
