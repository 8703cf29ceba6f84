//! ReLU, sigmoid and tanh, with their fused backwards.

use mindtorch::DType::{Int32, Int64};
use mindtorch::internal::{Op, ops};

use crate::aclnn::*;
use crate::error::OrInstead;
use crate::kernels::pointwise::elementwise::{BinaryOperator, binary, pointwise, unary};
use crate::kernels::pointwise::unary::function;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Number};
use crate::single_op;

pub(super) fn register() {
    function::<ops::Tanh>(aclnnTanh, DTypes::NARROW_FLOATS);
    function::<ops::Sigmoid>(aclnnSigmoid, DTypes::NARROW_FLOATS);
    kernel(|_: &ops::Relu, on, inputs, [out]| {
        unary(on, aclnnRelu, DTypes::NARROW_FLOATS.and(&[Int32, Int64]), &inputs[0], out)
            .or_instead(|| single_op::relu(on, &inputs[0], out))
    });

    backward::<ops::SigmoidBackward>(aclnnSigmoidBackward);
    backward::<ops::TanhBackward>(aclnnTanhBackward);
    kernel(|_: &ops::ReluBackward, on, inputs, [out]| {
        pointwise(on, DTypes::NARROW_FLOATS, [&inputs[0], &inputs[1]], out, |[grad, output], out| {
            aclnnThresholdBackward(on, grad, output, Number::new(0, out.dtype), out)
        })
    });
}

#[track_caller]
fn backward<O: Op>(operator: BinaryOperator) {
    kernel(move |_: &O, on, inputs, [out]| binary(on, operator, DTypes::FLOATS, [&inputs[0], &inputs[1]], out));
}
