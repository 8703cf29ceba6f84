//! The kernels, under the names of their areas and families in `ops`.

pub(crate) mod activations;
pub(crate) mod arrange;
pub(crate) mod creation;
pub(crate) mod image;
pub(crate) mod indexing;
pub(crate) mod linalg;
pub(crate) mod losses;
pub(crate) mod norms;
pub(crate) mod optim;
pub(crate) mod pointwise;
pub(crate) mod reduction;
pub(crate) mod sequence;
#[cfg(feature = "fft")]
mod signal;

pub(super) fn register_kernels() {
    activations::register_kernels();
    arrange::register_kernels();
    creation::register_kernels();
    image::register_kernels();
    indexing::register_kernels();
    linalg::register_kernels();
    losses::register_kernels();
    norms::register_kernels();
    optim::register_kernels();
    pointwise::register_kernels();
    reduction::register_kernels();
    sequence::register_kernels();
    #[cfg(feature = "fft")]
    signal::register_kernels();
}
