//! The kernels of `ops::pointwise`.

mod binary;
mod clamp;
mod compare;
pub(crate) mod each;
mod exponential;
mod gamma;
mod pairs;
mod pairwise;
mod rounding;
mod select;
mod ternary;
mod trigonometry;
mod unary;

pub(super) fn register_kernels() {
    binary::register_kernels();
    clamp::register_kernels();
    compare::register_kernels();
    exponential::register_kernels();
    gamma::register_kernels();
    pairwise::register_kernels();
    rounding::register_kernels();
    select::register_kernels();
    ternary::register_kernels();
    trigonometry::register_kernels();
    unary::register_kernels();
}
