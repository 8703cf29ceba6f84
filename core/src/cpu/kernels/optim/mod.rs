//! The kernels of `ops::optim`.

mod adam;
mod pass;
mod sgd;

pub(super) fn register_kernels() {
    adam::register_kernels();
    sgd::register_kernels();
}
