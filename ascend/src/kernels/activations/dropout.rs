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
        let widens = out.dtype == DType::BFloat16 && on.card.chip.may_be_like_a_950();
        let dtype = if widens { DType::Float32 } else { out.dtype };
        let input = on.reshaped(&*on.cast(&inputs[0], dtype)?, flat)?;
        on.writing(&out.as_shape(flat), dtype, &[], |out| aclnnDropout(on, &input, op.p, true, op.seed, 0, out, &mask))
    });
}
