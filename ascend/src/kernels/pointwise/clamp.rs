//! Keeping floats within bounds that are numbers.

use mindtorch::Scalar;
use mindtorch::internal::ops::Clamp;

use super::elementwise::pointwise;
use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Number};

pub(super) fn register() {
    kernel(|op: &Clamp, on, inputs, [out]| {
        on.require_transformer_kernels()?;
        DTypes::NARROW_FLOATS.require(out.dtype)?;
        let (min, max) =
            (op.min.map_or(f64::NEG_INFINITY, Scalar::to_f64), op.max.map_or(f64::INFINITY, Scalar::to_f64));
        // The operator's document and its kernel disagree about bounds that cross.
        if min.is_nan() || max.is_nan() || min > max {
            return Err(Error::NotApplicable);
        }
        let [min, max] = [min, max].map(|bound| Number::new(bound, out.dtype));
        pointwise(on, DTypes::NARROW_FLOATS, [&inputs[0]], out, |[x], out| aclnnClamp(on, x, min, max, out))
    });
}
