//! Arithmetic on two operands.
//!
//! CANN passes a scalar through float32 or the tensor's own dtype. Where that would change the result, a kernel
//! declines its number, and core calls it again with a tensor.

use mindtorch::internal::Op;
use mindtorch::internal::ops::{self, Binary, Side};
use mindtorch::{DType, Scalar};

use super::division;
use super::elementwise::{BinaryOperator, binary, pointwise};
use crate::aclnn::*;
use crate::error::{Error, OrInstead, Result};
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, MAX_RANK, Number, View, accumulator};
use crate::single_op;

const NEEDS_TENSORS: Error = Error::Unsupported("this number must be a tensor");

pub(super) fn register() {
    kernel(|op: &Binary<ops::Add>, on, inputs, [out]| match (op.number, op.kind.alpha) {
        (None, alpha) => add(on, &inputs[0], &inputs[1], alpha, out),
        (Some((side, number)), alpha) if side == Side::Right || is_one(alpha) => {
            let (number, one) = (number.to_f64() * alpha.to_f64(), Number::operand(1, out.dtype));
            let in_place = |a: &View, b| aclnnInplaceAdds(on, a, b, one);
            with_number(on, &inputs[0], number, out, in_place, |a, b, out| aclnnAdds(on, a, b, one, out))
        }
        _ => Err(NEEDS_TENSORS),
    });
    kernel(|op: &Binary<ops::Sub>, on, inputs, [out]| match (op.number, op.kind.alpha) {
        (None, alpha) => subtract(on, &inputs[0], &inputs[1], alpha, out),
        (Some((Side::Right, number)), alpha) => {
            let (number, one) = (number.to_f64() * alpha.to_f64(), Number::operand(1, out.dtype));
            let in_place = |a: &View, b| aclnnInplaceSubs(on, a, b, one);
            with_number(on, &inputs[0], number, out, in_place, |a, b, out| aclnnSubs(on, a, b, one, out))
        }
        (Some((Side::Left, number)), alpha) => {
            let alpha = faithful(alpha, out.dtype)?;
            with_number(on, &inputs[0], number, out, no_in_place, |a, b, out| aclnnRsubs(on, a, b, alpha, out))
        }
    });
    kernel(|op: &Binary<ops::Mul>, on, inputs, [out]| match op.number {
        None => multiply(on, &inputs[0], &inputs[1], out),
        Some((_, number)) => by_number(on, &inputs[0], number, out, aclnnInplaceMuls, aclnnMuls),
    });
    kernel(|op: &Binary<ops::Div>, on, inputs, [out]| match op.number {
        None => try_in_place(&inputs[0], out, || aclnnInplaceDiv(on, out, &inputs[1]))
            .or_instead(|| binary(on, aclnnDiv, DTypes::FLOATS, [&inputs[0], &inputs[1]], out)),
        Some((Side::Right, number)) => by_number(on, &inputs[0], number, out, aclnnInplaceDivs, aclnnDivs),
        _ => Err(NEEDS_TENSORS),
    });
    kernel(|op: &Binary<ops::Pow>, on, inputs, [out]| match op.number {
        None => binary(on, aclnnPowTensorTensor, DTypes::NUMBERS, [&inputs[0], &inputs[1]], out),
        // In 16 bits a rounded exponent would be a different function.
        Some((Side::Right, number)) if out.dtype == DType::Float32 || is_short(number) => {
            with_number(on, &inputs[0], number, out, no_in_place, |a, b, out| aclnnPowTensorScalar(on, a, b, out))
        }
        _ => Err(NEEDS_TENSORS),
    });

    of_tensors::<ops::TruncDivide>(division::truncated, division::WIDE);
    kernel(|_: &Binary<ops::FloorDivide>, on, inputs, [out]| match inputs {
        // CANN takes the floor of a rounded quotient, and core's decomposition that of the true one.
        _ if out.dtype.is_floating_point() => Err(Error::NotApplicable),
        [a, b] => binary(on, division::floored, division::WIDE, [a, b], out),
        _ => Err(NEEDS_TENSORS),
    });
    kernel(|op: &Binary<ops::Remainder>, on, inputs, [out]| match op.number {
        None => division::remainder(on, &inputs[0], &inputs[1], out),
        Some((Side::Right, divisor)) => division::remainder_by_power_of_two(on, &inputs[0], divisor.to_f64(), out),
        _ => Err(NEEDS_TENSORS),
    });
    of_tensors::<ops::Maximum>(aclnnMaximum, DTypes::NUMBERS);
    of_tensors::<ops::Minimum>(aclnnMinimum, DTypes::NUMBERS);
}

/// Registers an operator that has no form for a number.
#[track_caller]
pub(super) fn of_tensors<K>(operator: BinaryOperator, dtypes: DTypes)
where
    Binary<K>: Op,
{
    kernel(move |_: &Binary<K>, on, inputs, [out]| match inputs {
        [a, b] => binary(on, operator, dtypes, [a, b], out),
        _ => Err(NEEDS_TENSORS),
    });
}

fn is_one(value: Scalar) -> bool {
    value.to_f64() == 1.0
}

/// Whether both 16-bit floats hold `value` exactly.
fn is_short(value: Scalar) -> bool {
    let value = value.to_f64();
    half::bf16::from_f64(value).to_f64() == value && half::f16::from_f64(value).to_f64() == value
}

/// `value` as a scalar operand, if CANN's conversion costs it no more than one rounding.
fn faithful(value: Scalar, dtype: DType) -> Result<Number> {
    let size = value.to_f64().abs();
    let normal_in_half = (half::f16::MIN_POSITIVE.to_f64()..=half::f16::MAX.to_f64()).contains(&size);
    match dtype {
        DType::Float32 | DType::BFloat16 => Ok(Number::operand(value, dtype)),
        DType::Float16 if normal_in_half || size == 0.0 || !size.is_finite() => Ok(Number::operand(value, dtype)),
        _ if is_one(value) => Ok(Number::operand(value, dtype)),
        _ => Err(NEEDS_TENSORS),
    }
}

#[inline]
fn try_in_place(a: &View, out: &View, operator: impl FnOnce() -> Result<()>) -> Result<()> {
    if out.is(a) && out.rank() <= MAX_RANK && out.dtype != DType::Bool { operator() } else { no_in_place(a, ()) }
}

fn no_in_place<T>(_: &View, _: T) -> Result<()> {
    Err(Error::NotApplicable)
}

#[inline]
fn by_number(
    on: &Launcher,
    input: &View,
    number: Scalar,
    out: &View,
    in_place: fn(&Launcher, &View, Number) -> Result<()>,
    operator: fn(&Launcher, &View, Number, &View) -> Result<()>,
) -> Result<()> {
    with_number(on, input, number, out, |a, b| in_place(on, a, b), |a, b, out| operator(on, a, b, out))
}

#[inline]
fn with_number(
    on: &Launcher,
    input: &View,
    number: impl Into<Scalar>,
    out: &View,
    in_place: impl FnOnce(&View, Number) -> Result<()>,
    operator: impl Fn(&View, Number, &View) -> Result<()>,
) -> Result<()> {
    if !DTypes::NARROW_FLOATS.contains(out.dtype) {
        return Err(NEEDS_TENSORS);
    }
    let number = faithful(number.into(), out.dtype)?;
    try_in_place(input, out, || in_place(out, number))
        .or_instead(|| pointwise(on, DTypes::NARROW_FLOATS, [input], out, |[input], out| operator(input, number, out)))
}

fn multiply(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    try_in_place(a, out, || aclnnInplaceMul(on, out, b))
        .or_instead(|| binary(on, aclnnMul, DTypes::ALL, [a, b], out))
        .or_instead(|| single_op::mul(on, a, b, out))
}

/// `factor * input`, without passing the factor as a scalar.
pub(in crate::kernels) fn scaled(on: &Launcher, input: &View, factor: Scalar) -> Result<View> {
    if is_one(factor) {
        return Ok(input.clone());
    }
    let wide = accumulator(input.dtype);
    let (input, product) = (on.cast(input, wide)?, on.scratch(input.shape().clone(), wide)?);
    multiply(on, &input, &on.full([], factor, wide)?, &product)?;
    Ok(product)
}

pub(in crate::kernels) fn add(on: &Launcher, a: &View, b: &View, alpha: Scalar, out: &View) -> Result<()> {
    let add = |b: &View, alpha| {
        try_in_place(a, out, || aclnnInplaceAdd(on, out, b, alpha))
            .or_instead(|| pointwise(on, DTypes::NUMBERS, [a, b], out, |[a, b], out| aclnnAdd(on, a, b, alpha, out)))
    };
    with_alpha(on, b, alpha, add).or_instead(|| {
        if is_one(alpha) {
            return single_op::add(on, a, b, out);
        }
        // An op model takes one dtype, so float16 is scaled as it is, or not at all.
        if b.dtype == DType::Float16 {
            faithful(alpha, b.dtype)?;
        }
        let product = on.scratch(b.shape().clone(), b.dtype)?;
        multiply(on, b, &on.full([], alpha, b.dtype)?, &product)?;
        single_op::add(on, a, &product, out)
    })
}

pub(super) fn subtract(on: &Launcher, a: &View, b: &View, alpha: Scalar, out: &View) -> Result<()> {
    with_alpha(on, b, alpha, |b, alpha| {
        try_in_place(a, out, || aclnnInplaceSub(on, out, b, alpha))
            .or_instead(|| pointwise(on, DTypes::NUMBERS, [a, b], out, |[a, b], out| aclnnSub(on, a, b, alpha, out)))
    })
}

/// Gives `combine` the right operand and its factor, scaling it first if CANN would not take the factor faithfully.
#[inline]
fn with_alpha(on: &Launcher, b: &View, alpha: Scalar, combine: impl Fn(&View, Number) -> Result<()>) -> Result<()> {
    on.require_aclnn()?;
    match faithful(alpha, b.dtype) {
        Ok(alpha) => combine(b, alpha),
        Err(_) => combine(&*on.cast(&scaled(on, b, alpha)?, b.dtype)?, Number::operand(1, b.dtype)),
    }
}
