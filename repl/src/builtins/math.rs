//! Python's `math`.

use std::f64::consts;
use std::sync::Arc;

use super::{Row, builtin};
use crate::fault::fail;
use crate::host::Host;
use crate::python::format::float_repr;
use crate::python::numbers::{self, Number};
use crate::syntax::BinaryOp;
use crate::values::{self, Args, Dynamic, Members, Result};

const CONSTANTS: &[(&str, f64)] =
    &[("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)];

macro_rules! row {
    ($name:literal, $kind:ident, $function:expr) => {
        ($name, |_, args| $kind(concat!("math.", $name), args, $function))
    };
}

const ROWS: &[Row] = &[
    row!("sqrt", real, f64::sqrt),
    row!("exp", real, f64::exp),
    row!("expm1", real, f64::exp_m1),
    row!("log2", real, f64::log2),
    row!("log10", real, f64::log10),
    row!("log1p", real, f64::ln_1p),
    row!("sin", real, f64::sin),
    row!("cos", real, f64::cos),
    row!("tan", real, f64::tan),
    row!("asin", real, f64::asin),
    row!("acos", real, f64::acos),
    row!("atan", real, f64::atan),
    row!("sinh", real, f64::sinh),
    row!("cosh", real, f64::cosh),
    row!("tanh", real, f64::tanh),
    row!("asinh", real, f64::asinh),
    row!("acosh", real, f64::acosh),
    row!("atanh", real, f64::atanh),
    row!("erf", real, libm::erf),
    row!("erfc", real, libm::erfc),
    row!("gamma", real, libm::tgamma),
    row!("lgamma", real, libm::lgamma),
    row!("fabs", real, f64::abs),
    row!("degrees", real, f64::to_degrees),
    row!("radians", real, f64::to_radians),
    row!("pow", real_pair, f64::powf),
    row!("atan2", real_pair, f64::atan2),
    row!("hypot", real_pair, f64::hypot),
    row!("copysign", real_pair, f64::copysign),
    row!("fmod", real_pair, |x, y| x % y),
    row!("floor", rounding, f64::floor),
    row!("ceil", rounding, f64::ceil),
    row!("trunc", rounding, f64::trunc),
    row!("isnan", test, f64::is_nan),
    row!("isinf", test, f64::is_infinite),
    row!("isfinite", test, f64::is_finite),
    ("log", log),
    ("isclose", isclose),
    ("prod", prod),
    ("gcd", gcd),
    ("factorial", factorial),
];

pub(super) fn package(host: &Arc<Host>) -> Dynamic {
    let constants = CONSTANTS.iter().map(|&(name, value)| (name.into(), value.into()));
    Members::package("math", ROWS.iter().map(|row| (row.0.into(), builtin(row, host))).chain(constants))
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    ROWS.iter().map(|row| row.0).chain(CONSTANTS.iter().map(|constant| constant.0))
}

fn number(value: &Dynamic) -> Result<f64> {
    Ok(values::to_number(value, "the argument of a `math` function")?.to_f64())
}

/// As in Python, a result that is not a finite number is an error unless an argument explains it.
fn checked(name: &str, arguments: &[f64], result: f64) -> Result {
    let is_explained = |explains: fn(f64) -> bool| arguments.iter().copied().any(explains);
    if (result.is_nan() && !is_explained(f64::is_nan)) || (result.is_infinite() && !is_explained(f64::is_infinite)) {
        let arguments: Vec<String> = arguments.iter().copied().map(float_repr).collect();
        fail!("{name}({}) has no finite value", arguments.join(", "));
    }
    Ok(result.into())
}

fn real(name: &str, args: Args, function: fn(f64) -> f64) -> Result {
    let x = number(&args.only(name)?)?;
    checked(name, &[x], function(x))
}

fn real_pair(name: &str, args: Args, function: fn(f64, f64) -> f64) -> Result {
    let ([x, y], []) = args.bind(name, ["x", "y"], [])?;
    let (x, y) = (number(&x)?, number(&y)?);
    checked(name, &[x, y], function(x, y))
}

fn rounding(name: &str, args: Args, function: fn(f64) -> f64) -> Result {
    Ok(match values::to_number(&args.only(name)?, "the number to round")? {
        Number::Int(value) => value.into(),
        Number::Float(value) => numbers::truncate(function(value))?.into(),
    })
}

fn test(name: &str, args: Args, function: fn(f64) -> bool) -> Result {
    Ok(function(number(&args.only(name)?)?).into())
}

fn log(_: &Host, args: Args) -> Result {
    let ([x], [base]) = args.bind("math.log", ["x"], ["base"])?;
    let x = number(&x)?;
    match base.as_ref().map(number).transpose()? {
        Some(base) => checked("math.log", &[x, base], if base == 0.0 { f64::NAN } else { x.ln() / base.ln() }),
        None => checked("math.log", &[x], x.ln()),
    }
}

fn isclose(_: &Host, args: Args) -> Result {
    let ([a, b], [relative, absolute]) = args.bind("math.isclose", ["a", "b"], ["rel_tol", "abs_tol"])?;
    let (a, b) = (number(&a)?, number(&b)?);
    let (relative, absolute) =
        (relative.as_ref().map_or(Ok(1e-9), number)?, absolute.as_ref().map_or(Ok(0.0), number)?);
    let allowed = (relative * a.abs().max(b.abs())).max(absolute);
    Ok((a == b || (a.is_finite() && b.is_finite() && (a - b).abs() <= allowed)).into())
}

fn prod(host: &Host, args: Args) -> Result {
    let ([items], [start]) = args.bind("math.prod", ["iterable"], ["start"])?;
    super::sequences::fold(host, BinaryOp::Mul, start.unwrap_or(Dynamic::Int(1)), items)
}

fn gcd(_: &Host, args: Args) -> Result {
    let ([a, b], []) = args.bind("math.gcd", ["a", "b"], [])?;
    let (mut a, mut b) = (values::to_index(&a, "`a`")?.unsigned_abs(), values::to_index(&b, "`b`")?.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    Ok(i64::try_from(a).map_err(|_| numbers::overflow())?.into())
}

fn factorial(_: &Host, args: Args) -> Result {
    let n = values::to_index(&args.only("math.factorial")?, "the argument of math.factorial()")?;
    if n < 0 {
        fail!("a negative number has no factorial");
    }
    Ok((1..=n).try_fold(1, i64::checked_mul).ok_or_else(numbers::overflow)?.into())
}
