//! Functions of one element.

use mindtorch::DType::Bool;
use mindtorch::internal::{Op, ops};

use super::binary::subtract;
use super::elementwise::{UnaryOperator, unary};
use crate::aclnn::*;
use crate::error::{OrInstead, Result};
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, Number, View};
use crate::substitutes::{greater_than_number, less_than_number};

pub(super) fn register() {
    function::<ops::Neg>(aclnnNeg, DTypes::SIGNED);
    function::<ops::Abs>(aclnnAbs, DTypes::ALL);
    function::<ops::Exp>(aclnnExp, DTypes::FLOATS);
    function::<ops::Log>(aclnnLog, DTypes::FLOATS);
    function::<ops::Sqrt>(aclnnSqrt, DTypes::FLOATS);
    function::<ops::Rsqrt>(aclnnRsqrt, DTypes::FLOATS);
    function::<ops::Reciprocal>(aclnnReciprocal, DTypes::FLOATS);
    function::<ops::BitwiseNot>(aclnnBitwiseNot, DTypes::BITS);
    // Chips before the 910B have no Sign.
    function::<ops::Sign>(|on, x, out| aclnnSign(on, x, out).or_instead(|| sign(on, x, out)), DTypes::SIGNED);
}

#[track_caller]
pub(in crate::kernels) fn function<O: Op>(operator: UnaryOperator, dtypes: DTypes) {
    kernel(move |_: &O, on, inputs, [out]| unary(on, operator, dtypes, &inputs[0], out));
}

/// `(x > 0) - (x < 0)`
fn sign(on: &Launcher, input: &View, out: &View) -> Result<()> {
    let [positive, negative] = [greater_than_number, less_than_number].map(|compare| {
        let mask = on.scratch(input.shape().clone(), Bool)?;
        compare(on, input, Number::new(0, input.dtype), &mask)?;
        on.duplicate(&mask, out.dtype)
    });
    subtract(on, &positive?, &negative?, 1.into(), out)
}
