//! The kernels of `ops::activations`.

mod activation;
mod curve;
mod gated;
mod piecewise;
mod smooth;
pub(crate) mod softmax;

pub(super) fn register_kernels() {
    activation::register_kernels();
    gated::register_kernels();
    piecewise::register_kernels();
    smooth::register_kernels();
    softmax::register_kernels();
}
