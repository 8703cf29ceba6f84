//! Keeping lists, maps and long texts in dicts, modules and instances, at no cost for their size.

use mindtorch::Value;
use mindtorch::nn::Module;

use super::compare::one_level;
use super::foreign::foreign;
use super::memory::suspect_stored;
use super::modules::{as_module, keeps_maps};
use super::{Dynamic, Form, Handle, Key, List, Result, class, dict, from_value, handle, items, to_value};

/// Text of up to this many bytes is copied to the library, which is as quick as standing in for it.
const SHORT_TEXT: usize = 128;

/// A longer tuple is no tensor's index, so its form is not worth a copy.
const LONGEST_INDEX: usize = 64;

const SUMMARIZED: u8 = 1;
const HOLDS_MAPS: u8 = 2;
const HOLDS_MODULES: u8 = 4;

fn is_module(value: &Dynamic) -> bool {
    handle(value).and_then(as_module).is_some()
}

fn summary(items: &List) -> u8 {
    let of_item = |item: &Dynamic| match item {
        Dynamic::Map(_) => HOLDS_MAPS,
        Dynamic::List(inner) => one_level(|| Ok(summary(inner) & HOLDS_MAPS)).unwrap_or(0),
        _ => {
            suspect_stored(item);
            HOLDS_MODULES * u8::from(is_module(item))
        }
    };
    items.summary(|| items.iter().fold(SUMMARIZED, |found, item| found | of_item(item)))
}

/// The value with a dict for each map in it, which is what a map becomes in the library's hands.
fn without_maps(value: Dynamic) -> Dynamic {
    match &value {
        Dynamic::Map(_) => from_value(kept(value)),
        Dynamic::List(items) if summary(items) & HOLDS_MAPS != 0 && super::foreign::weight(&value).is_some() => {
            List::new(items.iter().cloned().map(without_maps).collect(), items.form()).into()
        }
        _ => value,
    }
}

/// The form in which the library keeps a value that only a script may ever read.
#[inline]
pub(super) fn kept(value: Dynamic) -> Value {
    suspect_stored(&value);
    match &value {
        Dynamic::Map(map) => {
            let converted = to_value(value.clone());
            if let Value::Dict(dict) = &converted {
                map.tie_to(dict);
            }
            converted
        }
        Dynamic::List(items) if items.form() == Form::Tuple && items.len() <= LONGEST_INDEX => {
            foreign(without_maps(Dynamic::tuple(items.to_vec())))
        }
        Dynamic::List(_) => foreign(without_maps(value)),
        Dynamic::Text(text) if text.len() > SHORT_TEXT => foreign(value),
        _ => to_value(value),
    }
}

/// Reads what the library keeps. A list or long text of its own is converted once, and then stood in for.
#[inline]
pub(super) fn adopt(slot: &mut Value) -> Dynamic {
    if !matches!(slot, Value::List(_) | Value::Tuple(_)) && !matches!(slot, Value::Str(text) if text.len() > SHORT_TEXT)
    {
        return from_value(slot.clone());
    }
    let value = from_value(std::mem::take(slot));
    *slot = foreign(value.clone());
    value
}

/// Python's `module.name = value`.
pub(super) fn set_in_module(module: &Module, name: &str, value: Dynamic) -> Result<()> {
    let holds_modules = value.as_list().is_some_and(|items| summary(items) & HOLDS_MODULES != 0);
    let stays_as_it_is = (value.is_array() || value.is_map()) && keeps_maps(module);
    module.set_attribute(name, if stays_as_it_is { foreign(value) } else { kept(value) })?;
    if holds_modules {
        Module::warn_of_listed_modules(name);
    }
    Ok(())
}

/// Whether the owner merely stores what is under this key, so that no code notices when it is taken out and put back.
pub(crate) fn stores(owner: &Handle, key: &Key) -> bool {
    match (owner, key) {
        (Handle::Library(Value::Dict(_)), _) => true,
        (Handle::Native(native), Key::Index(_) | Key::Indices(_)) => native.methods().contains(&"__setitem__"),
        (_, Key::Attribute(name)) => class::stored(owner, name).is_some(),
        _ => false,
    }
}

/// Returns a value to the owner that [`stores`] it, without looking through its elements again.
pub(crate) fn put_back(owner: &Handle, key: &Key, value: Dynamic) -> Result<()> {
    match (owner, as_module(owner), key) {
        _ if !value.is_array() && !value.is_map() => super::set(owner, key, value),
        (Handle::Library(Value::Dict(dict)), ..) => {
            dict::with_identity(&items::as_one(key), |key| dict.with_entry(key, |slot| *slot = foreign(value)))
                .map(drop)
        }
        (_, Some(module), Key::Attribute(name)) => Ok(module.set_attribute(name, foreign(value))?),
        _ => super::set(owner, key, value),
    }
}

/// A new element of the list or map that the owner has under this key, as the owner keeps it.
pub(crate) fn admit(owner: &Handle, key: &Key, element: Dynamic) -> Dynamic {
    suspect_stored(&element);
    match (as_module(owner), key) {
        (Some(module), Key::Attribute(name)) => {
            if is_module(&element) {
                Module::warn_of_listed_modules(name);
            }
            if keeps_maps(&module) { element } else { without_maps(element) }
        }
        _ if matches!(owner, Handle::Library(_)) => without_maps(element),
        _ => element,
    }
}
