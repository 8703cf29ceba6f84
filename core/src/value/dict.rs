//! An ordered map that is shared rather than copied.

use std::sync::{Arc, OnceLock, Weak};

use super::entries::Entries;
use super::{Key, KeyIdentity, Object, Shallow, Value};
use crate::base::{Result, Tracer, WeakLink, ensure};
use crate::tensor::BriefLock;

/// Python's `dict`: it keeps insertion order, and every clone is a handle to the same entries.
#[derive(Clone, Default)]
pub struct Dict(Arc<Body>);

#[derive(Default)]
struct Body {
    entries: Shallow<BriefLock<Entries>>,
    origin: OnceLock<Object>,
}

impl Dict {
    /// An empty dict.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value under `key`.
    pub fn get(&self, key: impl Into<Key>) -> Option<Value> {
        self.with_entry(&key.into().identity(), |value| value.clone()).map(Value::into_plain)
    }

    /// As [`Dict::get`], without allocating a key.
    pub(crate) fn field(&self, name: &str) -> Option<Value> {
        self.with_entry(&KeyIdentity::Str(name), |value| value.clone()).map(Value::into_plain)
    }

    /// Sets the value under `key`, and returns the previous one. A new key goes last.
    pub fn insert(&self, key: impl Into<Key>, value: impl Into<Value>) -> Option<Value> {
        let (key, value) = (key.into(), value.into());
        let previous = self.0.entries.lock().insert(key, value);
        previous.map(Value::into_plain)
    }

    /// Removes an entry, keeping the order of the others.
    pub fn remove(&self, key: impl Into<Key>) -> Option<Value> {
        self.take_kept(&key.into().identity()).map(Value::into_plain)
    }

    /// Removes every entry.
    pub fn clear(&self) {
        let entries = self.0.entries.lock().take_all();
        drop(entries);
    }

    /// The entries as they are now, in order.
    pub fn items(&self) -> Vec<(Key, Value)> {
        self.kept_items().into_iter().map(|(key, value)| (key, value.into_plain())).collect()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.entries.lock().len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        let trace = |body: &Body, tracer: &mut Tracer| {
            body.entries
                .try_lock()
                .iter()
                .flat_map(|entries| entries.iter())
                .for_each(|(_, value)| value.trace(tracer));
        };
        tracer.holds_changeable(&self.0, trace, |body| {
            let entries = std::mem::take(&mut *body.entries.lock());
            drop(entries);
        });
    }

    pub(super) fn weak_link(&self) -> WeakLink {
        WeakLink::new(&self.0, |shared, tracer| Self(shared).trace(tracer))
    }

    /// Whether both handles are the same dict.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The values as they are kept, with a script's stand-ins; see [`ObjectType::plain`](super::ObjectType::plain).
#[doc(hidden)]
impl Dict {
    /// What a script has noted of where the dict came from.
    pub fn origin(&self) -> &OnceLock<Object> {
        &self.0.origin
    }

    /// Lends the value under `key`, while the dict is locked.
    pub fn with_entry<T>(&self, key: &KeyIdentity, visit: impl FnOnce(&mut Value) -> T) -> Option<T> {
        self.0.entries.lock().get_mut(key).map(visit)
    }

    /// As [`Dict::insert`], but a lack of memory is an error.
    pub fn keep(&self, key: Key, value: Value) -> Result<()> {
        let mut entries = self.0.entries.lock();
        ensure!(entries.try_reserve_one(), OutOfMemory, "there is no memory for a dict of {} entries", entries.len());
        let previous = entries.insert(key, value);
        drop((entries, previous));
        Ok(())
    }

    /// As [`Dict::remove`].
    pub fn take_kept(&self, key: &KeyIdentity) -> Option<Value> {
        self.0.entries.lock().remove(key)
    }

    /// As [`Dict::items`].
    pub fn kept_items(&self) -> Vec<(Key, Value)> {
        self.0.entries.lock().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// The keys as they are now, from either end. It takes constant time to begin.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = Key> + Send + use<> {
        self.0.entries.lock().keys()
    }

    /// Begins to watch for keys that come or go.
    pub fn watch(&self) -> DictWatch {
        DictWatch(Arc::downgrade(&self.0), self.0.entries.lock().revision)
    }
}

/// Tells whether a dict's keys have changed, without keeping it alive.
#[derive(Clone)]
pub struct DictWatch(Weak<Body>, u64);

impl DictWatch {
    /// The dict, if it lives, and whether it has had the same keys since the watch began.
    pub fn look(&self) -> Option<(Dict, bool)> {
        let dict = Dict(self.0.upgrade()?);
        let has_same_keys = dict.0.entries.lock().revision == self.1;
        Some((dict, has_same_keys))
    }
}

impl<K: Into<Key>, V: Into<Value>> FromIterator<(K, V)> for Dict {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut entries = Entries::default();
        pairs.into_iter().for_each(|(key, value)| _ = entries.insert(key.into(), value.into()));
        Self(Arc::new(Body { entries: Shallow(BriefLock::new(entries)), origin: OnceLock::new() }))
    }
}

impl std::fmt::Debug for Dict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", Value::Dict(self.clone()))
    }
}
