//! Copies, fills and ranges.

use mindtorch::internal::ops;
use mindtorch::{DType, Scalar};

use crate::aclnn::*;
use crate::error::Result;
use crate::kernels::pointwise::binary::{add, scaled};
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, Number, View};

pub(super) fn register() {
    kernel(|_: &ops::Assign, on, inputs, [out]| on.copy(out, &inputs[1]));
    kernel(|op: &ops::Fill, on, _, [out]| on.fill(out, op.0));
    kernel(|op: &ops::Arange, on, _, [out]| arange(on, op.start, op.step, out));
}

/// Counts in integers and scales afterwards, because CANN works out a range's length from its ends in float32.
fn arange(on: &Launcher, start: Scalar, step: Scalar, out: &View) -> Result<()> {
    let count = |positions: &View| {
        let [start, end, step] = [0, out.numel(), 1].map(|bound| Number::new(bound, DType::Int64));
        aclnnArange(on, start, end, step, positions)
    };
    if start.to_f64() == 0.0 && step.to_f64() == 1.0 {
        return on.writing(out, DType::Int64, &[], count);
    }
    let positions = on.scratch(out.shape().clone(), DType::Int64)?;
    count(&positions)?;
    let is_whole = |value: Scalar| value.to_f64().fract() == 0.0 && value.to_f64().abs() < f64::from(i32::MAX);
    let in_integers = !out.dtype.is_floating_point() || (is_whole(start) && is_whole(step));
    let dtype = if in_integers { DType::Int64 } else { DType::Float64 };
    let offsets = scaled(on, &*on.cast(&positions, dtype)?, step)?;
    on.writing(out, dtype, &[], |out| add(on, &offsets, &on.full([], start, dtype)?, 1.into(), out))
}
