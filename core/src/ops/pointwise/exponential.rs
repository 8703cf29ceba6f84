//! Relatives of `exp` and `log`, and the error function.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::binary::Pow;
use super::elementwise::binary;
use super::select::choose;
use super::unary::unary_ops;
use crate::base::{Result, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, call_in_place, decomposed, first_grad};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The factor undoes the rounding of `1 + x`.
fn log_of_one_plus(x: &Tensor) -> Result<Tensor> {
    let sum = x.add(1)?;
    let is_limit = (sum.eq(1)? | sum.eq(f64::INFINITY))?;
    choose(&is_limit, x, (sum.log()? * (x / sum.sub(1)))?)
}

fn exp_less_one(x: &Tensor) -> Result<Tensor> {
    let exp = x.exp()?;
    choose(&x.abs()?.lt(1)?, (x.div(2)?.tanh()? * exp.add(1))?, exp.sub(1)?)
}

fn slope_of_erf(x: &Tensor) -> Result<Tensor> {
    x.square()?.neg()?.exp()? * FRAC_2_SQRT_PI
}

/// `log(x / (1 - x))`
#[derive(Clone)]
pub struct Logit {
    /// If present, `x` is first kept this far from 0 and from 1.
    pub eps: Option<f64>,
}

impl Op for Logit {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::strided(inputs[0].layout.compacted(), inputs[0].dtype.or_float()).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (x, margin) = (step.input(0)?, self.eps.unwrap_or(0.0));
        let outside = (x.lt(margin)? | x.gt(1.0 - margin))?;
        let x = choose(&outside, 0.5, x)?;
        let beyond = if self.eps.is_some() { 0.0 } else { f64::NAN };
        first_grad(choose(&outside, beyond, (step.grad()? / (&x * (1 - &x)))?)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].in_wide_dtype(|x| {
            let x = match self.eps {
                Some(eps) => choose(&x.lt(eps)?, eps, x.clamp_max(1.0 - eps)?)?,
                None => x.clone(),
            };
            (&x / (1 - &x))?.log()
        })?)
    }
}

impl Logit {
    /// As in PyTorch, a negative margin is none.
    fn new(eps: Option<f64>) -> Self {
        Self { eps: eps.filter(|&eps| eps >= 0.0) }
    }
}

impl Tensor {
    /// The inverse of [`Tensor::sigmoid`]. With `eps`, the elements are first kept that far from 0 and from 1.
    pub fn logit(&self, eps: impl Into<Option<f64>>) -> Result<Self> {
        named("logit", || call(&Logit::new(eps.into()), &[&self.to_float()?]))
    }

    /// [`Tensor::logit`] in place.
    pub fn logit_(&self, eps: impl Into<Option<f64>>) -> Result<Self> {
        call_in_place(&Logit::new(eps.into()), &[self])
    }
}

unary_ops! {
    /// 2 to the power of each element.
    Exp2: exp2, exp2_, Reals, |grad, y: output| (grad * y)? * LN_2 => |x| binary(Pow, 2, x);
    /// `exp(x) - 1` of each element, accurate near 0.
    Expm1: expm1, expm1_, Reals [Float32OnNpu], |grad, y: output| grad * (y + 1) => |x| exp_less_one(x);
    /// The logarithm of each element to base 2.
    Log2: log2, log2_, Reals [Float32OnNpu], |grad, x: input| grad / (x * LN_2) => |x| x.log()? / LN_2;
    /// The logarithm of each element to base 10.
    Log10: log10, log10_, Reals [Float32OnNpu], |grad, x: input| grad / (x * LN_10) => |x| x.log()? / LN_10;
    /// `log(1 + x)` of each element, accurate near 0.
    Log1p: log1p, log1p_, Reals [Float32OnNpu], |grad, x: input| grad / (x + 1) => |x| log_of_one_plus(x);
    /// The error function of each element.
    Erf: erf, erf_, Reals, |grad, x: input| grad * slope_of_erf(x);
    /// `1 - erf(x)` of each element, accurate far above 0.
    Erfc: erfc, erfc_, Reals, |grad, x: input| grad.neg()? * slope_of_erf(x);

    ops: [Logit = "logit"];

    /// The inverse of `sigmoid`. With `eps`, the elements are first kept that far from 0 and from 1.
    /// >>> torch.tensor([0.0, 0.5, 0.9]).logit(1e-3)
    [torch, Tensor] fn logit(input: Tensor, eps: Option<f64> = None) => input.logit(eps);
    /// `logit` in place.
    /// >>> torch.tensor([0.1, 0.5]).logit_()
    [torch, Tensor] fn logit_(input: Tensor, eps: Option<f64> = None) => input.logit_(eps);
}
