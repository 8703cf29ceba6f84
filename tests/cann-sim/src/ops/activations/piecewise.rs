//! The activations that are made of straight pieces, and their gradients.

use super::curve::alike;
use crate::ops::pointwise::clamp::clamp;
use crate::ops::pointwise::elementwise::map_reals;
use crate::ops::prelude::*;

operators! {
    // NN activation/leaky_relu and activation/leaky_relu_grad
    Nn LeakyRelu(x: In, slope: Value, out: Out) =
        leaky_relu(x.typed(if is_910b() { CORE_FLOATS } else { FLOATS })?, slope.real(), out);
    Nn InplaceLeakyRelu(x: Out, slope: Value) = leaky_relu(x, slope.real(), x);
    Nn LeakyReluBackward(grad: In, x: In, slope: Value, is_result: bool, out: Out) =
        leaky_relu_backward(grad, x, slope.real(), is_result, out);
    // NN activation/hard_sigmoid, activation/hard_swish and their _grad folders
    Nn Hardsigmoid(x: In, out: Out) = alike([x], out, |[x]| hard_sigmoid(x));
    Nn HardsigmoidBackward(grad: In, x: In, out: Out) =
        map_reals([grad, x], CORE_FLOATS, out, |[grad, x]| if x.abs() < 3.0 { grad / 6.0 } else { 0.0 });
    Nn Hardswish(x: In, out: Out) = map_reals([x], CORE_FLOATS, out, |[x]| x * hard_sigmoid(x));
    Nn HardswishBackward(grad: In, x: In, out: Out) = map_reals([grad, x], CORE_FLOATS, out, hard_swish_backward);
    // MATH conversion/clip_by_value_v2
    Math Hardtanh(x: In, low: Value, high: Value, out: Out) = clamp(x, Some(low), Some(high), out.like(x)?);
    Math InplaceHardtanh(x: Out, low: Value, high: Value) = clamp(x, Some(low), Some(high), x);
    // NN activation/hardtanh_grad. Unlike PyTorch's, it passes the gradient at the bounds.
    Nn HardtanhBackward(grad: In, x: In, low: Value, high: Value, out: Out) =
        alike([grad, x], out, move |[g, x]| if x < low.real() || x > high.real() { 0.0 } else { g });
}

fn leaky_relu(x: Tensor, slope: f64, out: Tensor) -> Result<Kernel> {
    map_reals([x], FLOATS, out, move |[x]| if x > 0.0 { x } else { slope * x })
}

fn leaky_relu_backward(grad: Tensor, x: Tensor, slope: f64, is_result: bool, out: Tensor) -> Result<Kernel> {
    require!(!is_result || slope >= 0.0, "with a negative slope, the result does not tell the input's sign");
    map_reals([grad, x], FLOATS, out, move |[grad, x]| if x > 0.0 { grad } else { slope * grad })
}

fn hard_sigmoid(x: f64) -> f64 {
    (x / 6.0 + 0.5).clamp(0.0, 1.0)
}

fn hard_swish_backward([grad, x]: [f64; 2]) -> f64 {
    grad * if x.abs() > 3.0 { hard_sigmoid(x) } else { x / 3.0 + 0.5 }
}
