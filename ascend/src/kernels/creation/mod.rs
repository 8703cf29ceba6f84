//! Ops that make values.

mod create;

pub(super) fn register() {
    create::register();
}
