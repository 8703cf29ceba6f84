//! The kernels of `ops::losses`.

mod binary;
pub(crate) mod class_loss;
mod cross_entropy;
mod ctc;

pub(super) fn register_kernels() {
    binary::register_kernels();
    class_loss::register_kernels();
    cross_entropy::register_kernels();
    ctc::register_kernels();
}
