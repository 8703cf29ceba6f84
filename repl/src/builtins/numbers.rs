//! Predefined functions of numbers.

use crate::fault::fault;
use crate::host::Host;
use crate::python::format::text_repr;
use crate::python::numbers::{self, Number};
use crate::syntax::BinaryOp;
use crate::values::rows::{Absent, Given};
use crate::values::{self, Args, Dynamic, Result, builtins};

fn int(value: &Dynamic) -> Result<i64> {
    if let Some(text) = values::as_text(value) {
        return numbers::parse_int(&text).ok_or_else(|| fault!("{} is not an integer", text_repr(&text)));
    }
    Ok(match values::to_number(value, "the argument of int()")? {
        Number::Int(value) => value,
        Number::Float(value) => numbers::truncate(value)?,
    })
}

fn float(value: &Dynamic) -> Result<f64> {
    match values::as_text(value) {
        Some(text) => numbers::parse_float(&text).ok_or_else(|| fault!("{} is not a number", text_repr(&text))),
        None => Ok(values::to_number(value, "the argument of float()")?.to_f64()),
    }
}

fn abs(value: &Dynamic) -> Result {
    match values::as_number(value) {
        Some(Number::Int(value)) => Ok(value.checked_abs().ok_or_else(numbers::overflow)?.into()),
        Some(Number::Float(value)) => Ok(value.abs().into()),
        None => {
            let result = values::handle(value).map(|handle| values::call_method(handle, "abs", &mut Args::default()));
            let refusal = || fault!("abs() takes a number or a tensor, not a {}", values::type_name(value));
            result.transpose()?.flatten().ok_or_else(refusal)
        }
    }
}

fn in_base(number: &Dynamic, digits: fn(u64) -> String) -> Result<String> {
    let number = values::to_index(number, "the number")?;
    Ok(format!("{}{}", if number < 0 { "-" } else { "" }, digits(number.unsigned_abs())))
}

builtins! {
    host: Host;

    /// The integer of a text, or of a number without its fraction; 0 of nothing.
    /// >>> int("12")
    [builtins] fn int(value: Given = Absent) => value.0.as_ref().map_or(Ok(0), int);
    /// The float of a text or a number; 0.0 of nothing.
    /// >>> float("1e-3")
    [builtins] fn float(value: Given = Absent) => value.0.as_ref().map_or(Ok(0.0), float);
    /// An integer in base 16, after `0x`.
    /// >>> hex(255)
    [builtins] fn hex(number: Dynamic) => in_base(&number, |number| format!("{number:#x}"));
    /// An integer in base 8, after `0o`.
    /// >>> oct(8)
    [builtins] fn oct(number: Dynamic) => in_base(&number, |number| format!("{number:#o}"));
    /// An integer in base 2, after `0b`.
    /// >>> bin(-5)
    [builtins] fn bin(number: Dynamic) => in_base(&number, |number| format!("{number:#b}"));
    /// The magnitude of a number, or of each element of a tensor.
    /// >>> abs(-2)
    [builtins] fn abs(value: Dynamic) => abs(&value);
    /// The nearest integer, or the nearest float of `ndigits` decimals. A half goes to the even one.
    /// >>> round(0.125, 2)
    [builtins] fn round(number: Dynamic, ndigits: Option<i64> = None)
        => numbers::round(values::to_number(&number, "the argument of round()")?, ndigits)?;
    /// Python's `a // b`.
    /// >>> floor_div(7, 2)
    [builtins] fn floor_div(dividend: Dynamic, divisor: Dynamic) => values::floor_div(dividend, divisor);
    /// The quotient of `floor_div`, and the remainder.
    /// >>> divmod(7, 2)
    [builtins] fn divmod(dividend: Dynamic, divisor: Dynamic) => {
        let quotient = values::floor_div(dividend.clone(), divisor.clone())?;
        Dynamic::tuple(vec![quotient, values::binary(BinaryOp::Rem, dividend, divisor)?])
    };
    /// `base ** exp`.
    /// >>> pow(2, 10)
    [builtins] fn pow(base: Dynamic, exp: Dynamic) => values::binary(BinaryOp::Pow, base, exp);
}
