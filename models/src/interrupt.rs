//! How a program stops a long wait or loop of this crate.

use mindtorch::Result;
use parking_lot::RwLock;

static CHECK: RwLock<fn() -> Result<()>> = RwLock::new(|| Ok(()));

/// Has `check` called often during long work, on the thread that asked for it. Its error ends that work.
pub fn set_interrupt_check(check: fn() -> Result<()>) {
    *CHECK.write() = check;
}

#[cfg_attr(not(feature = "hub"), allow(dead_code))]
pub(crate) fn check_interrupt() -> Result<()> {
    CHECK.read()()
}
