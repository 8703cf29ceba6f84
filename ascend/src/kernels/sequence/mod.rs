//! Attention.

mod attention;

pub(super) fn register() {
    attention::register();
}
