//! Predefined functions of numbers.

use super::Row;
use crate::fault::{fail, fault};
use crate::host::Host;
use crate::python::format::text_repr;
use crate::python::numbers::{self, Number};
use crate::syntax::BinaryOp;
use crate::values::{self, Args, Dynamic, Result};

pub(super) const ROWS: &[Row] = &[
    ("int", int),
    ("float", float),
    ("abs", abs),
    ("round", round),
    ("floor_div", |_, args| {
        let ([dividend, divisor], []) = args.bind("floor_div", ["dividend", "divisor"], [])?;
        values::floor_div(dividend, divisor)
    }),
    ("divmod", |_, args| {
        let ([dividend, divisor], []) = args.bind("divmod", ["dividend", "divisor"], [])?;
        let quotient = values::floor_div(dividend.clone(), divisor.clone())?;
        Ok(Dynamic::tuple(vec![quotient, values::binary(BinaryOp::Rem, dividend, divisor)?]))
    }),
    ("pow", |_, args| {
        let ([base, exponent], []) = args.bind("pow", ["base", "exp"], [])?;
        values::binary(BinaryOp::Pow, base, exponent)
    }),
];

fn int(_: &Host, args: Args) -> Result {
    let value = args.only("int")?;
    if let Some(text) = values::as_text(&value) {
        return numbers::parse_int(&text)
            .map(Dynamic::from)
            .ok_or_else(|| fault!("{} is not an integer", text_repr(&text)));
    }
    Ok(match values::to_number(&value, "the argument of int()")? {
        Number::Int(value) => value.into(),
        Number::Float(value) => numbers::truncate(value)?.into(),
    })
}

fn float(_: &Host, args: Args) -> Result {
    let value = args.only("float")?;
    match values::as_text(&value) {
        Some(text) => {
            numbers::parse_float(&text).map(Dynamic::from).ok_or_else(|| fault!("{} is not a number", text_repr(&text)))
        }
        None => Ok(values::to_number(&value, "the argument of float()")?.to_f64().into()),
    }
}

fn abs(_: &Host, args: Args) -> Result {
    let value = args.only("abs")?;
    match values::as_number(&value) {
        Some(Number::Int(value)) => Ok(value.checked_abs().ok_or_else(numbers::overflow)?.into()),
        Some(Number::Float(value)) => Ok(value.abs().into()),
        None => {
            let result = values::handle(&value).map(|handle| values::call_method(&handle, "abs", &mut Args::default()));
            match result.transpose()?.flatten() {
                Some(result) => Ok(result),
                None => fail!("abs() takes a number or a tensor, not a {}", values::type_name(&value)),
            }
        }
    }
}

fn round(_: &Host, args: Args) -> Result {
    let ([number], [digits]) = args.bind("round", ["number"], ["ndigits"])?;
    let digits = digits.map(|digits| values::to_index(&digits, "`ndigits`")).transpose()?;
    Ok(numbers::round(values::to_number(&number, "the argument of round()")?, digits)?.into())
}
