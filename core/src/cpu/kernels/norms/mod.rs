//! The kernels of `ops::norms`.
//!
//! Vectors sum deviations from a centre that is near the mean, in short chunks; everything after that is in `f64`. The
//! centre's distance from the true mean is carried along, so a large mean costs a small variance no accuracy.

mod cells;
mod channels;
mod fused;
mod planes;
mod residual;
mod rows;
pub(super) mod sums;
mod trailing;

pub(super) fn register_kernels() {
    channels::register_kernels();
    residual::register_kernels();
    trailing::register_kernels();
}
