//! Python's list methods, and those of Rhai's that must not cost a copy.

use super::{Held, Purpose};
use crate::fault::{fail, fault};
use crate::python::slice::position;
use crate::values::compare::{find, same_element};
use crate::values::operators::reserve;
use crate::values::{Args, Array, Dynamic, Result, collect, repr, sorted, to_index};

pub(super) const NAMES: &[&str] = &[
    "append", "push", "extend", "insert", "pop", "remove", "clear", "reverse", "sort", "copy", "index", "index_of",
    "count", "contains", "len",
];

pub(super) fn call(list: &mut dyn Held, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    Ok(Some(match name {
        "append" | "push" => {
            let item = list.admit(args.take().only(name)?);
            list.edit_list(Purpose::Change, |items| reserve(items, 1).map(|()| items.push(item)))?
        }
        "extend" => {
            let more: Array = collect(args.take().only(name)?)?.into_iter().map(|item| list.admit(item)).collect();
            list.edit_list(Purpose::Change, |items| reserve(items, more.len()).map(|()| items.extend(more)))?
        }
        "insert" => {
            let ([index, item], []) = args.take().bind(name, ["index", "item"], [])?;
            let (index, item) = (to_index(&index, "an index")?, list.admit(item));
            list.edit_list(Purpose::Change, |items| {
                let length = items.len() as i64;
                let position = if index < 0 { index + length } else { index }.clamp(0, length);
                reserve(items, 1).map(|()| items.insert(position as usize, item))
            })?
        }
        "pop" => {
            let ([], [index]) = args.take().bind(name, [], ["index"])?;
            let index = index.map(|index| to_index(&index, "an index")).transpose()?;
            list.edit_list(Purpose::Result, |items| match index {
                Some(index) => Ok(items.remove(position(index, items.len())?)),
                None => items.pop().ok_or_else(|| fault!("cannot pop from an empty array")),
            })?
        }
        "remove" => {
            let found = locate(&list.list()?, name, args.take())?;
            list.edit_list(Purpose::Change, |items| Ok(items.remove(position(found as i64, items.len())?)))?;
            Dynamic::None
        }
        "clear" | "reverse" => {
            args.take().none(name)?;
            change(list, Purpose::Change, |items| if name == "clear" { items.clear() } else { items.reverse() })?
        }
        "sort" => {
            let ([], [key, reverse]) = args.take().bind(name, [], ["key", "reverse"])?;
            let sorted = sorted(list.list()?.into_elements()?, key, reverse)?;
            replace(list, Purpose::Change, sorted)?
        }
        "index" => (locate(&list.list()?, name, args.take())? as i64).into(),
        "index_of" => find(&list.list()?, &args.take().only(name)?)?.map_or(-1, |position| position as i64).into(),
        "count" => {
            let wanted = args.take().only(name)?;
            list.list()?.iter().map(|item| same_element(item, &wanted).map(i64::from)).sum::<Result<i64>>()?.into()
        }
        "copy" => args.take().none(name).and(list.list())?.into_elements()?.into(),
        _ => return rhais(list, name, args),
    }))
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

fn locate(items: &[Dynamic], method: &str, args: Args) -> Result<usize> {
    let item = args.only(method)?;
    match find(items, &item)? {
        Some(position) => Ok(position),
        None => fail!("{method}() looks for a value, and {} is not in the array", repr(&item)?),
    }
}
