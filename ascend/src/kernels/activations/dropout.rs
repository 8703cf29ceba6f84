//! Dropout.

use mindtorch::DType;
use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::error::Result;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, MAX_RANK, View};

/// A dropout mask has one bit per element, in blocks of this many.
const MASK_BLOCK: usize = 128;

pub(super) fn register() {
    kernel(|op: &ops::Dropout, on, inputs, [out]| {
        on.require_layer_input(out)?;
        let out = &if (1..=MAX_RANK).contains(&out.rank()) { out.clone() } else { out.as_shape([out.numel()]) };
        // Backward is this op again with the same seed, so the mask is not kept.
        let mask = draw_mask(on, op, inputs, out.shape(), out.dtype)?;
        aclnnDropoutDoMask(on, &on.reshaped(&inputs[0], out.shape().clone())?, &mask, op.p, out)
    });
}

/// The mask for a shape, with the probability rounded to `dtype`. `inputs` end in the seed if it is fed.
pub(in crate::kernels) fn draw_mask(
    on: &Launcher,
    op: &ops::Dropout,
    inputs: &[View],
    shape: &[usize],
    dtype: DType,
) -> Result<View> {
    let sizes: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
    let mask = on.scratch([shape.iter().product::<usize>().next_multiple_of(MASK_BLOCK) / 8], DType::UInt8)?;
    match inputs.last().filter(|_| op.is_fed) {
        Some(fed) => {
            let (seed, offset) = (fed.narrowed(0, 0, 1), fed.narrowed(0, 1, 1));
            aclnnDropoutGenMaskV2Tensor(on, &sizes, op.p, &seed, &offset, 0, dtype, &mask)?;
        }
        None => {
            on.card.refuse_in_capture("the gradient of a dropout that ran earlier")?;
            aclnnDropoutGenMaskV2(on, &sizes, op.p, op.seed, 0, dtype, &mask)?;
        }
    }
    Ok(mask)
}
