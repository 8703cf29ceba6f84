//! Convolution, pooling, interpolation and sampling at a grid.

mod average;
mod convolution;
mod grid;
mod interpolate;
mod max_pool;
mod volume_conv;
mod volume_pool;
mod window;

pub(super) fn register() {
    average::register();
    convolution::register();
    grid::register();
    interpolate::register();
    max_pool::register();
    volume_conv::register();
    volume_pool::register();
}
