//! Activations made of exponentials.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::curve::{Activation, ActivationBackward, activate, curve_methods, curves};
use crate::base::{Result, bail, ensure, named};
use crate::ops::operand::require_float;
use crate::ops::pointwise::select::choose;
use crate::signature::family;
use crate::tensor::Tensor;

/// The normal density at 0.
pub(crate) const NORMAL_PEAK: f64 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
/// The tanh form of GELU is `x * sigmoid(GELU_LINEAR * x + GELU_CUBIC * x^3)`.
pub(crate) const GELU_LINEAR: f64 = 4.0 * NORMAL_PEAK;
pub(crate) const GELU_CUBIC: f64 = 0.044_715 * GELU_LINEAR;

const SELU: Elu = Elu { alpha: 1.673_263_242_354_377_2, scale: 1.050_700_987_355_480_5 };

fn normal_cdf(x: &Tensor) -> Result<Tensor> {
    x.mul(FRAC_1_SQRT_2)?.erf()?.add(1)?.mul(0.5)
}

fn gelu_gate(x: &Tensor) -> Result<Tensor> {
    x.mul(x)?.mul(GELU_CUBIC)?.add(GELU_LINEAR)?.mul(x)?.sigmoid()
}

curves! {
    /// `x` times the normal distribution function of `x`, or an approximation of that.
    Gelu {
        /// Whether it is the approximation by tanh.
        tanh: bool,
    }
    value: |x| x * if tanh { gelu_gate(x) } else { normal_cdf(x) },
    gradient: |grad, x| if tanh {
        let (gate, inner_slope) = (gelu_gate(x)?, x.mul(x)?.mul(3.0 * GELU_CUBIC)?.add(GELU_LINEAR)?);
        grad * (&gate * (1 - &gate) * x * inner_slope + &gate)
    } else {
        grad * (normal_cdf(x)? + x.mul(x)?.mul(-0.5)?.exp()?.mul(NORMAL_PEAK) * x)
    };

    /// `x * sigmoid(x)`
    Silu
    value: |x| x * x.sigmoid(),
    gradient: |grad, x| {
        let gate = x.sigmoid()?;
        grad * &gate * (x * (1 - &gate))?.add(1)?
    };

    /// `scale * x` above 0, and `scale * alpha * (exp(x) - 1)` elsewhere.
    Elu {
        /// How far below 0 it reaches, before scaling.
        alpha: f64,
        /// 1, but for SELU.
        scale: f64,
    }
    value: |x| choose(&x.gt(0)?, x, x.expm1()?.mul(alpha)?)?.mul(scale),
    gradient: |grad, x| {
        // An exponential that overflows would make the second derivative NaN, even where it is not chosen.
        let positive = x.gt(0)?;
        grad * choose(&positive, scale, choose(&positive, 0, x)?.exp()?.mul(alpha * scale)?)
    };

    /// `x * tanh(softplus(x))`
    Mish
    value: |x| x * x.exp()?.log1p()?.tanh(),
    gradient: |grad, x| {
        let gate = x.neg()?.logsigmoid()?.neg()?.tanh()?;
        grad * (x * x.sigmoid() * (1 - (&gate * &gate)?)? + &gate)
    };

    /// `ln(1 + exp(beta * x)) / beta`
    Softplus {
        /// The sharpness of the bend.
        beta: f64,
        /// Where `beta * x` is above this, the result is `x`.
        threshold: f64,
    }
    autocast: Float32OnNpu,
    value: |x| {
        let scaled = x.mul(beta)?;
        choose(&scaled.gt(threshold)?, x, scaled.exp()?.log1p()?.div(beta)?)
    },
    gradient: |grad, x| {
        let scaled = x.mul(beta)?;
        grad * choose(&scaled.gt(threshold)?, 1, scaled.sigmoid()?)
    };

    /// `ln(sigmoid(x))`
    LogSigmoid
    value: |x| x.minimum(0)? - x.abs()?.neg()?.exp()?.log1p(),
    gradient: |grad, x| grad * x.neg()?.sigmoid();
}

curve_methods! {
    /// Each element times the probability that a standard normal number is below it.
    gelu() => Gelu { tanh: false };
    /// PyTorch's `gelu(approximate="tanh")`.
    gelu_tanh() => Gelu { tanh: true };
    /// `x * sigmoid(x)` of each element.
    silu(), silu_ => Silu {};
    /// `x` above 0, and `alpha * (exp(x) - 1)` elsewhere.
    elu(alpha), elu_ => Elu { alpha, scale: 1.0 };
    /// [`Tensor::elu`], scaled so that it keeps a mean of 0 and a variance of 1.
    selu(), selu_ => SELU;
    /// `x * tanh(softplus(x))` of each element.
    mish(), mish_ => Mish {};
    /// `ln(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`. PyTorch's defaults are 1 and 20.
    softplus(beta, threshold) => Softplus { beta, threshold };
    /// The logarithm of [`Tensor::sigmoid`], computed without losing small values.
    logsigmoid() => LogSigmoid {};
}

impl Tensor {
    /// The first half along `dim`, times the sigmoid of the second half.
    pub fn glu(&self, dim: i64) -> Result<Self> {
        named("glu", || {
            require_float(self.dtype())?;
            ensure!(self.dim() > 0, Shape, "a 0-dim tensor cannot be halved");
            let size = self.size(dim)?;
            ensure!(size.is_multiple_of(2), Shape, "dimension {dim} must have an even size, not {size}");
            let half = size / 2;
            self.narrow(dim, 0, half)? * self.narrow(dim, half as i64, half)?.sigmoid()
        })
    }
}

/// GELU in the form that PyTorch's `approximate` names.
pub(crate) fn gelu_by_name(input: &Tensor, approximate: &str) -> Result<Tensor> {
    match approximate {
        "none" => input.gelu(),
        "tanh" => input.gelu_tanh(),
        _ => bail!(Argument, "approximate is \"none\" or \"tanh\", not {approximate:?}"),
    }
}

family! {
    ops: [
        Activation<Gelu> = "gelu", ActivationBackward<Gelu> = "gelu_backward",
        Activation<Silu> = "silu", ActivationBackward<Silu> = "silu_backward",
        Activation<Elu> = "elu", ActivationBackward<Elu> = "elu_backward",
        Activation<Mish> = "mish", ActivationBackward<Mish> = "mish_backward",
        Activation<Softplus> = "softplus", ActivationBackward<Softplus> = "softplus_backward",
        Activation<LogSigmoid> = "log_sigmoid", ActivationBackward<LogSigmoid> = "log_sigmoid_backward",
    ];

    /// Each element times the probability that a standard normal number is below it. `approximate` may be "tanh".
    /// >>> F.gelu(torch.tensor([-1.0, 2.0]))
    [F] fn gelu(input: Tensor; approximate: String = "none") => gelu_by_name(&input, &approximate);
    /// `x * sigmoid(x)` of each element.
    /// >>> F.silu(torch.tensor([-1.0, 2.0]))
    [F] fn silu(input: Tensor, inplace: bool = false) => activate(Silu {}, &input, inplace);
    /// `x` above 0, and `alpha * (exp(x) - 1)` elsewhere.
    /// >>> F.elu(torch.tensor([-1.0, 2.0]))
    [F] fn elu(input: Tensor, alpha: f64 = 1.0, inplace: bool = false)
        => activate(Elu { alpha, scale: 1.0 }, &input, inplace);
    /// `elu` in place.
    /// >>> F.elu_(torch.tensor([-1.0, 2.0]))
    [F] fn elu_(input: Tensor, alpha: f64 = 1.0) => input.elu_(alpha);
    /// `elu`, scaled so that it keeps a mean of 0 and a variance of 1.
    /// >>> F.selu(torch.tensor([-1.0, 2.0]))
    [torch, F] fn selu(input: Tensor, inplace: bool = false) => activate(SELU, &input, inplace);
    /// `x * tanh(softplus(x))` of each element.
    /// >>> F.mish(torch.tensor([-1.0, 2.0]))
    [F] fn mish(input: Tensor, inplace: bool = false) => activate(Mish {}, &input, inplace);
    /// `log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.
    /// >>> F.softplus(torch.tensor([-1.0, 2.0]))
    [F] fn softplus(input: Tensor, beta: f64 = 1.0, threshold: f64 = 20.0) => input.softplus(beta, threshold);
    /// The logarithm of `sigmoid`, computed without losing small values.
    /// >>> F.logsigmoid(torch.tensor([-200.0, 2.0]))
    [F] fn logsigmoid(input: Tensor) => input.logsigmoid();
    /// The first half along `dim`, times the sigmoid of the second half.
    /// >>> F.glu(torch.tensor([1.0, 2.0, 0.0, 3.0]))
    [F] fn glu(input: Tensor, dim: i64 = -1) => input.glu(dim);
}
