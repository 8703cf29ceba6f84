//! The smooth activations, and their gradients.

use super::activation::sigmoid;
use super::curve::alike;
use crate::ops::pointwise::elementwise::map_reals;
use crate::ops::pointwise::exponential::erf;
use crate::ops::prelude::*;

operators! {
    // NN activation/gelu, which is the tanh form; activation/gelu_v2 and activation/gelu_grad_v2
    Nn Gelu(x: In, out: Out) = alike([x], out, |[x]| x * tanh_gate(x).0);
    Nn GeluV2(x: In, approximate: i64, out: Out) = gelu(x, approximate, out);
    Nn GeluBackwardV2(grad: In, x: In, approximate: Text, out: Out) = gelu_backward(grad, x, &approximate, out);
    // NN activation/swish and activation/silu_grad
    Nn Silu(x: In, out: Out) = alike([x], out, |[x]| x * sigmoid(x));
    Nn SiluBackward(grad: In, x: In, out: Out) =
        alike([grad, x], out, |[grad, x]| grad * sigmoid(x) * (1.0 + x * sigmoid(-x)));
    // NN activation/elu and activation/elu_grad_v2
    Nn Elu(x: In, alpha: Value, scale: Value, input_scale: Value, out: Out) =
        elu(x.typed(CORE_FLOATS)?, [alpha, scale, input_scale], out.typed(CORE_FLOATS)?);
    Nn InplaceElu(x: Out, alpha: Value, scale: Value, input_scale: Value) = elu(x, [alpha, scale, input_scale], x);
    Nn EluBackward(grad: In, alpha: Value, scale: Value, input_scale: Value, is_result: bool, x: In, out: Out) =
        elu_backward(grad, [alpha, scale, input_scale], is_result, x, out);
    // NN activation/softplus_v2 and activation/softplus_v2_grad
    Nn Softplus(x: In, beta: Value, threshold: Value, out: Out) = softplus(x, beta.real(), threshold.real(), out);
    Nn SoftplusBackward(grad: In, x: In, beta: Value, threshold: Value, out: Out) =
        softplus_backward(grad, x, beta.real(), threshold.real(), out);
    // NN activation/log_sigmoid and activation/logsigmoid_grad
    Nn LogSigmoid(x: In, out: Out) = alike([x], out, |[x]| -log_one_plus_exp(-x));
    Nn LogSigmoidBackward(grad: In, x: In, buffer: In, out: Out) =
        buffer.like(x).and(alike([grad, x], out, |[grad, x]| grad * sigmoid(-x)));
    // NN activation/mish and activation/mish_grad
    Nn Mish(x: In, out: Out) = alike([x], out, |[x]| x * log_one_plus_exp(x).tanh());
    Nn MishBackward(grad: In, x: In, out: Out) = map_reals([grad, x], CORE_FLOATS, out, mish_backward);
}

/// The factor by which GELU multiplies its input, and that factor's derivative.
fn erf_gate(x: f64) -> (f64, f64) {
    (0.5 + 0.5 * erf(x / 2f64.sqrt()), (-0.5 * x * x).exp() / std::f64::consts::TAU.sqrt())
}

fn tanh_gate(x: f64) -> (f64, f64) {
    let scale = std::f64::consts::FRAC_2_PI.sqrt();
    let tanh = (scale * (x + 0.044715 * x.powi(3))).tanh();
    (0.5 + 0.5 * tanh, 0.5 * (1.0 - tanh * tanh) * scale * (1.0 + 3.0 * 0.044715 * x * x))
}

fn gelu(x: Tensor, approximate: i64, out: Tensor) -> Result<Kernel> {
    require!(matches!(approximate, 0 | 1), "approximate is {approximate}, not 0 or 1");
    alike([x], out, move |[x]| x * if approximate == 0 { erf_gate(x).0 } else { tanh_gate(x).0 })
}

fn gelu_backward(grad: Tensor, x: Tensor, approximate: &str, out: Tensor) -> Result<Kernel> {
    require!(matches!(approximate, "none" | "tanh"), "approximate is {approximate:?}, not none or tanh");
    let gate = if approximate == "none" { erf_gate } else { tanh_gate };
    map_reals([grad, x], CORE_FLOATS, out.of_type(grad.dtype.promote(x.dtype))?, move |[grad, x]| {
        let (factor, slope) = gate(x);
        grad * (factor + x * slope)
    })
}

fn elu(x: Tensor, constants: [Scalar; 3], out: Tensor) -> Result<Kernel> {
    let [alpha, scale, input_scale] = constants.map(Scalar::real);
    map_reals([x], FLOATS, out, move |[x]| scale * if x > 0.0 { x } else { alpha * (x * input_scale).exp_m1() })
}

fn elu_backward(grad: Tensor, constants: [Scalar; 3], is_result: bool, x: Tensor, out: Tensor) -> Result<Kernel> {
    let [alpha, scale, input_scale] = constants.map(Scalar::real);
    require!(!is_result || alpha >= 0.0, "with a negative alpha, the result does not tell the input's sign");
    map_reals([grad, x.like(grad)?], CORE_FLOATS, out, move |[grad, x]| match x > 0.0 {
        true => grad * scale,
        false if is_result => grad * input_scale * (x + alpha * scale),
        false => grad * input_scale * alpha * scale * (x * input_scale).exp(),
    })
}

fn log_one_plus_exp(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

fn softplus(x: Tensor, beta: f64, threshold: f64, out: Tensor) -> Result<Kernel> {
    map_reals(
        [x],
        CORE_FLOATS,
        out,
        move |[x]| if beta * x > threshold { x } else { log_one_plus_exp(beta * x) / beta },
    )
}

fn softplus_backward(grad: Tensor, x: Tensor, beta: f64, threshold: f64, out: Tensor) -> Result<Kernel> {
    let slope = move |x: f64| if beta * x > threshold { 1.0 } else { sigmoid(beta * x) };
    map_reals([grad.shaped(&x.shape)?, x], FLOATS, out.like(x)?, move |[grad, x]| grad * slope(x))
}

fn mish_backward([grad, x]: [f64; 2]) -> f64 {
    let tanh = log_one_plus_exp(x).tanh();
    grad * (tanh + x * sigmoid(x) * (1.0 - tanh * tanh))
}
