//! The kernels of `ops::image`.

mod average;
mod blocks;
mod convolution;
mod interpolate;
mod max_pool;
mod narrow;
mod resample;
mod runs;
#[cfg(test)]
mod tests;
mod weight_grad;
mod wide;

pub(super) fn register_kernels() {
    convolution::register_kernels();
    max_pool::register_kernels();
    average::register_kernels();
    interpolate::register_kernels();
}
