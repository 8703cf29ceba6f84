//! Convolution, pooling and sampling at a grid. Interpolation decomposes.

mod average;
mod convolution;
mod grid;
mod max_pool;
mod volume_conv;
mod volume_pool;
mod window;

pub(super) fn register() {
    average::register();
    convolution::register();
    grid::register();
    max_pool::register();
    volume_conv::register();
    volume_pool::register();
}
