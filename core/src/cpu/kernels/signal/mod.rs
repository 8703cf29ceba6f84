//! The kernels of `ops::signal`.

mod fourier;

pub(super) fn register_kernels() {
    fourier::register_kernels();
}
