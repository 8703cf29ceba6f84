//! Python's list methods, and those of Rhai's that must not cost a copy.

use super::{Held, Purpose};
use crate::fault::{fail, fault};
use crate::python::slice::{Span, position};
use crate::values::compare::{contains, find, same_element};
use crate::values::operators::reserve;
use crate::values::{Args, Array, Dynamic, Result, RowWith, builtins, collect, repr, sorted};

builtins! {
    list: &mut dyn Held;

    /// Adds an item at the end.
    /// >>> let losses = []; losses.append(0.5); losses
    [list] fn append | push(value: Dynamic) => {
        let item = list.admit(value);
        list.edit_list(Purpose::Change, |items| reserve(items, 1).map(|()| items.push(item)))
    };
    /// Removes and gives the item at an index, or the last.
    /// >>> let stack = [1, 2]; stack.pop()
    [list] fn pop(index: Option<i64> = None) => list.edit_list(Purpose::Result, |items| match index {
        Some(index) => Ok(items.remove(position(index, items.len())?)),
        None => items.pop().ok_or_else(|| fault!("cannot pop from an empty array")),
    });
    /// The number of items.
    /// >>> [1, 2].len()
    [list] fn len() => list.list()?.len() as i64;
    /// Adds each item of an iterable.
    /// >>> let ids = [1]; ids.extend([2, 3]); ids
    [list] fn extend(value: Dynamic) => {
        let more: Array = collect(value)?.into_iter().map(|item| list.admit(item)).collect();
        list.edit_list(Purpose::Change, |items| reserve(items, more.len()).map(|()| items.extend(more)))
    };
    /// Adds an item before an index.
    /// >>> let ids = [2]; ids.insert(0, 1); ids
    [list] fn insert(index: i64, item: Dynamic) => {
        let item = list.admit(item);
        list.edit_list(Purpose::Change, |items| {
            let length = items.len() as i64;
            let position = if index < 0 { index + length } else { index }.clamp(0, length);
            reserve(items, 1).map(|()| items.insert(position as usize, item))
        })
    };
    /// Removes the first item that equals the value. There must be one.
    /// >>> let ids = [5, 7]; ids.remove(5); ids
    [list] fn remove(value: Dynamic) => {
        let found = locate(&list.list()?, "remove", &value)?;
        list.edit_list(Purpose::Change, |items| Ok(items.remove(position(found as i64, items.len())?))).map(drop)
    };
    /// Removes every item.
    /// >>> let ids = [1]; ids.clear(); ids
    [list] fn clear() => change(list, Purpose::Change, Array::clear);
    /// Turns the order around.
    /// >>> let ids = [1, 2]; ids.reverse(); ids
    [list] fn reverse() => change(list, Purpose::Change, |items| items.reverse());
    /// Puts the items in order, or in that of what `key` gives for them. Equal ones keep their order.
    /// >>> let words = ["bb", "a"]; words.sort(key=len); words
    [list] fn sort(key: Option<Dynamic> = None, reverse: Option<Dynamic> = false) => {
        let sorted = sorted(list.list()?.into_elements()?, key, reverse)?;
        replace(list, Purpose::Change, sorted)
    };
    /// Another list of the same items, whose changes are meant to stay apart.
    /// >>> [1, 2].copy()
    [list] fn copy() => list.list()?.into_elements();
    /// The position of the first item from `start` to `stop` that equals the value. There must be one.
    /// >>> ["a", "b"].index("b")
    [list] fn index(value: Dynamic, start: i64 = 0, stop: Option<i64> = None) => {
        let items = list.list()?;
        let span = Span::of_slice(Some(start), stop, 1, items.len())?;
        locate(&items[span.start as usize..][..span.len()], "index", &value)? as i64 + span.start
    };
    /// The position of the first item that equals the value, or that a function accepts; -1 if there is none.
    /// >>> ["a", "b"].index_of("c")
    [list] fn index_of(value: Dynamic) => find(&list.list()?, &value)?.map_or(-1, |position| position as i64);
    /// How many items equal the value.
    /// >>> [1, 2, 1].count(1)
    [list] fn count(value: Dynamic) => list.list()?.iter().map(|item| same_element(item, &value).map(i64::from)).sum::<Result<i64>>();
    /// Whether an item equals the value, as `in` tells.
    /// >>> [1, 2].contains(2)
    [list] fn contains(value: Dynamic) => contains(list.value()?, &value);
}

pub(super) fn call(list: &mut dyn Held, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    match RowWith::find(ROWS, name) {
        Some(row) => (row.body)(list, &mut row.binder(args)).map(Some),
        None => rhais(list, name, args),
    }
}

/// Rhai's methods for one element or one end, which ignore a position that does not exist.
fn rhais(list: &mut dyn Held, name: &str, args: &Args) -> Result<Option<Dynamic>> {
    Ok(Some(match (name, &args.positional[..]) {
        _ if !args.keywords.is_empty() => return Ok(None),
        ("get", [Dynamic::Int(index)]) => {
            let items = list.list()?;
            position(*index, items.len()).map_or(Dynamic::None, |position| items[position].clone())
        }
        ("set", [Dynamic::Int(index), item]) => {
            let item = list.admit(item.clone());
            change(list, Purpose::Change, |items| {
                if let Ok(at) = position(*index, items.len()) {
                    items[at] = item;
                }
            })?
        }
        ("shift", []) => {
            list.edit_list(Purpose::Result, |items| Ok(items.drain(..items.len().min(1)).next().unwrap_or_default()))?
        }
        ("truncate", [Dynamic::Int(length)]) => {
            let length = usize::try_from(*length.max(&0)).unwrap_or(usize::MAX);
            change(list, Purpose::Change, |items| items.truncate(length))?
        }
        _ => return Ok(None),
    }))
}

/// An edit that cannot fail, and has no result.
fn change(list: &mut dyn Held, purpose: Purpose, edit: impl FnOnce(&mut Array)) -> Result {
    list.edit_list(purpose, |items| {
        edit(items);
        Ok(())
    })
}

/// Gives the list other elements.
pub(super) fn replace(list: &mut dyn Held, purpose: Purpose, elements: Array) -> Result {
    change(list, purpose, |items| *items = elements)
}

fn locate(items: &[Dynamic], method: &str, item: &Dynamic) -> Result<usize> {
    match find(items, item)? {
        Some(position) => Ok(position),
        None => fail!("{method}() looks for a value, and {} is not in the array", repr(item)?),
    }
}
