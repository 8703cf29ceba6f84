//! The norms.

mod channels;
mod fused;
mod residual;
mod trailing;

pub(super) fn register() {
    channels::register();
    residual::register();
    trailing::register();
}
