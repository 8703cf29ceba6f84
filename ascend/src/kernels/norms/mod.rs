//! The norms.

mod channels;
mod fused;
mod trailing;

pub(super) fn register() {
    channels::register();
    trailing::register();
}
