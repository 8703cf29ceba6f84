//! Rounding to whole numbers.

use mindtorch::internal::{Op, ops};

use super::elementwise::{UnaryOperator, unary};
use crate::aclnn::*;
use crate::kernels::registry::kernel;
use crate::launch::DTypes;

pub(super) fn register() {
    rounding::<ops::Floor>(aclnnFloor);
    rounding::<ops::Ceil>(aclnnCeil);
}

#[track_caller]
fn rounding<O: Op>(operator: UnaryOperator) {
    kernel(move |_: &O, on, inputs, [out]| match out.dtype.is_floating_point() {
        true => unary(on, operator, DTypes::FLOATS, &inputs[0], out),
        false if out.is(&inputs[0]) => Ok(()),
        false => on.copy(out, &inputs[0]),
    });
}
