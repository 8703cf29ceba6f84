//! The parts of arrays, maps and text.

use mindtorch::Value;

use super::attributes::describe;
use super::operators::reserve;
use super::{Args, Array, Change, Dynamic, Handle, Key, List, Result, Text};
use super::{as_text, handle, methods, no_attribute, to_index, to_text, type_name};
use crate::fault::{Fault, fail, fault, suggestion};
use crate::python::format::text_repr;
use crate::python::slice::{Span, position};

/// Where an element lies in an array or map.
pub(crate) enum Position {
    Index(usize),
    Name(Text),
}

/// What an index picks from a sequence.
enum Selection {
    One(usize),
    Slice(Span),
    /// A range, each of whose values must exist.
    Each(Span),
}

#[inline]
fn select(index: &Dynamic, length: usize) -> Result<Selection> {
    Ok(match handle(index) {
        Some(Handle::Library(Value::Slice(slice))) => {
            Selection::Slice(Span::of_slice(slice.start, slice.stop, slice.step.unwrap_or(1), length)?)
        }
        Some(Handle::Range(span)) => Selection::Each(*span),
        _ => Selection::One(position(to_index(index, "an index")?, length)?),
    })
}

/// What `element` gives for each index of a span.
fn pick<T, C: FromIterator<T>>(span: Span, length: usize, element: impl Fn(usize) -> T) -> Result<C> {
    super::make_room(span.len().min(length).saturating_mul(size_of::<T>()))?;
    span.values().map(|index| Ok(element(position(index, length)?))).collect()
}

fn map_key(key: &Key) -> Result<Text> {
    match key {
        Key::Attribute(name) => Ok((*name).into()),
        Key::Index(index) => to_text(index, "a map's key (a `dict` takes others)"),
        Key::Indices(_) => fail!("a map's key must be text; a `dict` takes tuples"),
    }
}

/// The element that a key names, if it names a stored one.
pub(crate) fn position_of(owner: &Dynamic, key: &Key) -> Result<Option<Position>> {
    match (owner, key) {
        (Dynamic::List(items), Key::Index(index)) => match select(index, items.len())? {
            Selection::One(position) => Ok(Some(Position::Index(position))),
            _ => Ok(None),
        },
        (Dynamic::Map(map), _) => match map_key(key)? {
            name if map.contains_key(&name) => Ok(Some(Position::Name(name))),
            name => fail!("the map has no key {}{}", text_repr(&name), suggestion(&name, map.keys().take(1000))),
        },
        _ => Ok(None),
    }
}

fn gone() -> Fault {
    fault!("the array or map changed while one of its elements was in use")
}

/// The value at the end of `positions`.
#[inline]
pub(crate) fn descend<'v>(value: &'v Dynamic, positions: &[Position]) -> Result<&'v Dynamic> {
    positions.iter().try_fold(value, |value, position| match (value, position) {
        (Dynamic::List(items), Position::Index(index)) => items.get(*index).ok_or_else(gone),
        (Dynamic::Map(map), Position::Name(name)) => map.get(name).ok_or_else(gone),
        _ => Err(gone()),
    })
}

/// As `descend`, for a change. The lists and maps on the way part from their other holders.
#[inline]
pub(crate) fn descend_mut<'v>(value: &'v mut Dynamic, way: &[Position], change: Change) -> Result<&'v mut Dynamic> {
    way.iter().try_fold(value, |value, position| {
        value.part_from_others(if let Position::Index(index) = position { *index } else { usize::MAX }, change)?;
        match (value, position) {
            (Dynamic::List(items), Position::Index(index)) => {
                // A list or map in a tuple may change in Python too. Anything else is being replaced.
                let is_within = items.get(*index).is_some_and(|item| item.is_array() || item.is_map());
                let form = if is_within { items.form() } else { items.form().changed() };
                items.edit_as(form).get_mut(*index).ok_or_else(gone)
            }
            (Dynamic::Map(map), Position::Name(name)) => map.to_mut().get_mut(name).ok_or_else(gone),
            _ => Err(gone()),
        }
    })
}

/// A part of a plain value.
pub(crate) fn get_plain(owner: &Dynamic, key: &Key) -> Result {
    match (owner, key) {
        (Dynamic::List(items), Key::Index(index)) => Ok(match select(index, items.len())? {
            Selection::One(position) => items[position].clone(),
            Selection::Slice(span) | Selection::Each(span) => {
                List::new(pick(span, items.len(), |position| items[position].clone())?, items.form().derived()).into()
            }
        }),
        (Dynamic::Map(_), _) => descend(owner, position_of(owner, key)?.as_slice()).cloned(),
        (_, Key::Attribute(name)) => property(owner, name),
        (_, Key::Indices(_)) => fail!("this {} takes one index at a time; write `a[i][j]`", type_name(owner)),
        (_, Key::Index(index)) => match (as_text(owner), owner.as_blob()) {
            (Some(text), _) => part_of_text(&text, index),
            (_, Some(bytes)) => Ok(match select(index, bytes.len())? {
                Selection::One(position) => i64::from(bytes[position]).into(),
                Selection::Slice(span) | Selection::Each(span) => {
                    Dynamic::Opaque(rhai::Dynamic::from_blob(pick(span, bytes.len(), |at| bytes[at])?).into())
                }
            }),
            _ => fail!("{} cannot be indexed", describe(owner)),
        },
    }
}

/// Rhai's properties, such as `items.len` and `start.elapsed`.
fn property(owner: &Dynamic, name: &str) -> Result {
    match (name, length(owner).filter(|_| !owner.is_char())) {
        ("len", Some(length)) => Ok((length as i64).into()),
        ("is_empty", Some(length)) => Ok((length == 0).into()),
        _ => methods::call_standard(&format!("get${name}"), &mut Args::of([owner.clone()]))?
            .or_else(|| methods::text::method(name, Some(as_text(owner)?)))
            .or_else(|| owner.as_list().and_then(|_| methods::taken::method("list", name, Some(owner.clone()))))
            .ok_or_else(|| no_attribute(owner, name)),
    }
}

fn part_of_text(text: &Text, index: &Dynamic) -> Result {
    let character = |position| text.char_at(position).unwrap_or_default();
    Ok(match select(index, text.count())? {
        Selection::One(position) => character(position).into(),
        Selection::Slice(span) if span.step == 1 => text.part(span.start as usize..span.stop as usize).into(),
        Selection::Slice(span) | Selection::Each(span) => pick::<_, String>(span, text.count(), character)?.into(),
    })
}

/// An assignment to a part of an array or map, for which all of the script's code has run.
pub(crate) enum Assignment {
    Entry(Text, Dynamic),
    Element(usize, Dynamic),
    Splice(std::ops::Range<usize>, Array),
    Elements(Vec<usize>, Array),
    /// `del`
    NoEntry(Text),
    NoElements(Vec<usize>),
}

/// Checks `owner[key] = value`. Each new element passes through `admit`.
pub(crate) fn plan_assignment(
    owner: &Dynamic,
    key: &Key,
    value: Dynamic,
    admit: impl Fn(Dynamic) -> Dynamic,
) -> Result<Assignment> {
    let elements = |value| super::collect(value).map(|values| values.into_iter().map(&admit).collect::<Array>());
    match (owner, key) {
        (Dynamic::Map(_), _) => Ok(Assignment::Entry(map_key(key)?, admit(value))),
        (Dynamic::List(items), Key::Index(index)) => match select(index, items.len())? {
            Selection::One(position) => Ok(Assignment::Element(position, admit(value))),
            Selection::Slice(span) if span.step == 1 => {
                Ok(Assignment::Splice(span.start as usize..span.stop.max(span.start) as usize, elements(value)?))
            }
            Selection::Slice(span) | Selection::Each(span) => match elements(value)? {
                values if values.len() == span.len() => {
                    Ok(Assignment::Elements(pick(span, items.len(), |at| at)?, values))
                }
                values => fail!("the index picks {} elements, but {} were given", span.len(), values.len()),
            },
        },
        (_, Key::Attribute(name)) => fail!("the attribute `{name}` of this {} cannot be assigned", type_name(owner)),
        _ => fail!("this {} has no element that can be assigned this way", type_name(owner)),
    }
}

/// Checks `del owner[key]`.
pub(crate) fn plan_removal(owner: &Dynamic, key: &Key) -> Result<Assignment> {
    match (owner, key) {
        (Dynamic::Map(_), _) => position_of(owner, key).and_then(|_| map_key(key)).map(Assignment::NoEntry),
        (Dynamic::List(items), Key::Index(index)) if !items.is_tuple() => Ok(match select(index, items.len())? {
            Selection::One(position) => Assignment::Splice(position..position + 1, Array::new()),
            Selection::Slice(span) | Selection::Each(span) => Assignment::NoElements(pick(span, items.len(), |at| at)?),
        }),
        (Dynamic::List(items), _) if items.is_tuple() => fail!("no element of a tuple can be deleted"),
        _ => fail!("no part of this {} can be deleted this way", type_name(owner)),
    }
}

impl Assignment {
    pub fn apply(self, owner: &mut Dynamic, change: Change) -> Result<()> {
        owner.part_from_others(if let Self::Element(position, _) = self { position } else { usize::MAX }, change)?;
        match (owner, self) {
            (Dynamic::Map(map), Self::Entry(name, value)) => _ = map.to_mut().insert(name, value),
            (Dynamic::List(items), Self::Element(at, value)) => *items.to_mut().get_mut(at).ok_or_else(gone)? = value,
            (Dynamic::List(items), Self::Splice(range, values)) if range.end <= items.len() => {
                reserve(items.to_mut(), values.len().saturating_sub(range.len()))?;
                items.to_mut().splice(range, values);
            }
            (Dynamic::Map(map), Self::NoEntry(name)) => _ = map.to_mut().remove(&name),
            (Dynamic::List(items), Self::NoElements(mut positions)) => {
                positions.sort_unstable();
                let mut places = 0..;
                items.to_mut().retain(|_| places.next().is_some_and(|place| positions.binary_search(&place).is_err()));
            }
            (Dynamic::List(items), Self::Elements(positions, values)) => {
                for (position, value) in positions.into_iter().zip(values) {
                    *items.to_mut().get_mut(position).ok_or_else(gone)? = value;
                }
            }
            _ => return Err(gone()),
        }
        Ok(())
    }
}

#[inline]
pub(super) fn length(value: &Dynamic) -> Option<usize> {
    match value {
        Dynamic::List(items) => Some(items.len()),
        Dynamic::Text(text) => Some(text.count()),
        Dynamic::Char(_) => Some(1),
        Dynamic::Map(map) => Some(map.len()),
        _ => value.as_blob().map(|bytes| bytes.len()),
    }
}
