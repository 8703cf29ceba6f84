//! A WebAssembly engine keeps calls on a stack of its own, whose use no address in the module shows.

use std::sync::OnceLock;

/// A probe costs as much as several calls, so it is made only from this depth on, and at every fourth.
const FIRST_PROBED: usize = 32;

static PROBE: OnceLock<fn() -> bool> = OnceLock::new();

/// Names the function that tells whether the engine has stack for a few more calls. Only the first call has an effect.
pub fn set_stack_probe(has_room: fn() -> bool) {
    PROBE.get_or_init(|| has_room);
}

/// Whether a call within so many others has to be refused.
pub(super) fn is_short(open: usize) -> bool {
    open >= FIRST_PROBED && open.is_multiple_of(4) && PROBE.get().is_some_and(|has_room| !has_room())
}
