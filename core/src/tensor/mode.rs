//! The current thread's modes: what is recorded, and in which precision ops run.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use super::SavedStore;
use crate::base::{DType, DeviceType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Modes {
    pub(crate) grad: bool,
    /// Overrides `grad`.
    pub(crate) inference: bool,
    pub(crate) anomaly: bool,
    /// The lower precision of each device type for which autocast is on.
    pub(crate) autocast: [Option<DType>; DeviceType::ALL.len()],
    /// Spares every node a look at `SAVED_STORE`.
    pub(super) has_saved_store: bool,
}

thread_local! {
    static MODES: Cell<Modes> = const {
        Cell::new(Modes { grad: true, inference: false, anomaly: false, autocast: [None; _], has_saved_store: false })
    };
    static SAVED_STORE: RefCell<Option<Arc<dyn SavedStore>>> = const { RefCell::new(None) };
}

impl Modes {
    #[inline]
    pub(crate) fn current() -> Self {
        MODES.get()
    }

    #[inline]
    pub(crate) fn autocasts(self) -> bool {
        self.autocast != [None; _]
    }

    /// Changes the modes for good.
    #[inline]
    pub(crate) fn change(edit: impl FnOnce(&mut Self)) {
        let mut modes = MODES.get();
        edit(&mut modes);
        MODES.set(modes);
    }

    /// Changes the modes until the guard is dropped.
    #[inline]
    pub(crate) fn scoped(edit: impl FnOnce(&mut Self)) -> ModeGuard {
        let previous = MODES.get();
        Self::change(edit);
        ModeGuard { previous, this_thread_only: PhantomData }
    }
}

/// Restores the thread's previous modes when dropped.
#[derive(Debug)]
#[must_use = "the mode lasts only while the guard lives: write `let _guard = ...`"]
pub struct ModeGuard {
    previous: Modes,
    this_thread_only: PhantomData<*const ()>,
}

impl Drop for ModeGuard {
    #[inline]
    fn drop(&mut self) {
        MODES.set(self.previous);
    }
}

/// Whether operations on this thread are recorded for `backward`.
#[inline]
pub fn is_grad_enabled() -> bool {
    let modes = MODES.get();
    modes.grad && !modes.inference
}

/// Sets whether this thread records operations, until the guard is dropped.
pub fn set_grad_enabled(enabled: bool) -> ModeGuard {
    Modes::scoped(|modes| modes.grad = enabled)
}

/// Stops recording until the guard is dropped.
///
/// ```
/// let weight = mindtorch::tensor([1.0_f32, 2.0])?.requires_grad_(true)?;
/// let _guard = mindtorch::no_grad();
/// assert!(!weight.mul(2)?.requires_grad());
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn no_grad() -> ModeGuard {
    set_grad_enabled(false)
}

/// Records again, inside [`no_grad`], until the guard is dropped.
pub fn enable_grad() -> ModeGuard {
    set_grad_enabled(true)
}

/// As [`no_grad`], but [`enable_grad`] does not undo it. The tensors made meanwhile are ordinary ones.
pub fn inference_mode() -> ModeGuard {
    Modes::scoped(|modes| modes.inference = true)
}

/// Runs `body` with every new node handing its saved values to `store`.
pub(crate) fn with_saved_store<T>(store: Arc<dyn SavedStore>, body: impl FnOnce() -> T) -> T {
    struct Restore(Option<Arc<dyn SavedStore>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            drop(SAVED_STORE.replace(self.0.take()));
        }
    }

    let _outer = (Restore(SAVED_STORE.replace(Some(store))), Modes::scoped(|modes| modes.has_saved_store = true));
    body()
}

pub(crate) fn saved_store() -> Option<Arc<dyn SavedStore>> {
    SAVED_STORE.with_borrow(Clone::clone)
}

static LOCATION_SOURCE: OnceLock<fn() -> Option<String>> = OnceLock::new();

/// Tells anomaly mode how to find the script line that this thread is running. Only the first call has an effect.
pub fn set_location_source(source: fn() -> Option<String>) {
    LOCATION_SOURCE.get_or_init(|| source);
}

pub(super) fn current_location() -> Option<String> {
    LOCATION_SOURCE.get()?()
}
