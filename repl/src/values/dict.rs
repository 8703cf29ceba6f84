//! A script's reads and writes of the library's dicts.

use mindtorch::internal::KeyIdentity;
use mindtorch::{Dict, Value};

use super::data::{note_dict_change, note_dict_read};
use super::storage::{adopt, kept};
use super::{Dynamic, Handle, Result, as_text, from_value, repr, to_value};
use crate::fault::{fail, suggestion};

pub(crate) fn to_key(key: Dynamic) -> Result<mindtorch::Key> {
    Ok(to_value(key).try_into()?)
}

/// As in Python, a key with several parts is a tuple.
pub(crate) fn from_key(key: mindtorch::Key) -> Dynamic {
    fn from_part(part: Value) -> Dynamic {
        match part {
            Value::List(parts) | Value::Tuple(parts) => Dynamic::tuple(parts.into_iter().map(from_part).collect()),
            single => from_value(single),
        }
    }
    from_part(key.into())
}

/// Lends a key in the form that a lookup takes, which for text and integers costs no allocation.
#[inline]
pub(super) fn with_identity<T>(key: &Dynamic, visit: impl FnOnce(&KeyIdentity) -> T) -> Result<T> {
    Ok(match key {
        Dynamic::Int(key) => visit(&KeyIdentity::Int(*key)),
        Dynamic::Text(key) => visit(&KeyIdentity::Str(key)),
        Dynamic::Char(key) => visit(&KeyIdentity::Str(key.encode_utf8(&mut [0; 4]))),
        _ => visit(&to_key(key.clone())?.identity()),
    })
}

pub(crate) fn dict(entries: impl IntoIterator<Item = (Dynamic, Dynamic)>) -> Result {
    let dict = Dict::new();
    entries.into_iter().try_for_each(|(key, value)| put(&dict, key, value))?;
    Ok(Handle::Library(dict.into()).into())
}

pub(crate) fn contains(dict: &Dict, key: &Dynamic) -> Result<bool> {
    note_dict_read(dict);
    with_identity(key, |key| dict.with_entry(key, |_| ()).is_some())
}

pub(crate) fn find(dict: &Dict, key: &Dynamic) -> Result<Option<Dynamic>> {
    note_dict_read(dict);
    with_identity(key, |key| dict.with_entry(key, adopt))
}

/// `dict.name`
pub(super) fn field(dict: &Dict, name: &str) -> Option<Dynamic> {
    note_dict_read(dict);
    dict.with_entry(&KeyIdentity::Str(name), adopt)
}

/// `dict[key]`
pub(crate) fn item(dict: &Dict, key: &Dynamic) -> Result {
    if let Some(value) = find(dict, key)? {
        return Ok(value);
    }
    // A script may catch this error in a loop, so it must not cost a search of a vast dict.
    let keys = dict.keys().take(1000).filter_map(|key| as_text(&from_key(key)));
    let advice = as_text(key).map_or_else(String::new, |key| suggestion(&key, keys));
    fail!("the dict has no key {}{advice}", repr(key)?)
}

pub(crate) fn put(dict: &Dict, key: Dynamic, value: Dynamic) -> Result<()> {
    note_dict_change(dict);
    // An entry that is there needs neither room nor a key of its own.
    let mut value = kept(value);
    let was_there = with_identity(&key, |key| dict.with_entry(key, |slot| std::mem::swap(slot, &mut value)).is_some())?;
    if was_there { Ok(()) } else { Ok(dict.keep(to_key(key)?, value)?) }
}

pub(crate) fn take(dict: &Dict, key: &Dynamic) -> Result<Option<Dynamic>> {
    note_dict_change(dict);
    with_identity(key, |key| dict.take_kept(key).map(from_value))
}

pub(super) fn keys(dict: &Dict) -> impl Iterator<Item = Dynamic> + Send + use<> {
    note_dict_read(dict);
    dict.keys().map(from_key)
}

pub(crate) fn entries(dict: &Dict) -> Vec<(Dynamic, Dynamic)> {
    note_dict_read(dict);
    let entry = |key: mindtorch::Key| dict.with_entry(&key.identity(), adopt).map(|value| (from_key(key), value));
    dict.keys().filter_map(entry).collect()
}
