//! What one call of a unit saves for backward: everything but its whole weights, which are gathered again.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::backward::{free_since, hold, now};
use super::lending::Loan;
use super::unit::Unit;
use crate::base::{Result, ensure, named};
use crate::storage::Storage;
use crate::tensor::{SavedStore, SavedValues, TensorData, saved_store};

thread_local! {
    static IS_REPLAY: Cell<bool> = const { Cell::new(false) };
}

/// Whether a forward that runs now is a checkpoint's second.
pub(super) fn is_replay() -> bool {
    IS_REPLAY.get()
}

fn as_replay<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = IS_REPLAY.replace(true);
    let outcome = run();
    IS_REPLAY.set(before);
    outcome
}

/// A call's unit and start.
pub(super) type Visit = (Weak<Unit>, u64);

pub(super) struct Call {
    unit: Arc<Unit>,
    pub start: u64,
    end: AtomicU64,
    /// The memory of each member's whole weight, and the version of the shard that it was gathered from.
    lent: Vec<(Weak<Storage>, u64)>,
    /// Whether any of them has been saved.
    needs_weights: AtomicBool,
    /// The call whose weights backward will want after these, until they have been sent for.
    next: Mutex<Option<Visit>>,
    /// The outer unit's call or the checkpoint that keeps the values. Without one they are `kept` here.
    outer: Option<Arc<dyn SavedStore>>,
    kept: Mutex<Vec<SavedValues>>,
}

impl Call {
    pub(super) fn new(unit: &Arc<Unit>, whole: &[TensorData]) -> Self {
        let lent = whole.iter().zip(&unit.members);
        Self {
            unit: Arc::clone(unit),
            start: now(),
            end: u64::MAX.into(),
            lent: lent.map(|(weight, member)| (Arc::downgrade(&weight.storage), member.own().0.version())).collect(),
            needs_weights: false.into(),
            next: Mutex::default(),
            outer: saved_store(),
            kept: Mutex::default(),
        }
    }

    /// `latest` is the last call before this one that backward needs weights for, and becomes this one.
    pub(super) fn end(&self, latest: &mut Option<Visit>) {
        self.end.store(now(), Relaxed);
        if self.needs_weights.load(Relaxed) {
            *self.next.lock() = latest.replace((Arc::downgrade(&self.unit), self.start));
        }
    }

    /// The whole weights for backward, while the next call's are on their way.
    fn weights(&self) -> Result<Vec<TensorData>> {
        named("fully_shard", || {
            free_since(self.end.load(Relaxed));
            let whole = self.unit.whole(None)?;
            hold(&self.unit, self.start);
            let next = self.next.lock().take();
            if let Some((Some(unit), start)) = next.map(|(unit, start)| (unit.upgrade(), start))
                && unit.fetch(None)?
            {
                hold(&unit, start);
            }
            Ok(whole)
        })
    }

    fn check_unchanged(&self, member: usize) -> Result<()> {
        let (is_same, name) = (self.unit.members[member].own().0.version() == self.lent[member].1, &self.unit.name);
        ensure!(is_same, Autograd, "a parameter of {name} has been changed in place since its forward");
        Ok(())
    }
}

impl SavedStore for Call {
    fn put(&self, mut values: SavedValues) -> usize {
        for saved in &mut values {
            let address = Arc::as_ptr(&saved.data.storage);
            if let Some(member) = self.lent.iter().position(|(storage, _)| storage.as_ptr() == address) {
                saved.data.storage = Arc::clone(&self.unit.members[member].stand_in);
                (saved.data.own_version, saved.version) = (None, 0);
                self.needs_weights.store(true, Relaxed);
            }
        }
        if let Some(outer) = &self.outer {
            return outer.put(values);
        }
        let mut kept = self.kept.lock();
        kept.push(values);
        kept.len() - 1
    }

    fn take(&self, ticket: usize) -> Result<SavedValues> {
        // First, so that a checkpoint's second forward finds them too.
        let whole = if self.needs_weights.load(Relaxed) { self.weights()? } else { Vec::new() };
        let mut values = match &self.outer {
            Some(outer) => as_replay(|| outer.take(ticket))?,
            None => self.kept.lock()[ticket].clone(),
        };
        for saved in &mut values {
            let mut members = self.unit.members.iter().zip(&whole).enumerate();
            let found = members.find(|(_, (member, _))| Arc::ptr_eq(&member.stand_in, &saved.data.storage));
            if let Some((member, (_, weight))) = found {
                self.check_unchanged(member)?;
                (saved.data.storage, saved.version) = (Arc::clone(&weight.storage), weight.version());
            }
        }
        Ok(values)
    }

    fn release(&self, ticket: usize) {
        match &self.outer {
            Some(outer) => outer.release(ticket),
            None => self.kept.lock()[ticket].clear(),
        }
    }

    fn reenter(&self, run: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let mut with_weights = || {
            (0..self.lent.len()).try_for_each(|member| self.check_unchanged(member))?;
            let _loan = Loan::new(&self.unit, self.weights()?, self.start)?;
            as_replay(&mut *run)
        };
        match &self.outer {
            Some(outer) => outer.reenter(&mut with_weights),
            None => with_weights(),
        }
    }
}
