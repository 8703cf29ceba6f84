//! Kernels for arithmetic on two operands.

use super::pairs::*;
use crate::base::{DType, Representation, Result};
use crate::cpu::iterate::{Compute, with_compute, with_real};
use crate::cpu::register;
use crate::dispatch::Call;
use crate::ops::structs::*;

/// Whether a truncating division's remainder must be moved to the divisor's side of zero.
#[inline(always)]
fn straddles_zero<C: Compute>(remainder: C, divisor: C) -> bool {
    let zero = C::truth(false);
    remainder != zero && (remainder < zero) != (divisor < zero)
}

/// A negative power is 0, as the fraction cut toward zero, unless the base is 1 or -1.
fn integer_power(mut base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    let (mut power, mut bits) = (1_i64, exponent.unsigned_abs());
    while bits > 0 {
        power = if bits & 1 == 1 { power.wrapping_mul(base) } else { power };
        (base, bits) = (base.wrapping_mul(base), bits >> 1);
    }
    power
}

fn power(op: &Binary<Pow>, call: &mut Call<'_>) -> Result<()> {
    let (dtype, sources @ [base, _]) = operands(op, call);
    let exponent = op.number.filter(|&(side, _)| side == Side::Right).map(|(_, exponent)| exponent.to_f64());
    with_compute!(dtype, C => match exponent {
        Some(1.0) => pointwise(call, [base], 1, |[x]: [C; 1]| x),
        Some(2.0) => pointwise(call, [base], 1, |[x]: [C; 1]| x * x),
        Some(3.0) => pointwise(call, [base], 1, |[x]: [C; 1]| x * x * x),
        Some(0.5) => pointwise(call, [base], 1, |[x]: [C; 1]| x.sqrt()),
        Some(-0.5) => pointwise(call, [base], 1, |[x]: [C; 1]| x.sqrt().recip()),
        Some(-1.0) => pointwise(call, [base], 1, |[x]: [C; 1]| x.recip()),
        Some(-2.0) => pointwise(call, [base], 1, |[x]: [C; 1]| (x * x).recip()),
        _ => pointwise(call, sources, LIBRARY_CALL, |[a, b]: [C; 2]| a.powf(b)),
    }, integers => pointwise(call, sources, LIBRARY_CALL, |[a, b]| integer_power(a, b)))
}

/// `a + sign * alpha * b`
fn add_scaled<K>(op: &Binary<K>, call: &mut Call<'_>, alpha: crate::Scalar, sign: i8) -> Result<()> {
    let (dtype, sources) = operands(op, call);
    with_compute!(dtype, C => {
        let alpha = C::from_scalar(alpha) * C::from(sign);
        pointwise(call, sources, 1, |[a, b]: [C; 2]| a + alpha * b)
    }, integers => {
        let alpha = alpha.cast(if dtype == DType::Bool { dtype } else { DType::Int64 }).to_i64().wrapping_mul(sign.into());
        pointwise(call, sources, 1, |[a, b]: [C; 2]| a.wrapping_add(alpha.wrapping_mul(b)))
    })
}

pub(super) fn register_kernels() {
    register(|op: &Binary<Add>, call| add_scaled(op, call, op.kind.alpha, 1));
    register(|op: &Binary<Sub>, call| add_scaled(op, call, op.kind.alpha, -1));
    register(power);
    register(|op: &Binary<Div>, call| {
        let (dtype, sources) = operands(op, call);
        with_real!(dtype, C => pointwise(call, sources, 1, |[a, b]: [C; 2]| a / b))
    });
    binary_kernels! {
        Mul: |a, b| a * b, integers: a.wrapping_mul(b);
        Maximum: |a, b| if a > b || a.is_nan() { a } else { b }, integers: a.max(b);
        Minimum: |a, b| if a < b || a.is_nan() { a } else { b }, integers: a.min(b);
    }
    division_kernels! {
        TruncDivide: |a, b| (a / b).trunc(), integers: a.wrapping_div(b);
        Remainder: |a, b| if straddles_zero(a % b, b) { a % b + b } else { a % b }, integers: {
            let remainder = a.wrapping_rem(b);
            if straddles_zero(remainder, b) { remainder + b } else { remainder }
        };
        // Going through the exact remainder, as Python does, keeps 1 // 0.1 at 9.
        FloorDivide: |a, b| {
            let quotient = ((a - a % b) / b - C::truth(straddles_zero(a % b, b))).round();
            if b == 0.0 { a / b } else if quotient == 0.0 { C::copysign(0.0, a / b) } else { quotient }
        }, integers: a.wrapping_div(b) - i64::from(straddles_zero(a.wrapping_rem(b), b));
    }
}
