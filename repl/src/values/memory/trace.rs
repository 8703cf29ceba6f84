//! What each of a script's values holds, and which may be part of a cycle.

use mindtorch::Value;
use mindtorch::internal::{Tracer, WeakLink, tensors_are_traced};

use super::add_suspect;
use crate::values::class::Instance;
use crate::values::{Cell, Dynamic, Handle, List, Map, acyclic, handle};

impl Dynamic {
    /// Reports the shared values that this one owns.
    #[inline]
    pub fn trace(&self, tracer: &mut Tracer) {
        match self {
            Self::List(items) => items.trace(tracer),
            Self::Map(map) => map.trace(tracer),
            Self::Handle(handle) if matches!(**handle, Handle::Library(Value::Tensor(_))) && !tensors_are_traced() => {}
            Self::Handle(handle) => tracer.holds(handle, Handle::trace),
            _ => {}
        }
    }
}

impl List {
    pub fn trace(&self, tracer: &mut Tracer) {
        tracer.holds(&self.0, |items, tracer| items.iter().for_each(|item| item.trace(tracer)));
    }
}

impl Map {
    pub fn trace(&self, tracer: &mut Tracer) {
        tracer.holds(&self.0, |map, tracer| map.values().for_each(|item| item.trace(tracer)));
    }
}

impl Cell {
    pub fn trace(&self, tracer: &mut Tracer) {
        tracer.holds_changeable(
            &self.0,
            |cell, tracer| cell.try_lock().iter().for_each(|value| value.trace(tracer)),
            |cell| {
                let value = cell.lock().take();
                drop(value);
            },
        );
    }
}

impl Handle {
    /// Classes and packages last as long as their interpreter.
    pub(in crate::values) fn trace(&self, tracer: &mut Tracer) {
        match self {
            Self::Library(value) => value.trace(tracer),
            Self::Function(function) => tracer.holds(function, |function, tracer| function.trace(tracer)),
            Self::Bound(bound) => tracer.holds(bound, |bound, tracer| bound.0.trace(tracer)),
            Self::Instance(instance) => tracer.holds_changeable(instance, Instance::trace, Instance::release),
            Self::Shared(list) => list.trace(tracer),
            Self::Native(native) => tracer.holds(native, |native, tracer| native.trace(tracer)),
            Self::Iterator(items) => tracer.holds_changeable(
                items,
                |items, tracer| items.try_lock().iter().for_each(|items| items.trace(tracer)),
                |items| {
                    let unfinished = std::mem::replace(&mut *items.lock(), acyclic([]));
                    drop(unfinished);
                },
            ),
            _ => {}
        }
    }

    fn weak_link(&self) -> Option<WeakLink> {
        Some(match self {
            Self::Library(value) => return value.weak_link(),
            Self::Function(function) => WeakLink::new(function, |shared, tracer| Self::Function(shared).trace(tracer)),
            Self::Bound(bound) => WeakLink::new(bound, |shared, tracer| Self::Bound(shared).trace(tracer)),
            Self::Instance(instance) => WeakLink::new(instance, |shared, tracer| Self::Instance(shared).trace(tracer)),
            Self::Shared(list) => WeakLink::new(&list.0, |shared, tracer| Cell(shared).trace(tracer)),
            Self::Native(native) => WeakLink::new(native, |shared, tracer| Self::Native(shared).trace(tracer)),
            Self::Iterator(items) => WeakLink::new(items, |shared, tracer| Self::Iterator(shared).trace(tracer)),
            _ => return None,
        })
    }
}

/// A new instance, closure, generator, bound method, shared list or native container.
pub(crate) fn suspect(new: Handle) -> Handle {
    add_suspect(|| new.weak_link());
    new
}

/// A value that is being stored. A cycle that has none of the above consists of what this notes.
#[inline]
pub(crate) fn suspect_stored(value: &Dynamic) {
    if let Some(stored @ (Handle::Library(Value::Dict(_) | Value::Object(_)) | Handle::Iterator(_))) = handle(value) {
        add_suspect(|| stored.weak_link());
    }
}
