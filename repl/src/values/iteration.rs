//! What `for` and its kin see in each kind of value.

use std::ops::Bound;
use std::sync::Arc;

use mindtorch::Value;
use mindtorch::internal::{Shallow, Tracer};
use parking_lot::Mutex;

use super::attributes::describe;
use super::calls::{call_special, has_special};
use super::convert::{is_tensor, sequence_items};
use super::operators::reserve;
use super::{Args, Array, Cell, Dynamic, Handle, Items, Key, List, Map, Part, Result, Source, Text};
use super::{acyclic, class, dict, drawn_from, handle, items, numpy, type_name, watching_dict};
use crate::fault::{Fault, fail, fault};

pub(crate) fn iterate(value: Dynamic) -> Result<Items> {
    Ok(match value {
        Dynamic::Handle(owner) => return iterate_handle(Arc::unwrap_or_clone(owner)),
        Dynamic::List(list) => elements(list),
        Dynamic::Text(text) => characters(text),
        Dynamic::Char(_) => acyclic([value]),
        Dynamic::Map(map) => keys(map),
        _ => {
            let bytes = value.as_blob().ok_or_else(|| not_iterable(&value))?.clone();
            acyclic(bytes.into_iter().map(|byte| i64::from(byte).into()))
        }
    })
}

fn elements(list: List) -> Items {
    let view = list.view();
    let items = Box::new(Elements { list, position: 0 });
    if let Some((watch, part)) = view { watching_dict(items, watch, part) } else { items }
}

/// The elements of a list as it was when the loop began.
struct Elements {
    list: List,
    position: usize,
}

impl Iterator for Elements {
    type Item = Result;

    fn next(&mut self) -> Option<Result> {
        self.list.note_read_from(self.position);
        let Some(item) = self.list.get(self.position).cloned() else {
            // In Python too, an iterator that has ended sees no later change.
            self.list = List::default();
            return None;
        };
        self.position += 1;
        Some(Ok(item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.list.len().saturating_sub(self.position), None)
    }
}

impl Source for Elements {
    fn trace(&self, tracer: &mut Tracer) {
        self.list.trace(tracer);
    }
}

fn characters(text: Text) -> Items {
    let mut offset = 0;
    acyclic(std::iter::from_fn(move || {
        let character = text[offset..].chars().next()?;
        offset += character.len_utf8();
        Some(character.into())
    }))
}

fn keys(map: Map) -> Items {
    // Listing a few keys is cheaper than the copy that a loop would cause by holding a map that it changes.
    if map.len() <= 64 {
        return acyclic(map.keys().cloned().map(Dynamic::from).collect::<Array>());
    }
    let mut last: Option<Text> = None;
    drawn_from(map, Map::trace, move |map| {
        let start = last.as_ref().map_or(Bound::Unbounded, Bound::Excluded);
        last = map.range::<Text, _>((start, Bound::Unbounded)).next().map(|(key, _)| key.clone());
        Ok(last.clone().map(Dynamic::from))
    })
}

/// As in Python, a loop over a shared list sees what is done to the list meanwhile.
fn live_elements(list: Cell) -> Items {
    let mut positions = 0..;
    drawn_from(list, Cell::trace, move |list| Ok(list.with(|list| list.as_list()?.get(positions.next()?).cloned())))
}

fn not_iterable(value: &Dynamic) -> Fault {
    let advice = if value.is_int() { "; write `0..n` or `range(n)` to count" } else { "" };
    fault!("{} has no items to loop over or unpack{advice}", describe(value))
}

fn iterate_handle(owner: Handle) -> Result<Items> {
    match &owner {
        Handle::Range(span) => return Ok(acyclic(span.values().map(Dynamic::from))),
        Handle::Iterator(_) => return Ok(stepping(owner)),
        Handle::Library(Value::Dict(dict)) => {
            return Ok(watching_dict(acyclic(dict::keys(dict)), dict.watch(), Part::Keys));
        }
        Handle::Shared(list) => return Ok(live_elements(list.clone())),
        _ => {}
    }
    if let Some(items) = sequence_items(&owner) {
        return iterate(items.into());
    }
    // A script's `__getitem__` comes before the `__iter__` that every module has.
    let has_own = |name| class::find_method(&owner, name).is_some();
    if (has_own("__iter__") || !has_own("__getitem__"))
        && let Some(source) = call_special(&owner, "__iter__", Args::default())?
    {
        return match source.into_handle() {
            Ok(source) if has_special(&source, "__next__") => Ok(stepping(source)),
            Ok(source) if has_special(&source, "__iter__") && matches!(source, Handle::Instance(_)) => {
                fail!("`__iter__` must give an array, an iterator, or an object with `__next__`")
            }
            Ok(source) if super::compare::same_handle(&source, &owner) => fail!("`__iter__` gave no iterator"),
            Ok(source) => iterate_handle(source),
            Err(source) => iterate(source),
        };
    }
    if has_special(&owner, "__next__") {
        return Ok(stepping(owner));
    }
    let value = owner.clone().into();
    match items::try_length(&value)? {
        Some(length) if is_tensor(&value) || has_special(&owner, "__getitem__") => {
            let (mut indices, is_numpys) = (0..length as i64, numpy::is_array(&value));
            Ok(drawn_from(owner, Handle::trace, move |owner| {
                let item = indices.next().map(|index| items::get(owner, &Key::Index(index.into()))).transpose()?;
                Ok(item.map(|item| numpy::follow(item, is_numpys)))
            }))
        }
        _ => Err(not_iterable(&value)),
    }
}

fn stepping(iterator: Handle) -> Items {
    drawn_from(Shallow(Dynamic::from(iterator)), |iterator, tracer| iterator.trace(tracer), |iterator| next(iterator))
}

pub(crate) fn iterator(items: Items) -> Dynamic {
    Handle::Iterator(Arc::new(Mutex::new(items))).into()
}

/// The next item of an iterator. An object's `__next__` gives None at the end.
pub(crate) fn next(iterator: &Dynamic) -> Result<Option<Dynamic>> {
    let item = match handle(iterator) {
        Some(Handle::Iterator(items)) => {
            let mut items = items.try_lock().ok_or_else(|| fault!("this iterator is advancing itself"))?;
            return super::compare::one_level(|| items.next().transpose());
        }
        Some(owner) => call_special(owner, "__next__", Args::default())?,
        None => None,
    };
    let item = item.ok_or_else(|| fault!("this {} is not an iterator; write `next(iter(x))`", type_name(iterator)))?;
    Ok((!item.is_unit()).then_some(item))
}

pub(crate) fn collect(iterable: Dynamic) -> Result<Array> {
    let items = match iterable {
        Dynamic::List(list) => return list.into_elements(),
        other => iterate(other)?,
    };
    let mut array = Array::new();
    reserve(&mut array, items.size_hint().0)?;
    for item in items {
        reserve(&mut array, 1)?;
        array.push(item?);
    }
    Ok(array)
}

/// The keys and values of a dict, a map or a sequence of pairs.
pub(crate) fn entries(mapping: Dynamic) -> Result<Vec<(Dynamic, Dynamic)>> {
    if let Some(Handle::Library(Value::Dict(dict))) = handle(&mapping) {
        return Ok(dict::entries(dict));
    }
    let pair = |item: Result| match <[Dynamic; 2]>::try_from(collect(item?)?) {
        Ok([key, value]) => Ok((key, value)),
        Err(items) => fail!("an entry is a key and a value, but this one has {} parts", items.len()),
    };
    match mapping {
        Dynamic::Map(map) => Ok(map.iter().map(|(key, value)| (key.clone().into(), value.clone())).collect()),
        pairs => {
            match handle(&pairs).filter(|native| matches!(native, Handle::Native(_)) && has_special(native, "items")) {
                Some(native) => entries(call_special(native, "items", Args::default())?.unwrap_or_default()),
                None => iterate(pairs)?.map(pair).collect(),
            }
        }
    }
}

/// Whether Python could unpack the value into two names.
pub(crate) fn is_pair(value: &Dynamic) -> bool {
    let is_sequence = value.is_array() || is_tensor(value) || handle(value).and_then(sequence_items).is_some();
    is_sequence && matches!(items::try_length(value), Ok(Some(2)))
}
