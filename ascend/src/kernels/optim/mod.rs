//! Fused optimizer steps.

mod adam;

pub(super) fn register() {
    adam::register();
}
