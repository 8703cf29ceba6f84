//! The logarithm of the gamma function, and its derivatives.
//!
//! Each moves its argument up by [`SHIFT`] with the recurrence, where Stirling's series is exact in float64.

use std::f64::consts::PI;

use super::select::choose;
use super::special::{Special, polynomial, precisely};
use super::unary::unary_ops;
use crate::base::{Result, named};
use crate::dispatch::overwrite_with;
use crate::tensor::Tensor;

const SHIFT: i32 = 10;

/// The Bernoulli numbers 2, 4, 6 and so on.
const BERNOULLI: [f64; 7] = [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

/// The sum over `m = 2, 4, ...` of `factor(m) * B(m) / y^(m - 2)`.
fn bernoulli_series(y: &Tensor, factor: &mut dyn FnMut(f64) -> f64) -> Result<Tensor> {
    let coefficients: Vec<_> = (1..).zip(BERNOULLI).map(|(k, number)| number * factor(f64::from(2 * k))).collect();
    polynomial(&y.reciprocal()?.square()?, &coefficients)
}

/// `pi * x`, less the nearest whole number of half turns.
fn reduced_angle(x: &Tensor) -> Result<Tensor> {
    x.sub(x.round()?)? * PI
}

/// Each term is a difference from its value at 1, so that none is much larger than the result.
fn log_gamma(x: &Tensor) -> Result<Tensor> {
    let (negative, base) = (x.lt(0)?, f64::from(SHIFT + 1));
    let mirrored = choose(&negative, (1 - x)?, x)?;
    let offset = mirrored.sub(1)?;
    let correction = |y: &Tensor| bernoulli_series(y, &mut |m| (m * (m - 1.0)).recip())? / y;
    let shifted = offset.add(base)?;
    let mut sum = (correction(&shifted)? - correction(&x.new_full((), base)?))?;
    sum = (sum + offset.div(base)?.log1p()? * (base - 0.5))?;
    sum = (sum + &offset * shifted.log()?.sub(1))?.sub(mirrored.log()?)?;
    for k in 2..=SHIFT {
        sum = sum.sub(offset.div(k)?.log1p()?)?;
    }
    let reflected = (PI.ln() - reduced_angle(x)?.sin()?.abs()?.log()?)?.sub(&sum)?;
    choose(&x.isinf()?, f64::INFINITY, choose(&negative, reflected, sum)?)
}

fn digamma(x: &Tensor) -> Result<Tensor> {
    let negative = x.lt(0)?;
    let mirrored = choose(&negative, (1 - x)?, x)?;
    let y = mirrored.add(SHIFT)?;
    let series = (bernoulli_series(&y, &mut f64::recip)? / &y)?.add(0.5)?;
    let mut sum = (y.log()? - series / &y)?;
    for k in (1..SHIFT).rev() {
        sum = sum.sub(mirrored.add(k)?.reciprocal()?)?;
    }
    let (sum, angle) = (sum.sub(mirrored.reciprocal()?)?, reduced_angle(x)?);
    choose(&negative, choose(&angle.eq(0)?, f64::NAN, (&sum - PI / angle.tan()?)?)?, &sum)
}

/// The sum of `(x + k)^-s` over all `k` from 0, for `x` that is not negative.
fn hurwitz_zeta(s: f64, x: &Tensor) -> Result<Tensor> {
    let (y, mut rising) = (x.add(SHIFT)?, (s - 1.0).recip());
    let series = bernoulli_series(&y, &mut |m| {
        rising *= (s + m - 3.0) * (s + m - 2.0) / (m * (m - 1.0));
        rising
    })?;
    let mut sum = (series.div(&y)?.add(0.5)?.div(&y)?.add((s - 1.0).recip())? * y.pow(1.0 - s))?;
    for k in (0..SHIFT).rev() {
        sum = sum.add(x.add(k)?.pow(-s)?)?;
    }
    Ok(sum)
}

/// Derivative `n` of digamma, from 1 on.
pub(super) fn higher_polygamma(n: usize, x: &Tensor) -> Result<Tensor> {
    let (s, sign) = (n as f64 + 1.0, if n.is_multiple_of(2) { -1.0 } else { 1.0 });
    let (negative, fraction) = (x.lt(0)?, x.sub(x.floor()?)?);
    let above_zero = hurwitz_zeta(s, &choose(&negative, &fraction, x)?)?;
    let below_zero = (hurwitz_zeta(s, &x.floor()?.add(1)?.sub(x)?)? - hurwitz_zeta(s, &(1 - x)?))?;
    above_zero.add(choose(&negative, below_zero.mul(sign)?, 0)?)? * (sign * libm::tgamma(s))
}

pub(super) fn polygamma(n: usize, x: &Tensor) -> Result<Tensor> {
    named("polygamma", || if n == 0 { x.digamma() } else { Special::Polygamma(n).of(x) })
}

unary_ops! {
    /// The logarithm of the gamma function's magnitude, of each element.
    Lgamma: lgamma, lgamma_, Reals, |grad, x: input| grad * x.digamma() => |x| log_gamma(x);
    /// The derivative of `lgamma`, of each element.
    Digamma: digamma, digamma_, Reals, |grad, x: input| grad * polygamma(1, x) => |x| precisely(x, &digamma);

    ops: [];

    /// Derivative `n` of `digamma`, of each element.
    /// >>> torch.polygamma(1, torch.tensor([0.5, 1.0]))
    [torch, special] fn polygamma(n: usize, input: Tensor) => polygamma(n, &input);
    /// Derivative `n` of `digamma`, of each element.
    /// >>> torch.tensor([0.5, 1.0]).polygamma(1)
    [Tensor] fn polygamma(input: Tensor, n: usize) => polygamma(n, &input);
    /// `polygamma` in place.
    /// >>> torch.tensor([0.5, 1.0]).polygamma_(1)
    [Tensor] fn polygamma_(input: Tensor, n: usize) => overwrite_with(&[&input], |inputs| polygamma(n, inputs[0]));
    /// `torch.lgamma`.
    /// >>> torch.special.gammaln(torch.tensor([0.5, 4.0]))
    [special] fn gammaln(input: Tensor) => input.lgamma();
    /// `torch.digamma`.
    /// >>> torch.special.digamma(torch.tensor([0.5, 4.0]))
    [special] fn digamma | psi(input: Tensor) => input.digamma();
}
