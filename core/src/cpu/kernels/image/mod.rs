//! The kernels of `ops::image`.

mod average;
mod blocks;
mod convolution;
mod depthwise;
mod geometry;
mod interpolate;
mod max_pool;
mod narrow;
mod pointwise;
mod resample;
mod runs;
mod slices;
#[cfg(test)]
mod tests;
mod weight_grad;
mod wide;
mod winograd;

pub(super) fn register_kernels() {
    convolution::register_kernels();
    max_pool::register_kernels();
    average::register_kernels();
    interpolate::register_kernels();
}
