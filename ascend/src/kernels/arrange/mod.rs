//! Ops that keep elements and change their places.

mod diagonal;
mod join;
mod reorder;

pub(super) fn register() {
    diagonal::register();
    join::register();
    reorder::register();
}
