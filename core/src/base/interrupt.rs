//! How long calls notice that the user wants them stopped.

use std::sync::OnceLock;

use super::Result;

static CHECK: OnceLock<fn() -> Result<()>> = OnceLock::new();

/// Has a backward pass call `check` before each step, and stop with its error. Only the first call counts.
pub fn set_interrupt_check(check: fn() -> Result<()>) {
    CHECK.get_or_init(|| check);
}

#[inline]
pub(crate) fn check_interrupt() -> Result<()> {
    CHECK.get().map_or(Ok(()), |check| check())
}
