//! Activations that are a few steps of other ops: those that shrink toward 0, and their kin.

use super::softmax::softmax_dim;
use crate::base::{DType, Result, Scalar, ensure, named};
use crate::dispatch::overwrite_with;
use crate::ops::choose;
use crate::ops::composite::in_float;
use crate::ops::operand::{Domain, require_float};
use crate::signature::family;
use crate::tensor::Tensor;

fn apply(input: &Tensor, inplace: bool, function: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    if inplace { overwrite_with(&[input], |inputs| function(inputs[0])) } else { function(input) }
}

pub(crate) fn celu(input: &Tensor, alpha: f64, inplace: bool) -> Result<Tensor> {
    named("celu", || {
        require_float(input.dtype())?;
        ensure!(alpha != 0.0, Argument, "alpha cannot be 0");
        apply(input, inplace, &|input| {
            in_float([input], |[x]| {
                let above = x.gt(0)?;
                choose(&above, x, choose(&above, 0, x)?.div(alpha)?.expm1()?.mul(alpha)?)
            })
        })
    })
}

pub(crate) fn threshold(input: &Tensor, limit: Scalar, value: Scalar, inplace: bool) -> Result<Tensor> {
    named("threshold", || {
        let dtype = Domain::Numbers.resolve(input.dtype())?;
        apply(input, inplace, &|x| x.masked_fill(&x.le(limit.cast(dtype))?, value.cast(dtype)))
    })
}

pub(crate) fn hardshrink(x: &Tensor, lambd: f64) -> Result<Tensor> {
    named("hardshrink", || require_float(x.dtype()).and_then(|()| choose(&x.abs()?.le(lambd)?, 0, x)))
}

pub(crate) fn softshrink(input: &Tensor, lambd: f64) -> Result<Tensor> {
    named("softshrink", || {
        require_float(input.dtype())?;
        ensure!(lambd >= 0.0, Argument, "lambd cannot be negative, as {lambd} is");
        in_float([input], |[x]| choose(&x.abs()?.le(lambd)?, 0, (x - x.sign()? * lambd)?))
    })
}

pub(crate) fn softsign(input: &Tensor) -> Result<Tensor> {
    named("softsign", || in_float([input], |[x]| x / x.abs()?.add(1)))
}

pub(crate) fn tanhshrink(input: &Tensor) -> Result<Tensor> {
    named("tanhshrink", || in_float([input], |[x]| x - x.tanh()))
}

pub(crate) fn softmin(input: &Tensor, dim: Option<i64>, dtype: Option<DType>) -> Result<Tensor> {
    named("softmin", || input.neg()?.to_optional_dtype(dtype)?.softmax(softmax_dim(input, dim)))
}

family! {
    /// `x` above 0, and `alpha * (exp(x / alpha) - 1)` elsewhere.
    /// >>> F.celu(torch.tensor([-1.0, 1.0]), 2.0)
    [torch, F] fn celu(input: Tensor, alpha: f64 = 1.0, inplace: bool = false) => celu(&input, alpha, inplace);
    /// `x` above `threshold`, and `value` elsewhere.
    /// >>> F.threshold(torch.tensor([-1.0, 1.0]), 0.5, 9)
    [torch, F] fn threshold(input: Tensor, threshold: Scalar, value: Scalar, inplace: bool = false)
        => self::threshold(&input, threshold, value, inplace);
    /// Each element, or 0 where it is within `lambd` of 0.
    /// >>> F.hardshrink(torch.tensor([-1.0, 0.2]))
    [torch, Tensor, F] fn hardshrink(input: Tensor, lambd: f64 = 0.5) => hardshrink(&input, lambd);
    /// Each element, moved toward 0 by at most `lambd`.
    /// >>> F.softshrink(torch.tensor([-1.0, 0.2]))
    [F] fn softshrink(input: Tensor, lambd: f64 = 0.5) => softshrink(&input, lambd);
    /// `x / (1 + abs(x))` of each element.
    /// >>> F.softsign(torch.tensor([-1.0, 3.0]))
    [F] fn softsign(input: Tensor) => softsign(&input);
    /// `x - tanh(x)` of each element.
    /// >>> F.tanhshrink(torch.tensor([-1.0, 3.0]))
    [F] fn tanhshrink(input: Tensor) => tanhshrink(&input);
    /// The `softmax` of the negated input.
    /// >>> F.softmin(torch.tensor([1.0, 2.0]), 0)
    [F] fn softmin(input: Tensor, dim: Option<i64> = None; dtype: Option<DType> = None) => softmin(&input, dim, dtype);
}
