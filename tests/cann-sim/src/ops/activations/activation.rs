//! ReLU, sigmoid and tanh, and their gradients.

use crate::ops::pointwise::elementwise::{map, map_reals, promote};
use crate::ops::pointwise::unary::real;
use crate::ops::prelude::*;

operators! {
    // NN activation/relu and activation/threshold_grad_v2_d
    Nn Relu(x: In, out: Out) = relu(x, out);
    Nn InplaceRelu(x: Out) = relu(x, x);
    Nn ThresholdBackward(grad: In, x: In, threshold: Value, out: Out) = threshold_backward(grad, x, threshold, out);
    // NN activation/sigmoid and activation/sigmoid_grad
    Nn Sigmoid(x: In, out: Out) = real(x, ALL, out, sigmoid);
    Nn InplaceSigmoid(x: Out) = real(x, FLOATS, x, sigmoid);
    Nn SigmoidBackward(grad: In, output: In, out: Out) =
        map_reals([grad, output], FLOATS, out, |[g, y]| g * y * (1.0 - y));
    // MATH math/tanh and math/tanh_grad
    Math Tanh(x: In, out: Out) = real(x, ALL.but(&[Float64]), out.typed(CORE_FLOATS)?, f64::tanh);
    Math InplaceTanh(x: Out) = real(x, CORE_FLOATS, x, f64::tanh);
    Math TanhBackward(grad: In, output: In, out: Out) =
        map_reals([grad, output.of_type(grad.dtype)?], FLOATS, out.of_type(grad.dtype)?, |[g, y]| g * (1.0 - y * y));
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn relu(x: Tensor, out: Tensor) -> Result<Kernel> {
    map([x.typed(ALL.but(&[Float64, Int16, Bool]))?], x.dtype, out.like(x)?, |[x]| x.max(Num::ZERO))
}

fn threshold_backward(grad: Tensor, x: Tensor, threshold: Scalar, out: Tensor) -> Result<Kernel> {
    let types = CORE_FLOATS | Types::of(&[Int8, Uint8, Int32]);
    let dtype = promote(&[grad.of_type(x.dtype)?.into()], types)?;
    let threshold = threshold.coefficient(dtype);
    map([grad, x], dtype, out.typed(types)?, move |[grad, x]| if x > threshold { grad } else { Num::ZERO })
}
