//! Fused optimizer steps.

mod adam;
mod foreach;

pub(super) fn register() {
    adam::register();
    foreach::register();
}
