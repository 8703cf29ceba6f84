//! Python's dict methods, for dicts and for maps.

use std::collections::BTreeMap;

use mindtorch::Dict;

use super::{Held, Purpose, own_copy};
use crate::fault::fail;
use crate::values::data::note_dict_change;
use crate::values::{Args, Dynamic, Handle, Result, Text, as_text, dict, entries, repr, to_text};

pub(crate) const NAMES: &[&str] = &["keys", "values", "items", "get", "pop", "setdefault", "update", "clear", "copy"];

trait Mapping {
    fn find(&self, key: &Dynamic) -> Result<Option<Dynamic>>;
    fn put(&mut self, purpose: Purpose, key: Dynamic, value: Dynamic) -> Result<()>;
    fn take(&mut self, key: &Dynamic) -> Result<Option<Dynamic>>;
    fn empty(&mut self) -> Result<()>;
    fn pairs(&self) -> Result<Vec<(Dynamic, Dynamic)>>;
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

    fn pairs(&self) -> Result<Vec<(Dynamic, Dynamic)>> {
        Ok(dict::entries(self))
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

    fn pairs(&self) -> Result<Vec<(Dynamic, Dynamic)>> {
        entries(self.value()?.clone())
    }

    fn duplicate(&self) -> Result {
        self.value().map(own_copy)
    }
}

pub(in crate::values) fn call(mut dict: &Dict, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    match name {
        "keys" => args.take().none(name).map(|()| Some(dict::keys(dict).collect())),
        _ => call_on(&mut dict, name, args),
    }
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
pub(super) fn part(method: &str, (key, value): (Dynamic, Dynamic)) -> Dynamic {
    match method {
        "keys" => key,
        "values" => value,
        _ => Dynamic::tuple(vec![key, value]),
    }
}

fn call_on(mapping: &mut impl Mapping, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    Ok(Some(match name {
        "keys" | "values" | "items" => {
            args.take().none(name)?;
            mapping.pairs()?.into_iter().map(|entry| part(name, entry)).collect()
        }
        "get" | "pop" | "setdefault" => {
            let has_default = args.positional.len() + args.keywords.len() > 1;
            let ([key], [default]) = args.take().bind(name, ["key"], ["default"])?;
            let default = default.unwrap_or_default();
            match if name == "pop" { mapping.take(&key)? } else { mapping.find(&key)? } {
                Some(value) => value,
                None if name == "pop" && !has_default => fail!("there is no key {} to pop", repr(&key)?),
                None if name == "setdefault" => mapping.put(Purpose::Result, key, default.clone()).map(|()| default)?,
                None => default,
            }
        }
        "update" => {
            let keywords = std::mem::take(&mut args.keywords).into_iter().map(|(key, value)| ((&*key).into(), value));
            let ([], [other]) = args.take().bind(name, [], ["other"])?;
            let mut more = other.map_or(Ok(Vec::new()), entries)?.into_iter().chain(keywords);
            more.try_for_each(|(key, value)| mapping.put(Purpose::Change, key, value))?.into()
        }
        "clear" => args.take().none(name).and_then(|()| mapping.empty())?.into(),
        "copy" => args.take().none(name).and_then(|()| mapping.duplicate())?,
        _ => return Ok(None),
    }))
}
