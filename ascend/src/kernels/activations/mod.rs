//! Activations, softmax and dropout.

mod activation;
mod curve;
mod dropout;
mod piecewise;
mod smooth;
mod softmax;

pub(super) fn register() {
    activation::register();
    dropout::register();
    piecewise::register();
    smooth::register();
    softmax::register();
}
