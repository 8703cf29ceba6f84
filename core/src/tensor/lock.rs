//! The lock of a tensor's cell, a node's saved values, a dict and a script's shared variable.

/// Every op takes several of these, each for a few instructions. Unlike a lock that parks its waiters, this one is
/// released by a plain store, which halves the atomic operations. A waiter yields its core.
pub type BriefLock<T> = spin::mutex::SpinMutex<T, spin::Yield>;

pub(crate) type BriefGuard<'a, T> = spin::mutex::SpinMutexGuard<'a, T, spin::Yield>;
