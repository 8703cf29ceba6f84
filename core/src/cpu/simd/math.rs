//! Elementary functions on vectors of `f32`. The polynomials are minimax fits, lowest degree first.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

/// `ln 2` in two parts, the first so short that its product with any exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
const MANTISSA_BITS: u32 = 23;
/// Adding this rounds to an integer, which is left in the low bits.
pub(crate) const ROUNDER: f32 = (3 << (MANTISSA_BITS - 1)) as f32;

/// `(exp(r) - 1 - r) / r^2` for `|r| <= ln(2) / 2`.
const EXP: [f32; 5] = [0.49999994, 0.16666521, 0.04166828, 0.0083686905, 0.0013819512];
/// `(ln(1 + f) - f) / f^2` for `1 + f` between `sqrt(1/2)` and `sqrt(2)`.
const LOG: [f32; 9] =
    [-0.49999988, 0.33333325, -0.25001603, 0.20002007, -0.16608667, 0.14180936, -0.13245289, 0.12910962, -0.07624563];
/// `(tanh(x) / x - 1) / x^2` in `x^2`, for `|x| <= 0.625`.
const TANH: [f32; 5] = [-0.33333284, 0.13331486, -0.053743172, 0.020649709, -0.005716203];
/// `erf(x) / x - 1` in `x^2`, for `|x| <= 1`.
const ERF: [f32; 7] = [0.12837917, -0.3761263, 0.11283618, -0.026855126, 0.005190734, -0.00080307614, 7.920368e-5];
/// `ln(erfc(1 + t))` for `t` from 0 to 3, weighted by its effect on `erf`.
const LOG_ERFC: [f32; 6] = [-1.8496056, -2.63896, -0.8432181, -0.04104715, 0.009046319, -0.0011569681];
/// `(2^r - 1) / r` for `|r| <= 1/2`.
const EXP2: [f32; 6] = [LN_2, 0.2402265, 0.05550359, 0.009618022, 0.0013391238, 0.00015472165];
/// The normal distribution's tail beyond `t`, over `u * exp(-t^2 / 2)`, in `u = 1 / (1 + 0.32 * t)`.
const TAIL: [f32; 7] = [0.12902609, 0.11093698, 0.1978817, -0.13020663, 0.3730772, -0.22259577, 0.041880403];

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: S::f32s, coefficients: [f32; N]) -> S::f32s {
    let mut sum = S::f32s::splat(x.token(), coefficients[N - 1]);
    for degree in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[degree]);
    }
    sum
}

/// The smaller of the two, or NaN if `x` is.
#[inline(always)]
fn at_most<S: Simd>(x: S::f32s, limit: f32) -> S::f32s {
    x.simd_gt(limit).select(S::f32s::splat(x.token(), limit), x)
}

/// Splits `exp(x)` into a factor near 1 and `2^n`, with `n` in the low bits of the second result.
#[inline(always)]
fn exp_parts<S: Simd>(x: S::f32s) -> (S::f32s, S::u32s) {
    let (excess, n) = exp_parts_less_one::<S>(x);
    (excess + 1.0, n)
}

/// As [`exp_parts`], with 1 taken from the factor.
#[inline(always)]
fn exp_parts_less_one<S: Simd>(x: S::f32s) -> (S::f32s, S::u32s) {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let r = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    ((r * r).mul_add(polynomial::<S, _>(r, EXP), r), rounded.bitcast())
}

#[inline(always)]
fn power_of_two<S: Simd>(n: S::u32s) -> S::f32s {
    ((n << MANTISSA_BITS) + 1.0_f32.to_bits()).bitcast()
}

/// `exp` for `|x| < 87`, where the result is a normal number.
#[inline(always)]
fn moderate_exp<S: Simd>(x: S::f32s) -> S::f32s {
    let (factor, n) = exp_parts::<S>(x);
    factor * power_of_two::<S>(n)
}

#[inline(always)]
pub(super) fn exp<S: Simd>(x: S::f32s) -> S::f32s {
    let zero = S::f32s::splat(x.token(), 0.0);
    // Masked scores are common, and a multiplication that underflows is very slow on x86.
    let vanishes = x.simd_lt(-104.0);
    let (factor, n) = exp_parts::<S>(vanishes.select(zero, at_most::<S>(x, 89.0)));
    // Scaling in two steps reaches the subnormal numbers and infinity.
    let half = n >> 1;
    vanishes.select(zero, factor * power_of_two::<S>(half) * power_of_two::<S>(n - half))
}

#[inline(always)]
pub(super) fn log<S: Simd>(x: S::f32s) -> S::f32s {
    let simd = x.token();
    let subnormal = x.simd_lt(f32::MIN_POSITIVE);
    let bits: S::i32s = subnormal.select(x * (1 << MANTISSA_BITS) as f32, x).bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let f = (bits - (exponent << MANTISSA_BITS)).bitcast::<S::f32s>() - 1.0;
    let n: S::f32s = subnormal.select(exponent - MANTISSA_BITS as i32, exponent).to_float();
    let result = n.mul_add(LN_2_HIGH, (f * f).mul_add(polynomial::<S, _>(f, LOG), n * LN_2_LOW) + f);

    let edge = x.simd_eq(0.0).select(S::f32s::splat(simd, f32::NEG_INFINITY), S::f32s::splat(simd, f32::NAN));
    x.simd_gt(0.0).select(x.simd_eq(f32::INFINITY).select(x, result), edge)
}

#[inline(always)]
pub(super) fn tanh<S: Simd>(x: S::f32s) -> S::f32s {
    let size = at_most::<S>(x.abs(), 10.0);
    let square = size * size;
    let small = (size * square).mul_add(polynomial::<S, _>(square, TANH), size);
    let large = S::f32s::splat(x.token(), -2.0) / (moderate_exp::<S>(size + size) + 1.0) + 1.0;
    size.simd_lt(0.625).select(small, large).copysign(x)
}

#[inline(always)]
pub(super) fn sigmoid<S: Simd>(x: S::f32s) -> S::f32s {
    let decay = exp::<S>(-x.abs());
    x.simd_lt(0.0).select(decay, S::f32s::splat(x.token(), 1.0)) / (decay + 1.0)
}

#[inline(always)]
pub(super) fn erf<S: Simd>(x: S::f32s) -> S::f32s {
    let size = at_most::<S>(x.abs(), 4.0);
    let small = size.mul_add(polynomial::<S, _>(size * size, ERF), size);
    let large = S::f32s::splat(x.token(), 1.0) - moderate_exp::<S>(polynomial::<S, _>(size - 1.0, LOG_ERFC));
    size.simd_lt(1.0).select(small, large).copysign(x)
}

/// The normal distribution function and `exp(-x^2 / 2)`, which share an exponential. Past 10 the tail is zero.
#[inline(always)]
pub(super) fn normal<S: Simd>(x: S::f32s) -> (S::f32s, S::f32s) {
    let (zero, one, size) =
        (S::f32s::splat(x.token(), 0.0), S::f32s::splat(x.token(), 1.0), at_most::<S>(x.abs(), 10.0));
    let exponent = size * size * (-0.5 * LOG2_E);
    let rounded = exponent + ROUNDER;
    let r = exponent - (rounded - ROUNDER);
    let bell = polynomial::<S, _>(r, EXP2).mul_add(r, one) * power_of_two::<S>(rounded.bitcast());
    let (bell, u) = (size.simd_eq(10.0).select(zero, bell), one / size.mul_add(0.32, one));
    let tail = polynomial::<S, _>(u, TAIL) * (u * bell);
    (x.simd_lt(0.0).select(tail, one - tail), bell)
}

#[inline(always)]
pub(super) fn expm1<S: Simd>(x: S::f32s) -> S::f32s {
    let (excess, n) = exp_parts_less_one::<S>(-at_most::<S>(-at_most::<S>(x, 89.0), 20.0));
    // Half the scale is finite wherever the result is.
    let half = power_of_two::<S>(n - 1);
    x.abs().simd_lt(1e-20).select(x, half.mul_add(excess, half - 0.5) * 2.0)
}

#[inline(always)]
pub(super) fn log1p<S: Simd>(x: S::f32s) -> S::f32s {
    let sum = x + 1.0;
    // What the addition rounded away, times the slope there.
    let lost = (x - (sum - 1.0)) / sum;
    let rounded = log::<S>(sum);
    sum.simd_eq(1.0).select(x, lost.simd_eq(lost).select(rounded + lost, rounded))
}
