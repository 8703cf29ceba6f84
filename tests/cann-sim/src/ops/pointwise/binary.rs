//! Arithmetic on two operands.

use super::elementwise::Operand::Coefficient;
use super::elementwise::{Operand, map, promote};
use crate::ops::prelude::*;

pub const NUMBERS: Types = ALL.but(&[Bool]);
const WIDE: Types = NUMBERS.but(&[Uint8, Int8, Int16]);

operators! {
    // MATH math/add. The scalar form loses integers above 2^24.
    Math Add(x: In, other: In, alpha: Value, out: Out) = add(x, other, alpha, out);
    Math Adds(x: In, other: Value, alpha: Value, out: Out) = add(x, Coefficient(other), alpha, out);
    Math InplaceAdd(x: Out, other: In, alpha: Value) = add(x, other, alpha, x);
    Math InplaceAdds(x: Out, other: Value, alpha: Value) = add(x, Coefficient(other), alpha, x);
    // MATH math/sub
    Math Sub(x: In, other: In, alpha: Value, out: Out) = subtract(x, other, alpha, ALL, out);
    Math Subs(x: In, other: Value, alpha: Value, out: Out) = subtract(x, other, alpha, ALL, out);
    Math Rsubs(x: In, other: Value, alpha: Value, out: Out) = subtract(other, x, alpha, NUMBERS, out);
    Math InplaceSub(x: Out, other: In, alpha: Value) = subtract(x, other, alpha, ALL, x);
    Math InplaceSubs(x: Out, other: Value, alpha: Value) = subtract(x, other, alpha, ALL, x);
    // MATH math/mul and math/muls, which warns of inexact integers.
    Math Mul(x: In, other: In, out: Out) = binary(x, other, ALL, out, multiply);
    Math Muls(x: In, other: Value, out: Out) = binary(x, Coefficient(other), ALL, out, multiply);
    Math InplaceMul(x: Out, other: In) = binary(x, other, ALL, x, multiply);
    Math InplaceMuls(x: Out, other: Value) = binary(x, Coefficient(other), ALL, x, multiply);
    // MATH math/div
    Math Div(x: In, other: In, out: Out) = divide(x, other, 0, out);
    Math Divs(x: In, other: Value, out: Out) = divide(x, Coefficient(other), 0, out);
    Math DivMod(x: In, other: In, mode: i32, out: Out) = divide(x, other, mode, out);
    Math DivMods(x: In, other: Value, mode: i32, out: Out) = divide(x, other, mode, out.typed(ALL.but(&[Bfloat16]))?);
    Math InplaceDiv(x: Out, other: In) = divide(x, other, 0, x);
    Math InplaceDivs(x: Out, other: Value) = divide(x, Coefficient(other), 0, x);
    Math InplaceDivMod(x: Out, other: In, mode: i32) = divide(x.typed(ALL.but(&[Bfloat16]))?, other, mode, x);
    Math InplaceDivMods(x: Out, other: Value, mode: i32) = divide(x, other, mode, x);
    // MATH math/floor_mod
    Math RemainderTensorTensor(x: In, other: In, out: Out) = floor_mod(x, other, out);
    Math RemainderTensorScalar(x: In, other: Value, out: Out) = floor_mod(x, other, out);
    Math RemainderScalarTensor(x: Value, other: In, out: Out) = floor_mod(x, other, out.typed(WIDE)?);
    Math InplaceRemainderTensorTensor(x: Out, other: In) = floor_mod(x, other, x);
    Math InplaceRemainderTensorScalar(x: Out, other: Value) = floor_mod(x, other, x);
    // MATH math/pow
    Math PowTensorTensor(x: In, exponent: In, out: Out) = pow(x, exponent, out);
    Math PowTensorScalar(x: In, exponent: Value, out: Out) = pow(x, exponent, out);
    Math PowScalarTensor(x: Value, exponent: In, out: Out) = binary(x, exponent, NUMBERS, out, power);
    Math InplacePowTensorTensor(x: Out, exponent: In) = pow(x.typed(NUMBERS)?, exponent, x);
    Math InplacePowTensorScalar(x: Out, exponent: Value) = pow(x.typed(NUMBERS)?, exponent, x);
    // MATH math/maximum and math/minimum
    Math Maximum(x: In, other: In, out: Out) = binary(x, other, ALL, out, Num::max);
    Math Minimum(x: In, other: In, out: Out) = binary(x, other, if is_910b() { ALL } else { NUMBERS }, out, Num::min);
}

pub fn binary(
    x: impl Into<Operand>,
    y: impl Into<Operand>,
    types: Types,
    out: Tensor,
    function: fn(Num, Num) -> Num,
) -> Result<Kernel> {
    let inputs = [x.into(), y.into()];
    map(inputs, promote(&inputs, types)?, out, move |[x, y]| function(x, y))
}

pub fn factor(alpha: Scalar, dtype: DType) -> Result<Num> {
    require!(dtype != Bool || !alpha.dtype.is_float(), "alpha must be integral for bool operands");
    Ok(if dtype.is_float() { alpha.coefficient(dtype) } else { dtype.convert(alpha.value) })
}

fn add(x: Tensor, other: impl Into<Operand>, alpha: Scalar, out: Tensor) -> Result<Kernel> {
    let inputs = [x.into(), other.into()];
    let dtype = promote(&inputs, ALL)?;
    let alpha = factor(alpha, dtype)?;
    map(inputs, dtype, out, move |[x, other]| x + alpha * other)
}

fn subtract(x: impl Into<Operand>, y: impl Into<Operand>, alpha: Scalar, types: Types, out: Tensor) -> Result<Kernel> {
    let inputs = [x.into(), y.into()];
    let dtype = promote(&inputs, types)?;
    let alpha = factor(alpha, dtype)?;
    map(inputs, dtype, out, move |[x, y]| x - alpha * y)
}

fn multiply(x: Num, y: Num) -> Num {
    x * y
}

fn divide(x: Tensor, other: impl Into<Operand>, mode: i64, out: Tensor) -> Result<Kernel> {
    require!((0..=2).contains(&mode), "mode {mode} is not 0, 1 or 2");
    let inputs = [x.into(), other.into()];
    // As op_api/aclnn_div.cpp has it: only the floor mode keeps integers, and truncation even leaves float64.
    let dtype = match (promote(&inputs, ALL)?, mode) {
        (Int32, 1) if is_910b() => Int32,
        (Float64, 1) => Float32,
        (dtype, _) if dtype.is_float() || (mode == 2 && dtype != Bool) => dtype,
        _ => Float32,
    };
    map(inputs, dtype, out, move |[x, y]| {
        let quotient = |x: f64, y: f64| dtype.convert((x / y).into()).real();
        let whole = |x: i64, y: i64| x.checked_div(y).unwrap_or(-1);
        match mode {
            0 => (x.real() / y.real()).into(),
            1 => x.combine(y, whole, |x, y| quotient(x, y).trunc()),
            _ if dtype.is_float() => quotient(x.real(), y.real()).floor().into(),
            _ if y.int() == 0 => Num::Int(-1),
            _ => Num::Int(((i128::from(x.int()) - i128::from(remainder(x, y).int())) / i128::from(y.int())) as i64),
        }
    })
}

/// An integer divided by zero leaves itself.
pub fn fmod(x: Num, y: Num) -> Num {
    x.combine(y, |x, y| if y == 0 { x } else { x.wrapping_rem(y) }, |x, y| x % y)
}

fn remainder(x: Num, y: Num) -> Num {
    let rest = fmod(x, y);
    if rest.is_true() && (rest < Num::ZERO) != (y < Num::ZERO) { rest + y } else { rest }
}

/// Before the 950, dtypes of 32 bits or fewer go through a float32 quotient, as in MATH experimental/math/floor_mod.
/// The document promises int32 only up to 2^24.
fn floor_mod(x: impl Into<Operand>, y: impl Into<Operand>, out: Tensor) -> Result<Kernel> {
    let inputs = [x.into(), y.into()];
    let dtype = promote(&inputs, WIDE)?;
    map(inputs, dtype, out, move |[x, y]| {
        let (a, b) = (x.real() as f32, y.real() as f32);
        if is_950() || matches!(dtype, Int64 | Float64) || dtype == Int32 && (b == 0.0 || a.abs() <= 16_777_216.0) {
            return remainder(x, y);
        }
        let rest = if b.is_infinite() && a.is_finite() { a } else { a - (a / b).floor() * b };
        f64::from(if rest * b < 0.0 { rest + b } else { rest }).into()
    })
}

fn pow(x: Tensor, exponent: impl Into<Operand>, out: Tensor) -> Result<Kernel> {
    let exponent = exponent.into();
    let dtype = promote(&[x.into(), exponent], ALL)?;
    require!(dtype != Bool, "the base and the exponent cannot both be bool");
    if let (Operand::Scalar(Scalar { value, .. }), false) = (exponent, dtype.is_float()) {
        require!(value >= Num::ZERO && dtype.convert(value) == value, "the exponent is negative or beyond {dtype:?}");
    }
    binary(x, exponent, ALL, out, power)
}

fn power(x: Num, exponent: Num) -> Num {
    let whole = |x: i64, exponent: i64| match u32::try_from(exponent) {
        Ok(exponent) => x.wrapping_pow(exponent),
        Err(_) if x.unsigned_abs() == 1 => x.pow((exponent & 1) as u32),
        Err(_) => 0,
    };
    x.combine(exponent, whole, f64::powf)
}
