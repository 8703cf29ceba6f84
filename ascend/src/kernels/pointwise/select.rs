//! Choosing by a mask.

use mindtorch::internal::ops;

use super::elementwise::pointwise;
use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, MAX_RANK, Number};
use crate::substitutes::select;

pub(super) fn register() {
    kernel(|_: &ops::Where, on, inputs, [out]| {
        let operands = [&inputs[0], &inputs[1], &inputs[2]];
        pointwise(on, DTypes::ALL, operands, out, |[mask, a, b], out| select(on, mask, a, b, out))
    });
    kernel(|ops::MaskedFill(value): &ops::MaskedFill, on, inputs, [out]| {
        on.require_transformer_kernels()?;
        on.require_layer_input(out)?;
        if !out.is_contiguous() || out.rank() > MAX_RANK {
            return Err(Error::NotApplicable);
        }
        if !out.is(&inputs[0]) {
            on.copy(out, &inputs[0].expanded(out.shape())?)?;
        }
        aclnnInplaceMaskedFillScalar(on, out, &inputs[1], Number::new(*value, out.dtype))
    });
}
