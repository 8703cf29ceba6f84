//! The receiver of a method, as it is held by a variable, an object or nothing.

use crate::fault::{fail, fault};
use crate::values::{Array, Dynamic, List, Result, type_name};

/// Why a method changes its receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// For the change alone, which is an error if nothing holds the receiver.
    Change,
    /// Perhaps only for what it takes out.
    Result,
}

pub(crate) trait Held {
    fn value(&self) -> Result<&Dynamic>;

    /// Changes the value where it is held, without a copy if nothing else holds it. `edit` must run no script code.
    fn apply(&mut self, purpose: Purpose, edit: &mut dyn FnMut(&mut Dynamic) -> Result) -> Result;

    /// Whether nothing holds the value.
    fn is_temporary(&self) -> bool {
        true
    }

    /// A new element of the value, in the form that its holder keeps.
    fn admit(&self, element: Dynamic) -> Dynamic {
        element
    }
}

impl dyn Held + '_ {
    #[inline]
    pub fn edit(&mut self, purpose: Purpose, edit: impl FnOnce(&mut Dynamic) -> Result) -> Result {
        let mut edit = Some(edit);
        self.apply(purpose, &mut |value| edit.take().map_or(Ok(Dynamic::None), |edit| edit(value)))
    }

    #[inline]
    pub fn edit_list<T: Into<Dynamic>>(
        &mut self,
        purpose: Purpose,
        edit: impl FnOnce(&mut Array) -> Result<T>,
    ) -> Result {
        self.edit(purpose, |value| match value {
            Dynamic::List(items) => edit(items.to_mut()).map(Into::into),
            other => fail!("the array became this {} while it was in use", type_name(other)),
        })
    }

    /// The receiver, which is a list. Drop it before an edit, or that has to copy.
    pub fn list(&self) -> Result<List> {
        self.value()?.as_list().cloned().ok_or_else(|| fault!("this is no longer an array"))
    }
}

/// The items or the text of something that no method can change.
pub(super) struct Unchangeable<'a> {
    pub value: Dynamic,
    pub whole: &'a Dynamic,
}

impl Held for Unchangeable<'_> {
    fn value(&self) -> Result<&Dynamic> {
        Ok(&self.value)
    }

    fn apply(&mut self, _: Purpose, _: &mut dyn FnMut(&mut Dynamic) -> Result) -> Result {
        fail!("this {} cannot be changed; make it an array with `list(...)`", type_name(self.whole))
    }
}
