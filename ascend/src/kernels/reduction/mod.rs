//! Ops along dimensions.

mod extreme;
mod order;
mod reduce;
mod scan;

pub(super) fn register() {
    extreme::register();
    order::register();
    reduce::register();
    scan::register();
}
