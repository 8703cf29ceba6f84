//! Mathematical functions of one operand.

use super::compare::xor;
use super::elementwise::map;
use crate::ops::prelude::*;

const SIGNED: Types = ALL.but(&[Uint8, Int16, Bool]);
pub const FLOATS_INT64_BOOL: Types = ALL.but(&[Uint8, Int8, Int16, Int32]);

operators! {
    // MATH math/bitwise_not
    Math BitwiseNot(x: In, out: Out) = not(x.typed(INTEGRAL)?, out.like(x)?);
    // MATH math/neg, math/abs and math/sign
    Math Neg(x: In, out: Out) = neg(x, out);
    Math InplaceNeg(x: Out) = neg(x, x);
    Math Abs(x: In, out: Out) =
        map([x], x.dtype, out.like(x)?, |[x]| x.combine(x, |x, _| x.wrapping_abs(), |x, _| x.abs()));
    Math Sign(x: In, out: Out) = sign(x, out);
    // MATH math/exp, math/log, math/sqrt and math/reciprocal
    Math Exp(x: In, out: Out) = real(x, FLOATS_INT64_BOOL, out, f64::exp);
    Math InplaceExp(x: Out) = real(x, FLOATS, x, f64::exp);
    Math Log(x: In, out: Out) = real(x, ALL, out, f64::ln);
    Math InplaceLog(x: Out) = real(x, FLOATS, x, f64::ln);
    Math Sqrt(x: In, out: Out) = real(x, ALL, out, f64::sqrt);
    Math InplaceSqrt(x: Out) = real(x, FLOATS, x, f64::sqrt);
    Math Reciprocal(x: In, out: Out) = real(x, ALL, out, f64::recip);
    Math InplaceReciprocal(x: Out) = real(x, FLOATS, x, f64::recip);
    // MATH math/rsqrt
    Math Rsqrt(x: In, out: Out) = real(x, ALL, out, |x| x.sqrt().recip());
    Math InplaceRsqrt(x: Out) = real(x, FLOATS, x, |x| x.sqrt().recip());
}

fn not(x: Tensor, out: Tensor) -> Result<Kernel> {
    let every_bit = Num::Int(if x.dtype == Bool { 1 } else { -1 });
    map([x], x.dtype, out, move |[x]| xor(x, every_bit))
}

/// A function into the floats. Integers are computed in the output's type.
pub fn real(
    x: Tensor,
    types: Types,
    out: Tensor,
    function: impl Fn(f64) -> f64 + Send + Sync + 'static,
) -> Result<Kernel> {
    let dtype = if x.typed(types)?.dtype.is_float() { x.dtype } else { out.dtype.promote(Float32) };
    map([x], dtype, out.typed(FLOATS)?, move |[x]| function(x.real()).into())
}

fn neg(x: Tensor, out: Tensor) -> Result<Kernel> {
    map([x.typed(SIGNED)?], x.dtype, out.typed(SIGNED)?, |[x]| x * Num::Int(-1))
}

fn sign(x: Tensor, out: Tensor) -> Result<Kernel> {
    needs_910b()?;
    let x = x.typed(ALL.but(&[Uint8, Int8, Int16]))?;
    map([x], x.dtype, out.like(x)?, |[x]| Num::from(x > Num::ZERO) - Num::from(x < Num::ZERO))
}
