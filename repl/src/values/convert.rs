//! Conversions between a script's values and Rust's.

use mindtorch::{Scalar, Slice, Value};

use super::{Dynamic, Form, Handle, List, Result, Text, from_value, handle, library, type_name};
use crate::fault::{fail, fault};
use crate::python::numbers::Number;

/// As in Python, a bool counts as an integer.
#[inline]
pub(crate) fn as_number(value: &Dynamic) -> Option<Number> {
    match *value {
        Dynamic::Int(value) => Some(Number::Int(value)),
        Dynamic::Float(value) => Some(Number::Float(value)),
        Dynamic::Bool(value) => Some(Number::Int(value.into())),
        _ => None,
    }
}

#[inline]
pub(super) fn as_scalar(value: &Dynamic) -> Option<Scalar> {
    Some(match as_number(value)? {
        Number::Int(number) if value.is_bool() => Scalar::Bool(number != 0),
        Number::Int(number) => Scalar::Int(number),
        Number::Float(number) => Scalar::Float(number),
    })
}

/// A number, or the element of a tensor that has just one. `what` names the value in an error.
pub(crate) fn to_number(value: &Dynamic, what: &str) -> Result<Number> {
    if let Some(Handle::Library(Value::Tensor(tensor))) = handle(value) {
        if tensor.numel() != 1 {
            fail!("{what} must be one number, but is a tensor of {} elements", tensor.numel());
        }
        return Ok(match tensor.to_scalar()? {
            Scalar::Float(value) => Number::Float(value),
            other => Number::Int(other.to_i64()),
        });
    }
    as_number(value).ok_or_else(|| fault!("{what} must be a number, not {}", type_name(value)))
}

#[inline]
pub(crate) fn to_index(value: &Dynamic, what: &str) -> Result<i64> {
    if let Dynamic::Int(index) = value {
        return Ok(*index);
    }
    if as_number(value).is_none() && !is_tensor(value) {
        fail!("{what} must be an integer, not {}", type_name(value));
    }
    match to_number(value, what)? {
        Number::Int(index) => Ok(index),
        Number::Float(_) => fail!("{what} must be an integer, not a float; use `floor_div(a, b)` or `int(x)`"),
    }
}

#[inline]
pub(super) fn is_tensor(value: &Dynamic) -> bool {
    matches!(handle(value), Some(Handle::Library(Value::Tensor(_))))
}

/// A character counts as text.
pub(crate) fn as_text(value: &Dynamic) -> Option<Text> {
    match value {
        Dynamic::Text(text) => Some(text.clone()),
        Dynamic::Char(character) => Some(character.to_string().into()),
        _ => None,
    }
}

/// As `as_text`, without an allocation.
#[inline]
pub(super) fn lend_text<'v>(value: &'v Dynamic, buffer: &'v mut [u8; 4]) -> Option<&'v str> {
    match value {
        Dynamic::Text(text) => Some(text),
        Dynamic::Char(character) => Some(character.encode_utf8(buffer)),
        _ => None,
    }
}

pub(crate) fn to_text(value: &Dynamic, what: &str) -> Result<Text> {
    as_text(value).ok_or_else(|| fault!("{what} must be text, not {}", type_name(value)))
}

/// The items of a `Size`, a named result or a shared list, which otherwise behave as arrays.
pub(super) fn sequence_items(handle: &Handle) -> Option<List> {
    let items = match handle {
        Handle::Library(Value::Size(shape)) => shape.iter().map(|&size| Dynamic::from(size as i64)).collect(),
        Handle::Library(Value::Named(named)) => named.fields.iter().map(|(_, item)| from_value(item.clone())).collect(),
        Handle::Shared(list) => return list.get().as_list().cloned(),
        _ => return None,
    };
    Some(List::new(items, Form::GivenTuple))
}

/// The value as an array if it behaves as one, or else unchanged.
pub(super) fn as_array(value: Dynamic) -> Dynamic {
    handle(&value).and_then(sequence_items).map_or(value, Dynamic::List)
}

pub(crate) fn slice(start: &Dynamic, stop: &Dynamic, step: &Dynamic) -> Result {
    let bound = |value: &Dynamic| (!value.is_unit()).then(|| to_index(value, "a bound of a slice")).transpose();
    Ok(from_value(Slice { start: bound(start)?, stop: bound(stop)?, step: bound(step)? }.into()))
}

pub(crate) fn ellipsis() -> Dynamic {
    from_value(Value::Ellipsis)
}

/// Reads a device or a dtype, whichever `example` is.
pub(crate) fn parse_like(text: &str, example: &Dynamic) -> Option<Dynamic> {
    match handle(example)? {
        Handle::Library(Value::Device(_)) => Some(from_value(Value::Device(text.parse().ok()?))),
        Handle::Library(Value::DType(_)) => {
            let found = library::member("torch", text.trim_start_matches("torch.")).ok()??;
            (type_name(&found) == "dtype").then_some(found)
        }
        _ => None,
    }
}
