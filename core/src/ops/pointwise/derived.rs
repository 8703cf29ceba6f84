//! Element-wise functions that are a few steps of others: signs, angles, and powers of 2.

use std::f64::consts::{LN_2, PI};

use super::binary::subtract;
use super::select::choose;
use crate::base::{DType, Result, Scalar, ensure, named};
use crate::ops::composite::{in_float, promoted};
use crate::ops::operand::{Domain, Operand, require_float, require_real};
use crate::signature::family;
use crate::tensor::Tensor;

/// The reciprocal tells the two zeros apart.
pub(crate) fn signbit(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_floating_point() { x.lt(0)? | x.detach().reciprocal()?.lt(0) } else { x.long()?.lt(0) }
}

fn copysign(magnitude: &Tensor, sign: &Operand<'_>) -> Result<Tensor> {
    in_float(promoted(&magnitude.into(), sign)?.each_ref(), |[x, sign]| {
        // Through `sign`, the second operand gets its gradient of zero.
        let side = choose(&(sign.eq(0)? | sign.isnan())?, choose(&signbit(sign)?, -1, 1)?, sign.sign()?)?;
        x.abs()? * side
    })
}

fn is_infinity(x: &Tensor, infinity: f64) -> Result<Tensor> {
    require_real(x.dtype())?;
    if x.dtype().is_floating_point() { x.eq(infinity) } else { x.isinf() }
}

/// Their `extreme`, in which ties share the gradient, or the other operand where one is NaN.
fn ignoring_nan(a: &Tensor, b: &Tensor, extreme: Result<Tensor>) -> Result<Tensor> {
    choose(&b.isnan()?, a, choose(&a.isnan()?, b, extreme?)?)
}

fn heaviside(x: &Tensor, values: &Tensor) -> Result<Tensor> {
    let (dtype, given) = (x.dtype(), values.dtype());
    ensure!(dtype == given, DType, "the input is {dtype} but the values are {given}; convert one with to()");
    choose(&x.eq(0)?, values, x.gt(0)?.to_dtype(dtype)?)
}

/// In three factors, because the power alone may be out of range where the product is not.
fn ldexp(x: &Tensor, exponent: &Tensor) -> Result<Tensor> {
    in_float([x, exponent], |[x, exponent]| {
        // Beyond this, no number stays in range.
        let limit = if x.dtype() == DType::Float64 { 3000 } else { 360 };
        let bounded = exponent.clamp(-limit, limit)?;
        let third = bounded.detach().div(3)?.trunc()?;
        let (factor, rest) = (third.exp2()?, choose(&exponent.isinf()?, exponent, bounded)?.sub(third.mul(2)?)?);
        x.mul(&factor)?.mul(&factor)? * rest.exp2()
    })
}

/// The larger operand is taken out first, because a change of base would round away a small difference.
fn logaddexp2(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    require_float(a.dtype().promote(b.dtype()))?;
    in_float([a, b], |[a, b]| {
        let larger = a.detach().maximum(b.detach())?;
        let shift = choose(&larger.isinf()?, 0, &larger)?;
        a.sub(&shift)?.mul(LN_2)?.logaddexp(b.sub(&shift)?.mul(LN_2)?)?.div(LN_2)?.add(&shift)
    })
}

fn float_power(base: &Operand<'_>, exponent: &Operand<'_>) -> Result<Tensor> {
    let double = |operand: &Operand<'_>| match operand.number() {
        Some(number) => Ok(Operand::from(number)),
        None => operand.to_tensor(DType::Float64, Default::default()).map(Operand::from),
    };
    let [base, exponent] = promoted(&double(base)?, &double(exponent)?)?;
    base.pow(exponent)
}

family! {
    /// Whether each element is negative or is `-0.0`. A NaN counts as positive.
    /// >>> torch.tensor([-0.0, 0.0, -2.0]).signbit()
    [torch, Tensor] fn signbit(input: Tensor) => named("signbit", || signbit(&input));
    /// The magnitude of each element with the sign of the other's.
    /// >>> torch.tensor([1.0, -2.0]).copysign(-1)
    [torch, Tensor] fn copysign(input: Tensor, other: Operand) => named("copysign", || copysign(&input, &other));
    /// The tensor itself.
    /// >>> torch.tensor([1, -2]).positive()
    [torch, Tensor] fn positive(input: Tensor) => named("positive", || Domain::Numbers.resolve(input.dtype()).map(|_| input));
    /// Whether each element is plus infinity.
    /// >>> torch.tensor([torch.inf, -torch.inf]).isposinf()
    [torch, Tensor] fn isposinf(input: Tensor) => is_infinity(&input, f64::INFINITY);
    /// Whether each element is minus infinity.
    /// >>> torch.tensor([torch.inf, -torch.inf]).isneginf()
    [torch, Tensor] fn isneginf(input: Tensor) => is_infinity(&input, f64::NEG_INFINITY);
    /// The larger of each pair of elements, where any number wins over NaN.
    /// >>> torch.tensor([1.0, torch.nan]).fmax(torch.zeros(2))
    [torch, Tensor] fn fmax(input: Tensor, other: Tensor)
        => named("fmax", || ignoring_nan(&input, &other, input.maximum(&other)));
    /// The smaller of each pair of elements, where any number wins over NaN.
    /// >>> torch.tensor([1.0, torch.nan]).fmin(torch.zeros(2))
    [torch, Tensor] fn fmin(input: Tensor, other: Tensor)
        => named("fmin", || ignoring_nan(&input, &other, input.minimum(&other)));
    /// 0 below 0, 1 above it, and `values` at 0.
    /// >>> torch.tensor([-1.0, 0.0, 2.0]).heaviside(torch.tensor(0.5))
    [torch, Tensor] fn heaviside(input: Tensor, values: Tensor) => named("heaviside", || heaviside(&input, &values));
    /// Degrees as radians.
    /// >>> torch.tensor([180.0]).deg2rad()
    [torch, Tensor] fn deg2rad(input: Tensor) => input.mul(PI / 180.0);
    /// Radians as degrees.
    /// >>> torch.tensor([torch.pi]).rad2deg()
    [torch, Tensor] fn rad2deg(input: Tensor) => input.mul(180.0 / PI);
    /// `input * 2 ** other`.
    /// >>> torch.tensor([1.5]).ldexp(torch.tensor([3]))
    [torch, Tensor] fn ldexp(input: Tensor, other: Tensor) => named("ldexp", || ldexp(&input, &other));
    /// `log2(2 ** input + 2 ** other)`, without overflow on the way.
    /// >>> torch.ones(2).logaddexp2(torch.ones(2))
    [torch, Tensor] fn logaddexp2(input: Tensor, other: Tensor) => named("logaddexp2", || logaddexp2(&input, &other));
    /// `input ** exponent` in float64.
    /// >>> torch.tensor([2, 4]).float_power(-1)
    [torch, Tensor] fn float_power(input: Operand, exponent: Operand)
        => named("float_power", || float_power(&input, &exponent));
    /// `other - alpha * input`.
    /// >>> torch.rsub(torch.tensor([1, 2]), 10)
    [torch] fn rsub(input: Tensor, other: Operand; alpha: Scalar = 1)
        => named("rsub", || subtract(other, input.into(), alpha));
}
