//! What the types that are written in Rust share.

use std::any::Any;
use std::sync::Arc;

use crate::values::{self, Dynamic, Handle, Native, Result};

pub(super) fn new(native: impl Native) -> Dynamic {
    values::suspect(Handle::Native(Arc::new(native))).into()
}

pub(super) fn downcast<T: Native>(value: &Dynamic) -> Option<&T> {
    let Handle::Native(native) = values::handle(value)? else { return None };
    (&**native as &dyn Any).downcast_ref()
}

/// The items of an iterable, with a look for Ctrl-C at each.
pub(super) fn watched(iterable: Dynamic) -> Result<impl Iterator<Item = Result>> {
    let user = crate::console::User::current();
    Ok(values::iterate(iterable)?.map(move |item| user.check_interrupt().and(item)))
}

/// Implements the methods of [`Native`] that only consult `ROWS`. `s |= t` and its kin give `s` itself.
macro_rules! methods_from_rows {
    () => {
        fn methods(&self) -> &'static [&'static str] {
            NAMES
        }

        fn signature(&self, name: &str) -> Option<&'static mindtorch::internal::Signature> {
            $crate::values::Row::find(ROWS, name).map(|row| &row.signature)
        }

        fn call(&self, this: &$crate::values::Handle, name: &str, args: $crate::values::Args) -> Result {
            $crate::builtins::native::call(ROWS, self, this, name, args)
        }
    };
}

pub(super) use methods_from_rows;

pub(super) fn call<T>(
    rows: &'static [values::Row<T>],
    native: &T,
    this: &Handle,
    name: &str,
    mut args: values::Args,
) -> Result {
    let row = values::Row::find(rows, name).ok_or_else(|| values::no_attribute(&this.clone().into(), name))?;
    let result = row.call(native, &mut args)?;
    Ok(if name.starts_with("__i") && name != "__iter__" { this.clone().into() } else { result })
}
