//! Python's dict methods, for dicts and for maps.

use std::collections::BTreeMap;

use mindtorch::Dict;

use super::{Held, Purpose, own_copy};
use crate::fault::fail;
use crate::values::data::note_dict_change;
use crate::values::rows::{Absent, Given, Keywords, Rest};
use crate::values::{
    Args, Dynamic, Handle, List, Part, Result, RowWith, Text, as_text, builtins, collect, dict, entries, repr, to_text,
};

pub(crate) trait Mapping {
    fn find(&self, key: &Dynamic) -> Result<Option<Dynamic>>;
    fn put(&mut self, purpose: Purpose, key: Dynamic, value: Dynamic) -> Result<()>;
    fn take(&mut self, key: &Dynamic) -> Result<Option<Dynamic>>;
    fn empty(&mut self) -> Result<()>;
    fn listed(&self, part: Part) -> Result;
    fn last_key(&self) -> Result<Option<Dynamic>>;
    /// A new mapping with the same entries.
    fn duplicate(&self) -> Result;
}

impl Mapping for &Dict {
    fn find(&self, key: &Dynamic) -> Result<Option<Dynamic>> {
        dict::find(self, key)
    }

    fn put(&mut self, _: Purpose, key: Dynamic, value: Dynamic) -> Result<()> {
        dict::put(self, key, value)
    }

    fn take(&mut self, key: &Dynamic) -> Result<Option<Dynamic>> {
        dict::take(self, key)
    }

    fn empty(&mut self) -> Result<()> {
        note_dict_change(self);
        self.clear();
        Ok(())
    }

    fn listed(&self, part: Part) -> Result {
        let elements = match part {
            Part::Keys => dict::keys(self).collect(),
            _ => dict::entries(self).into_iter().map(|entry| part_of(part, entry)).collect(),
        };
        Ok(List::listed_from(self, part, elements).into())
    }

    fn last_key(&self) -> Result<Option<Dynamic>> {
        Ok(self.keys().next_back().map(dict::from_key))
    }

    fn duplicate(&self) -> Result {
        Ok(Handle::Library(self.kept_items().into_iter().collect::<Dict>().into()).into())
    }
}

fn edit_map(map: &mut dyn Held, purpose: Purpose, edit: impl FnOnce(&mut BTreeMap<Text, Dynamic>)) -> Result<()> {
    let edited = map.edit(purpose, |value| {
        let Dynamic::Map(entries) = value else { fail!("this is no longer a map") };
        edit(entries.to_mut());
        Ok(Dynamic::None)
    });
    edited.map(drop)
}

impl Mapping for &mut dyn Held {
    fn find(&self, key: &Dynamic) -> Result<Option<Dynamic>> {
        Ok(self.value()?.as_map().zip(as_text(key)).and_then(|(map, key)| map.get(&key).cloned()))
    }

    fn put(&mut self, purpose: Purpose, key: Dynamic, value: Dynamic) -> Result<()> {
        let (key, value) = (to_text(&key, "a map's key (a `dict` takes others)")?, self.admit(value));
        edit_map(*self, purpose, |map| _ = map.insert(key, value))
    }

    fn take(&mut self, key: &Dynamic) -> Result<Option<Dynamic>> {
        let found = self.find(key)?;
        if let Some(key) = as_text(key).filter(|_| found.is_some()) {
            edit_map(*self, Purpose::Result, |map| _ = map.remove(&key))?;
        }
        Ok(found)
    }

    fn empty(&mut self) -> Result<()> {
        edit_map(*self, Purpose::Change, BTreeMap::clear)
    }

    fn listed(&self, part: Part) -> Result {
        Ok(entries(self.value()?.clone())?.into_iter().map(|entry| part_of(part, entry)).collect())
    }

    fn last_key(&self) -> Result<Option<Dynamic>> {
        Ok(self.value()?.as_map().and_then(|map| map.keys().next_back()).cloned().map(Dynamic::from))
    }

    fn duplicate(&self) -> Result {
        self.value().map(own_copy)
    }
}

pub(in crate::values) fn call(mut dict: &Dict, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    call_on(&mut dict, name, args)
}

pub(super) fn call_on_map(mut map: &mut dyn Held, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    // Rhai's methods for one entry must not cost a copy.
    match (name, &args.positional[..]) {
        _ if !args.keywords.is_empty() => call_on(&mut map, name, args),
        ("set", [key @ Dynamic::Text(_), value]) => {
            map.put(Purpose::Change, key.clone(), value.clone()).map(|()| Some(Dynamic::None))
        }
        ("remove", [key @ Dynamic::Text(_)]) => Ok(Some(Mapping::take(&mut map, key)?.unwrap_or_default())),
        _ => call_on(&mut map, name, args),
    }
}

/// What `keys`, `values` or `items` gives for one entry.
pub(super) fn part_of(part: Part, (key, value): (Dynamic, Dynamic)) -> Dynamic {
    match part {
        Part::Keys => key,
        Part::Values => value,
        Part::Items => Dynamic::tuple(vec![key, value]),
    }
}

fn call_on(mapping: &mut dyn Mapping, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    RowWith::find(ROWS, name).map(|row| (row.body)(mapping, &mut row.binder(args))).transpose()
}

builtins! {
    mapping: &mut dyn Mapping;

    /// The value of a key, or the default. A map has these methods too.
    /// >>> dict(lr=0.1).get("momentum", 0)
    [dict] fn get(key: Dynamic, default: Dynamic = None) => mapping.find(&key)?.unwrap_or(default);
    /// The keys, as a list.
    /// >>> dict(lr=0.1).keys()
    [dict] fn keys() => mapping.listed(Part::Keys);
    /// The values, as a list.
    /// >>> dict(lr=0.1).values()
    [dict] fn values() => mapping.listed(Part::Values);
    /// A list of each key with its value.
    /// >>> for name, value in dict(lr=0.1).items() { print(name, value); }
    [dict] fn items() => mapping.listed(Part::Items);
    /// Removes a key and gives its value. Without a default, the key must be there.
    /// >>> let options = dict(lr=0.1); options.pop("lr")
    [dict] fn pop(key: Dynamic, default: Given = Absent) => match mapping.take(&key)?.or(default.0) {
        Some(value) => value,
        None => fail!("there is no key {} to pop", repr(&key)?),
    };
    /// The value of a key, which first gets the default if it is missing.
    /// >>> let history = dict(); history.setdefault("loss", []).append(0.5); history
    [dict] fn setdefault(key: Dynamic, default: Dynamic = None) => match mapping.find(&key)? {
        Some(value) => value,
        None => mapping.put(Purpose::Result, key, default.clone()).map(|()| default)?,
    };
    /// Sets the entries of a mapping or of pairs, and of the keywords.
    /// >>> let options = dict(lr=0.1); options.update(momentum=0.9); options
    [dict] fn update(other: Rest, kwargs: Keywords) => {
        let ([], [other]) = Args::of(other.0).bind("update", [], ["other"])?;
        let mut more = other.map_or(Ok(Vec::new()), entries)?.into_iter().chain(kwargs.entries());
        more.try_for_each(|(key, value)| mapping.put(Purpose::Change, key, value))
    };
    /// Removes the last entry, and gives its key and value.
    /// >>> dict(a=1, b=2).popitem()
    [dict] fn popitem() => {
        let Some(key) = mapping.last_key()? else { fail!("there is no entry to pop") };
        let value = mapping.take(&key)?.unwrap_or_default();
        Dynamic::tuple(vec![key, value])
    };
    /// A dict in which each of the keys has this value.
    /// >>> dict.fromkeys(["train", "test"], 0)
    [dict] fn fromkeys(iterable: Dynamic, value: Dynamic = None)
        => dict::dict(collect(iterable)?.into_iter().map(|key| (key, value.clone())));
    /// Removes every entry.
    /// >>> let options = dict(lr=0.1); options.clear(); options
    [dict] fn clear() => mapping.empty();
    /// Another with the same entries.
    /// >>> dict(lr=0.1).copy()
    [dict] fn copy() => mapping.duplicate();
}
