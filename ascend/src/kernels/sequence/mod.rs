//! Attention and its positions.

mod attention;
mod rotary;

pub(super) fn register() {
    attention::register();
    rotary::register();
}
