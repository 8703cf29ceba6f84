//! Keeping and printing settings that are one number, or one for each dimension.

use crate::nn::Module;
use crate::value::Value;

/// None, a number or a tuple, as there are none, one or more.
pub(super) fn as_given<T: Copy + Into<Value>>(numbers: &[T]) -> Value {
    match *numbers {
        [] => Value::None,
        [number] => number.into(),
        _ => Value::tuple(numbers.to_vec()),
    }
}

/// A tuple, in which a single number stands for all `axes`.
pub(super) fn for_each_axis(numbers: &[i64], axes: usize) -> Value {
    Value::tuple(numbers.repeat(if numbers.len() == 1 { axes } else { 1 }))
}

/// `name=value` for each of these attributes, with lists as Python's tuples.
pub(super) fn shown_tuples(layer: &Module, names: &[&str]) -> String {
    let entry = |name: &&str| match layer.attribute(name).unwrap_or_default() {
        Value::List(items) | Value::Tuple(items) if items.len() == 1 => format!("{name}=({},)", items[0]),
        Value::List(items) | Value::Tuple(items) => {
            format!("{name}=({})", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
        }
        Value::Str(text) => format!("{name}={text}"),
        other => format!("{name}={other}"),
    };
    names.iter().map(entry).collect::<Vec<_>>().join(", ")
}
