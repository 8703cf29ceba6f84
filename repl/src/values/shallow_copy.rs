//! `copy.copy` of the values that the library has no form for.

use super::calls::call_special;
use super::{Args, Dynamic, Handle, Result, handle, own_copy, shared_list};

/// `None` for a value of the library, which has its own row.
pub(super) fn shallow_copy(value: &Dynamic) -> Result<Option<Dynamic>> {
    let Some(owner) = handle(value) else { return Ok(Some(own_copy(value))) };
    if let Some(copy) = call_special(owner, "__copy__", Args::default())? {
        return Ok(Some(copy));
    }
    Ok(Some(match owner {
        Handle::Library(_) => return Ok(None),
        Handle::Instance(instance) => instance.shallow_copy(),
        Handle::Shared(_) => shared_list(super::collect(value.clone())?),
        Handle::Native(native) => native.deep_copy(&mut |part| Ok(part.clone()))?,
        Handle::Iterator(_) => crate::fault::fail!("an iterator cannot be copied"),
        _ => value.clone(),
    }))
}
