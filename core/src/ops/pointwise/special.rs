//! Bessel functions, relatives of the normal distribution, and the rest of `torch.special`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2, TAU};

use super::gamma::{higher_polygamma, polygamma};
use super::select::choose;
use super::unary::unary_ops;
use crate::base::{DType, DeviceType, Ints, Result, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, first_grad};
use crate::ops::composite::{in_float, promoted};
use crate::ops::operand::Operand;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Applies `function` in float64 on the CPU, and in the input's own dtype on a card.
pub(super) fn precisely(x: &Tensor, function: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let dtype = if x.device().device_type() == DeviceType::Cpu { DType::Float64 } else { x.dtype() };
    function(&x.to_dtype(dtype)?)?.to_dtype(x.dtype())
}

/// The constant term comes first.
pub(super) fn polynomial(x: &Tensor, coefficients: &[f64]) -> Result<Tensor> {
    coefficients.iter().rev().try_fold(x.zeros_like()?, |sum, &coefficient| sum.mul(x)?.add(coefficient))
}

/// `1 + ratio(1) * x * (1 + ratio(2) * x * (...))`, whose factors stay in range where a polynomial's would not.
fn nested_series(x: &Tensor, terms: i32, ratio: &dyn Fn(f64) -> f64) -> Result<Tensor> {
    (1..=terms).rev().try_fold(x.ones_like()?, |sum, k| sum.mul(x)?.mul(ratio(f64::from(k)))?.add(1))
}

/// `exp(-|x|)` times the modified Bessel function of order 0, or of order 1 if it is to be `odd`.
fn scaled_bessel(odd: bool, x: &Tensor) -> Result<Tensor> {
    let (size, order) = (x.abs()?, f64::from(odd));
    let near = (nested_series(&size.square()?, 40, &|k| 0.25 / (k * (k + order)))? * size.neg()?.exp())?;
    let far = nested_series(&size.reciprocal()?, 20, &|k| ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k))?;
    let far = (far / size.sqrt()?.mul(TAU.sqrt()))?;
    let is_near = size.lt(20)?;
    if odd { choose(&is_near, near.mul(x)?.mul(0.5)?, far.mul(x.sign()?)?) } else { choose(&is_near, near, far) }
}

/// `exp(x^2) * erfc(x)`, by a continued fraction where the factors would leave the range.
fn scaled_erfc(x: &Tensor) -> Result<Tensor> {
    let fraction = (1..=24).rev().try_fold(x.clone(), |rest, k| x + f64::from(k) / 2.0 / rest)?;
    choose(&x.lt(4)?, (x.square()?.exp()? * x.erfc())?, (FRAC_2_SQRT_PI / 2.0 / fraction)?)
}

/// The inverse of `erf` at `x`, given `1 - |x|` too: Winitzki's estimate, and three of Newton's steps.
fn inverse_erf(x: &Tensor, complement: &Tensor) -> Result<Tensor> {
    const SHAPE: f64 = 0.147;
    let (size, log_complement) = (x.abs()?, complement.log()?);
    let central = size.lt(0.5)?;
    let depth = choose(&central, size.square()?.neg()?.log1p()?, log_complement.add(size.log1p()?)?)?.abs()?;
    let (middle, depth) = (depth.mul(-0.5)?.add(2.0 / (PI * SHAPE))?, depth.div(SHAPE)?);
    let mut root = (&depth / middle.square()?.add(&depth)?.sqrt()?.add(&middle))?.sqrt()?;
    for _ in 0..3 {
        let (square, scaled) = (root.square()?, scaled_erfc(&root)?);
        let near = (size.sub(root.erf()?)? * square.exp())?;
        let far = scaled.log()?.sub(square)?.sub(&log_complement)?.mul(scaled)?;
        root = (root + choose(&central, near, far)? / FRAC_2_SQRT_PI)?;
    }
    choose(&complement.eq(0)?, f64::INFINITY, root)? * x.sign()
}

/// A function of one element that is computed by a long series, and so has a formula for its derivative.
#[derive(Clone, Copy)]
pub enum Special {
    /// This derivative of digamma, from 1 on.
    Polygamma(usize),
    /// The modified Bessel function of the first kind.
    Bessel {
        /// Whether its order is 1 rather than 0.
        odd: bool,
        /// Whether it is multiplied by `exp(-|x|)`.
        scaled: bool,
    },
    /// `exp(x^2) * erfc(x)`
    Erfcx,
    /// The logarithm of the normal distribution function.
    LogNdtr,
    /// The inverse of the normal distribution function.
    Ndtri,
}

impl Special {
    pub(super) fn of(self, x: &Tensor) -> Result<Tensor> {
        call(&self, &[&x.to_float()?])
    }

    fn value(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Polygamma(n) => higher_polygamma(n, x),
            Self::Bessel { odd, scaled: true } => scaled_bessel(odd, x),
            Self::Bessel { odd, scaled: false } => scaled_bessel(odd, x)? * x.abs()?.exp(),
            Self::Erfcx => scaled_erfc(x),
            Self::LogNdtr => {
                let t = x.mul(FRAC_1_SQRT_2)?;
                let tail = (scaled_erfc(&t.neg()?)?.div(2)?.log()? - t.square())?;
                choose(&x.lt(-1)?, tail, t.erfc()?.div(-2)?.log1p()?)
            }
            Self::Ndtri => inverse_erf(&x.mul(2)?.sub(1)?, &x.minimum((1 - x)?)?.mul(2)?)? * SQRT_2,
        }
    }

    fn slope(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Polygamma(n) => polygamma(n.saturating_add(1), x),
            Self::Bessel { odd, scaled } => {
                let mut slope = Self::Bessel { odd: !odd, scaled }.of(x)?;
                if odd {
                    let at_zero = x.eq(0)?;
                    slope = (slope - choose(&at_zero, 0.5, self.of(x)?.div(choose(&at_zero, 1, x)?)?))?;
                }
                if scaled { slope - self.of(x)? * x.sign() } else { Ok(slope) }
            }
            Self::Erfcx => self.of(x)?.mul(x)?.mul(2)? - FRAC_2_SQRT_PI,
            Self::LogNdtr => FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / Self::Erfcx.of(&x.mul(-FRAC_1_SQRT_2)?)?,
            Self::Ndtri => self.of(x)?.square()?.div(2)?.exp()? * TAU.sqrt(),
        }
    }
}

impl Op for Special {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(step.input(0)?.in_wide_dtype(|x| step.grad()? * precisely(x, &|x| self.slope(x)))?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].in_wide_dtype(|x| precisely(x, &|x| self.value(x)))?)
    }
}

/// Near 0 the quotient's derivative cancels, and Taylor's series takes over.
fn sinc(input: &Tensor) -> Result<Tensor> {
    in_float([input], |[x]| {
        let angle = x.mul(PI)?;
        let is_small = angle.abs()?.lt(0.25)?;
        let (small, large) = (choose(&is_small, &angle, 0)?, choose(&is_small, 1, &angle)?);
        let series = nested_series(&small.square()?, 5, &|k| -0.5 / (k * (2.0 * k + 1.0)))?;
        choose(&is_small, series, large.sin()?.div(&large)?)
    })
}

fn entropy(input: &Tensor) -> Result<Tensor> {
    in_float([input], |[x]| choose(&x.lt(0)?, f64::NEG_INFINITY, (0 - x.xlogy(x)?)?))
}

fn times_log1p(x: &Operand<'_>, y: &Operand<'_>) -> Result<Tensor> {
    in_float(promoted(x, y)?.each_ref(), |[x, y]| {
        let vanishes = (x.eq(0)? & (y.le(-1)? | y.isinf()))?;
        x * choose(&vanishes, 0, y)?.log1p()
    })
}

unary_ops! {
    /// The inverse of `erf`, of each element.
    Erfinv: erfinv, erfinv_, Reals, |grad, y: output| (grad * y.square()?.exp())? / FRAC_2_SQRT_PI
        => |x| precisely(x, &|x| inverse_erf(x, &(1 - x.abs()?)?));

    ops: [Special = "special"];

    /// `sin(pi * x) / (pi * x)` of each element, and 1 at 0.
    /// >>> torch.tensor([0.0, 0.5]).sinc()
    [torch, Tensor, special] fn sinc(input: Tensor) => named("sinc", || sinc(&input));
    /// The modified Bessel function of the first kind and order 0, of each element.
    /// >>> torch.tensor([0.0, 2.0]).i0()
    [torch, Tensor, special] fn i0(input: Tensor) => Special::Bessel { odd: false, scaled: false }.of(&input);
    /// `exp(-abs(x)) * i0(x)` of each element, without overflow on the way.
    /// >>> torch.special.i0e(torch.tensor([0.0, 200.0]))
    [special] fn i0e(input: Tensor) => Special::Bessel { odd: false, scaled: true }.of(&input);
    /// The modified Bessel function of the first kind and order 1, of each element.
    /// >>> torch.special.i1(torch.tensor([0.0, 2.0]))
    [special] fn i1(input: Tensor) => Special::Bessel { odd: true, scaled: false }.of(&input);
    /// `exp(-abs(x)) * i1(x)` of each element, without overflow on the way.
    /// >>> torch.special.i1e(torch.tensor([0.0, 200.0]))
    [special] fn i1e(input: Tensor) => Special::Bessel { odd: true, scaled: true }.of(&input);
    /// `exp(x * x) * erfc(x)` of each element, without overflow on the way.
    /// >>> torch.special.erfcx(torch.tensor([0.0, 100.0]))
    [special] fn erfcx(input: Tensor) => Special::Erfcx.of(&input);
    /// The probability that a standard normal number is below each element.
    /// >>> torch.special.ndtr(torch.tensor([0.0, 1.96]))
    [special] fn ndtr(input: Tensor) => in_float([&input], |[x]| x.mul(-FRAC_1_SQRT_2)?.erfc()? / 2);
    /// The logarithm of `ndtr`, accurate in both tails.
    /// >>> torch.special.log_ndtr(torch.tensor([-40.0, 5.0]))
    [special] fn log_ndtr(input: Tensor) => Special::LogNdtr.of(&input);
    /// The inverse of `ndtr`.
    /// >>> torch.special.ndtri(torch.tensor([0.5, 0.975]))
    [special] fn ndtri(input: Tensor) => Special::Ndtri.of(&input);
    /// `-x * log(x)` of each element: 0 at 0, and minus infinity below.
    /// >>> torch.special.entr(torch.tensor([0.0, 0.5]))
    [special] fn entr(input: Tensor) => named("entr", || entropy(&input));
    /// `input * log1p(other)`, and 0 where `input` is 0.
    /// >>> torch.special.xlog1py(torch.tensor([0.0, 2.0]), -0.5)
    [special] fn xlog1py(input: Operand, other: Operand) => named("xlog1py", || times_log1p(&input, &other));
    /// `torch.xlogy`.
    /// >>> torch.special.xlogy(torch.tensor([0.0, 2.0]), 0.5)
    [special] fn xlogy(input: Operand, other: Operand)
        => promoted(&input, &other).and_then(|[x, y]| x.xlogy(y));
    /// `torch.erf`.
    /// >>> torch.special.erf(torch.tensor([0.5]))
    [special] fn erf(input: Tensor) => input.erf();
    /// `torch.erfc`.
    /// >>> torch.special.erfc(torch.tensor([0.5]))
    [special] fn erfc(input: Tensor) => input.erfc();
    /// `torch.erfinv`.
    /// >>> torch.special.erfinv(torch.tensor([0.5]))
    [special] fn erfinv(input: Tensor) => input.erfinv();
    /// `torch.sigmoid`.
    /// >>> torch.special.expit(torch.tensor([0.5]))
    [special] fn expit(input: Tensor) => input.sigmoid();
    /// `torch.logit`.
    /// >>> torch.special.logit(torch.tensor([0.5]))
    [special] fn logit(input: Tensor, eps: Option<f64> = None) => input.logit(eps);
    /// `torch.expm1`.
    /// >>> torch.special.expm1(torch.tensor([0.5]))
    [special] fn expm1(input: Tensor) => input.expm1();
    /// `torch.log1p`.
    /// >>> torch.special.log1p(torch.tensor([0.5]))
    [special] fn log1p(input: Tensor) => input.log1p();
    /// `torch.logsumexp`.
    /// >>> torch.special.logsumexp(torch.ones(2, 3), 1)
    [special] fn logsumexp(input: Tensor, dim: Ints, keepdim: bool = false) => input.logsumexp(dim, keepdim);
}
