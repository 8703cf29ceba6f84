//! Lists of callbacks that can be removed again.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Tracer, WeakLink};

type Entries<F> = Mutex<Vec<Entry<F>>>;

struct Entry<F: ?Sized> {
    is_active: Arc<AtomicBool>,
    hook: Arc<F>,
    /// The script's function that the hook owns.
    holds: Option<WeakLink>,
}

/// Callbacks in the order of their registration. An empty list costs one load to consult.
pub(crate) struct Hooks<F: ?Sized>(OnceLock<Entries<F>>);

/// Removes the hook that it was returned for. Dropping it leaves the hook in place.
#[derive(Clone, Debug)]
pub struct HookHandle(Arc<AtomicBool>);

impl HookHandle {
    /// Stops the hook from being called.
    pub fn remove(&self) {
        self.0.store(false, Relaxed);
    }
}

impl<F: ?Sized> Default for Hooks<F> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

/// The same callbacks, which the original's handles do not remove.
impl<F: ?Sized> Clone for Hooks<F> {
    fn clone(&self) -> Self {
        let copy = Self::default();
        let entries = self.0.get().map(Mutex::lock);
        for entry in entries.iter().flat_map(|entries| entries.iter()).filter(|entry| entry.is_active.load(Relaxed)) {
            copy.add(entry.hook.clone());
            entry.holds.iter().for_each(|held| copy.last_holds(held.clone()));
        }
        copy
    }
}

impl<F: ?Sized> Hooks<F> {
    pub(crate) fn add(&self, hook: Arc<F>) -> HookHandle {
        let active = Arc::new(AtomicBool::new(true));
        self.0.get_or_init(Mutex::default).lock().push(Entry { is_active: active.clone(), hook, holds: None });
        HookHandle(active)
    }

    /// A copy of the list, so that a hook can add or remove hooks while it runs.
    #[inline]
    pub(crate) fn current(&self) -> Vec<Arc<F>> {
        let Some(entries) = self.0.get() else { return Vec::new() };
        let mut entries = entries.lock();
        entries.retain(|entry| entry.is_active.load(Relaxed));
        entries.iter().map(|entry| entry.hook.clone()).collect()
    }

    /// Says what the hook that was added last owns, once.
    pub(crate) fn last_holds(&self, held: WeakLink) {
        if let Some(last) = self.0.get_or_init(Mutex::default).lock().last_mut() {
            last.holds = Some(held);
        }
    }

    /// Finishes a script's registration: the last hook owns `held`, and with `prepend` it moves to the front.
    pub(crate) fn settle_last(&self, held: WeakLink, prepend: bool) {
        self.last_holds(held);
        let mut entries = self.0.get_or_init(Mutex::default).lock();
        if let Some(last) = entries.pop_if(|_| prepend) {
            entries.insert(0, last);
        }
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer)
    where
        F: 'static,
    {
        let entries = self.0.get().and_then(Mutex::try_lock);
        for Entry { hook, holds, .. } in entries.iter().flat_map(|entries| entries.iter()) {
            let holds = holds.clone();
            tracer.holds(hook, move |_, tracer| holds.iter().for_each(|held| held.trace(tracer)));
        }
    }

    pub(crate) fn clear(&self) {
        let entries = self.0.get().map(|entries| std::mem::take(&mut *entries.lock()));
        drop(entries);
    }
}
