//! Activations, softmax and dropout.

mod activation;
mod curve;
pub(super) mod dropout;
mod gated;
mod piecewise;
mod smooth;
mod softmax;

pub(super) fn register() {
    activation::register();
    dropout::register();
    gated::register();
    piecewise::register();
    smooth::register();
    softmax::register();
}
