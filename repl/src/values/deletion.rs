//! Removing an attribute or an element of a handle.

use mindtorch::Value;

use super::attributes::describe;
use super::calls::{call_special, has_special};
use super::class::class_of;
use super::modules::as_module;
use super::{Args, Handle, Key, Result, dict, items};
use crate::fault::fail;

pub(crate) fn delete(owner: &Handle, key: &Key) -> Result<()> {
    let was_there = match (owner, key) {
        (Handle::Library(Value::Dict(dict)), _) => {
            let key = items::as_one(key);
            dict::item(dict, &key)?;
            dict::take(dict, &key)?.is_some()
        }
        (Handle::Instance(instance), Key::Attribute(name)) => instance.remove_attribute(name),
        (Handle::Class(class), Key::Attribute(name)) => class.attributes.remove(name),
        (_, Key::Attribute(name)) => as_module(owner).is_some_and(|module| {
            let was_there = module.kept_attribute(name).is_some();
            module.remove_attribute(name);
            was_there
        }),
        _ => {
            // The library's containers remove with `pop`.
            let pops = matches!(owner, Handle::Library(_))
                && !has_special(owner, "__delitem__")
                && class_of(owner).is_none_or(|class| class.method("pop").is_none());
            call_special(owner, if pops { "pop" } else { "__delitem__" }, Args::of([items::as_one(key)]))?.is_some()
        }
    };
    match key {
        _ if was_there => Ok(()),
        Key::Attribute(name) => {
            fail!("{} has no attribute `{name}` of its own to delete", describe(&owner.clone().into()))
        }
        _ => fail!("the elements of {} cannot be deleted", describe(&owner.clone().into())),
    }
}
