//! Notices that a dict or set changes during a loop over it.
//!
//! The loop goes on with the entries that it had. Python fails if keys come or go, and shows a value that is replaced.

use mindtorch::internal::DictWatch;
use mindtorch::{Dict, Key, Value};

use super::data::Part;
use super::storage::adopt;
use super::{Dynamic, Handle, Items, drawn_from, handle, identical};
use crate::console::leave_warning;

const OUTDATED_LOOP: &str = "the dict or set has changed, and this loop goes on with a copy of its former entries, where \
    Python would fail or see the change; if a copy is meant, write `list(...)` around it, or around its `items()`";

/// Whether the dict no longer has this value under the key.
fn is_replaced(dict: &Dict, key: &Key, value: &Dynamic) -> bool {
    // Each reading of a named result is a new one, so nothing tells whether two are the same.
    !matches!(handle(value), Some(Handle::Library(Value::Named(_))))
        && dict.with_entry(&key.identity(), adopt).is_some_and(|now| !identical(&now, value))
}

/// The `items`, which are this `part` of each entry that the dict had when the watch began.
pub(crate) fn watching_dict(items: Items, watch: DictWatch, part: Part) -> Items {
    let mut keys = watch.look().filter(|_| part != Part::Keys).map(|(dict, _)| dict.keys());
    let mut watch = Some(watch);
    let step = move |items: &mut Items| {
        let item = items.next().transpose()?;
        let Some((dict, has_same_keys)) = watch.as_ref().and_then(DictWatch::look) else { return Ok(item) };
        let value =
            if part == Part::Items { item.as_ref().and_then(|pair| pair.as_list()?.get(1)) } else { item.as_ref() };
        let entry = keys.as_mut().and_then(Iterator::next).zip(value);
        if !has_same_keys || entry.is_some_and(|(key, value)| is_replaced(&dict, &key, value)) {
            (watch, keys) = (None, None);
            leave_warning(OUTDATED_LOOP);
        }
        Ok(item)
    };
    drawn_from(items, |items, tracer| items.trace(tracer), step)
}
