//! Convolution and pooling. Interpolation decomposes.

mod average;
mod convolution;
mod max_pool;
mod window;

pub(super) fn register() {
    average::register();
    convolution::register();
    max_pool::register();
}
