//! Indexing and `len` of handles.

use mindtorch::internal::Kind;
use mindtorch::{Shape, Value};

use super::attributes::describe;
use super::calls::call_special;
use super::convert::{as_array, sequence_items};
use super::foreign::to_argument;
use super::{Args, Dynamic, Handle, Key, Result, class, dict, from_value, handle, library, plain, to_index, type_name};
use crate::fault::{Fault, fail, fault};

/// The indices as Python passes them: one value, or a tuple.
pub(super) fn as_one(key: &Key) -> Dynamic {
    match key {
        Key::Attribute(name) => (*name).into(),
        Key::Index(only) => only.clone(),
        Key::Indices(indices) => Dynamic::tuple(indices.clone()),
    }
}

fn is_python_tuple(value: &Dynamic) -> bool {
    value.as_list().is_some_and(|items| items.is_tuple())
        || matches!(handle(value), Some(Handle::Library(Value::Size(_))))
}

/// Calls `__getitem__`, or with a value `__setitem__`, if the owner has it.
fn subscript(owner: &Handle, key: &Key, value: Option<Dynamic>) -> Result<Option<Dynamic>> {
    let name = if value.is_some() { "__setitem__" } else { "__getitem__" };
    if matches!(owner, Handle::Native(_)) || class::find_method(owner, name).is_some() {
        return call_special(owner, name, Args::of([as_one(key)].into_iter().chain(value)));
    }
    let Handle::Library(receiver) = owner else { return Ok(None) };
    let Some(rows) = library::lookup(receiver.type_name(), name, Kind::Function) else { return Ok(None) };
    // The library takes the list of the indices, so that `x[0, 1]` differs from `x[[0, 1]]`.
    let indices = match key {
        Key::Index(only) if matches!(receiver, Value::Tensor(_)) && is_python_tuple(only) => {
            to_argument(as_array(only.clone()))?
        }
        Key::Indices(indices) => Value::List(indices.iter().cloned().map(to_argument).collect::<Result<_>>()?),
        _ => Value::List(vec![to_argument(as_one(key))?]),
    };
    let result = match value {
        Some(value) => library::invoke(rows, &[receiver.clone(), indices, to_argument(value)?]),
        None => library::invoke(rows, &[receiver.clone(), indices]),
    };
    result.map(Some)
}

pub(super) fn get(owner: &Handle, key: &Key) -> Result {
    if let Handle::Library(Value::Dict(dict)) = owner {
        return dict::item(dict, &as_one(key));
    }
    if let Some(item) = subscript(owner, key, None)? {
        return Ok(item);
    }
    let index = as_one(key);
    if let Some(items) = sequence_items(owner) {
        let part = plain::get_plain(&items.into(), &Key::Index(index))?;
        let sizes = part.as_list().filter(|_| matches!(owner, Handle::Library(Value::Size(_))));
        let shape =
            sizes.map(|sizes| sizes.iter().filter_map(Dynamic::as_int).map(|size| size as usize).collect::<Shape>());
        return Ok(shape.map_or(part, |shape| from_value(shape.into())));
    }
    match owner {
        Handle::Range(span) if handle(&index).is_none() => Ok(span.get(to_index(&index, "an index")?)?.into()),
        Handle::Range(_) => plain::get_plain(&super::collect(owner.clone().into())?.into(), &Key::Index(index)),
        _ => Err(not_indexable(owner)),
    }
}

pub(super) fn set(owner: &Handle, key: &Key, value: Dynamic) -> Result<()> {
    if let Handle::Library(Value::Dict(dict)) = owner {
        dict::put(dict, as_one(key), value)?;
    } else if subscript(owner, key, Some(value))?.is_none() {
        fail!("the elements of this {} cannot be assigned", type_name(&owner.clone().into()));
    }
    Ok(())
}

fn not_indexable(owner: &Handle) -> Fault {
    let advice = if matches!(owner, Handle::Iterator(_)) { "; make it an array with `list(...)`" } else { "" };
    fault!("this {} cannot be indexed{advice}", type_name(&owner.clone().into()))
}

/// `None` if the value has no length.
pub(super) fn try_length(value: &Dynamic) -> Result<Option<usize>> {
    let Some(owner) = handle(value) else { return Ok(plain::length(value)) };
    Ok(Some(match owner {
        Handle::Library(Value::Tensor(tensor)) => {
            *tensor.shape().first().ok_or_else(|| fault!("a 0-dim tensor has no length; `item()` gives its value"))?
        }
        Handle::Library(Value::Size(shape)) => shape.len(),
        Handle::Library(Value::Named(named)) => named.fields.len(),
        Handle::Library(Value::Dict(dict)) => {
            super::data::note_dict_read(dict);
            dict.len()
        }
        Handle::Range(span) => span.len(),
        Handle::Shared(list) => return try_length(&list.get()),
        owner => {
            let Some(length) = call_special(owner, "__len__", Args::default())? else { return Ok(None) };
            let length = to_index(&length, "the result of `__len__`")?;
            usize::try_from(length).map_err(|_| fault!("`__len__` gave the negative length {length}"))?
        }
    }))
}

/// The length as a script sees it. A range's may be more than a 32-bit `usize` holds.
pub(crate) fn count(value: &Dynamic) -> Result<i64> {
    if let Some(Handle::Range(span)) = handle(value) { Ok(span.count()) } else { Ok(length(value)? as i64) }
}

pub(crate) fn length(value: &Dynamic) -> Result<usize> {
    try_length(value)?.ok_or_else(|| fault!("{} has no length", describe(value)))
}
