//! A product or a quotient that is added in the same pass.

use mindtorch::internal::ops::{Addcdiv, Addcmul};
use mindtorch::{DType, Scalar};

use super::elementwise::pointwise;
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, Number, View};

type Operator = fn(&Launcher, &View, &View, &View, Number, &View) -> Result<()>;

pub(super) fn register() {
    kernel(|op: &Addcmul, on, inputs, [out]| update(on, aclnnAddcmul, op.value, inputs, out));
    kernel(|op: &Addcdiv, on, inputs, [out]| update(on, aclnnAddcdiv, op.value, inputs, out));
}

fn update(on: &Launcher, operator: Operator, factor: Scalar, inputs: &[View], out: &View) -> Result<()> {
    on.require_transformer_kernels()?;
    DTypes::NARROW_FLOATS.require(out.dtype)?;
    // CANN rounds the factor to the tensors' dtype, where PyTorch keeps float32.
    if out.dtype != DType::Float32 && factor.to_f64().abs() != 1.0 {
        return Err(Error::NotApplicable);
    }
    let (operands, factor) = ([&inputs[0], &inputs[1], &inputs[2]], Number::operand(factor, out.dtype));
    pointwise(on, DTypes::NARROW_FLOATS, operands, out, |[x, a, b], out| operator(on, x, a, b, factor, out))
}
