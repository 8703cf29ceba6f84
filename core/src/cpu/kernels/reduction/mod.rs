//! The kernels of `ops::reduction`.

mod blocks;
mod extreme;
mod norm;
mod order;
pub(crate) mod reduce;
mod scan;
mod search;

pub(super) fn register_kernels() {
    extreme::register_kernels();
    norm::register_kernels();
    order::register_kernels();
    reduce::register_kernels();
    scan::register_kernels();
    search::register_kernels();
}
