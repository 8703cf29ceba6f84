//! A value that several holders change together.

use std::sync::Arc;

use mindtorch::internal::{BriefLock, Shallow};

use super::Dynamic;

/// A variable that closures share, or the list of a `shared_list`.
#[derive(Clone)]
pub(crate) struct Cell(pub(in crate::values) Arc<Shallow<BriefLock<Dynamic>>>);

impl Cell {
    pub fn new(value: Dynamic) -> Self {
        Self(Arc::new(Shallow(BriefLock::new(value))))
    }

    #[inline]
    pub fn get(&self) -> Dynamic {
        self.0.lock().clone()
    }

    #[inline]
    pub fn set(&self, value: Dynamic) {
        drop(self.with(|held| std::mem::replace(held, value)));
    }

    /// Lends the value. `visit` must run no script code, because the cell is locked meanwhile.
    #[inline]
    pub fn with<T>(&self, visit: impl FnOnce(&mut Dynamic) -> T) -> T {
        visit(&mut self.0.lock())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
