//! A map and the dicts that it has become, which would all be one object in Python.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use mindtorch::{Dict, Object, ObjectType};

use super::container::{Divergence, note_outdated_read};
use crate::console::request_attention;
use crate::syntax::Location;

/// The first change to any of them, and which that was: a dict by its address, or `None` for the map.
pub(super) type Twins = OnceLock<(Arc<Divergence>, Option<usize>)>;

/// A dict's tie to its twins.
pub(super) struct Origin(pub Arc<Twins>);

impl ObjectType for Origin {
    fn type_name(&self) -> &'static str {
        "origin"
    }
}

thread_local! {
    static CHANGED: RefCell<Option<Arc<Origin>>> = const { RefCell::new(None) };
}

fn origin(dict: &Dict) -> Option<Arc<Origin>> {
    dict.origin().get().and_then(Object::downcast)
}

pub(super) fn note_read(twins: &Twins, reader: Option<usize>) {
    if let Some((divergence, _)) = twins.get().filter(|(_, changed)| *changed != reader) {
        note_outdated_read(divergence);
    }
}

#[inline]
pub(crate) fn note_dict_read(dict: &Dict) {
    if let Some(origin) = origin(dict) {
        note_read(&origin.0, Some(Arc::as_ptr(&origin).addr()));
    }
}

/// The running script then tells [`locate_dict_change`] where it was.
#[inline]
pub(crate) fn note_dict_change(dict: &Dict) {
    if let Some(origin) = origin(dict).filter(|origin| origin.0.get().is_none() && Arc::strong_count(&origin.0) > 1) {
        CHANGED.set(Some(origin));
        request_attention();
    }
}

pub(crate) fn locate_dict_change(location: impl FnOnce() -> Location) {
    if let Some(origin) = CHANGED.take() {
        let divergence = Divergence::new((location(), "a map that is stored in a dict".into()), "map", usize::MAX);
        origin.0.get_or_init(|| (divergence, Some(Arc::as_ptr(&origin).addr())));
    }
}
