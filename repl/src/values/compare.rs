//! Truth, equality, order and membership.

use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::Arc;

use mindtorch::Value;

use super::calls::call_special;
use super::convert::{is_tensor, lend_text, sequence_items};
use super::{
    Args, Array, Dynamic, Handle, Result, as_number, as_text, binary, call, class, dict, entries, handle, items,
    iterate, modules, type_name, types,
};
use crate::fault::fail;
use crate::syntax::BinaryOp;

/// How deeply values may nest where they are compared or printed.
pub(super) const MAX_DEPTH: usize = 200;

/// Runs one level of a recursion over nested values, which a dict that contains itself would make endless.
pub(super) fn one_level<T>(visit: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get();
    if depth == MAX_DEPTH {
        fail!("the value nests more than {MAX_DEPTH} deep, or contains itself");
    }
    DEPTH.set(depth + 1);
    let result = visit();
    DEPTH.set(depth);
    result
}

/// Python's rule: None, zero and empty containers are false.
pub(crate) fn truth(value: &Dynamic) -> Result<bool> {
    if let Dynamic::Bool(value) = value {
        return Ok(*value);
    }
    if let Some(number) = as_number(value) {
        return Ok(number.to_f64() != 0.0);
    }
    match handle(value) {
        Some(Handle::Library(Value::Tensor(tensor))) if tensor.numel() == 1 => Ok(tensor.to_scalar()?.to_bool()),
        Some(Handle::Library(Value::Tensor(tensor))) => {
            fail!("a tensor of {} elements is neither true nor false; use `any()` or `all()`", tensor.numel())
        }
        Some(other) => match call_special(other, "__bool__", Args::default())? {
            Some(answer) => Ok(as_number(&answer).is_some_and(|answer| answer.to_f64() != 0.0)),
            // The library's `__len__` refuses a module that is no container, which is simply true.
            None if modules::as_module(other).is_some() && class::find_method(other, "__len__").is_none() => {
                Ok(!matches!(items::try_length(value), Ok(Some(0))))
            }
            None => Ok(items::try_length(value)? != Some(0)),
        },
        None => Ok(!value.is_unit() && items::try_length(value)? != Some(0)),
    }
}

/// Python's `is`, and equality for handles that are really values.
pub(super) fn same_handle(a: &Handle, b: &Handle) -> bool {
    use Handle::{Bound, Class, Function, Instance, Iterator, Library, Namespace, Package, Range, Row, Type};
    match (a, b) {
        (Library(a), Library(b)) => match (a, b) {
            (Value::Tensor(a), Value::Tensor(b)) => a.is_same(b),
            (Value::Dict(a), Value::Dict(b)) => a.is_same(b),
            (Value::Object(a), Value::Object(b)) => {
                a.is_same(b) || a.spelling().is_some_and(|a| Some(a) == b.spelling())
            }
            (Value::DType(a), Value::DType(b)) => a == b,
            (Value::Device(a), Value::Device(b)) => a == b,
            (Value::MemoryFormat(a), Value::MemoryFormat(b)) => a == b,
            (Value::Size(a), Value::Size(b)) => a == b,
            (Value::Slice(a), Value::Slice(b)) => a == b,
            (Value::Ellipsis, Value::Ellipsis) => true,
            _ => false,
        },
        (Namespace(a), Namespace(b)) => a == b,
        (Row(a), Row(b)) => a.rows().iter().zip(b.rows()).all(|(a, b)| std::ptr::eq(*a, *b)),
        (Function(a), Function(b)) => {
            Arc::ptr_eq(a, b) || (a.is_predefined() && b.is_predefined() && a.name() == b.name())
        }
        (Bound(a), Bound(b)) => a.1 == b.1 && same_handle(&a.0, &b.0),
        (Package(a), Package(b)) => Arc::ptr_eq(a, b),
        (Class(a), Class(b)) => Arc::ptr_eq(a, b),
        (Instance(a), Instance(b)) => Arc::ptr_eq(a, b),
        (Handle::Native(a), Handle::Native(b)) => Arc::ptr_eq(a, b),
        (Handle::Shared(a), Handle::Shared(b)) => a.is_same(b),
        (Iterator(a), Iterator(b)) => Arc::ptr_eq(a, b),
        (Range(a), Range(b)) => a.len() == b.len() && a.values().take(2).eq(b.values().take(2)),
        (Type(name), other) | (other, Type(name)) => {
            types::label(other).is_some_and(|label| label == **name || (label == "tuple" && &**name == "list"))
        }
        _ => false,
    }
}

/// Whether nothing tells two values apart. It runs no script code and reads no tensor.
pub(crate) fn identical(a: &Dynamic, b: &Dynamic) -> bool {
    fn all<'v>(a: impl Iterator<Item = &'v Dynamic>, b: impl Iterator<Item = &'v Dynamic>) -> bool {
        one_level(|| Ok(a.zip(b).all(|(a, b)| identical(a, b)))).unwrap_or(false)
    }
    match (a, b) {
        (Dynamic::None, Dynamic::None) => true,
        (Dynamic::Bool(a), Dynamic::Bool(b)) => a == b,
        (Dynamic::Int(a), Dynamic::Int(b)) => a == b,
        (Dynamic::Float(a), Dynamic::Float(b)) => a.to_bits() == b.to_bits(),
        (Dynamic::Char(a), Dynamic::Char(b)) => a == b,
        (Dynamic::Text(a), Dynamic::Text(b)) => a == b,
        (Dynamic::List(a), Dynamic::List(b)) => a.is_same(b) || (a.len() == b.len() && all(a.iter(), b.iter())),
        (Dynamic::Map(a), Dynamic::Map(b)) => a.is_same(b) || (a.keys().eq(b.keys()) && all(a.values(), b.values())),
        (Dynamic::Handle(a), Dynamic::Handle(b)) => Arc::ptr_eq(a, b) || same_handle(a, b),
        (Dynamic::Opaque(a), Dynamic::Opaque(b)) => match (a.as_blob_ref(), b.as_blob_ref()) {
            (Ok(a), Ok(b)) => *a == *b,
            _ => (**a).clone().try_cast::<rhai::Instant>() == (**b).clone().try_cast(),
        },
        _ => false,
    }
}

/// Equality of a container's elements: the same object is equal to itself, and a tensor must give one answer.
pub(crate) fn same_element(a: &Dynamic, b: &Dynamic) -> Result<bool> {
    if handle(a).zip(handle(b)).is_some_and(|(a, b)| same_handle(a, b)) {
        return Ok(true);
    }
    a.note_read();
    b.note_read();
    one_level(|| truth(&binary(BinaryOp::Eq, a.clone(), b.clone())?))
}

pub(crate) fn is_mapping(value: &Dynamic) -> bool {
    match handle(value) {
        Some(Handle::Native(native)) => native.methods().contains(&"items"),
        other => value.is_map() || matches!(other, Some(Handle::Library(Value::Dict(_)))),
    }
}

/// `==` of values that have no operator of their own. A `Size` has become an array already.
pub(super) fn equal(a: &Dynamic, b: &Dynamic) -> Result<bool> {
    if handle(a).zip(handle(b)).is_some_and(|(a, b)| same_handle(a, b)) {
        Ok(true)
    } else if let (Some(a), Some(b)) = (a.as_list(), b.as_list()) {
        Ok(a.len() == b.len() && first_difference(a, b)?.is_none())
    } else if is_mapping(a) && is_mapping(b) {
        if items::length(a)? != items::length(b)? {
            return Ok(false);
        }
        for (key, value) in entries(a.clone())? {
            if !contains(b, &key)? || !same_element(&value, &super::read(b, &super::Key::Index(key))?)? {
                return Ok(false);
            }
        }
        Ok(true)
    } else if let (Some(a), Some(b)) = (a.as_blob(), b.as_blob()) {
        Ok(*a == *b)
    } else {
        Ok((a.is_unit() && b.is_unit()) || order_of_texts(a, b) == Some(Ordering::Equal))
    }
}

/// `None` unless both are text.
#[inline]
pub(super) fn order_of_texts(a: &Dynamic, b: &Dynamic) -> Option<Ordering> {
    Some(lend_text(a, &mut [0; 4])?.cmp(lend_text(b, &mut [0; 4])?))
}

fn first_difference<'a>(a: &'a Array, b: &'a Array) -> Result<Option<(&'a Dynamic, &'a Dynamic)>> {
    for (a, b) in a.iter().zip(b) {
        if !same_element(a, b)? {
            return Ok(Some((a, b)));
        }
    }
    Ok(None)
}

/// Whether a comparison holds, given the order of its operands. NaN has no order.
pub(super) fn holds(op: BinaryOp, order: Option<Ordering>) -> bool {
    match op {
        BinaryOp::Eq => order == Some(Ordering::Equal),
        BinaryOp::Ne => order != Some(Ordering::Equal),
        BinaryOp::Lt => order.is_some_and(Ordering::is_lt),
        BinaryOp::Le => order.is_some_and(Ordering::is_le),
        BinaryOp::Gt => order.is_some_and(Ordering::is_gt),
        _ => order.is_some_and(Ordering::is_ge),
    }
}

/// `<` and its kin for arrays.
pub(super) fn order(op: BinaryOp, a: &Dynamic, b: &Dynamic) -> Result<bool> {
    let (Some(left), Some(right)) = (a.as_list(), b.as_list()) else {
        fail!("`{}` cannot order {} and {}; convert one of them first", op.symbol(), type_name(a), type_name(b));
    };
    match first_difference(left, right)? {
        Some((a, b)) => one_level(|| truth(&binary(op, a.clone(), b.clone())?)),
        None => Ok(holds(op, Some(left.len().cmp(&right.len())))),
    }
}

/// `item in container`
pub(super) fn contains(container: &Dynamic, item: &Dynamic) -> Result<bool> {
    if let Some(items) = container.as_list() {
        return Ok(find(items, item)?.is_some());
    }
    if let Some(map) = container.as_map() {
        return Ok(as_text(item).is_some_and(|key| map.contains_key(key.as_str())));
    }
    if let Some(text) =
        as_text(container).or_else(|| super::as_problem(container).map(|fault| fault.to_string().into()))
    {
        return Ok(text.contains(super::to_text(item, "what is looked for in text")?.as_str()));
    }
    match handle(container) {
        Some(Handle::Library(Value::Dict(dict))) => return dict::contains(dict, item),
        Some(Handle::Range(span)) if as_number(item).is_some() || is_tensor(item) => {
            let number = super::to_number(item, "what is looked for in a range")?;
            let whole =
                if let crate::python::numbers::Number::Int(whole) = number { whole } else { number.to_f64() as i64 };
            return Ok(whole as f64 == number.to_f64() && span.contains(whole));
        }
        Some(Handle::Range(_)) => return Ok(false),
        Some(Handle::Library(Value::Tensor(_))) => {
            let matches = binary(BinaryOp::Eq, container.clone(), item.clone())?;
            let count = handle(&matches).map(|matches| call_special(matches, "sum", Args::default())).transpose()?;
            return count.flatten().map_or(Ok(false), |count| truth(&count));
        }
        Some(other) if sequence_items(other).is_none() => {
            if let Some(answer) = call_special(other, "__contains__", Args::of([item.clone()]))? {
                return truth(&answer);
            }
        }
        _ => {}
    }
    for candidate in iterate(container.clone())? {
        if same_element(&candidate?, item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The position of the first element equal to `item`.
pub(super) fn find(items: &[Dynamic], item: &Dynamic) -> Result<Option<usize>> {
    for (position, candidate) in items.iter().enumerate() {
        if same_element(candidate, item)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// Python's `sorted`.
pub(crate) fn sorted(items: Array, key: Option<Dynamic>, reverse: Option<Dynamic>) -> Result<Array> {
    let op = if reverse.map_or(Ok(false), |reverse| truth(&reverse))? { BinaryOp::Gt } else { BinaryOp::Lt };
    let rank =
        |item: &Dynamic| key.as_ref().map_or_else(|| Ok(item.clone()), |key| call(key, Args::of([item.clone()])));
    let ranked = items.into_iter().map(|item| Ok((rank(&item)?, item))).collect::<Result<_>>()?;
    let ranked = merge_sort(ranked, &|a: &(Dynamic, Dynamic), b| truth(&binary(op, a.0.clone(), b.0.clone())?))?;
    Ok(ranked.into_iter().map(|(_, item)| item).collect())
}

/// A stable sort whose comparison may fail or be inconsistent, either of which the standard one cannot take.
pub(super) fn merge_sort<T>(mut items: Vec<T>, precedes: &impl Fn(&T, &T) -> Result<bool>) -> Result<Vec<T>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut merged = Vec::with_capacity(items.len());
    let mut right = merge_sort(items.split_off(items.len() / 2), precedes)?.into_iter().peekable();
    let mut left = merge_sort(items, precedes)?.into_iter().peekable();
    while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
        merged.extend(if precedes(b, a)? { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}
