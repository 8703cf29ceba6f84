//! Products with a weight in 8-bit blocks.
//!
//! CANN's operator takes 16-bit inputs, and blocks that lie along the sums. So for float32, and for the input's
//! gradient, this declines, and core expands the weight on the card.

use mindtorch::DType::{BFloat16, Float16};
use mindtorch::internal::INT8_BLOCK;
use mindtorch::internal::ops::Int8Mm;

use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::matrix_unit::{decline_rejected, dense};
use crate::kernels::registry::kernel;
use crate::launch::DTypes;

/// The operator's limit on both sizes of the weight.
const LONGEST: usize = 65535;
/// A larger vocabulary goes in parts of this many rows, whose addresses stay aligned.
const PART: usize = LONGEST / 256 * 256;

pub(super) fn register() {
    kernel(|op: &Int8Mm, on, inputs, [out]| {
        on.require_transformer_kernels().and(on.require_layer_input(&inputs[0]))?;
        DTypes::of(&[Float16, BFloat16]).require(out.dtype)?;
        let (rows, terms) = (inputs[1].size(0), inputs[1].size(1));
        // A group must be shorter than a row.
        if !op.transposed || rows == 0 || !(INT8_BLOCK + 1..=LONGEST).contains(&terms) {
            return Err(Error::NotApplicable);
        }
        let (input, values, scales) = (dense(on, &inputs[0])?, dense(on, &inputs[1])?, dense(on, &inputs[2])?);
        (0..rows).step_by(PART).try_for_each(|first| {
            let count = PART.min(rows - first);
            let [values, scales] = [&values, &scales].map(|all| all.narrowed(0, first, count).permuted(&[1, 0]));
            on.writing(&out.narrowed(1, first, count), out.dtype, &[], |out| {
                let (group, out) = (INT8_BLOCK as i32, out.as_shape(out.shape().clone()));
                decline_rejected(aclnnWeightQuantBatchMatmulV2(
                    on, &input, &values, &scales, None, None, None, None, group, &out,
                ))
            })
        })
    });
}
