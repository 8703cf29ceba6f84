//! Python's `math`.

use std::f64::consts;

use super::native::watched;
use crate::fault::fail;
use crate::host::Host;
use crate::python::format::float_repr;
use crate::python::numbers::{self, Number};
use crate::syntax::BinaryOp;
use crate::values::{self, Dynamic, Result, builtins};

/// As in Python, a result that is not a finite number is an error unless an argument explains it.
fn checked(name: &str, arguments: &[f64], result: f64) -> Result<f64> {
    let is_explained = |explains: fn(f64) -> bool| arguments.iter().copied().any(explains);
    if (result.is_nan() && !is_explained(f64::is_nan)) || (result.is_infinite() && !is_explained(f64::is_infinite)) {
        let arguments: Vec<String> = arguments.iter().copied().map(float_repr).collect();
        fail!("math.{name}({}) has no finite value", arguments.join(", "));
    }
    Ok(result)
}

fn rounded(value: &Dynamic, round: fn(f64) -> f64) -> Result<i64> {
    Ok(match values::to_number(value, "the number to round")? {
        Number::Int(value) => value,
        Number::Float(value) => numbers::truncate(round(value))?,
    })
}

builtins! {
    host: Host;

    /// The circumference of a circle over its diameter.
    /// >>> math.pi
    [math] get pi() => consts::PI;
    /// The base of the natural logarithm.
    /// >>> math.e
    [math] get e() => consts::E;
    /// `2 * pi`.
    /// >>> math.tau
    [math] get tau() => consts::TAU;
    /// Infinity.
    /// >>> math.inf
    [math] get inf() => f64::INFINITY;
    /// The float that is not a number.
    /// >>> math.nan
    [math] get nan() => f64::NAN;
    /// The square root.
    /// >>> math.sqrt(0.5)
    [math] fn sqrt(value: f64) => checked("sqrt", &[value], value.sqrt());
    /// `e ** value`.
    /// >>> math.exp(0.5)
    [math] fn exp(value: f64) => checked("exp", &[value], value.exp());
    /// `exp(value) - 1`, exact also near zero.
    /// >>> math.expm1(0.5)
    [math] fn expm1(value: f64) => checked("expm1", &[value], value.exp_m1());
    /// The logarithm to the base 2.
    /// >>> math.log2(0.5)
    [math] fn log2(value: f64) => checked("log2", &[value], value.log2());
    /// The logarithm to the base 10.
    /// >>> math.log10(0.5)
    [math] fn log10(value: f64) => checked("log10", &[value], value.log10());
    /// `log(1 + value)`, exact also near zero.
    /// >>> math.log1p(0.5)
    [math] fn log1p(value: f64) => checked("log1p", &[value], value.ln_1p());
    /// The sine.
    /// >>> math.sin(0.5)
    [math] fn sin(value: f64) => checked("sin", &[value], value.sin());
    /// The cosine.
    /// >>> math.cos(0.5)
    [math] fn cos(value: f64) => checked("cos", &[value], value.cos());
    /// The tangent.
    /// >>> math.tan(0.5)
    [math] fn tan(value: f64) => checked("tan", &[value], value.tan());
    /// The inverse sine.
    /// >>> math.asin(0.5)
    [math] fn asin(value: f64) => checked("asin", &[value], value.asin());
    /// The inverse cosine.
    /// >>> math.acos(0.5)
    [math] fn acos(value: f64) => checked("acos", &[value], value.acos());
    /// The inverse tangent.
    /// >>> math.atan(0.5)
    [math] fn atan(value: f64) => checked("atan", &[value], value.atan());
    /// The hyperbolic sine.
    /// >>> math.sinh(0.5)
    [math] fn sinh(value: f64) => checked("sinh", &[value], value.sinh());
    /// The hyperbolic cosine.
    /// >>> math.cosh(0.5)
    [math] fn cosh(value: f64) => checked("cosh", &[value], value.cosh());
    /// The hyperbolic tangent.
    /// >>> math.tanh(0.5)
    [math] fn tanh(value: f64) => checked("tanh", &[value], value.tanh());
    /// The inverse of `sinh`.
    /// >>> math.asinh(0.5)
    [math] fn asinh(value: f64) => checked("asinh", &[value], value.asinh());
    /// The inverse of `cosh`.
    /// >>> math.acosh(2)
    [math] fn acosh(value: f64) => checked("acosh", &[value], value.acosh());
    /// The inverse of `tanh`.
    /// >>> math.atanh(0.5)
    [math] fn atanh(value: f64) => checked("atanh", &[value], value.atanh());
    /// The error function.
    /// >>> math.erf(0.5)
    [math] fn erf(value: f64) => checked("erf", &[value], libm::erf(value));
    /// `1 - erf(value)`.
    /// >>> math.erfc(0.5)
    [math] fn erfc(value: f64) => checked("erfc", &[value], libm::erfc(value));
    /// The gamma function.
    /// >>> math.gamma(0.5)
    [math] fn gamma(value: f64) => checked("gamma", &[value], libm::tgamma(value));
    /// The logarithm of the gamma function's magnitude.
    /// >>> math.lgamma(0.5)
    [math] fn lgamma(value: f64) => checked("lgamma", &[value], libm::lgamma(value));
    /// The magnitude, as a float.
    /// >>> math.fabs(0.5)
    [math] fn fabs(value: f64) => checked("fabs", &[value], value.abs());
    /// Radians as degrees.
    /// >>> math.degrees(0.5)
    [math] fn degrees(value: f64) => checked("degrees", &[value], value.to_degrees());
    /// Degrees as radians.
    /// >>> math.radians(0.5)
    [math] fn radians(value: f64) => checked("radians", &[value], value.to_radians());
    /// `x ** y`, as a float.
    /// >>> math.pow(3, 4)
    [math] fn pow(x: f64, y: f64) => checked("pow", &[x, y], x.powf(y));
    /// The angle whose tangent is the first over the second, in the quadrant of their signs.
    /// >>> math.atan2(3, 4)
    [math] fn atan2(x: f64, y: f64) => checked("atan2", &[x, y], x.atan2(y));
    /// The length of the vector `(x, y)`.
    /// >>> math.hypot(3, 4)
    [math] fn hypot(x: f64, y: f64) => checked("hypot", &[x, y], x.hypot(y));
    /// The magnitude of `x` with the sign of `y`.
    /// >>> math.copysign(3, 4)
    [math] fn copysign(x: f64, y: f64) => checked("copysign", &[x, y], x.copysign(y));
    /// The remainder that has the sign of `x`.
    /// >>> math.fmod(3, 4)
    [math] fn fmod(x: f64, y: f64) => checked("fmod", &[x, y], x % y);
    /// The integer at or below.
    /// >>> math.floor(2.5)
    [math] fn floor(value: Dynamic) => rounded(&value, f64::floor);
    /// The integer at or above.
    /// >>> math.ceil(2.5)
    [math] fn ceil(value: Dynamic) => rounded(&value, f64::ceil);
    /// The integer towards zero.
    /// >>> math.trunc(2.5)
    [math] fn trunc(value: Dynamic) => rounded(&value, f64::trunc);
    /// Whether it is NaN.
    /// >>> math.isnan(0.5)
    [math] fn isnan(value: f64) => value.is_nan();
    /// Whether it is infinite.
    /// >>> math.isinf(0.5)
    [math] fn isinf(value: f64) => value.is_infinite();
    /// Whether it is neither NaN nor infinite.
    /// >>> math.isfinite(0.5)
    [math] fn isfinite(value: f64) => value.is_finite();
    /// The natural logarithm, or that to a base.
    /// >>> math.log(8, 2)
    [math] fn log(x: f64, base: Option<f64> = None) => match base {
        Some(base) => checked("log", &[x, base], if base == 0.0 { f64::NAN } else { x.ln() / base.ln() }),
        None => checked("log", &[x], x.ln()),
    };
    /// Whether two numbers differ by no more than either tolerance.
    /// >>> math.isclose(0.1 + 0.2, 0.3)
    [math] fn isclose(a: f64, b: f64, rel_tol: f64 = 1e-9, abs_tol: f64 = 0.0)
        => a == b || (a.is_finite() && b.is_finite() && (a - b).abs() <= (rel_tol * a.abs().max(b.abs())).max(abs_tol));
    /// The product of the items.
    /// >>> math.prod([2, 3, 4])
    [math] fn prod(iterable: Dynamic, start: Dynamic = 1)
        => watched(iterable)?.try_fold(start, |product, item| values::binary(BinaryOp::Mul, product, item?));
    /// The greatest common divisor.
    /// >>> math.gcd(12, 18)
    [math] fn gcd(a: i64, b: i64) => {
        let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
        while b != 0 {
            (a, b) = (b, a % b);
        }
        i64::try_from(a).map_err(|_| numbers::overflow())?
    };
    /// The product of the integers from 1 to this one.
    /// >>> math.factorial(5)
    [math] fn factorial(value: i64) => {
        if value < 0 {
            fail!("a negative number has no factorial");
        }
        (1..=value).try_fold(1, i64::checked_mul).ok_or_else(numbers::overflow)?
    };
}
