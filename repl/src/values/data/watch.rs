//! Remembers a receiver while its arguments run, since they may change it or put another value in its place.
//!
//! The watch holds the value only until it is changed in place, so that it causes no copy.

use std::cell::RefCell;

use super::Dynamic;

thread_local! {
    /// The value of each watch that this thread has, or `None` once it has been changed.
    static WATCHED: RefCell<Vec<Option<Dynamic>>> = const { RefCell::new(Vec::new()) };
}

/// Watches end in the reverse order of their beginning.
pub(crate) struct Watch {
    /// That of a list or map.
    identity: Option<usize>,
}

/// What has become of a watched value.
pub(crate) enum Fate {
    /// It is still in its place, perhaps changed.
    Stays,
    /// Another has its place. This is the watched one.
    Replaced(Dynamic),
    /// It was changed, and then replaced.
    Lost,
}

fn identity(value: &Dynamic) -> Option<usize> {
    match value {
        Dynamic::List(items) => Some(items.identity()),
        Dynamic::Map(entries) => Some(entries.identity()),
        _ => None,
    }
}

impl Watch {
    pub fn begin(value: &Dynamic) -> Self {
        WATCHED.with_borrow_mut(|watched| watched.push(Some(value.clone())));
        Self { identity: identity(value) }
    }

    /// `now` is what stands in the value's place.
    pub fn end(self, now: Option<&Dynamic>) -> Fate {
        let before = WATCHED.with_borrow_mut(|watched| watched.last_mut()?.take());
        match (before, now) {
            (_, Some(now)) if self.identity.is_some() && self.identity == identity(now) => Fate::Stays,
            (Some(Dynamic::Text(before)), Some(Dynamic::Text(now))) if before.is_same(now) => Fate::Stays,
            (Some(before), Some(now)) if self.identity.is_none() && crate::values::identical(&before, now) => {
                Fate::Stays
            }
            (before, _) => before.map_or(Fate::Lost, Fate::Replaced),
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // Dropping the value may run other watches, so it happens after the borrow.
        let _last = WATCHED.with_borrow_mut(Vec::pop);
    }
}

/// The list or map of this identity is about to change.
pub(super) fn release(changing: usize) {
    WATCHED.with_borrow_mut(|watched| {
        let holders = watched.iter_mut().filter(|held| held.as_ref().and_then(identity) == Some(changing));
        holders.for_each(|held| *held = None);
    });
}
